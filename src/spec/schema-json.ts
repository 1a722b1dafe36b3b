import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import type { Json, JsonObject } from '../support/json.js';
import { putDefault } from './java/defaults.js';
import { type AnySchema, Schema } from './schema.js';
import {
  type IcebergType,
  MAX_TYPE_DEPTH,
  type NestedField,
  type PrimitiveType,
  SIMPLE_KINDS,
  type SimpleKind,
  typeToString,
} from './types.js';
import { defined, WireObject } from './wire.js';

export function schemaFromJson(json: unknown): Schema {
  const wire = new WireObject(json, 'a schema');
  if (wire.string('type') !== 'struct') throw new ValidationError('the "type" of a schema must be "struct"');
  const schema = new Schema(
    wire.array('fields').map((field) => fieldFromJson(field, 1)),
    wire.optional('schema-id', 'integer'),
    wire.optional('identifier-field-ids', 'integers'),
  );
  // Indexing refuses a field id that is used twice.
  schema.fieldIds();
  return schema;
}

export function schemaToJson(schema: AnySchema): JsonObject {
  return {
    type: 'struct',
    fields: schema.fields.map(fieldToJson),
    'schema-id': schema.schemaId,
    'identifier-field-ids': [...schema.identifierFieldIds],
  };
}

function fieldFromJson(json: Json, depth: number): NestedField {
  const wire = new WireObject(json, 'a schema field');
  return defined({
    id: wire.integer('id'),
    name: wire.string('name'),
    required: wire.boolean('required'),
    type: typeFromJson(wire.raw('type'), depth),
    doc: wire.optional('doc', 'string'),
    initialDefault: wire.raw('initial-default'),
    writeDefault: wire.raw('write-default'),
  });
}

function fieldToJson(field: NestedField): JsonObject {
  const json: JsonObject = { id: field.id, name: field.name, type: typeToJson(field.type), required: field.required };
  if (field.doc !== undefined) json.doc = field.doc;
  putDefault(json, 'initial-default', field.type, field.initialDefault);
  putDefault(json, 'write-default', field.type, field.writeDefault);
  return json;
}

function typeFromJson(json: Json | undefined, depth: number): IcebergType {
  if (typeof json === 'string') return parsePrimitiveType(json);
  if (depth > MAX_TYPE_DEPTH) throw new ValidationError(`types nest more than ${MAX_TYPE_DEPTH} levels deep`);
  const wire = new WireObject(json, 'a type');
  const child = (name: string): NestedField => ({
    id: wire.integer(`${name}-id`),
    name,
    required: name === 'key' || wire.boolean(`${name}-required`),
    type: typeFromJson(wire.raw(name), depth + 1),
  });
  switch (wire.string('type')) {
    case 'struct':
      return { kind: 'struct', fields: wire.array('fields').map((field) => fieldFromJson(field, depth + 1)) };
    case 'list':
      return { kind: 'list', element: child('element') };
    case 'map':
      return { kind: 'map', key: child('key'), value: child('value') };
    default:
      throw new ValidationError(`"${wire.string('type')}" is no nested type`);
  }
}

function typeToJson(type: IcebergType): Json {
  switch (type.kind) {
    case 'struct':
      return { type: 'struct', fields: type.fields.map(fieldToJson) };
    case 'list': {
      const { id, required, type: element } = type.element;
      return { type: 'list', 'element-id': id, element: typeToJson(element), 'element-required': required };
    }
    case 'map':
      return {
        type: 'map',
        'key-id': type.key.id,
        key: typeToJson(type.key.type),
        'value-id': type.value.id,
        value: typeToJson(type.value.type),
        'value-required': type.value.required,
      };
    default:
      return typeToString(type);
  }
}

/** Reads a primitive type as the spec spells it. */
export function parsePrimitiveType(text: string): PrimitiveType {
  const name = text.trim().toLowerCase();
  if (SIMPLE_KINDS.includes(name as SimpleKind)) return { kind: name as SimpleKind };
  const decimal = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(name);
  if (decimal) return decimalType(Number(decimal[1]), Number(decimal[2]));
  const fixed = /^fixed\[ *(\d+) *\]$/.exec(name);
  if (fixed) return fixedType(Number(fixed[1]));
  const geo = /^(geometry|geography)\s*(?:\((.*)\))?$/is.exec(text.trim());
  if (geo) {
    const kind = geo[1].toLowerCase() as 'geometry' | 'geography';
    const parameters = geo[2] ?? '';
    const parts = kind === 'geography' ? parameters.split(/,(?= *'?\w+'? *$)/) : [parameters];
    const [crs, algorithm] = parts.map((part) => part.trim().replace(/^'|'$/g, ''));
    return defined({ kind, crs: crs || undefined, algorithm });
  }
  throw new UnsupportedFeatureError(
    `"${text}" is no Iceberg type. The types are ${SIMPLE_KINDS.join(', ')}, decimal(P, S), fixed[N], geometry and geography.`,
  );
}

export function decimalType(precision: number, scale: number): PrimitiveType {
  if (Number.isInteger(precision) && Number.isInteger(scale) && precision >= 1 && precision <= 38) {
    if (scale >= 0 && scale <= precision) return { kind: 'decimal', precision, scale };
  }
  throw new ValidationError(
    `decimal(${precision}, ${scale}) needs a precision of 1 to 38, and a scale of 0 up to that.`,
  );
}

export function fixedType(length: number): PrimitiveType {
  if (Number.isInteger(length) && length >= 1 && length <= 2 ** 24) return { kind: 'fixed', length };
  throw new ValidationError(`fixed[${length}] needs a length of 1 to ${2 ** 24} bytes.`);
}
