// The metadata tables with a row for each entry of a manifest.
import {
  type ColumnMetric,
  type DataFile,
  ENTRY_STATUSES,
  FILE_CONTENTS,
  type ManifestFile,
  type TableState,
} from '../../engine/metadata/model.js';
import { isLive, snapshotEntries } from '../../engine/metadata/walk.js';
import { type ColumnsRow, type Simplify, t } from '../../spec/schema-builder.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, type TableMetadata } from '../../spec/table-metadata.js';
import { count, type MetadataRows, partitionReader, shownPartitionFields, structOf } from './columns.js';
import { type ReadableMetrics, readableMetricsColumn, readableMetricsReader } from './readable-metrics.js';

function dataFileColumns(metadata: TableMetadata) {
  const counts = t.map(t.int(), count).optional();
  const bounds = t.map(t.int(), t.binary()).optional();
  return {
    content: t.int(),
    file_path: t.string(),
    file_format: t.string(),
    spec_id: t.int(),
    partition: structOf(shownPartitionFields(metadata)),
    record_count: count,
    file_size_in_bytes: count,
    column_sizes: counts,
    value_counts: counts,
    null_value_counts: counts,
    nan_value_counts: counts,
    lower_bounds: bounds,
    upper_bounds: bounds,
    key_metadata: t.binary().optional(),
    split_offsets: t.list(count).optional(),
    equality_ids: t.list(t.int()).optional(),
    sort_order_id: t.int().optional(),
    first_row_id: t.long().optional(),
    referenced_data_file: t.string().optional(),
    content_offset: count.optional(),
    content_size_in_bytes: count.optional(),
  };
}

type DataFileRow = ColumnsRow<ReturnType<typeof dataFileColumns>>;
type WithMetrics<Row> = Simplify<Row & { readable_metrics: Record<string, ReadableMetrics> }>;
export type FilesRow = WithMetrics<DataFileRow>;

function dataFileRow(file: DataFile, partition: Record<string, unknown>): DataFileRow {
  const counts = (metric: ColumnMetric<number> | undefined) => (metric ? new Map(metric) : null);
  const bounds = (metric: ColumnMetric<Uint8Array> | undefined) =>
    metric ? new Map(Array.from(metric, ([id, bytes]) => [id, Uint8Array.from(bytes)])) : null;
  return {
    content: FILE_CONTENTS.indexOf(file.content),
    file_path: file.filePath,
    file_format: file.fileFormat,
    spec_id: file.specId,
    partition,
    record_count: file.recordCount,
    file_size_in_bytes: file.fileSizeInBytes,
    column_sizes: counts(file.columnSizes),
    value_counts: counts(file.valueCounts),
    null_value_counts: counts(file.nullValueCounts),
    nan_value_counts: counts(file.nanValueCounts),
    lower_bounds: bounds(file.lowerBounds),
    upper_bounds: bounds(file.upperBounds),
    key_metadata: file.keyMetadata ? Uint8Array.from(file.keyMetadata) : null,
    split_offsets: file.splitOffsets?.slice() ?? null,
    equality_ids: file.equalityIds?.slice() ?? null,
    sort_order_id: file.sortOrderId ?? null,
    first_row_id: file.firstRowId ?? null,
    referenced_data_file: file.referencedDataFile ?? null,
    content_offset: file.contentOffset ?? null,
    content_size_in_bytes: file.contentSizeInBytes ?? null,
  };
}

/** The live files of the snapshots. As in Spark, one that several manifests list has a row for each. */
export function files(
  table: TableState,
  snapshots: readonly Snapshot[],
  content?: ManifestFile['content'],
): MetadataRows<FilesRow> {
  const { metadata } = table;
  const schema = currentSchema(metadata);
  const [partitionOf, metricsOf] = [partitionReader(metadata), readableMetricsReader(schema)];
  return {
    columns: { ...dataFileColumns(metadata), readable_metrics: readableMetricsColumn(schema) },
    async *pieces() {
      for await (const listed of snapshotEntries(table, snapshots, content)) {
        yield listed
          .filter(isLive)
          .map(({ file }) => ({ ...dataFileRow(file, partitionOf(file)), readable_metrics: metricsOf(file) }));
      }
    },
  };
}

const ENTRY = {
  status: t.int(),
  snapshot_id: t.long(),
  sequence_number: count,
  file_sequence_number: count.optional(),
};
export type EntriesRow = WithMetrics<ColumnsRow<typeof ENTRY> & { data_file: DataFileRow }>;

export function entries(table: TableState, snapshots: readonly Snapshot[]): MetadataRows<EntriesRow> {
  const { metadata } = table;
  const schema = currentSchema(metadata);
  const [partitionOf, metricsOf] = [partitionReader(metadata), readableMetricsReader(schema)];
  return {
    columns: {
      ...ENTRY,
      data_file: t.struct(dataFileColumns(metadata)),
      readable_metrics: readableMetricsColumn(schema),
    },
    async *pieces() {
      for await (const listed of snapshotEntries(table, snapshots)) {
        yield listed.map(({ status, snapshotId, sequenceNumber, fileSequenceNumber, file }) => ({
          status: ENTRY_STATUSES.indexOf(status),
          snapshot_id: snapshotId,
          sequence_number: sequenceNumber,
          file_sequence_number: fileSequenceNumber ?? null,
          data_file: dataFileRow(file, partitionOf(file)),
          readable_metrics: metricsOf(file),
        }));
      }
    },
  };
}
