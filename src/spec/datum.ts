import { compareBytes, decodeValidUtf8, encodeUtf8, viewOf } from '../support/bytes.js';
import { bigIntFromBytes, bigIntToBytes } from './decimal.js';
import { MICROS_PER_DAY, NANOS_PER_DAY } from './temporal.js';
import { fractionDigits, type IcebergType, isTimestamp } from './types.js';

/**
 * One primitive value in its stored form: `number` for int, date, float and double; `bigint` for long, time,
 * timestamps and a decimal's unscaled value; bytes for uuid, fixed, binary and WKB.
 */
export type Datum = boolean | number | bigint | string | Uint8Array;

/** Whether a value lies in its type's range, as one from a transform or from another writer's metadata may not. */
export function fitsType(type: IcebergType, value: Datum): boolean {
  if (type.kind === 'int' || type.kind === 'date')
    return (value as number) >= -(2 ** 31) && (value as number) < 2 ** 31;
  if (type.kind === 'fixed') return (value as Uint8Array).length === type.length;
  if (typeof value !== 'bigint') return true;
  if (type.kind === 'decimal') return (value < 0n ? -value : value) < 10n ** BigInt(type.precision);
  return type.kind === 'time' ? value >= 0n && value < MICROS_PER_DAY : BigInt.asIntN(64, value) === value;
}

/** Orders two values of one type. `-0` equals `0`, and NaN is the caller's to exclude. */
export function compareDatums(a: Datum, b: Datum): number {
  if (typeof a === 'string') return compareStrings(a, b as string);
  if (typeof a === 'object') return compareBytes(a, b as Uint8Array);
  return a < b ? -1 : a > b ? 1 : 0;
}

/** By code point, which is the order of UTF-8 bytes; `<` would put emoji before U+E000. */
export function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) as number) - (b.codePointAt(i) as number);
  }
  return a.length - b.length;
}

/** The spec's binary single-value form, used for bounds. */
export function datumToBytes(type: IcebergType, value: Datum): Uint8Array {
  if (typeof value === 'string') return encodeUtf8(value);
  if (typeof value === 'object') return value;
  if (typeof value === 'boolean') return Uint8Array.of(Number(value));
  if (type.kind === 'decimal') return bigIntToBytes(value as bigint);
  const bytes = new Uint8Array(typeof value === 'bigint' || type.kind === 'double' ? 8 : 4);
  if (typeof value === 'bigint') viewOf(bytes).setBigInt64(0, value, true);
  else if (type.kind === 'double') viewOf(bytes).setFloat64(0, value, true);
  else if (type.kind === 'float') viewOf(bytes).setFloat32(0, value, true);
  else viewOf(bytes).setInt32(0, value, true);
  return bytes;
}

/** Reads a bound, also one written before a promotion. Bytes that are no value of the type give `undefined`. */
export function datumFromBytes(type: IcebergType, bytes: Uint8Array): Datum | undefined {
  const { kind } = type;
  if (kind === 'string') return decodeValidUtf8(bytes);
  if (kind === 'binary' || kind === 'fixed') return bytes;
  if (kind === 'uuid') return bytes.length === 16 ? bytes : undefined;
  if (kind === 'decimal') return bytes.length > 0 ? bigIntFromBytes(bytes) : undefined;
  if (kind === 'boolean') return bytes.length === 1 ? bytes[0] !== 0 : undefined;
  if (bytes.length === 4) {
    if (kind === 'float' || kind === 'double') return viewOf(bytes).getFloat32(0, true);
    const narrow = bytes[0] | (bytes[1] << 8) | (bytes[2] << 16) | (bytes[3] << 24);
    if (kind === 'int' || kind === 'date') return narrow;
    if (kind === 'long') return BigInt(narrow);
    if (isTimestamp(type)) return BigInt(narrow) * unitsPerDay(type);
  } else if (bytes.length === 8) {
    if (kind === 'double') return viewOf(bytes).getFloat64(0, true);
    if (kind === 'long' || kind === 'time' || isTimestamp(type)) return viewOf(bytes).getBigInt64(0, true);
  }
  return undefined;
}

export function unitsPerDay(timestamp: IcebergType): bigint {
  return fractionDigits(timestamp) === 6 ? MICROS_PER_DAY : NANOS_PER_DAY;
}

/** The first `length` code points or bytes. */
export function truncateValue<T extends string | Uint8Array>(value: T, length: number): T {
  if (value.length <= length) return value;
  if (typeof value !== 'string') return value.subarray(0, length) as T;
  let end = 0;
  for (let kept = 0; kept < length && end < value.length; kept++) {
    end += (value.codePointAt(end) as number) > 0xffff ? 2 : 1;
  }
  return value.slice(0, end) as T;
}

/** A value above everything that starts with `prefix`, and no longer than it; `undefined` if there is none. */
export function valueAbovePrefix<T extends string | Uint8Array>(prefix: T): T | undefined {
  if (typeof prefix !== 'string') {
    const last = prefix.findLastIndex((byte) => byte < 255);
    if (last < 0) return undefined;
    const above = Uint8Array.from(prefix.subarray(0, last + 1));
    above[last]++;
    return above as T;
  }
  const characters = Array.from(prefix);
  const last = characters.findLastIndex((character) => character !== '\u{10ffff}');
  if (last < 0) return undefined;
  const next = (characters[last].codePointAt(0) as number) + 1;
  return (characters.slice(0, last).join('') + String.fromCodePoint(next === 0xd800 ? 0xe000 : next)) as T;
}

/** An upper bound of at most `length` code points or bytes. */
export function truncateUpperBound<T extends string | Uint8Array>(value: T, length: number): T | undefined {
  const prefix = truncateValue(value, length);
  return prefix.length === value.length ? value : valueAbovePrefix(prefix);
}
