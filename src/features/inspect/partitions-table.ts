import type { ManifestEntry, TableState } from '../../engine/metadata/model.js';
import { isLive, snapshotEntries } from '../../engine/metadata/walk.js';
import { partitionKey } from '../../spec/partition-spec.js';
import { type ColumnsRow, t } from '../../spec/schema-builder.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { findSnapshot, type TableMetadata } from '../../spec/table-metadata.js';
import { count, type MetadataRows, partitionReader, shownPartitionFields, structOf } from './columns.js';

function columnsOf(metadata: TableMetadata) {
  return {
    partition: structOf(shownPartitionFields(metadata)),
    spec_id: t.int(),
    record_count: count,
    file_count: t.int(),
    total_data_file_size_in_bytes: count,
    position_delete_record_count: count,
    position_delete_file_count: t.int(),
    equality_delete_record_count: count,
    equality_delete_file_count: t.int(),
    last_updated_at: t.timestamptz().optional(),
    last_updated_snapshot_id: t.long().optional(),
  };
}
export type PartitionsRow = ColumnsRow<ReturnType<typeof columnsOf>>;

export function partitions(table: TableState, snapshots: readonly Snapshot[]): MetadataRows<PartitionsRow> {
  const { metadata } = table;
  const partitionOf = partitionReader(metadata);
  return {
    columns: columnsOf(metadata),
    async *pieces() {
      const rows = new Map<string, PartitionsRow>();
      for await (const entries of snapshotEntries(table, snapshots)) {
        for (const entry of entries.filter(isLive)) {
          const { file } = entry;
          const key = partitionKey(file.specId, file.partition);
          const row = rows.get(key) ?? emptyRow(partitionOf(file), file.specId);
          rows.set(key, row);
          addFile(metadata, row, entry);
        }
      }
      yield [...rows.values()];
    },
  };
}

function emptyRow(partition: Record<string, unknown>, specId: number): PartitionsRow {
  return {
    partition,
    spec_id: specId,
    record_count: 0,
    file_count: 0,
    total_data_file_size_in_bytes: 0,
    position_delete_record_count: 0,
    position_delete_file_count: 0,
    equality_delete_record_count: 0,
    equality_delete_file_count: 0,
    last_updated_at: null,
    last_updated_snapshot_id: null,
  };
}

function addFile(metadata: TableMetadata, row: PartitionsRow, { file, snapshotId }: ManifestEntry): void {
  if (file.content === 'data') {
    row.record_count += file.recordCount;
    row.file_count++;
    row.total_data_file_size_in_bytes += file.fileSizeInBytes;
  } else {
    const kind = file.content === 'position-deletes' ? 'position' : 'equality';
    row[`${kind}_delete_record_count`] += file.recordCount;
    row[`${kind}_delete_file_count`]++;
  }
  const snapshot = findSnapshot(metadata, snapshotId);
  if (snapshot && (!row.last_updated_at || snapshot.timestampMs > row.last_updated_at.getTime())) {
    row.last_updated_at = new Date(snapshot.timestampMs);
    row.last_updated_snapshot_id = snapshotId;
  }
}
