// Primitive values as users give and get them, to and from their stored form. Nothing is rounded but a float.
import { InvalidDataError, ValidationError } from '../support/errors.js';
import { describeValue } from '../support/options.js';
import type { Datum } from './datum.js';
import { formatDecimal, parseDecimal } from './decimal.js';
import { epochNanosOf, PreciseDate, subMillisecondsOf } from './precise-date.js';
import {
  floorDivide,
  formatDate,
  formatTime,
  formatTimestamp,
  MILLIS_PER_DAY,
  parseDate,
  parseTimeNanos,
  parseTimestamp,
} from './temporal.js';
import { fractionDigits, hasZone, type IcebergType, typeToString } from './types.js';
import { formatUuid, parseUuid } from './uuid.js';

/** How a scan returns timestamps. */
export type TimestampStyle = 'date' | 'string' | 'bigint';

/** Says why `value` does not fit; the caller adds where it was found. */
export function refuseValue(type: IcebergType, value: unknown, mend: string): never {
  throw new InvalidDataError(`${describeValue(value)} is no ${typeToString(type)}: ${mend}`);
}

export function toDatum(type: IcebergType, value: unknown): Datum {
  switch (type.kind) {
    case 'boolean':
      return typeof value === 'boolean' ? value : refuseValue(type, value, 'give true or false');
    case 'int':
      if (typeof value === 'number' && (value | 0) === value) return value | 0;
      if (typeof value === 'bigint' && BigInt.asIntN(32, value) === value) return Number(value);
      return refuseValue(type, value, 'give a whole number from -2147483648 to 2147483647, or use a long column');
    case 'long':
      if (Number.isSafeInteger(value)) return BigInt(value as number);
      if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return value;
      return refuseValue(type, value, 'give a bigint of 64 bits, or a safe integer');
    case 'float':
      if (typeof value !== 'number') return refuseValue(type, value, 'give a number');
      if (Number.isFinite(Math.fround(value)) || !Number.isFinite(value)) return Math.fround(value);
      return refuseValue(type, value, 'it is too large; use a double column');
    case 'double':
      return typeof value === 'number' ? value : refuseValue(type, value, 'give a number');
    case 'decimal':
      return toUnscaled(type, value);
    case 'date':
      return toDays(type, value);
    case 'time': {
      const nanos = typeof value === 'string' ? parseTimeNanos(value) : undefined;
      if (nanos !== undefined && nanos % 1000 === 0) return BigInt(nanos / 1000);
      return refuseValue(type, value, "give text such as '22:31:08.123456', with at most 6 digits after the second");
    }
    case 'timestamp':
    case 'timestamptz':
    case 'timestamp_ns':
    case 'timestamptz_ns':
      return toTimestamp(type, value);
    case 'string':
      if (typeof value !== 'string') return refuseValue(type, value, 'give a string');
      return value.isWellFormed()
        ? value
        : refuseValue(type, value, 'it has a lone surrogate, which UTF-8 cannot hold');
    case 'uuid':
      return (
        (typeof value === 'string' && parseUuid(value)) || refuseValue(type, value, 'give a UUID as 36 characters')
      );
    case 'fixed':
      if (value instanceof Uint8Array && value.length === type.length) return value;
      return refuseValue(type, value, `give a Uint8Array of ${type.length} bytes`);
    case 'binary':
    case 'geometry':
    case 'geography':
      return value instanceof Uint8Array ? value : refuseValue(type, value, 'give a Uint8Array');
    case 'unknown':
      return refuseValue(type, value, 'such a column holds only null');
    default:
      return refuseValue(type, value, 'the column is not of a primitive type');
  }
}

function toUnscaled(type: IcebergType & { kind: 'decimal' }, value: unknown): bigint {
  const numeric = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
  const parsed = numeric ? parseDecimal(String(value), type.scale) : undefined;
  if (!parsed) return refuseValue(type, value, "give text such as '12.50', a number or a bigint");
  if (!parsed.exact) return refuseValue(type, value, `it has more than ${type.scale} decimal places; round it first`);
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return refuseValue(type, value, 'a number this large has lost digits; give text or a bigint');
  }
  const limit = 10n ** BigInt(type.precision);
  if (parsed.floor >= limit || parsed.floor <= -limit) return refuseValue(type, value, 'it has too many digits');
  return parsed.floor;
}

function toDays(type: IcebergType, value: unknown): number {
  let days: number | undefined;
  if (typeof value === 'string') days = parseDate(value);
  else if (value instanceof Date && subMillisecondsOf(value) === 0) days = value.getTime() / MILLIS_PER_DAY;
  if (days !== undefined && (days | 0) === days) return days | 0;
  return refuseValue(type, value, "give text such as '2026-08-03', or a Date at UTC midnight");
}

function toTimestamp(type: IcebergType, value: unknown): bigint {
  let stored = value;
  if (typeof stored !== 'bigint') {
    const nanos = toEpochNanos(type, value);
    if (fractionDigits(type) === 6 && nanos % 1000n !== 0n) {
      return refuseValue(type, value, 'it has digits below the microsecond; use a nanosecond type');
    }
    stored = fractionDigits(type) === 6 ? nanos / 1000n : nanos;
  }
  if (BigInt.asIntN(64, stored as bigint) === stored) return stored;
  return refuseValue(type, value, 'it is outside the range of the type');
}

/** A `Date`, or ISO text with an offset exactly when the type has a zone. */
export function toEpochNanos(type: IcebergType, value: unknown): bigint {
  if (value instanceof Date && !Number.isNaN(value.getTime())) return epochNanosOf(value);
  const parsed = typeof value === 'string' ? parseTimestamp(value) : undefined;
  if (!parsed) {
    return refuseValue(type, value, `give a Date, or text such as '2026-08-03T10:15:00${hasZone(type) ? 'Z' : ''}'`);
  }
  if (parsed.hasOffset === hasZone(type)) return parsed.nanos;
  const mend = hasZone(type) ? 'add an offset, such as Z or -05:00' : 'the column has no zone, so leave out the offset';
  return refuseValue(type, value, mend);
}

export function fromDatum(type: IcebergType, datum: Datum, timestamps: TimestampStyle = 'date'): unknown {
  switch (type.kind) {
    case 'decimal':
      return formatDecimal(datum as bigint, type.scale);
    case 'date':
      return formatDate(datum as number);
    case 'time':
      return formatTime(datum as bigint);
    case 'uuid':
      return formatUuid(datum as Uint8Array);
    case 'timestamp':
    case 'timestamptz':
    case 'timestamp_ns':
    case 'timestamptz_ns':
      if (timestamps === 'bigint') return datum;
      if (timestamps === 'string') return formatTimestamp(datum as bigint, fractionDigits(type), hasZone(type));
      return toDate(type, datum as bigint);
    default:
      return datum instanceof Uint8Array ? Uint8Array.from(datum) : datum;
  }
}

function toDate(type: IcebergType, value: bigint): Date {
  const nanos = fractionDigits(type) === 6 ? value * 1000n : value;
  const millis = Number(floorDivide(nanos, 1_000_000n));
  if (Math.abs(millis) > 8.64e15) {
    const text = fromDatum(type, value, 'string');
    throw new ValidationError(`No Date can hold ${text}. Scan with timestamps: 'string' or 'bigint'.`);
  }
  return nanos % 1_000_000n === 0n ? new Date(millis) : PreciseDate.fromEpochNanoseconds(nanos);
}

/** A point in time given as a `Date`, epoch milliseconds or ISO text (UTC unless it has an offset). */
export function toEpochMillis(name: string, time: Date | number | string): number {
  let millis = Number.NaN;
  if (time instanceof Date) millis = time.getTime();
  else if (typeof time === 'number') millis = Math.floor(time);
  else if (typeof time === 'string') {
    const parsed = parseTimestamp(time);
    if (parsed) millis = Number(floorDivide(parsed.nanos, 1_000_000n));
  }
  if (Math.abs(millis) <= 8.64e15) return millis;
  throw new ValidationError(
    `${name} is ${describeValue(time)}. Give a Date, epoch milliseconds, or ISO text such as '2026-08-03T10:15:00Z'.`,
  );
}
