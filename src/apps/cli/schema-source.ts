// A schema as TypeScript source, on the builders of `t`.
import { valueToJson } from '../../columns/convert/row-json.js';
import { defaultFromJson } from '../../spec/default-values.js';
import type { AnySchema } from '../../spec/schema.js';
import { type IcebergType, isTimestamp, type NestedField } from '../../spec/types.js';

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

export function schemaSource(tableName: string, schema: AnySchema): string {
  const words = tableName.match(/[A-Za-z\d]+/g) ?? [];
  const joined = words.map((word) => word[0].toUpperCase() + word.slice(1)).join('');
  const name = /^[A-Z]/.test(joined) ? joined : `Table${joined}`;
  const constant = `${name[0].toLowerCase()}${name.slice(1)}Schema`;
  return [
    "import { type RowOf, schema, t } from 'icecore';",
    '',
    `export const ${constant} = schema(${columnsSource(schema.fields, '')});`,
    '',
    `export type ${name}Row = RowOf<typeof ${constant}>;`,
  ].join('\n');
}

function quoted(text: string): string {
  return `'${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|'/g, (mark) => (mark === '\\"' ? '"' : mark === "'" ? "\\'" : mark))}'`;
}

/** `__proto__: x` would set the prototype, even in quotes. */
function keySource(name: string): string {
  return name === '__proto__' ? `[${quoted(name)}]` : IDENTIFIER.test(name) ? name : quoted(name);
}

function columnsSource(fields: readonly NestedField[], indent: string): string {
  const lines = fields.map((field) => `${indent}  ${keySource(field.name)}: ${fieldSource(field, `${indent}  `)},\n`);
  return `{\n${lines.join('')}${indent}}`;
}

function fieldSource({ type, required, doc, writeDefault }: NestedField, indent: string): string {
  const value = writeDefault == null ? undefined : defaultFromJson(type, writeDefault, 'writeDefault');
  return [
    typeSource(type, indent),
    required || type.kind === 'unknown' ? '' : '.optional()',
    doc === undefined ? '' : `.doc(${quoted(doc)})`,
    value === undefined ? '' : `.default(${valueSource(value, type)})`,
  ].join('');
}

function typeSource(type: IcebergType, indent: string): string {
  switch (type.kind) {
    case 'struct':
      return `t.struct(${columnsSource(type.fields, indent)})`;
    case 'list':
      return `t.list(${fieldSource(type.element, indent)})`;
    case 'map':
      return `t.map(${fieldSource(type.key, indent)}, ${fieldSource(type.value, indent)})`;
    case 'decimal':
      return `t.decimal(${type.precision}, ${type.scale})`;
    case 'fixed':
      return `t.fixed(${type.length})`;
    case 'geometry':
      return `t.geometry(${type.crs ? quoted(type.crs) : ''})`;
    case 'geography':
      if (type.algorithm) return `t.geography(${quoted(type.crs ?? 'OGC:CRS84')}, ${quoted(type.algorithm)})`;
      return `t.geography(${type.crs ? quoted(type.crs) : ''})`;
    default:
      return `t.${type.kind.replace('_ns', 'Ns')}()`;
  }
}

function valueSource(value: unknown, type: IcebergType): string {
  if (value === null || value === undefined) return 'null';
  if (isTimestamp(type)) return quoted(JSON.parse(valueToJson(value, type)));
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (value instanceof Uint8Array) return `new Uint8Array([${value.join(', ')}])`;
  if (type.kind === 'list')
    return `[${(value as unknown[]).map((item) => valueSource(item, type.element.type)).join(', ')}]`;
  if (type.kind === 'map') {
    const pair = ([key, item]: [unknown, unknown]) =>
      `[${valueSource(key, type.key.type)}, ${valueSource(item, type.value.type)}]`;
    return `new Map([${[...(value as Map<unknown, unknown>)].map(pair).join(', ')}])`;
  }
  if (type.kind !== 'struct') return Object.is(value, -0) ? '-0' : String(value);
  const member = (field: NestedField) =>
    `${keySource(field.name)}: ${valueSource((value as Record<string, unknown>)[field.name], field.type)}`;
  return `{ ${type.fields.map(member).join(', ')} }`;
}
