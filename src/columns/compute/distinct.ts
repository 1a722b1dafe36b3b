// Numbering a column's distinct values in the order first seen, by the kernels. Validity is ignored.

import { gatherPlaced } from '../vector/gather.js';
import type { Kernels, Placed } from '../vector/kernels.js';
import type { BytesVector, FixedVector } from '../vector/vector.js';

/** In the kernels' memory. */
export interface Distinct {
  readonly size: number;
  /** Of the distinct values, each with four more if it needs a length. */
  readonly bytes: number;
  /** The address of each value's first row. */
  readonly firsts: number;
  /** The address of each row's number. */
  readonly indices: number;
}

/** Rows are added in steps of a sixteenth, within these bounds, so that a column of unique values is given up early. */
const STEP = { least: 1024, most: 8192 };
/** Before that, this many of the later rows are looked up. */
const PROBES = 256;

/** Gives up where the values hardly repeat, or the distinct ones take more than `mostBytes`. */
export function numberDistinct(kernels: Kernels, placed: Placed, mostBytes: number): Distinct | undefined {
  const { vector, data } = placed;
  const { length } = vector;
  const { run } = kernels;
  const width = vector.kind === 'fixed' ? vector.width : undefined;
  const isWords = width === 4 || width === 8;
  const [add, layout] = isWords ? [run.addWords, width] : [run.addBytes, kernels.offsetsOf(placed)];
  const step = Math.min(Math.max(length >>> 4, STEP.least), STEP.most);
  const capacity = Math.min(length, Math.ceil(mostBytes / (width || 4)) + step);
  const [indices, firsts, keys] = [length * 4, capacity * 4, capacity * 8].map((bytes) => kernels.reserve(bytes));
  if (isConstant(kernels, placed)) {
    kernels.words(indices, length).fill(0);
    kernels.words(firsts, 1).fill(0);
    return { size: 1, bytes: width ?? vector.data.length / length + 4, firsts, indices };
  }
  const slots = kernels.top;
  let [size, bytes, bits, isRecurring] = [0, 0, 0, false];
  for (let from = 0; from < length; from += step) {
    const to = Math.min(from + step, length);
    // A table that is at most a quarter full mostly answers at the first slot.
    if ((size + to - from) * 4 > 2 ** bits) {
      bits = 34 - Math.clz32(size + to - from);
      kernels.top = slots;
      run.rehash(kernels.reserve(4 * 2 ** bits), bits, keys, size);
    }
    const before = size;
    size = add(data, layout, from, to, indices, slots, bits, keys, firsts, size);
    bytes += (size - before) * (width ?? 4);
    if (width === undefined) bytes += run.sumLengths(layout, firsts + before * 4, firsts + size * 4);
    if (bytes > mostBytes) return undefined;
    if (isRecurring || size <= to * 0.95) continue;
    if (to === length) return undefined;
    // Values that are unique so far may still come round again, as those of devices that report in turn do.
    let probed = size;
    for (const row of probesOf(to, length))
      probed = add(data, layout, row, row + 1, indices, slots, bits, keys, firsts, probed);
    isRecurring = probed - size < PROBES * 0.9;
    if (!isRecurring) return undefined;
    run.rehash(slots, bits, keys, size);
  }
  kernels.top = slots;
  return { size, bytes, firsts, indices };
}

/** Rows from `start` to `end`, spread by the golden ratio, which keeps step with no cycle. */
function probesOf(start: number, end: number): number[] {
  const rowOf = (probe: number) => start + Math.floor(((probe * 0.618033988749895) % 1) * (end - start));
  return Array.from({ length: PROBES }, (_, probe) => rowOf(probe));
}

/** As a partition's source column is. */
function isConstant({ run }: Kernels, { vector, data, offsets }: Placed): boolean {
  const { length } = vector.data;
  const width = length / vector.length;
  if (vector.length < STEP.least || !run.isConstant(data, width, length)) return false;
  return vector.kind === 'fixed' || run.longestLength(offsets, vector.length) === width;
}

/** The distinct values, by their numbers. */
export function entriesOf(kernels: Kernels, placed: Placed, { size, firsts }: Distinct): FixedVector | BytesVector {
  return gatherPlaced(kernels, placed, kernels.words(firsts, size).slice());
}
