// A table's columns as DuckDB sees them.
import { childFields, type IcebergType, type NestedField, withChildFields } from '../../../spec/types.js';
import { quoteName } from '../syntax/tokens.js';
import { marked, type Twins, twinsAmong } from '../twins/marks.js';

// biome-ignore format: a table
const NAMES = {
  boolean: 'BOOLEAN', int: 'INTEGER', long: 'BIGINT', float: 'FLOAT', double: 'DOUBLE', date: 'DATE', time: 'TIME',
  timestamp: 'TIMESTAMP', timestamptz: 'TIMESTAMPTZ', timestamp_ns: 'TIMESTAMP_NS', timestamptz_ns: 'TIMESTAMPTZ_NS',
  string: 'VARCHAR', uuid: 'UUID', binary: 'BLOB', fixed: 'BLOB', geometry: 'BLOB', geography: 'BLOB',
  variant: 'VARIANT', unknown: '"NULL"',
};

export function sqlType(type: IcebergType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision}, ${type.scale})`;
    case 'list':
      return `${sqlType(type.element.type)}[]`;
    case 'map':
      return `MAP(${sqlType(type.key.type)}, ${sqlType(type.value.type)})`;
    case 'struct':
      if (type.fields.length === 0) return NAMES.unknown;
      return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${sqlType(field.type)}`).join(', ')})`;
    default:
      return NAMES[type.kind];
  }
}

/** Whether the column can hold nothing that SQL could show. */
export function isAlwaysNull({ type }: NestedField): boolean {
  return sqlType(type) === NAMES.unknown;
}

/**
 * The same vectors under names that DuckDB can tell apart: twins are marked.
 * Shapes become plain WKB, which DuckDB then leaves as it is.
 */
export function sqlFields(fields: readonly NestedField[], twins: Twins): NestedField[] {
  // Columns that the statement does not need may have twins of their own.
  const own = new Set([...twins, ...twinsAmong(fields.map(({ name }) => name))]);
  return fields.map((field) => ({ ...field, name: marked(field.name, own), type: sqlFieldType(field.type, twins) }));
}

function sqlFieldType(type: IcebergType, twins: Twins): IcebergType {
  if (type.kind === 'geometry' || type.kind === 'geography') return { kind: 'binary' };
  if (type.kind === 'struct') return { ...type, fields: sqlFields(type.fields, twins) };
  return withChildFields(
    type,
    childFields(type).map((child) => ({ ...child, type: sqlFieldType(child.type, twins) })),
  );
}

/** A select list of the fields, each made by `source` and given its exact type. */
export function selectList(fields: readonly NestedField[], source: (field: NestedField) => string): string {
  const column = (field: NestedField) =>
    `${isAlwaysNull(field) ? 'NULL' : `CAST(${source(field)} AS ${sqlType(field.type)})`} AS ${quoteName(field.name)}`;
  return fields.map(column).join(', ');
}
