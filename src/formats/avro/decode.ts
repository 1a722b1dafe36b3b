// Readers composed once per schema.
import { type Datum, unitsPerDay } from '../../spec/datum.js';
import { bigIntFromBytes } from '../../spec/decimal.js';
import { type IcebergType, isFloatingPoint, isTimestamp, typeToString } from '../../spec/types.js';
import { parseUuid } from '../../spec/uuid.js';
import type { ByteReader } from '../../support/byte-reader.js';
import { decodeUtf8 } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import type { AvroType } from './schema.js';

export type Reader<T = unknown> = (reader: ByteReader) => T;
/** Makes the reader of a type that is no union. */
export type ReaderFor<T = unknown> = (type: AvroType) => Reader<T>;

export function mismatch(type: AvroType, expected: string): never {
  throw new CorruptFileError(`it has an Avro ${type.kind} where ${expected} belongs`);
}

/** Resolves unions, and reads null as `undefined`. */
export function nullable<T>(type: AvroType, readerFor: ReaderFor<T>): Reader<T | undefined> {
  if (type.kind === 'null') return () => undefined;
  if (type.kind !== 'union') return readerFor(type);
  const branches = type.branches.map((branch) => nullable(branch, readerFor));
  return (reader) => {
    const branch = branches[reader.zigzag()];
    if (!branch) throw new CorruptFileError('a value is in no branch of its union');
    return branch(reader);
  };
}

/** Calls `item` for each item of an array or map. */
export function forEachItem(reader: ByteReader, item: Reader): void {
  for (let count = reader.zigzag(); count !== 0; count = reader.zigzag()) {
    if (count < 0) reader.zigzag();
    if (Math.abs(count) > reader.remaining) throw new CorruptFileError(`a list claims ${Math.abs(count)} items`);
    for (let left = Math.abs(count); left > 0; left--) item(reader);
  }
}

export function skipper(type: AvroType): Reader {
  switch (type.kind) {
    case 'int':
    case 'long':
    case 'enum':
      return (reader) => reader.varint();
    case 'bytes':
    case 'string':
      return (reader) => reader.advance(reader.zigzag());
    case 'null':
    case 'union':
      return nullable(type, skipper);
    case 'array':
    case 'map': {
      const fields = type.kind === 'map' ? [skipper({ kind: 'string' }), skipper(type.values)] : [skipper(type.items)];
      const item = sequence(fields);
      return (reader) => forEachItem(reader, item);
    }
    case 'record':
      return sequence(type.fields.map((field) => skipper(field.type)));
    default: {
      const size = type.kind === 'fixed' ? type.size : { boolean: 1, float: 4, double: 8 }[type.kind];
      return (reader) => reader.advance(size);
    }
  }
}

function sequence(steps: readonly Reader[]): Reader {
  if (steps.length === 1) return steps[0];
  return (reader) => {
    for (let i = 0; i < steps.length; i++) steps[i](reader);
  };
}

export interface WantedField {
  readonly id: number;
  /** Used where the file has no ids. */
  readonly names: readonly string[];
  readonly readerFor: ReaderFor;
}

/** Reads a record into an array in the order of `wanted`. What the file lacks, or holds as null, is `undefined`. */
export function recordReader(type: AvroType, wanted: readonly WantedField[]): Reader<unknown[]> {
  if (type.kind !== 'record') return mismatch(type, 'a record');
  const slots = type.fields.map((field) =>
    wanted.findIndex(({ id, names }) => (field.id === undefined ? names.includes(field.name) : field.id === id)),
  );
  const readers = type.fields.map((field, i) =>
    slots[i] < 0 ? skipper(field.type) : nullable(field.type, wanted[slots[i]].readerFor),
  );
  return (reader) => {
    const values = new Array<unknown>(wanted.length);
    for (let i = 0; i < readers.length; i++) {
      const value = readers[i](reader);
      if (slots[i] >= 0) values[slots[i]] = value;
    }
    return values;
  };
}

export function arrayOf<T>(readerFor: ReaderFor<T>): ReaderFor<(T | undefined)[]> {
  return (type) => {
    const item = type.kind === 'array' ? nullable(type.items, readerFor) : mismatch(type, 'an array');
    return (reader) => {
      const items: (T | undefined)[] = [];
      forEachItem(reader, () => items.push(item(reader)));
      return items;
    };
  };
}

const isInteger = (type: AvroType) => type.kind === 'int' || type.kind === 'long';

export const asNumber: ReaderFor<number> = (type) =>
  isInteger(type) ? (reader) => reader.zigzag() : mismatch(type, 'an integer');
export const asBigInt: ReaderFor<bigint> = (type) =>
  isInteger(type) ? (reader) => reader.zigzag64() : mismatch(type, 'an integer');
export const asBoolean: ReaderFor<boolean> = (type) =>
  type.kind === 'boolean' ? (reader) => reader.byte() !== 0 : mismatch(type, 'a boolean');

export const asBytes: ReaderFor<Uint8Array> = (type) => {
  if (type.kind === 'fixed') return (reader) => reader.raw(type.size);
  return type.kind === 'bytes' || type.kind === 'string'
    ? (reader) => reader.raw(reader.zigzag())
    : mismatch(type, 'bytes');
};

export const asString: ReaderFor<string> = (type) => {
  if (type.kind === 'enum') return (reader) => type.symbols[reader.zigzag()] ?? mismatch(type, 'a known symbol');
  return type.kind === 'string' || type.kind === 'bytes'
    ? (reader) => reader.utf8(reader.zigzag())
    : mismatch(type, 'a string');
};

/** A primitive as a value of an Iceberg type, to which it may have been promoted since. */
export function asDatum(wanted: IcebergType): ReaderFor<Datum | undefined> {
  return (type) => {
    if (isFloatingPoint(wanted)) {
      if (type.kind === 'float') return (reader) => reader.float32();
      return type.kind === 'double' ? (reader) => reader.float64() : mismatch(type, `a ${typeToString(wanted)}`);
    }
    if (isTimestamp(wanted) || wanted.kind === 'time' || wanted.kind === 'long') {
      const read = asBigInt(type);
      const isDays = isTimestamp(wanted) && type.kind === 'int';
      const scale = isDays ? unitsPerDay(wanted) : type.logicalType?.endsWith('-millis') ? 1000n : 1n;
      return scale === 1n ? read : (reader) => read(reader) * scale;
    }
    if (wanted.kind === 'unknown') {
      const skip = skipper(type);
      return (reader) => void skip(reader);
    }
    if (wanted.kind === 'boolean') return asBoolean(type);
    if (wanted.kind === 'int' || wanted.kind === 'date') return asNumber(type);
    if (wanted.kind === 'string') return asString(type);
    const read = asBytes(type);
    if (wanted.kind === 'decimal') return (reader) => bigIntFromBytes(read(reader));
    if (wanted.kind !== 'uuid' || type.kind === 'fixed') return read;
    return (reader) => {
      const bytes = read(reader);
      return bytes.length === 16 ? bytes : (parseUuid(decodeUtf8(bytes)) ?? mismatch(type, 'a UUID'));
    };
  };
}
