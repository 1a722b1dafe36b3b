// Iceberg fields as an Avro schema with field ids, and a writer of their values.

import { bigIntToBytes, decimalByteWidth } from '../../spec/decimal.js';
import { fractionDigits, hasZone, type IcebergType, isTimestamp, type NestedField } from '../../spec/types.js';
import type { ByteWriter } from '../../support/byte-writer.js';
import { utf8Length } from '../../support/bytes.js';
import type { Json, JsonObject } from '../../support/json.js';

/** A struct is an array of its values, a map an iterable of pairs, and a primitive a datum or a safe integer. */
export type Writer = (writer: ByteWriter, value: never) => void;

export function avroSchemaOf(name: string, fields: readonly NestedField[]): JsonObject {
  const taken = new Set<string>();
  const avroFields = fields.map((field) => {
    let legal = legalName(field.name);
    while (taken.has(legal)) legal += '_';
    taken.add(legal);
    const type = avroTypeOf(field.type, field.id);
    const isPlain = field.required || type === 'null';
    return {
      name: legal,
      ...(isPlain ? { type } : { type: ['null', type], default: null }),
      'field-id': field.id,
      'iceberg-field-name': legal === field.name ? undefined : field.name,
    };
  });
  return { type: 'record', name, fields: avroFields };
}

/** As Java spells what Avro forbids: `a.b` as `a_x2Eb`, and `9col` as `_9col`. */
function legalName(name: string): string {
  const escaped = name.replace(/[^A-Za-z0-9_]/g, (unit) => `_x${unit.charCodeAt(0).toString(16).toUpperCase()}`);
  return /^\d/.test(escaped) ? `_${escaped}` : escaped;
}

function avroTypeOf(type: IcebergType, id: number): Json {
  switch (type.kind) {
    case 'struct':
      return avroSchemaOf(`r${id}`, type.fields);
    case 'list':
      return { type: 'array', items: avroTypeOf(type.element.type, type.element.id), 'element-id': type.element.id };
    case 'map':
      return {
        type: 'array',
        items: avroSchemaOf(`k${type.key.id}_v${type.value.id}`, [type.key, type.value]),
        logicalType: 'map',
      };
    case 'unknown':
      return 'null';
    case 'binary':
      return 'bytes';
    case 'date':
      return { type: 'int', logicalType: 'date' };
    case 'time':
      return { type: 'long', logicalType: 'time-micros' };
    case 'uuid':
      return { type: 'fixed', name: `uuid_${id}`, size: 16, logicalType: 'uuid' };
    case 'fixed':
      return { type: 'fixed', name: `fixed_${id}`, size: type.length };
    case 'decimal': {
      const { precision, scale } = type;
      return {
        type: 'fixed',
        name: `decimal_${id}`,
        size: decimalByteWidth(precision),
        logicalType: 'decimal',
        precision,
        scale,
      };
    }
    default: {
      if (!isTimestamp(type)) return type.kind;
      const logicalType = fractionDigits(type) === 6 ? 'timestamp-micros' : 'timestamp-nanos';
      return { type: 'long', logicalType, 'adjust-to-utc': hasZone(type) };
    }
  }
}

export function recordWriter(fields: readonly NestedField[]): (writer: ByteWriter, values: readonly unknown[]) => void {
  const writers = fields.map(fieldWriter);
  return (writer, values) => {
    for (let i = 0; i < writers.length; i++) writers[i](writer, values[i] as never);
  };
}

function fieldWriter({ type, required }: NestedField): Writer {
  if (type.kind === 'unknown') return () => {};
  const write = valueWriter(type);
  if (required) return write;
  return (writer, value) => {
    writer.byte(value == null ? 0 : 2);
    if (value != null) write(writer, value);
  };
}

function itemsWriter(item: Writer): Writer {
  return (writer, values: Iterable<never>) => {
    const items = Array.isArray(values) ? values : [...values];
    if (items.length > 0) writer.zigzag(items.length);
    for (const value of items) item(writer, value as never);
    writer.byte(0);
  };
}

function valueWriter(type: IcebergType): Writer {
  switch (type.kind) {
    case 'struct':
      return recordWriter(type.fields);
    case 'list':
      return itemsWriter(fieldWriter(type.element));
    case 'map':
      return itemsWriter(recordWriter([type.key, type.value]));
    case 'boolean':
      return (writer, value: boolean) => writer.byte(value ? 1 : 0);
    case 'float':
      return (writer, value: number) => writer.float32(value);
    case 'double':
      return (writer, value: number) => writer.float64(value);
    case 'decimal':
      return (writer, value: bigint) => writer.raw(bigIntToBytes(value, decimalByteWidth(type.precision)));
    case 'uuid':
    case 'fixed':
      return (writer, value: Uint8Array) => writer.raw(value);
    case 'binary':
      return (writer, value: Uint8Array) => {
        writer.zigzag(value.length);
        writer.raw(value);
      };
    case 'string':
      return (writer, value: string) => {
        const length = utf8Length(value);
        writer.zigzag(length);
        writer.utf8(value, length);
      };
    default:
      return (writer, value: number | bigint) => writer.zigzag(value);
  }
}
