import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import { type Datum, datumToBytes, truncateValue, unitsPerDay } from './datum.js';
import { murmur3, murmur3OfLong } from './murmur3.js';
import { civilFromDays, floorDivide } from './temporal.js';
import { fractionDigits, type IcebergType, isFloatingPoint, isOrdered, isTimestamp } from './types.js';

export type TimeUnit = 'year' | 'month' | 'day' | 'hour';

export type Transform =
  | { readonly kind: 'identity' | 'void' | TimeUnit }
  | { readonly kind: 'bucket'; readonly count: number }
  | { readonly kind: 'truncate'; readonly width: number }
  /** From a later spec: it stops pruning and writing, but not reading. */
  | { readonly kind: 'unknown'; readonly name: string };

export function parseTransform(text: string): Transform {
  const name = text.toLowerCase();
  if (/^(identity|void|year|month|day|hour)$/.test(name)) return { kind: name as 'identity' };
  const match = /^(bucket|truncate)\[(\d+)\]$/.exec(name);
  if (!match) return { kind: 'unknown', name: text };
  const size = Number(match[2]);
  if (size < 1 || size >= 2 ** 31) throw new ValidationError(`The size of ${text} must be from 1 to 2147483647.`);
  return match[1] === 'bucket' ? { kind: 'bucket', count: size } : { kind: 'truncate', width: size };
}

export function transformToString(transform: Transform): string {
  if (transform.kind === 'bucket') return `bucket[${transform.count}]`;
  if (transform.kind === 'truncate') return `truncate[${transform.width}]`;
  return transform.kind === 'unknown' ? transform.name : transform.kind;
}

export function canTransform(transform: Transform, source: IcebergType): boolean {
  switch (transform.kind) {
    case 'void':
      return true;
    case 'identity':
      return isOrdered(source);
    case 'bucket':
      return isOrdered(source) && !isFloatingPoint(source) && source.kind !== 'boolean';
    case 'truncate':
      return ['int', 'long', 'decimal', 'string', 'binary'].includes(source.kind);
    case 'hour':
      return isTimestamp(source);
    case 'unknown':
      return false;
    default:
      return source.kind === 'date' || isTimestamp(source);
  }
}

export function resultType(transform: Transform, source: IcebergType): IcebergType {
  if (transform.kind === 'identity' || transform.kind === 'truncate' || transform.kind === 'void') return source;
  if (transform.kind === 'unknown') return { kind: 'unknown' };
  return { kind: transform.kind === 'day' ? 'date' : 'int' };
}

/** A type that holds every result, which `resultType` does not for `hour` and for `truncate` of a number. */
export function exactResultType(transform: Transform, source: IcebergType): IcebergType {
  if (transform.kind === 'hour' || (transform.kind === 'truncate' && source.kind === 'int')) return { kind: 'long' };
  if (transform.kind === 'truncate' && source.kind === 'long') return { kind: 'decimal', precision: 38, scale: 0 };
  return resultType(transform, source);
}

/** The exact result, also where it lies outside the result type. */
export function applyTransform(transform: Transform, source: IcebergType, value: Datum | null): Datum | null {
  if (value === null) return null;
  switch (transform.kind) {
    case 'identity':
      return value;
    case 'void':
      return null;
    case 'bucket':
      return bucketOfHash(bucketHash(source, value), transform.count);
    case 'truncate':
      return truncate(value, transform.width);
    case 'unknown':
      throw new UnsupportedFeatureError(`The transform ${transform.name} is not known, so it cannot be written.`);
    case 'hour':
      return Number(floorDivide(value as bigint, unitsPerDay(source) / 24n));
    default: {
      const days = typeof value === 'number' ? value : Number(floorDivide(value as bigint, unitsPerDay(source)));
      return unitOfDays(transform.kind, days);
    }
  }
}

export function unitOfDays(unit: 'year' | 'month' | 'day', days: number): number {
  if (unit === 'day') return days;
  const [year, month] = civilFromDays(days);
  return unit === 'year' ? year - 1970 : (year - 1970) * 12 + month - 1;
}

export function bucketHash(source: IcebergType, value: Datum): number {
  if (typeof value === 'number') return murmur3OfLong(value, value >> 31);
  // Nanoseconds hash as microseconds, so that both precisions agree.
  const hashed = fractionDigits(source) === 9 ? floorDivide(value as bigint, 1000n) : value;
  return murmur3(datumToBytes(source, hashed));
}

export function bucketOfHash(hash: number, count: number): number {
  return (hash & 0x7fffffff) % count;
}

function truncate(value: Datum, width: number): Datum {
  if (typeof value === 'number') return Math.floor(value / width) * width;
  if (typeof value === 'bigint') return floorDivide(value, BigInt(width)) * BigInt(width);
  return truncateValue(value as string | Uint8Array, width);
}
