// The spec's schemas of manifests and manifest lists, with the name that each field has in the model.
import type { FormatVersion } from '../../spec/table-metadata.js';
import type { IcebergType, NestedField, SimpleKind } from '../../spec/types.js';

export interface SpecField extends NestedField {
  /** The first and last format version that writes it. */
  readonly since: number;
  readonly until: number;
}

type Options = { optional?: boolean; since?: number; until?: number };

function field(
  id: number,
  name: string,
  type: SimpleKind | IcebergType,
  { optional, since = 1, until = 3 }: Options = {},
): SpecField {
  return { id, name, required: !optional, type: typeof type === 'string' ? { kind: type } : type, since, until };
}

const OPTIONAL = { optional: true };

function metric(id: number, name: string, keyId: number, value: SimpleKind): SpecField {
  return field(
    id,
    name,
    { kind: 'map', key: field(keyId, 'key', 'int'), value: field(keyId + 1, 'value', value) },
    OPTIONAL,
  );
}

function list(id: number, element: SimpleKind | IcebergType): IcebergType {
  return { kind: 'list', element: field(id, 'element', element) };
}

export function inVersion(fields: readonly SpecField[], version: FormatVersion): SpecField[] {
  return fields.filter(({ since, until }) => version >= since && version <= until);
}

export function dataFileFields(partition: readonly NestedField[]): SpecField[] {
  return [
    field(134, 'content', 'int', { since: 2 }),
    field(100, 'file_path', 'string'),
    field(101, 'file_format', 'string'),
    field(102, 'partition', { kind: 'struct', fields: partition }),
    field(103, 'record_count', 'long'),
    field(104, 'file_size_in_bytes', 'long'),
    field(105, 'block_size_in_bytes', 'long', { until: 1 }),
    metric(108, 'column_sizes', 117, 'long'),
    metric(109, 'value_counts', 119, 'long'),
    metric(110, 'null_value_counts', 121, 'long'),
    metric(137, 'nan_value_counts', 138, 'long'),
    metric(125, 'lower_bounds', 126, 'binary'),
    metric(128, 'upper_bounds', 129, 'binary'),
    field(131, 'key_metadata', 'binary', OPTIONAL),
    field(132, 'split_offsets', list(133, 'long'), OPTIONAL),
    field(135, 'equality_ids', list(136, 'int'), { optional: true, since: 2 }),
    field(140, 'sort_order_id', 'int', OPTIONAL),
    field(142, 'first_row_id', 'long', { optional: true, since: 3 }),
    field(143, 'referenced_data_file', 'string', { optional: true, since: 2 }),
    field(144, 'content_offset', 'long', { optional: true, since: 3 }),
    field(145, 'content_size_in_bytes', 'long', { optional: true, since: 3 }),
  ];
}

export function entryFields(dataFile: readonly NestedField[], version: FormatVersion): SpecField[] {
  return [
    field(0, 'status', 'int'),
    field(1, 'snapshot_id', 'long', { optional: version > 1 }),
    field(3, 'sequence_number', 'long', { optional: true, since: 2 }),
    field(4, 'file_sequence_number', 'long', { optional: true, since: 2 }),
    field(2, 'data_file', { kind: 'struct', fields: dataFile }),
  ];
}

export const PARTITION_SUMMARY_FIELDS: readonly SpecField[] = [
  field(509, 'contains_null', 'boolean'),
  field(518, 'contains_nan', 'boolean', OPTIONAL),
  field(510, 'lower_bound', 'binary', OPTIONAL),
  field(511, 'upper_bound', 'binary', OPTIONAL),
];

export function manifestFileFields(version: FormatVersion): SpecField[] {
  const count = { optional: version === 1 };
  return [
    field(500, 'manifest_path', 'string'),
    field(501, 'manifest_length', 'long'),
    field(502, 'partition_spec_id', 'int'),
    field(517, 'content', 'int', { since: 2 }),
    field(515, 'sequence_number', 'long', { since: 2 }),
    field(516, 'min_sequence_number', 'long', { since: 2 }),
    field(503, 'added_snapshot_id', 'long'),
    field(504, 'added_files_count', 'int', count),
    field(505, 'existing_files_count', 'int', count),
    field(506, 'deleted_files_count', 'int', count),
    field(512, 'added_rows_count', 'long', count),
    field(513, 'existing_rows_count', 'long', count),
    field(514, 'deleted_rows_count', 'long', count),
    field(507, 'partitions', list(508, { kind: 'struct', fields: PARTITION_SUMMARY_FIELDS }), OPTIONAL),
    field(519, 'key_metadata', 'binary', OPTIONAL),
    field(520, 'first_row_id', 'long', { optional: true, since: 3 }),
  ];
}

export function modelName({ name }: NestedField): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
