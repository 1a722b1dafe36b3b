// Columns from outside, to a table's columns: matched by name, with every value kept exactly or refused.

import { MICROS_PER_DAY } from '../../spec/temporal.js';
import {
  fractionDigits,
  type IcebergType,
  isPrimitive,
  isTimestamp,
  type NestedField,
  sameType,
} from '../../spec/types.js';
import { isAscii, isUtf8, viewOf } from '../../support/bytes.js';
import { suggest } from '../../support/options.js';
import { decimalAt } from '../vector/datums.js';
import { bothValid, elementOf, nullVector } from '../vector/layout.js';
import {
  type Batch,
  type BytesVector,
  bytesAt,
  type FixedVector,
  int64s,
  isValid,
  type ListVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js';
import { widen } from './evolve.js';
import { defaultVector, fromValues } from './from-values.js';
import type { Omission } from './omissions.js';
import { locatorOfChild, locatorOfElements, NULL_IN_REQUIRED, type RowLocator, refuseAt } from './row-locator.js';
import { toValues } from './to-values.js';

/** A batch that knows its columns' names and types; their ids mean nothing. Every write accepts these. */
export class NamedBatch {
  readonly fields: readonly NestedField[];
  readonly batch: Batch;
  /** What single rows leave out, of the columns that it has. An upsert keeps the table's values there. */
  readonly omitted: readonly Omission[];

  constructor(fields: readonly NestedField[], batch: Batch, omitted: readonly Omission[] = []) {
    this.omitted = omitted;
    this.fields = fields;
    this.batch = batch;
  }
}

export function conformBatch(
  { fields: from, batch }: NamedBatch,
  to: readonly NestedField[],
  locator: RowLocator,
  present: Uint8Array | null = null,
): Batch {
  const names = to.map((field) => field.name);
  const known = new Set(names);
  const indexOf = new Map<string, number>();
  for (const [index, { name }] of from.entries()) {
    if (!known.has(name))
      refuseAt(locator, 0, `there is no column "${name}". ${suggest(name, names, 'The columns are')}`);
    if (indexOf.has(name)) refuseAt(locator, 0, `the data has two columns named "${name}"`);
    indexOf.set(name, index);
  }
  const columns = to.map((field) => {
    const index = indexOf.get(field.name);
    const at = locatorOfChild(locator, field.name);
    if (index === undefined)
      return checkRequired(defaultVector(field, 'writeDefault', batch.length), field, at, present);
    return conform(batch.columns[index], from[index].type, field, at, present);
  });
  return { length: batch.length, columns };
}

function checkRequired(vector: Vector, field: NestedField, locator: RowLocator, present: Uint8Array | null): Vector {
  for (let i = 0; field.required && vector.validity && i < vector.length; i++) {
    if (!isValid(vector.validity, i) && isValid(present, i)) refuseAt(locator, i, NULL_IN_REQUIRED);
  }
  return vector;
}

function conform(
  given: Vector,
  from: IcebergType,
  field: NestedField,
  locator: RowLocator,
  present: Uint8Array | null,
): Vector {
  const to = field.type;
  if (from.kind === 'unknown') return checkRequired(nullVector(to, given.length), field, locator, present);
  const vector = {
    ...checkRequired(given, field, locator, present),
    validity: bothValid(given.validity, present, given.length),
  };
  if (from.kind === 'struct' && to.kind === 'struct') {
    const named = new NamedBatch(from.fields, { length: vector.length, columns: (vector as StructVector).children });
    return { ...(vector as StructVector), children: conformBatch(named, to.fields, locator, vector.validity).columns };
  }
  if ((from.kind === 'list' && to.kind === 'list') || (from.kind === 'map' && to.kind === 'map')) {
    const { elements, offsets } = vector as ListVector;
    const inner = locatorOfElements(to.kind === 'list' ? locatorOfChild(locator, 'element') : locator, offsets);
    return { ...(vector as ListVector), elements: conform(elements, elementOf(from).type, elementOf(to), inner, null) };
  }
  if (from.kind === 'string') checkUtf8(vector as BytesVector, locator);
  if (from.kind === 'int' && to.kind === 'long') return widen(vector as FixedVector);
  if (isPrimitive(from) && storedAlike(from, to) && isInRange(vector, to)) return vector;
  // Any other pairing takes the way of row objects, with its conversions and its refusals.
  const values = Array.from(toValues(vector, from), (value) => adapt(value, from, to));
  return fromValues(values, field, locator, present);
}

function storedAlike(from: IcebergType, to: IcebergType): boolean {
  if (from.kind === 'decimal' && to.kind === 'decimal') return from.scale === to.scale;
  if (isTimestamp(from) && isTimestamp(to)) return fractionDigits(from) === fractionDigits(to);
  if (from.kind === 'binary') return ['binary', 'geometry', 'geography'].includes(to.kind);
  const isSixteenBytes = (type: IcebergType) => type.kind === 'uuid' || (type.kind === 'fixed' && type.length === 16);
  return sameType(from, to) || (isSixteenBytes(from) && isSixteenBytes(to));
}

/** Arrow does not enforce a decimal's precision, nor that a time lies within the day. */
function isInRange(vector: Vector, type: IcebergType): boolean {
  if (type.kind === 'time') {
    return int64s(vector as FixedVector).every(
      (micros, i) => (micros >= 0n && micros < MICROS_PER_DAY) || !isValid(vector.validity, i),
    );
  }
  if (type.kind !== 'decimal') return true;
  const [view, limit] = [viewOf((vector as FixedVector).data), 10n ** BigInt(type.precision)];
  const safeLimit = Math.min(Number(limit), Number.MAX_SAFE_INTEGER);
  for (let i = 0; i < vector.length; i++) {
    if (isSmallerThan(view, i * 16, safeLimit)) continue;
    const value = decimalAt(view, i);
    if ((value >= limit || -value >= limit) && isValid(vector.validity, i)) return false;
  }
  return true;
}

/** Tells most decimals to be in range without making a `bigint`. */
function isSmallerThan(view: DataView, at: number, limit: number): boolean {
  const high = view.getInt32(at + 4, true);
  const fitsLong = view.getInt32(at + 8, true) === high >> 31 && view.getInt32(at + 12, true) === high >> 31;
  return fitsLong && Math.abs(high * 2 ** 32 + view.getUint32(at, true)) < limit;
}

/** A column's type says more than a lone value does: a long is a number too, and never a timestamp. */
function adapt(value: unknown, from: IcebergType, to: IcebergType): unknown {
  if (typeof value === 'bigint' && to.kind !== 'long' && to.kind !== 'decimal' && to.kind !== 'variant') {
    return Number.isSafeInteger(Number(value)) || isTimestamp(to) ? Number(value) : value;
  }
  const isWhole = from.kind === 'decimal' && from.scale === 0 && value !== null;
  return isWhole && (to.kind === 'long' || to.kind === 'int') ? BigInt(value as string) : value;
}

function checkUtf8(vector: BytesVector, locator: RowLocator): void {
  const { data, offsets } = vector;
  if (isAscii(data) || (isUtf8(data) && offsets.every((offset) => (data[offset] & 0xc0) !== 0x80))) return;
  for (let i = 0; i < vector.length; i++) {
    if (isValid(vector.validity, i) && !isUtf8(bytesAt(vector, i))) refuseAt(locator, i, 'the text is not valid UTF-8');
  }
}
