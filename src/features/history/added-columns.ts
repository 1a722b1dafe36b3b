// The columns that changes and versions add to a table's own.
import { CHANGE_ORDINAL, CHANGE_TYPE, COMMIT_SNAPSHOT_ID } from '../../spec/metadata-columns.js';
import type { NestedField } from '../../spec/types.js';
import { ValidationError } from '../../support/errors.js';
import { checkOptions, describeValue } from '../../support/options.js';

export type ColumnNames = Readonly<Record<string, string | undefined>>;

export const CHANGE_FIELDS: readonly NestedField[] = [CHANGE_TYPE, CHANGE_ORDINAL, COMMIT_SNAPSHOT_ID];

/** Their ids are in the range that the spec keeps from tables' columns. */
export const VERSION_FIELDS: readonly NestedField[] = [
  { id: 2147483451, name: 'valid_from', required: false, type: { kind: 'timestamptz' } },
  { id: 2147483452, name: 'valid_to', required: false, type: { kind: 'timestamptz' } },
  { id: 2147483453, name: 'is_current', required: true, type: { kind: 'boolean' } },
  { id: 2147483454, name: 'snapshot_id', required: true, type: { kind: 'long' } },
];

export function withAddedColumns(
  own: readonly NestedField[],
  added: readonly NestedField[],
  names: ColumnNames = {},
): NestedField[] {
  checkOptions(
    'columnNames',
    names,
    added.map((field) => field.name),
  );
  const fields = [...own];
  for (const field of added) {
    const name = names[field.name] ?? field.name;
    if (typeof name !== 'string' || name === '')
      throw new ValidationError(`columnNames gives ${describeValue(name)} for "${field.name}". Give a column name.`);
    if (fields.some((other) => other.name === name)) {
      throw new ValidationError(
        `There is already a column "${name}". Rename the added one with the option columnNames: { ${field.name}: 'another_name' }.`,
      );
    }
    fields.push({ ...field, name });
  }
  return fields;
}
