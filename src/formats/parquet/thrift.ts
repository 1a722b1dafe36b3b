// Thrift's compact protocol, driven by a table of each struct's fields.

import type { ByteReader } from '../../support/byte-reader.js';
import type { ByteWriter } from '../../support/byte-writer.js';
import { utf8Length } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';

/** What is `unread` is passed over, and its position is given in its place. */
type Scalar = 'bool' | 'i8' | 'i32' | 'i64' | 'binary' | 'string' | 'unread struct' | 'unread list';
export type ThriftType = Scalar | readonly [element: ThriftType] | ThriftStruct;
/** Field ids ascend, and are below 32. A name that ends in `!` is required. */
export type ThriftStruct = { readonly [id: number]: readonly [name: string, type: ThriftType] };

// biome-ignore format: a table of wire types
const WIRE = {
  true: 1, false: 2, i8: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, set: 10, map: 11, struct: 12, uuid: 13,
};
const MAX_DEPTH = 32;

/** A type, with all that reading it needs at hand. */
interface Prepared {
  readonly kind: Scalar | 'list' | 'struct';
  readonly wire: number;
  readonly element: Prepared | undefined;
  readonly fields: readonly Field[];
  readonly byId: readonly (Field | undefined)[];
  /** A bit for the id of each required field. */
  readonly required: number;
}

interface Field {
  readonly id: number;
  readonly name: string;
  readonly type: Prepared;
}

// biome-ignore format: a table of wire types
const WIRE_OF: Record<Prepared['kind'], number> = {
  bool: WIRE.true, i8: WIRE.i8, i32: WIRE.i32, i64: WIRE.i64, binary: WIRE.binary, string: WIRE.binary,
  list: WIRE.list, 'unread list': WIRE.list, struct: WIRE.struct, 'unread struct': WIRE.struct,
};

const prepared = new Map<ThriftType, Prepared>();

function prepare(type: ThriftType): Prepared {
  const known = prepared.get(type);
  if (known) return known;
  const kind = typeof type === 'string' ? type : Array.isArray(type) ? 'list' : 'struct';
  const [fields, byId]: Field[][] = [[], []];
  let required = 0;
  for (const [id, [name, fieldType]] of kind === 'struct' ? Object.entries(type as ThriftStruct) : []) {
    byId[Number(id)] = { id: Number(id), name: name.replace('!', ''), type: prepare(fieldType) };
    fields.push(byId[Number(id)]);
    if (name.endsWith('!')) required |= 1 << Number(id);
  }
  const element = Array.isArray(type) ? prepare(type[0]) : undefined;
  const made: Prepared = { kind, wire: WIRE_OF[kind], element, fields, byId, required };
  prepared.set(type, made);
  return made;
}

/** Fields that the table does not list, or lists with another type, are skipped. */
export function readStruct<T>(reader: ByteReader, struct: ThriftStruct): T {
  return readFields(reader, prepare(struct)) as T;
}

export function readList<T>(reader: ByteReader, element: ThriftType): T[] {
  return readItems(reader, prepare(element)) as T[];
}

function readFields(reader: ByteReader, { byId, required }: Prepared): unknown {
  const result: Record<string, unknown> = {};
  let missing = required;
  for (let id = 0, header = reader.byte(); header !== 0; header = reader.byte()) {
    id = header >>> 4 ? id + (header >>> 4) : reader.zigzag();
    const wire = header & 15;
    const isBool = wire === WIRE.true || wire === WIRE.false;
    const field = id >= 0 && id < byId.length ? byId[id] : undefined;
    if (field !== undefined && field.type.wire === (isBool ? WIRE.true : wire)) {
      result[field.name] = isBool ? wire === WIRE.true : readValue(reader, field.type);
      missing &= ~(1 << id);
    } else if (!isBool) skip(reader, wire, 0);
  }
  if (missing !== 0) throw new CorruptFileError(`its ${byId[31 - Math.clz32(missing & -missing)]?.name} is missing`);
  return result;
}

function readValue(reader: ByteReader, type: Prepared): unknown {
  const { kind } = type;
  if (kind === 'i32' || kind === 'i64') return reader.zigzag();
  if (kind === 'struct') return readFields(reader, type);
  if (kind === 'list') return readItems(reader, type.element as Prepared);
  if (kind === 'binary') return reader.raw(reader.varint());
  if (kind === 'string') return reader.utf8(reader.varint());
  if (kind === 'bool') return reader.byte() === WIRE.true;
  if (kind === 'i8') return reader.byte();
  const { position } = reader;
  skip(reader, type.wire, 0);
  return position;
}

function readItems(reader: ByteReader, element: Prepared): unknown[] {
  const count = listSize(reader, reader.byte());
  const items: unknown[] = [];
  for (let i = 0; i < count; i++) items.push(readValue(reader, element));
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
  writeFields(writer, prepare(struct), object);
}

function writeFields(writer: ByteWriter, { fields }: Prepared, object: object): void {
  let lastId = 0;
  for (let i = 0; i < fields.length; i++) {
    const { id, name, type } = fields[i];
    const value = (object as Record<string, unknown>)[name];
    if (value === undefined) continue;
    const code = value === false ? WIRE.false : type.wire;
    if (id - lastId <= 15) writer.byte(((id - lastId) << 4) | code);
    else {
      writer.byte(code);
      writer.zigzag(id);
    }
    if (type.kind !== 'bool') writeValue(writer, type, value);
    lastId = id;
  }
  writer.byte(0);
}

function writeValue(writer: ByteWriter, type: Prepared, value: unknown): void {
  const { kind, element } = type;
  if (kind === 'i32' || kind === 'i64') writer.zigzag(value as number);
  else if (kind === 'bool') writer.byte(value ? WIRE.true : WIRE.false);
  else if (kind === 'i8') writer.byte(value as number);
  else if (kind === 'binary') {
    writer.varint((value as Uint8Array).length);
    writer.raw(value as Uint8Array);
  } else if (kind === 'string') {
    writer.varint(utf8Length(value as string));
    writer.utf8(value as string);
  } else if (element) {
    const items = value as unknown[];
    writer.byte((Math.min(items.length, 15) << 4) | element.wire);
    if (items.length >= 15) writer.varint(items.length);
    for (let i = 0; i < items.length; i++) writeValue(writer, element, items[i]);
  } else writeFields(writer, type, value as object);
}
