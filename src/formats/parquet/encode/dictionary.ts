import { type Distinct, numberDistinct } from '../../../columns/compute/distinct.js';
import type { Kernels, Placed } from '../../../columns/vector/kernels.js';
import { bitWidthOf } from '../decode/bit-packing.js';
import { MAX_PACKED_WIDTH } from './bit-packing.js';
import { plainSize } from './plain.js';

/** A dictionary of the values, if that stores them in fewer bytes and itself stays under `mostBytes`. */
export function buildDictionary(kernels: Kernels, placed: Placed, mostBytes: number): Distinct | undefined {
  const distinct = numberDistinct(kernels, placed, mostBytes);
  if (!distinct || distinct.size >= 2 ** MAX_PACKED_WIDTH) return undefined;
  const { vector } = placed;
  return distinct.bytes + (vector.length * bitWidthOf(distinct.size - 1)) / 8 < plainSize(vector)
    ? distinct
    : undefined;
}
