// Thrift's compact protocol, driven by a table of each struct's fields.

import type { ByteReader } from '../../support/byte-reader.js';
import type { ByteWriter } from '../../support/byte-writer.js';
import { utf8Length } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';

type Scalar = 'bool' | 'i8' | 'i32' | 'i64' | 'binary' | 'string';
export type ThriftType = Scalar | readonly [element: ThriftType] | ThriftStruct;
/** Field ids ascend. A name that ends in `!` is required. */
export type ThriftStruct = { readonly [id: number]: readonly [name: string, type: ThriftType] };

// biome-ignore format: a table of wire types
const WIRE = {
  true: 1, false: 2, i8: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, set: 10, map: 11, struct: 12, uuid: 13,
};
const MAX_DEPTH = 32;

interface Field {
  readonly id: number;
  readonly name: string;
  readonly type: ThriftType;
  readonly wire: number;
  readonly required: boolean;
}

const prepared = new WeakMap<ThriftStruct, { byId: (Field | undefined)[]; fields: Field[] }>();

function prepare(struct: ThriftStruct): { byId: (Field | undefined)[]; fields: Field[] } {
  let known = prepared.get(struct);
  if (!known) {
    const fields = Object.entries(struct).map(([id, [name, type]]) => ({
      id: Number(id),
      name: name.replace('!', ''),
      type,
      wire: wireOf(type),
      required: name.endsWith('!'),
    }));
    known = { fields, byId: [] };
    for (const field of fields) known.byId[field.id] = field;
    prepared.set(struct, known);
  }
  return known;
}

function wireOf(type: ThriftType): number {
  if (typeof type !== 'string') return Array.isArray(type) ? WIRE.list : WIRE.struct;
  return type === 'bool' ? WIRE.true : type === 'string' ? WIRE.binary : WIRE[type];
}

/** Fields that the table does not list, or lists with another type, are skipped. */
export function readStruct<T>(reader: ByteReader, struct: ThriftStruct): T {
  const { byId, fields } = prepare(struct);
  const result: Record<string, unknown> = {};
  for (let id = 0, header = reader.byte(); header !== 0; header = reader.byte()) {
    id = header >>> 4 ? id + (header >>> 4) : reader.zigzag();
    const wire = header & 15;
    const field = byId[id];
    if (wire === WIRE.true || wire === WIRE.false) {
      if (field?.type === 'bool') result[field.name] = wire === WIRE.true;
    } else if (field?.wire === wire) result[field.name] = readValue(reader, field.type);
    else skip(reader, wire, 0);
  }
  for (const field of fields) {
    if (field.required && result[field.name] === undefined) throw new CorruptFileError(`its ${field.name} is missing`);
  }
  return result as T;
}

function readValue(reader: ByteReader, type: ThriftType): unknown {
  if (type === 'i32' || type === 'i64') return reader.zigzag();
  if (type === 'binary') return reader.raw(reader.varint());
  if (type === 'string') return reader.utf8(reader.varint());
  if (type === 'bool') return reader.byte() === WIRE.true;
  if (type === 'i8') return reader.byte();
  if (!Array.isArray(type)) return readStruct(reader, type as ThriftStruct);
  const count = listSize(reader, reader.byte());
  const items: unknown[] = [];
  for (let i = 0; i < count; i++) items.push(readValue(reader, type[0]));
  return items;
}

function listSize(reader: ByteReader, header: number): number {
  return header >>> 4 === 15 ? reader.varint() : header >>> 4;
}

function skip(reader: ByteReader, wire: number, depth: number): void {
  if (depth > MAX_DEPTH) throw new CorruptFileError('its Thrift structures nest too deep');
  if (wire >= WIRE.true && wire <= WIRE.i8) reader.advance(1);
  else if (wire >= WIRE.i16 && wire <= WIRE.i64) reader.varint();
  else if (wire === WIRE.double || wire === WIRE.uuid) reader.advance(wire === WIRE.double ? 8 : 16);
  else if (wire === WIRE.binary) reader.advance(reader.varint());
  else if (wire === WIRE.list || wire === WIRE.set) {
    const header = reader.byte();
    for (let left = listSize(reader, header); left > 0; left--) skip(reader, header & 15, depth + 1);
  } else if (wire === WIRE.map) {
    const count = reader.varint();
    const types = count > 0 ? reader.byte() : 0;
    for (let i = 0; i < count * 2; i++) skip(reader, i % 2 ? types & 15 : types >>> 4, depth + 1);
  } else if (wire === WIRE.struct) {
    for (let header = reader.byte(); header !== 0; header = reader.byte()) {
      if (header >>> 4 === 0) reader.varint();
      if ((header & 15) > WIRE.false) skip(reader, header & 15, depth + 1);
    }
  } else throw new CorruptFileError(`it has the unknown Thrift type ${wire}`);
}

export function writeStruct(writer: ByteWriter, struct: ThriftStruct, object: object): void {
  let lastId = 0;
  for (const { id, name, type, wire } of prepare(struct).fields) {
    const value = (object as Record<string, unknown>)[name];
    if (value === undefined) continue;
    const code = value === false ? WIRE.false : wire;
    if (id - lastId <= 15) writer.byte(((id - lastId) << 4) | code);
    else {
      writer.byte(code);
      writer.zigzag(id);
    }
    if (type !== 'bool') writeValue(writer, type, value);
    lastId = id;
  }
  writer.byte(0);
}

function writeValue(writer: ByteWriter, type: ThriftType, value: unknown): void {
  if (type === 'i32' || type === 'i64') writer.zigzag(value as number);
  else if (type === 'bool') writer.byte(value ? WIRE.true : WIRE.false);
  else if (type === 'i8') writer.byte(value as number);
  else if (type === 'binary') {
    writer.varint((value as Uint8Array).length);
    writer.raw(value as Uint8Array);
  } else if (type === 'string') {
    writer.varint(utf8Length(value as string));
    writer.utf8(value as string);
  } else if (Array.isArray(type)) {
    const items = value as unknown[];
    writer.byte((Math.min(items.length, 15) << 4) | wireOf(type[0]));
    if (items.length >= 15) writer.varint(items.length);
    for (const item of items) writeValue(writer, type[0], item);
  } else writeStruct(writer, type as ThriftStruct, value as object);
}
