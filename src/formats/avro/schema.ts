import { MAX_TYPE_DEPTH } from '../../spec/types.js';
import { WireObject } from '../../spec/wire.js';
import { CorruptFileError } from '../../support/errors.js';
import type { Json } from '../../support/json.js';

type Simple = 'null' | 'boolean' | 'int' | 'long' | 'float' | 'double' | 'bytes' | 'string';

export interface AvroField {
  readonly name: string;
  readonly id: number | undefined;
  readonly type: AvroType;
}

export type AvroType = { readonly logicalType?: string } & (
  | { readonly kind: Simple }
  | { readonly kind: 'fixed'; readonly size: number }
  | { readonly kind: 'enum'; readonly symbols: readonly string[] }
  | { readonly kind: 'array'; readonly items: AvroType }
  | { readonly kind: 'map'; readonly values: AvroType }
  | { readonly kind: 'record'; readonly fields: readonly AvroField[] }
  | { readonly kind: 'union'; readonly branches: readonly AvroType[] }
);

const SIMPLE = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];
/** Named types can be reused, so a short text could describe a vast tree. */
const MOST_TYPES = 1_000_000;

const MOST_REMEMBERED = 4;
let recent: { text: string; type: AvroType }[] = [];

/** The manifests of a table share one schema, and its manifest lists another, so the last few are remembered. */
export function parseAvroSchema(text: string): AvroType {
  const known = recent.find((each) => each.text === text);
  if (known) return known.type;
  const named = new Map<string, { type: AvroType; size: number }>();
  let types = 0;
  const parse = (json: Json | undefined, depth: number): AvroType => {
    if (depth > MAX_TYPE_DEPTH * 3 || ++types > MOST_TYPES) throw new CorruptFileError('its Avro schema is too large');
    if (Array.isArray(json)) return { kind: 'union', branches: json.map((branch) => parse(branch, depth + 1)) };
    if (typeof json === 'string') {
      if (SIMPLE.includes(json)) return { kind: json as Simple };
      const known = named.get(json.slice(json.lastIndexOf('.') + 1));
      if (!known) throw new CorruptFileError(`its Avro schema names the unknown type "${json}"`);
      types += known.size;
      return known.type;
    }
    const wire = new WireObject(json, 'an Avro type');
    const before = types;
    const type = {
      ...parseObject(wire, (child) => parse(child, depth + 1)),
      logicalType: wire.optional('logicalType', 'string'),
    };
    const name = wire.optional('name', 'string');
    if (name) named.set(name.slice(name.lastIndexOf('.') + 1), { type, size: types - before });
    return type;
  };
  recent = [{ text, type: parse(JSON.parse(text), 0) }, ...recent.slice(0, MOST_REMEMBERED - 1)];
  return recent[0].type;
}

function parseObject(wire: WireObject, parse: (json: Json | undefined) => AvroType): AvroType {
  switch (wire.raw('type')) {
    case 'record': {
      const fields = wire.array('fields').map((json) => new WireObject(json, 'an Avro field'));
      return {
        kind: 'record',
        fields: fields.map((field) => ({
          name: field.optional('iceberg-field-name', 'string') ?? field.string('name'),
          id: field.has('field-id') ? Number(field.raw('field-id')) : undefined,
          type: parse(field.raw('type')),
        })),
      };
    }
    case 'array':
      return { kind: 'array', items: parse(wire.raw('items')) };
    case 'map':
      return { kind: 'map', values: parse(wire.raw('values')) };
    case 'fixed':
      return { kind: 'fixed', size: wire.integer('size') };
    case 'enum':
      return { kind: 'enum', symbols: wire.strings('symbols') };
    default:
      return parse(wire.raw('type'));
  }
}
