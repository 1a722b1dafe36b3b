import { type Distinct, numberDistinct } from '../../../columns/distinct.js';
import { gatherPlaced } from '../../../columns/gather.js';
import type { Kernels, Placed } from '../../../columns/kernels.js';
import type { BytesVector, FixedVector } from '../../../columns/vector.js';
import { bitWidthOf } from '../decode/bit-packing.js';
import { MAX_PACKED_WIDTH } from './bit-packing.js';
import { plainSize } from './plain.js';

export type Dictionary = Distinct;

/** A dictionary of the values, if that stores them in fewer bytes and itself stays under `mostBytes`. */
export function buildDictionary(kernels: Kernels, placed: Placed, mostBytes: number): Dictionary | undefined {
  const distinct = numberDistinct(kernels, placed, mostBytes);
  if (!distinct || distinct.size >= 2 ** MAX_PACKED_WIDTH) return undefined;
  const { vector } = placed;
  return distinct.bytes + (vector.length * bitWidthOf(distinct.size - 1)) / 8 < plainSize(vector)
    ? distinct
    : undefined;
}

export function entriesOf(kernels: Kernels, placed: Placed, { size, firsts }: Dictionary): FixedVector | BytesVector {
  return gatherPlaced(kernels, placed, kernels.words(firsts, size).slice());
}
