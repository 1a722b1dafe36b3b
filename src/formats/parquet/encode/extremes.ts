// The least and greatest value of a page, found by index so that no JavaScript value is made for the others.
import { sortedIndices } from '../../../columns/sort.js';
import { type BytesVector, type FixedVector, floats, int32s } from '../../../columns/vector.js';
import { type IcebergType, isFloatingPoint } from '../../../spec/types.js';
import { compareRanges, viewOf } from '../../../support/bytes.js';
import type { Dictionary } from './dictionary.js';

export interface Extremes {
  /** Indices, or -1 where there is no value but NaN. */
  readonly least: number;
  readonly greatest: number;
  readonly nans: number;
}

/** Returns a function over a range that is not empty. */
export function extremesFinder(
  values: FixedVector | BytesVector,
  type: IcebergType,
  dictionary: Dictionary | undefined,
): (start: number, end: number) => Extremes {
  if (values.kind === 'bytes') {
    if (!dictionary) return (start, end) => ofBytes(viewOf(values.data), values.offsets, start, end);
    const ranks = new Int32Array(dictionary.values.length);
    sortedIndices(dictionary.values as BytesVector).forEach((index, rank) => {
      ranks[index] = rank;
    });
    return (start, end) => ofRanks(ranks, dictionary.indices, start, end);
  }
  if (isFloatingPoint(type)) return (start, end) => ofFloats(floats(values), start, end);
  const { data, width } = values;
  if (type.kind === 'boolean' || type.kind === 'uuid' || type.kind === 'fixed') {
    return (start, end) =>
      byOrder(start, end, (a, b) => compareRanges(data, a * width, (a + 1) * width, data, b * width, (b + 1) * width));
  }
  const words = int32s(values);
  if (width === 4) return (start, end) => ofInts(words, start, end);
  if (width === 8) return (start, end) => ofLongs(words, start, end);
  const unsigned = (a: number, b: number, word: number) => (words[a * 4 + word] >>> 0) - (words[b * 4 + word] >>> 0);
  return (start, end) =>
    byOrder(
      start,
      end,
      (a, b) => words[a * 4 + 3] - words[b * 4 + 3] || unsigned(a, b, 2) || unsigned(a, b, 1) || unsigned(a, b, 0),
    );
}

function byOrder(start: number, end: number, compare: (a: number, b: number) => number): Extremes {
  let [least, greatest] = [start, start];
  for (let i = start + 1; i < end; i++) {
    if (compare(i, greatest) > 0) greatest = i;
    else if (compare(i, least) < 0) least = i;
  }
  return { least, greatest, nans: 0 };
}

function ofInts(values: Int32Array, start: number, end: number): Extremes {
  let least = start;
  let greatest = start;
  for (let i = start + 1; i < end; i++) {
    if (values[i] > values[greatest]) greatest = i;
    else if (values[i] < values[least]) least = i;
  }
  return { least, greatest, nans: 0 };
}

function ofRanks(ranks: Int32Array, indices: Int32Array, start: number, end: number): Extremes {
  let least = start;
  let greatest = start;
  let low = ranks[indices[start]];
  let high = low;
  for (let i = start + 1; i < end; i++) {
    const rank = ranks[indices[i]];
    if (rank > high) [high, greatest] = [rank, i];
    else if (rank < low) [low, least] = [rank, i];
  }
  return { least, greatest, nans: 0 };
}

function isLess(words: Int32Array, a: number, b: number): boolean {
  const high = words[a * 2 + 1];
  const other = words[b * 2 + 1];
  return high === other ? words[a * 2] >>> 0 < words[b * 2] >>> 0 : high < other;
}

function ofLongs(words: Int32Array, start: number, end: number): Extremes {
  let least = start;
  let greatest = start;
  for (let i = start + 1; i < end; i++) {
    if (isLess(words, greatest, i)) greatest = i;
    else if (isLess(words, i, least)) least = i;
  }
  return { least, greatest, nans: 0 };
}

function ofFloats(values: Float32Array | Float64Array, start: number, end: number): Extremes {
  let least = start;
  while (least < end && Number.isNaN(values[least])) least++;
  if (least === end) return { least: -1, greatest: -1, nans: end - start };
  let nans = least - start;
  let greatest = least;
  let low = values[least];
  let high = low;
  for (let i = least + 1; i < end; i++) {
    const value = values[i];
    if (value > high) [high, greatest] = [value, i];
    else if (value < low) [low, least] = [value, i];
    else if (Number.isNaN(value)) nans++;
  }
  return { least, greatest, nans };
}

/** Big-endian words compare as their bytes do. */
function compareSlots(view: DataView, offsets: Int32Array, a: number, b: number): number {
  const aStart = offsets[a];
  const bStart = offsets[b];
  const difference = offsets[a + 1] - aStart - (offsets[b + 1] - bStart);
  const shared = difference < 0 ? offsets[a + 1] - aStart : offsets[b + 1] - bStart;
  let i = 0;
  while (i + 4 <= shared && view.getInt32(aStart + i, true) === view.getInt32(bStart + i, true)) i += 4;
  for (; i < shared; i++) {
    const order = view.getUint8(aStart + i) - view.getUint8(bStart + i);
    if (order !== 0) return order;
  }
  return difference;
}

function ofBytes(view: DataView, offsets: Int32Array, start: number, end: number): Extremes {
  let least = start;
  let greatest = start;
  for (let i = start + 1; i < end; i++) {
    if (compareSlots(view, offsets, i, greatest) > 0) greatest = i;
    else if (compareSlots(view, offsets, i, least) < 0) least = i;
  }
  return { least, greatest, nans: 0 };
}
