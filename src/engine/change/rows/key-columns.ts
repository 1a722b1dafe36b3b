import { valueToJson } from '../../../columns/convert/row-json.js';
import { datumAt } from '../../../columns/vector/datums.js';
import { columnById } from '../../../columns/vector/layout.js';
import type { Batch } from '../../../columns/vector/vector.js';
import { type AnySchema, isSingleValued, pathName, requirePath } from '../../../spec/schema.js';
import { isOrdered, type NestedField } from '../../../spec/types.js';
import { fromDatum } from '../../../spec/values.js';
import { ValidationError } from '../../../support/errors.js';
import { namingOptions } from '../../../support/option-words.js';

/** The columns of a `key` option, or else the table's identifier fields. */
export function keyColumns(
  schema: AnySchema,
  key: string | readonly string[] | undefined,
  call: string,
): NestedField[] {
  const names =
    typeof key === 'string'
      ? [key]
      : (key ?? schema.identifierFieldIds.map((id) => schema.findColumnName(id) as string));
  if (!Array.isArray(names) || names.length === 0 || names.some((name) => typeof name !== 'string')) {
    throw namingOptions(
      ValidationError,
      (option) =>
        `${call} needs a key: give a column name or a list of them in ${option('key')}, or set the table's identifier fields.`,
    );
  }
  return [...new Set(names)].map((name) => {
    const path = requirePath(schema, name);
    const field = path[path.length - 1];
    if (isOrdered(field.type) && isSingleValued(path)) return field;
    throw new ValidationError(
      `"${pathName(path)}" cannot be part of a key: it must be a primitive column outside lists and maps.`,
    );
  });
}

/** One row's key, for a message. */
export function describeKey(
  batch: Batch,
  fields: readonly NestedField[],
  key: readonly NestedField[],
  row: number,
): string {
  const parts = key.map(({ id, name, type }) => {
    const datum = datumAt(columnById(batch, fields, id), type, row);
    return `${name} = ${valueToJson(datum === null ? null : fromDatum(type, datum, 'string')).slice(0, 100)}`;
  });
  return parts.join(', ');
}
