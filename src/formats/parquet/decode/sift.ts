// A search for some keys keeps few of a column's rows. The thread that has decoded them drops most of the others.
import { release } from '#platform/release';
import { FEW } from '../../../columns/compute/compact.js';
import { passingRows } from '../../../columns/compute/key-table.js';
import { valueKeys } from '../../../columns/compute/keys.js';
import { take } from '../../../columns/vector/select.js';
import { type BytesVector, buffersOf, type FixedVector, type Vector } from '../../../columns/vector/vector.js';
import type { IcebergType } from '../../../spec/types.js';

export interface Sifted {
  readonly vector: Vector;
  /** Those that it holds, unless so many pass that it holds all. */
  readonly rows?: Int32Array;
}

/** Takes the vector, which is flat, over. */
export function sift(vector: Vector, type: IcebergType, sieve: Int32Array): Sifted {
  const keys = valueKeys(vector as FixedVector | BytesVector, type);
  const rows = passingRows(keys, sieve, Math.floor(vector.length / FEW));
  if (!rows) return { vector };
  const passing = take(vector, rows);
  release(buffersOf(vector, [keys.offsets]));
  return { vector: passing, rows };
}
