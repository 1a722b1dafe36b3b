import type { NestedField, SimpleKind } from './types.js';

function reserved(id: number, name: string, kind: SimpleKind, required = true): NestedField {
  return { id, name, required, type: { kind } };
}

export const FILE = reserved(2147483646, '_file', 'string');
export const POS = reserved(2147483645, '_pos', 'long');
export const DELETED = reserved(2147483644, '_deleted', 'boolean');
export const SPEC_ID = reserved(2147483643, '_spec_id', 'int');
/** The type of `_partition` depends on the table. */
export const PARTITION_ID = 2147483642;
export const DELETE_FILE_PATH = reserved(2147483546, 'file_path', 'string');
export const DELETE_POS = reserved(2147483545, 'pos', 'long');
/** The deleted row, which a position delete file may keep; its type is the table's. */
export const DELETE_ROW_ID = 2147483544;
export const CHANGE_TYPE = reserved(2147483543, '_change_type', 'string');
export const CHANGE_ORDINAL = reserved(2147483542, '_change_ordinal', 'int');
export const COMMIT_SNAPSHOT_ID = reserved(2147483541, '_commit_snapshot_id', 'long');
export const ROW_ID = reserved(2147483540, '_row_id', 'long', false);
export const LAST_UPDATED_SEQUENCE_NUMBER = reserved(2147483539, '_last_updated_sequence_number', 'long', false);

/** The columns that a v3 data file carries for rows that were moved into it. */
export const LINEAGE_FIELDS: readonly NestedField[] = [ROW_ID, LAST_UPDATED_SEQUENCE_NUMBER];

export function isMetadataColumn(id: number): boolean {
  return id > 2147483447;
}
