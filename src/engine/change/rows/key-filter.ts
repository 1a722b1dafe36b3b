// From the keys that a change brings to a filter, by which files are pruned.
import { encodeKeys } from '../../../columns/compute/keys.js';
import { sortedIndices } from '../../../columns/compute/sort.js';
import { toValues } from '../../../columns/convert/to-values.js';
import { datumAt } from '../../../columns/vector/datums.js';
import { take } from '../../../columns/vector/select.js';
import { nullCount, type Vector } from '../../../columns/vector/vector.js';
import type { Datum } from '../../../spec/datum.js';
import { type IcebergType, isFloatingPoint, type NestedField } from '../../../spec/types.js';
import { allOf, anyOf, type Expression, FALSE, membership, type Predicate } from '../../expressions/expression.js';

/** Passes at least every row whose column has one of the values. More than `mostListed` are told by their range. */
export function among(field: NestedField, vector: Vector, mostListed = 200_000): Expression {
  const { id: fieldId, type } = field;
  const test = (op: Predicate['op'], values: Datum[] = []): Expression => ({ op, fieldId, type, values });
  const isListed = vector.length - nullCount(vector) <= mostListed;
  const all = datumsOf(isListed ? vector : extremesOf(field, vector), type);
  const datums = all.filter((datum): datum is Datum => datum !== null && !Number.isNaN(datum));
  const values =
    isListed || datums.length === 0
      ? membership('in', { fieldId, type }, datums)
      : allOf([test('gt-eq', datums.slice(0, 1)), test('lt-eq', datums.slice(-1))]);
  return anyOf([
    values,
    all.includes(null) ? test('is-null') : FALSE,
    all.includes(Number.NaN) ? test('is-nan') : FALSE,
  ]);
}

function datumsOf(vector: Vector, type: IcebergType): (Datum | null)[] {
  if (type.kind === 'string') return toValues(vector, type) as (string | null)[];
  return Array.from({ length: vector.length }, (_, row) => datumAt(vector, type, row));
}

/** A few values in order, with the same range, and with a null and a NaN if there is one. */
export function extremesOf(field: NestedField, vector: Vector): Vector {
  const { order, nulls, end } = ordered(field, vector);
  const places = [0, nulls, end - 1, order.length - 1].filter((place) => place >= 0 && place < order.length);
  return take(
    vector,
    Int32Array.from(places, (place) => order[place]),
  );
}

/** The nulls come first, and the NaNs from `end` on. */
function ordered({ type }: NestedField, vector: Vector): { order: Int32Array; nulls: number; end: number } {
  const order = sortedIndices(encodeKeys([{ vector, type }]));
  const nulls = nullCount(vector);
  let end = order.length;
  while (isFloatingPoint(type) && end > nulls && Number.isNaN(datumAt(vector, type, order[end - 1]))) end--;
  return { order, nulls, end };
}
