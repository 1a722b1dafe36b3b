// A search for some keys keeps few of a column's rows. The thread that has decoded them drops most of the others.
import { release } from '#platform/release';
import { FEW } from '../../../columns/compute/compact.js';
import { passingRows } from '../../../columns/compute/key-table.js';
import { valueKeys } from '../../../columns/compute/keys.js';
import { take } from '../../../columns/vector/select.js';
import { type BytesVector, buffersOf, type FixedVector, type Vector } from '../../../columns/vector/vector.js';
import { DECODE, type DecodeTask } from './decode-task.js';
import type { Task } from './run-task.js';

export interface Sifted {
  readonly vector: Vector;
  /** Those that it holds, unless so many pass that it holds all. */
  readonly rows?: Int32Array;
}

/** For one flat column. */
export const SIFT: Task<DecodeTask & { readonly sieve: Int32Array }, Sifted> = {
  name: 'sift',
  async run(input) {
    const { result, moved, spent } = await DECODE.run(input);
    const [{ vector }] = result;
    const keys = valueKeys(vector as FixedVector | BytesVector, input.columns[0].field.type);
    const rows = passingRows(keys, input.sieve, Math.floor(vector.length / FEW));
    if (!rows) return { result: { vector }, moved, spent };
    const passing = take(vector, rows);
    release([...moved, keys.offsets]);
    return { result: { vector: passing, rows }, moved: buffersOf(passing), spent };
  },
};
