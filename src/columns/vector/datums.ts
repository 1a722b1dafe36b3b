// Single values in their stored form, into and out of vectors.
import type { Datum } from '../../spec/datum.js';
import { type IcebergType, isFloatingPoint } from '../../spec/types.js';
import { decodeUtf8, encodeUtf8, viewOf } from '../../support/bytes.js';
import { widthOf } from './layout.js';
import { take } from './select.js';
import {
  type BytesVector,
  bytesAt,
  bytesVectorOf,
  type FixedVector,
  fixedVector,
  isValid,
  type Vector,
  validityOf,
} from './vector.js';

/** Bytes are returned as a view of the vector. */
export function datumAt(vector: Vector, type: IcebergType, index: number): Datum | null {
  if (!isValid(vector.validity, index) || type.kind === 'unknown') return null;
  const bytes = bytesAt(vector as FixedVector | BytesVector, index);
  if (type.kind === 'string') return decodeUtf8(bytes);
  if (vector.kind === 'bytes' || type.kind === 'uuid' || type.kind === 'fixed') return bytes;
  if (type.kind === 'boolean') return bytes[0] !== 0;
  const view = viewOf(bytes);
  if (type.kind === 'decimal') return decimalAt(view, 0);
  if (isFloatingPoint(type)) return bytes.length === 4 ? view.getFloat32(0, true) : view.getFloat64(0, true);
  return bytes.length === 4 ? view.getInt32(0, true) : view.getBigInt64(0, true);
}

export function decimalAt(view: DataView, index: number): bigint {
  return (view.getBigInt64(index * 16 + 8, true) << 64n) | view.getBigUint64(index * 16, true);
}

export function vectorOfDatums(type: IcebergType, datums: readonly (Datum | null)[]): FixedVector | BytesVector {
  const width = widthOf(type);
  if (width === undefined) {
    return bytesVectorOf(
      datums.map((datum) => (typeof datum === 'string' ? encodeUtf8(datum) : (datum as Uint8Array | null))),
    );
  }
  const data = new Uint8Array(datums.length * width);
  const view = viewOf(data);
  datums.forEach((datum, index) => {
    const at = index * width;
    if (typeof datum === 'bigint') {
      view.setBigInt64(at, datum, true);
      if (width === 16) view.setBigInt64(at + 8, datum >> 64n, true);
    } else if (typeof datum === 'boolean') data[at] = Number(datum);
    else if (typeof datum !== 'number') data.set((datum as Uint8Array | null) ?? [], at);
    else if (type.kind === 'double') view.setFloat64(at, datum, true);
    else if (type.kind === 'float') view.setFloat32(at, datum, true);
    else view.setInt32(at, datum, true);
  });
  return fixedVector(
    width,
    datums.length,
    data,
    validityOf(datums.length, (i) => datums[i] !== null),
  );
}

/** The only slot of `single`, `length` times. */
export function repeat(single: Vector, length: number): Vector {
  return take(single, new Int32Array(length));
}

export function constantVector(type: IcebergType, datum: Datum | null, length: number): Vector {
  return repeat(vectorOfDatums(type, [datum]), length);
}

export const TWO_TO_32 = 2 ** 32;

/** Stores a safe integer in a slot of a 64-bit vector, which is given as 32-bit words. */
export function setLong(words: Int32Array, index: number, value: number): void {
  words[index * 2] = value;
  words[index * 2 + 1] = Math.floor(value / TWO_TO_32);
}

/** A slot of a 64-bit vector, exact up to 2^53. */
export function longAt(words: Int32Array, index: number): number {
  return words[index * 2 + 1] * TWO_TO_32 + (words[index * 2] >>> 0);
}

/** A `long` vector of safe integers. */
export function longVector(length: number, valueAt: (index: number) => number): FixedVector {
  const words = new Int32Array(length * 2);
  for (let i = 0; i < length; i++) setLong(words, i, valueAt(i));
  return fixedVector(8, length, words);
}

/** A `long` vector that counts up from a safe integer. */
export function countingVector(length: number, first: number): FixedVector {
  if (first + length > 2 ** 31) return longVector(length, (i) => first + i);
  const words = new Int32Array(length * 2);
  for (let i = 0; i < length; i++) words[i * 2] = first + i;
  return fixedVector(8, length, words);
}
