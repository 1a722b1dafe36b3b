import { CorruptFileError } from '../../support/errors.js';

/** The deepest nesting of arrays and objects that is read or written. */
export const MAX_DEPTH = 1000;

/** The low two bits of a value's first byte. */
export const BasicType = { primitive: 0, shortString: 1, object: 2, array: 3 } as const;

/** The high six bits of a primitive's first byte. */
export const PrimitiveType = {
  null: 0,
  true: 1,
  false: 2,
  int8: 3,
  int16: 4,
  int32: 5,
  int64: 6,
  double: 7,
  decimal4: 8,
  decimal8: 9,
  decimal16: 10,
  date: 11,
  timestamptz: 12,
  timestamp: 13,
  float: 14,
  binary: 15,
  string: 16,
  time: 17,
  timestamptz_ns: 18,
  timestamp_ns: 19,
  uuid: 20,
} as const;

/** A little-endian integer of 1 to 4 bytes that must lie before `end`. */
export function readUnsigned(bytes: Uint8Array, at: number, size: number, end: number): number {
  if (at + size > end) throw truncated();
  let value = 0;
  for (let i = size - 1; i >= 0; i--) value = value * 256 + bytes[at + i];
  return value;
}

export function writeUnsigned(bytes: Uint8Array, at: number, size: number, value: number): void {
  for (let i = 0; i < size; i++) bytes[at + i] = value >>> (8 * i);
}

/** The bytes that an offset or id up to `largest` needs. */
export function unsignedSize(largest: number): number {
  if (largest < 2 ** 16) return largest < 2 ** 8 ? 1 : 2;
  return largest < 2 ** 24 ? 3 : 4;
}

export function truncated(): CorruptFileError {
  return new CorruptFileError('a variant ends too early');
}
