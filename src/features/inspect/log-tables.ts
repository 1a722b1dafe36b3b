// The metadata tables that need only the metadata file.
import type { TableState } from '../../engine/metadata/model.js';
import { type ColumnsRow, t } from '../../spec/schema-builder.js';
import { ancestorsOf, findSnapshot, headOf } from '../../spec/table-metadata.js';
import { count, type MetadataRows } from './columns.js';

const SNAPSHOTS = {
  committed_at: t.timestamptz(),
  snapshot_id: t.long(),
  parent_id: t.long().optional(),
  operation: t.string(),
  manifest_list: t.string().optional(),
  summary: t.map(t.string(), t.string()),
};
export type SnapshotsRow = ColumnsRow<typeof SNAPSHOTS>;

export function snapshots({ metadata }: TableState): MetadataRows<SnapshotsRow> {
  const rows = metadata.snapshots.map((snapshot) => ({
    committed_at: new Date(snapshot.timestampMs),
    snapshot_id: snapshot.snapshotId,
    parent_id: snapshot.parentSnapshotId ?? null,
    operation: snapshot.operation,
    manifest_list: snapshot.manifestList ?? null,
    summary: new Map(Object.entries(snapshot.summary).filter(([key]) => key !== 'operation')),
  }));
  return { columns: SNAPSHOTS, pieces: () => [rows] };
}

const HISTORY = {
  made_current_at: t.timestamptz(),
  snapshot_id: t.long(),
  parent_id: t.long().optional(),
  is_current_ancestor: t.boolean(),
};
export type HistoryRow = ColumnsRow<typeof HISTORY>;

export function history({ metadata }: TableState): MetadataRows<HistoryRow> {
  const ancestors = new Set(Array.from(ancestorsOf(metadata, headOf(metadata)), (each) => each.snapshotId));
  const rows = metadata.snapshotLog.map(({ snapshotId, timestampMs }) => ({
    made_current_at: new Date(timestampMs),
    snapshot_id: snapshotId,
    parent_id: findSnapshot(metadata, snapshotId)?.parentSnapshotId ?? null,
    is_current_ancestor: ancestors.has(snapshotId),
  }));
  return { columns: HISTORY, pieces: () => [rows] };
}

const METADATA_LOG_ENTRIES = {
  timestamp: t.timestamptz(),
  file: t.string(),
  latest_snapshot_id: t.long().optional(),
  latest_schema_id: t.int().optional(),
  latest_sequence_number: count.optional(),
};
export type MetadataLogEntriesRow = ColumnsRow<typeof METADATA_LOG_ENTRIES>;

export function metadataLogEntries({ metadata, metadataLocation }: TableState): MetadataRows<MetadataLogEntriesRow> {
  const log = [...metadata.metadataLog, { metadataFile: metadataLocation, timestampMs: metadata.lastUpdatedMs }];
  const rows = log.map(({ metadataFile, timestampMs }) => {
    const id = metadata.snapshotLog.findLast((entry) => entry.timestampMs <= timestampMs)?.snapshotId;
    const latest = findSnapshot(metadata, id);
    return {
      timestamp: new Date(timestampMs),
      file: metadataFile,
      latest_snapshot_id: id ?? null,
      latest_schema_id: latest?.schemaId ?? null,
      latest_sequence_number: latest?.sequenceNumber ?? null,
    };
  });
  return { columns: METADATA_LOG_ENTRIES, pieces: () => [rows] };
}

/** Java spells "for ever" as the largest long, which no `number` holds. */
const REFS = {
  name: t.string(),
  type: t.string(),
  snapshot_id: t.long(),
  max_reference_age_in_ms: t.long().optional(),
  min_snapshots_to_keep: t.int().optional(),
  max_snapshot_age_in_ms: t.long().optional(),
};
export type RefsRow = ColumnsRow<typeof REFS>;

const LARGEST_LONG = 2n ** 63n - 1n;

export function refs({ metadata }: TableState): MetadataRows<RefsRow> {
  const age = (ms: number | undefined) => (ms === undefined ? null : ms >= 2 ** 63 ? LARGEST_LONG : BigInt(ms));
  const rows = Array.from(metadata.refs, ([name, ref]) => ({
    name,
    type: ref.type.toUpperCase(),
    snapshot_id: ref.snapshotId,
    max_reference_age_in_ms: age(ref.maxRefAgeMs),
    min_snapshots_to_keep: ref.minSnapshotsToKeep ?? null,
    max_snapshot_age_in_ms: age(ref.maxSnapshotAgeMs),
  }));
  return { columns: REFS, pieces: () => [rows] };
}
