import { epochNanosOf } from '../../spec/precise-date.js';
import type { AnySchema } from '../../spec/schema.js';
import { formatTimestamp } from '../../spec/temporal.js';
import { type IcebergType, isTimestamp, type NestedField } from '../../spec/types.js';
import { fromDatum, toDatum } from '../../spec/values.js';
import { Variant } from '../../spec/variant/variant.js';
import { toHex } from '../../support/bytes.js';

/**
 * A row as one line of JSON that loses nothing, in the notation of the spec's JSON single values: longs keep all their
 * digits, bytes are hexadecimal, maps are `{ keys, values }`, and NaN and the infinities are strings. Without the
 * schema, every `Date` is written as a timestamp with a zone.
 *
 * @example
 * for await (const row of table.scan()) console.log(stringifyRow(row, table.schema()));
 */
export function stringifyRow(row: object, schema?: Pick<AnySchema, 'fields'>): string {
  return structToJson(row as Record<string, unknown>, schema?.fields ?? []);
}

function structToJson(row: Record<string, unknown>, fields: readonly NestedField[]): string {
  // An object lists keys such as "1" first, so the order comes from the schema.
  const known = fields.filter((field) => Object.hasOwn(row, field.name));
  const members = known.map(({ name, type }) => `${JSON.stringify(name)}:${valueToJson(row[name], type)}`);
  const names = Object.keys(row);
  for (const name of names.length > known.length ? names : []) {
    if (!known.some((field) => field.name === name)) members.push(`${JSON.stringify(name)}:${valueToJson(row[name])}`);
  }
  return `{${members.join(',')}}`;
}

export function valueToJson(value: unknown, type?: IcebergType): string {
  if (value === null || value === undefined) return 'null';
  if (type && isTimestamp(type) && typeof value !== 'string')
    return `"${fromDatum(type, toDatum(type, value), 'string')}"`;
  if (typeof value === 'number')
    return Object.is(value, -0) ? '-0.0' : Number.isFinite(value) ? `${value}` : `"${value}"`;
  if (typeof value === 'bigint') return `${value}`;
  if (typeof value !== 'object') return JSON.stringify(value);
  if (value instanceof Uint8Array) return `"${toHex(value)}"`;
  if (value instanceof Variant) return value.toJsonText();
  if (value instanceof Date) {
    const nanos = epochNanosOf(value);
    return `"${nanos % 1000n === 0n ? formatTimestamp(nanos / 1000n, 6, true) : formatTimestamp(nanos, 9, true)}"`;
  }
  const listOf = (items: Iterable<unknown>, field?: NestedField) =>
    `[${Array.from(items, (item) => valueToJson(item, field?.type)).join(',')}]`;
  if (Array.isArray(value)) return listOf(value, type?.kind === 'list' ? type.element : undefined);
  if (value instanceof Map) {
    const map = type?.kind === 'map' ? type : undefined;
    return `{"keys":${listOf(value.keys(), map?.key)},"values":${listOf(value.values(), map?.value)}}`;
  }
  return structToJson(value as Record<string, unknown>, type?.kind === 'struct' ? type.fields : []);
}
