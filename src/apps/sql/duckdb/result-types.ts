// A result's columns as Iceberg types, and the SQL that brings each into the form that `readChunk` reads.
import type { DuckDBType } from '@duckdb/node-api';
import { assignFieldIds } from '../../../spec/field-ids.js';
import {
  childFields,
  type IcebergType,
  isFloatingPoint,
  type NestedField,
  type SimpleKind,
  withChildFields,
} from '../../../spec/types.js';
import { quoteName } from '../syntax/tokens.js';
import { unmarked, unmarkedName } from '../twins/marks.js';
import { sqlType } from './column-types.js';

export interface ResultColumn {
  readonly name: string;
  readonly type: DuckDBType;
}

/** By the names of DuckDB's types. Any other, such as an interval, is given as its text. */
// biome-ignore format: a table
const KINDS: Partial<Record<string, SimpleKind>> = {
  BOOLEAN: 'boolean', TINYINT: 'int', SMALLINT: 'int', INTEGER: 'int', UTINYINT: 'int', USMALLINT: 'int',
  UINTEGER: 'long', BIGINT: 'long', HUGEINT: 'long', FLOAT: 'float', DOUBLE: 'double', DATE: 'date', TIME: 'time',
  TIMESTAMP: 'timestamp', TIMESTAMP_S: 'timestamp', TIMESTAMP_MS: 'timestamp', TIMESTAMP_NS: 'timestamp_ns',
  'TIMESTAMP WITH TIME ZONE': 'timestamptz', TIMESTAMPTZ_NS: 'timestamptz_ns',
  BLOB: 'binary', UUID: 'uuid', VARIANT: 'variant', SQLNULL: 'unknown', '"NULL"': 'unknown',
};

const field = (name: string, type: DuckDBType, required = false): NestedField => ({
  id: 0,
  name,
  required,
  type: icebergType(type),
});

function icebergType(type: DuckDBType): IcebergType {
  if ('keyType' in type)
    return { kind: 'map', key: field('key', type.keyType, true), value: field('value', type.valueType) };
  if ('valueType' in type) return { kind: 'list', element: field('element', type.valueType) };
  if ('entryTypes' in type && type.entryTypes.length > 0) {
    const names = 'entryNames' in type ? type.entryNames : [];
    return { kind: 'struct', fields: type.entryTypes.map((entry, i) => field(names[i] || `_${i + 1}`, entry)) };
  }
  if ('scale' in type) return { kind: 'decimal', precision: type.width, scale: type.scale };
  return String(type) === 'UBIGINT'
    ? { kind: 'decimal', precision: 20, scale: 0 }
    : { kind: KINDS[String(type)] ?? 'string' };
}

export function resultFields(columns: readonly ResultColumn[]): NestedField[] {
  let lastId = 0;
  return assignFieldIds(
    columns.map(({ name, type }) => field(name, type)),
    () => ++lastId,
  );
}

/** Takes the marks off twins. Names that then repeat are numbered, as DuckDB numbers them. */
export function withRealNames(fields: readonly NestedField[]): NestedField[] {
  const taken = new Set(fields.map(({ name }) => name));
  return fields.map((each) => {
    const real = unmarkedName(each.name);
    let name = real;
    for (let n = 1; real !== each.name && taken.has(name); n++) name = `${real}_${n}`;
    taken.add(name);
    return { ...each, name, type: withChildFields(each.type, withRealNames(childFields(each.type))) };
  });
}

/** `0.60` is a decimal in SQL. Where it is to be stored as a float, it is asked for as one. */
export function suitedTo(type: IcebergType, target: IcebergType | undefined): IcebergType {
  if (target && type.kind === 'decimal' && isFloatingPoint(target)) return { kind: 'double' };
  const targets = target?.kind === type.kind ? childFields(target) : [];
  const suited = (child: NestedField) => ({
    ...child,
    type: suitedTo(child.type, targets.find(({ name }) => name === unmarked(child.name))?.type),
  });
  return withChildFields(type, childFields(type).map(suited));
}

/** The query, with its columns converted. A cast that would lose digits fails. */
export function readableQuery(query: string, fields: readonly NestedField[]): string {
  const columns = fields.map(({ type }, index) => {
    const column = `#${index + 1}`;
    return type.kind === 'unknown' ? column : encodeVariants(`CAST(${column} AS ${sqlType(widened(type))})`, type);
  });
  return `SELECT ${columns.join(', ')} FROM (\n${query}\n)`;
}

/** Our decimals always take 16 bytes. */
function widened(type: IcebergType): IcebergType {
  if (type.kind === 'decimal') return { ...type, precision: 38 };
  return withChildFields(
    type,
    childFields(type).map((child) => ({ ...child, type: widened(child.type) })),
  );
}

function hasVariant(type: IcebergType): boolean {
  return type.kind === 'variant' || childFields(type).some((child) => hasVariant(child.type));
}

function encodeVariants(value: string, type: IcebergType, depth = 0): string {
  if (!hasVariant(type)) return value;
  const item = `item${depth}`;
  const packed = (of: string) => {
    const members = childFields(type).map(
      ({ name, type: child }) =>
        `${quoteName(name)} := ${encodeVariants(`(${of}).${quoteName(name)}`, child, depth + 1)}`,
    );
    return `struct_pack(${members.join(', ')})`;
  };
  if (type.kind === 'list')
    return `list_transform(${value}, lambda ${item}: ${encodeVariants(item, type.element.type, depth + 1)})`;
  if (type.kind === 'map') return `list_transform(map_entries(${value}), lambda ${item}: ${packed(item)})`;
  return `CASE WHEN ${value} IS NOT NULL THEN ${type.kind === 'struct' ? packed(value) : `variant_to_parquet_variant(${value})`} END`;
}
