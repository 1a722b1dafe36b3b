import { gatherPlaced } from '../../../columns/gather.js';
import type { Kernels, Placed } from '../../../columns/kernels.js';
import type { BytesVector, FixedVector } from '../../../columns/vector.js';
import { bitWidthOf } from '../decode/bit-packing.js';
import { MAX_PACKED_WIDTH } from './bit-packing.js';
import { plainSize } from './plain.js';

/** In the kernels' memory. */
export interface Dictionary {
  readonly size: number;
  /** The address of each entry's first row. */
  readonly firsts: number;
  /** The address of each row's entry. */
  readonly indices: number;
}

/** Values are added in steps of this many, and the dictionary is given up as soon as it cannot pay. */
const STEP = 8192;

/** A dictionary of the values, if that stores them in fewer bytes and itself stays under `mostBytes`. */
export function buildDictionary(kernels: Kernels, placed: Placed, mostBytes: number): Dictionary | undefined {
  const { vector, data } = placed;
  const { length } = vector;
  const { run } = kernels;
  const width = vector.kind === 'fixed' ? vector.width : undefined;
  const isWords = width === 4 || width === 8;
  const [add, layout] = isWords ? [run.addWords, width] : [run.addBytes, kernels.offsetsOf(placed)];
  const capacity = Math.min(length, Math.ceil(mostBytes / (width || 4)) + STEP);
  const [indices, firsts, keys] = [length * 4, capacity * 4, capacity * 8].map((bytes) => kernels.reserve(bytes));
  const slots = kernels.top;
  let [size, bytes, bits] = [0, 0, 0];
  for (let from = 0; from < length; from += STEP) {
    const to = Math.min(from + STEP, length);
    // A table that is at most a quarter full mostly answers at the first slot.
    if ((size + to - from) * 4 > 2 ** bits) {
      bits = bitWidthOf(size + to - from) + 2;
      kernels.top = slots;
      run.rehash(kernels.reserve(4 * 2 ** bits), bits, keys, size);
    }
    const before = size;
    size = add(data, layout, from, to, indices, slots, bits, keys, firsts, size);
    bytes += (size - before) * (width ?? 4);
    if (width === undefined) bytes += run.sumLengths(layout, firsts + before * 4, firsts + size * 4);
    if (size > to * 0.95 || size >= 2 ** MAX_PACKED_WIDTH || bytes > mostBytes) return undefined;
  }
  kernels.top = slots;
  return bytes + (length * bitWidthOf(size - 1)) / 8 < plainSize(vector) ? { size, firsts, indices } : undefined;
}

export function entriesOf(kernels: Kernels, placed: Placed, { size, firsts }: Dictionary): FixedVector | BytesVector {
  return gatherPlaced(kernels, placed, kernels.words(firsts, size).slice());
}
