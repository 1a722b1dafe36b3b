import type { ManifestFile, TableState } from '../../engine/metadata/model.js';
import { manifestLists } from '../../engine/metadata/walk.js';
import { datumFromBytes } from '../../spec/datum.js';
import { partitionValueText } from '../../spec/partition-path.js';
import { type ColumnsRow, t } from '../../spec/schema-builder.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { partitionFields, specById, type TableMetadata } from '../../spec/table-metadata.js';
import { count, type MetadataRows } from './columns.js';

const MANIFESTS = {
  content: t.int(),
  path: t.string(),
  length: count,
  partition_spec_id: t.int(),
  added_snapshot_id: t.long(),
  added_data_files_count: t.int().optional(),
  existing_data_files_count: t.int().optional(),
  deleted_data_files_count: t.int().optional(),
  added_delete_files_count: t.int().optional(),
  existing_delete_files_count: t.int().optional(),
  deleted_delete_files_count: t.int().optional(),
  partition_summaries: t.list(
    t.struct({
      contains_null: t.boolean(),
      contains_nan: t.boolean().optional(),
      lower_bound: t.string().optional(),
      upper_bound: t.string().optional(),
    }),
  ),
};
const ALL_MANIFESTS = { ...MANIFESTS, reference_snapshot_id: t.long() };
export type ManifestsRow = ColumnsRow<typeof MANIFESTS>;
export type AllManifestsRow = ColumnsRow<typeof ALL_MANIFESTS>;

export function manifests(table: TableState, snapshots: readonly Snapshot[]): MetadataRows<ManifestsRow> {
  async function* pieces() {
    for await (const list of manifestLists(table, snapshots))
      yield list.manifests.map((manifest) => rowOf(table.metadata, manifest));
  }
  return { columns: MANIFESTS, pieces };
}

export function allManifests(table: TableState, snapshots: readonly Snapshot[]): MetadataRows<AllManifestsRow> {
  async function* pieces() {
    for await (const list of manifestLists(table, snapshots)) {
      const { snapshotId } = list.snapshot;
      yield list.manifests.map((manifest) => ({
        ...rowOf(table.metadata, manifest),
        reference_snapshot_id: snapshotId,
      }));
    }
  }
  return { columns: ALL_MANIFESTS, pieces };
}

function rowOf(metadata: TableMetadata, manifest: ManifestFile): ManifestsRow {
  const spec = specById(metadata, manifest.partitionSpecId);
  const fields = partitionFields(metadata, spec);
  const files = (content: ManifestFile['content'], total: number | undefined) =>
    manifest.content === content ? (total ?? null) : 0;
  const bound = (index: number, bytes: Uint8Array | undefined) => {
    const datum = bytes && fields[index] && datumFromBytes(fields[index].type, bytes);
    return datum === undefined ? null : partitionValueText(spec.fields[index].transform, fields[index].type, datum);
  };
  return {
    content: manifest.content === 'data' ? 0 : 1,
    path: manifest.manifestPath,
    length: manifest.manifestLength,
    partition_spec_id: manifest.partitionSpecId,
    added_snapshot_id: manifest.addedSnapshotId,
    added_data_files_count: files('data', manifest.addedFilesCount),
    existing_data_files_count: files('data', manifest.existingFilesCount),
    deleted_data_files_count: files('data', manifest.deletedFilesCount),
    added_delete_files_count: files('deletes', manifest.addedFilesCount),
    existing_delete_files_count: files('deletes', manifest.existingFilesCount),
    deleted_delete_files_count: files('deletes', manifest.deletedFilesCount),
    partition_summaries: (manifest.partitions ?? []).map((summary, index) => ({
      contains_null: summary.containsNull,
      contains_nan: summary.containsNan ?? null,
      lower_bound: bound(index, summary.lowerBound),
      upper_bound: bound(index, summary.upperBound),
    })),
  };
}
