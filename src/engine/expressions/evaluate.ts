// A filter over columns, giving a mask: 1 for each row that matches.

import { KeyTable } from '../../columns/compute/key-table.js';
import { valueKeys } from '../../columns/compute/keys.js';
import { quickStrings } from '../../columns/convert/from-values.js';
import { vectorOfDatums } from '../../columns/vector/datums.js';
import { freshKernels } from '../../columns/vector/kernels.js';
import { columnById } from '../../columns/vector/layout.js';
import { slice } from '../../columns/vector/select.js';
import {
  type Batch,
  type BytesVector,
  type FixedVector,
  floats,
  int32s,
  isValid,
  type Vector,
} from '../../columns/vector/vector.js';
import type { Sieve } from '../../formats/parquet/workers/sift-task.js';
import { datumToBytes } from '../../spec/datum.js';
import { isFloatingPoint, type NestedField } from '../../spec/types.js';
import { oncePer } from '../../support/once-per.js';
import { type Expression, isPredicate, type Predicate } from './expression.js';
import { matchesNan } from './residual.js';

export function evaluate(expression: Expression, batch: Batch, fields: readonly NestedField[]): Uint8Array {
  if (isPredicate(expression)) return test(expression, columnById(batch, fields, expression.fieldId));
  if (!('operands' in expression)) return new Uint8Array(batch.length).fill(expression.op === 'true' ? 1 : 0);
  const isAnd = expression.op === 'and';
  const mask = evaluate(expression.operands[0], batch, fields);
  for (let next = 1; next < expression.operands.length && mask.includes(isAnd ? 1 : 0); next++) {
    const other = evaluate(expression.operands[next], batch, fields);
    if (isAnd) for (let i = 0; i < mask.length; i++) mask[i] &= other[i];
    else for (let i = 0; i < mask.length; i++) mask[i] |= other[i];
  }
  return mask;
}

/** How a slot stands to the literal. Membership uses `SAME` and `ABOVE` for yes and no. */
const [BELOW, SAME, ABOVE, NAN] = [0, 1, 2, 3];

// biome-ignore format: a table
const ACCEPTED: Partial<Record<Predicate['op'], readonly number[]>> = {
  lt: [BELOW], 'lt-eq': [BELOW, SAME], gt: [ABOVE], 'gt-eq': [SAME, ABOVE], eq: [SAME], in: [SAME], 'starts-with': [SAME],
  'not-eq': [BELOW, ABOVE], 'not-in': [ABOVE], 'not-starts-with': [BELOW, ABOVE], 'not-nan': [BELOW, SAME, ABOVE],
};

function test(predicate: Predicate, vector: Vector): Uint8Array {
  const { op } = predicate;
  const { validity, length } = vector;
  const mask = new Uint8Array(length);
  if (op === 'is-null' || op === 'not-null') mask.fill(op === 'not-null' ? 1 : 0);
  else {
    place(predicate, vector as FixedVector | BytesVector, mask);
    const accepted = (ACCEPTED[op] ?? []).reduce(
      (bits, order) => bits | (1 << order),
      matchesNan(predicate) ? 1 << NAN : 0,
    );
    keepAccepted(mask, accepted);
  }
  for (let i = 0; validity !== null && i < length; i++) if (!isValid(validity, i)) mask[i] = op === 'is-null' ? 1 : 0;
  return mask;
}

/** `accepted` has a bit for each order. */
function keepAccepted(orders: Uint8Array, accepted: number): void {
  for (let i = 0, { length } = orders; i < length; i++) orders[i] = (accepted >>> orders[i]) & 1;
}

function place(predicate: Predicate, vector: FixedVector | BytesVector, orders: Uint8Array): void {
  const { op, type, values } = predicate;
  if (op === 'in' || op === 'not-in') {
    setOf(predicate).markKnown(valueKeys(vector, type), orders.fill(ABOVE), SAME);
    return;
  }
  if (vector.kind === 'fixed' && (isFloatingPoint(type) || type.kind === 'int' || type.kind === 'date')) {
    placeNumbers(isFloatingPoint(type) ? floats(vector) : int32s(vector), (values[0] ?? 0) as number, orders);
    return;
  }
  const literal = vectorOfDatums(type, values);
  if (vector.kind === 'fixed' && typeof values[0] === 'bigint')
    placeWords(int32s(vector), int32s(literal as FixedVector), orders);
  else placeBytes(vector, literal.data, op.endsWith('starts-with'), orders);
}

function placeNumbers(values: Int32Array | Float32Array | Float64Array, literal: number, orders: Uint8Array): void {
  for (let i = 0; i < orders.length; i++) {
    const value = values[i];
    orders[i] = value < literal ? BELOW : value > literal ? ABOVE : value === literal ? SAME : NAN;
  }
}

/** Little-endian integers of two or four words, of which the last has the sign. */
function placeWords(words: Int32Array, literal: Int32Array, orders: Uint8Array): void {
  const count = literal.length;
  for (let i = 0; i < orders.length; i++) {
    let difference = words[(i + 1) * count - 1] - literal[count - 1];
    for (let word = count - 2; difference === 0 && word >= 0; word--)
      difference = (words[i * count + word] >>> 0) - (literal[word] >>> 0);
    orders[i] = SAME + Math.sign(difference);
  }
}

/** Rows are copied to the kernels this many at a time. */
const BLOCK = 2 ** 15;

function placeBytes(
  vector: FixedVector | BytesVector,
  literal: Uint8Array,
  isPrefix: boolean,
  orders: Uint8Array,
): void {
  const longest = isPrefix ? literal.length : 2 ** 31 - 1;
  for (let start = 0; start < vector.length; start += BLOCK) {
    const kernels = freshKernels();
    const block = kernels.place(slice(vector, start, Math.min(start + BLOCK, vector.length)) as typeof vector);
    const { length } = block.vector;
    const [offsets, wanted, out] = [kernels.offsetsOf(block), kernels.put(literal), kernels.reserve(length)];
    kernels.run.compareToLiteral(block.data, offsets, length, longest, wanted, literal.length, out);
    orders.set(kernels.bytes(out, length), start);
  }
}

/** For a filter that only lets some values of a column pass, what tells most other values at a glance. */
export function sieveOf(filter: Expression): { fieldId: number; sieve: Sieve } | undefined {
  const required = (filter.op === 'and' ? filter.operands : [filter]).filter(isPredicate);
  const lists = required.filter(({ op, type }) => op === 'in' && !isFloatingPoint(type));
  // Of the parts of a key, the one with the most values tells rows apart best.
  const [largest] = lists.sort((a, b) => b.values.length - a.values.length);
  if (largest) return { fieldId: largest.fieldId, sieve: { hashes: setOf(largest).sieve } };
  const equal = required.find(({ op, type }) => op === 'eq' && (type.kind === 'string' || type.kind === 'binary'));
  return equal && { fieldId: equal.fieldId, sieve: { value: datumToBytes(equal.type, equal.values[0]) } };
}

const setOf = oncePer(({ type, values }: Predicate) => {
  const set = new KeyTable();
  set.add(valueKeys((type.kind === 'string' && quickStrings(values)) || vectorOfDatums(type, values), type));
  return set;
});
