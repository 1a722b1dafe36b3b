// A search for some keys keeps few of a column's rows. The thread that has decoded them drops most of the others.
import { release } from '#platform/release';
import { FEW, fewRuns, indicesIn } from '../../../columns/compute/compact.js';
import { passingRows } from '../../../columns/compute/key-table.js';
import { valueKeys } from '../../../columns/compute/keys.js';
import { constantVector } from '../../../columns/vector/datums.js';
import { indicesOf, take } from '../../../columns/vector/select.js';
import { type BytesVector, buffersOf, type FixedVector, isValid, type Vector } from '../../../columns/vector/vector.js';
import type { TaskOutcome } from '../../../platform/shared/thread-task.js';
import { DECODE, type DecodeTask } from './decode-task.js';
import type { Task } from './run-task.js';

export interface Sifted {
  readonly vector: Vector;
  /** Those that it holds, unless so many pass that it holds all. */
  readonly rows?: Int32Array;
}

/** What the rows must have to pass: a hash that may be in a `KeyTable`, or just this byte array. */
export type Sieve = { readonly hashes: Int32Array } | { readonly value: Uint8Array };

/** For one flat column. */
export const SIFT: Task<DecodeTask & { readonly sieve: Sieve }, Sifted> = {
  name: 'sift',
  run: ({ sieve, ...input }) => ('value' in sieve ? withValue(input, sieve.value) : withHashes(input, sieve.hashes)),
};

async function withHashes(input: DecodeTask, hashes: Int32Array): Promise<TaskOutcome<Sifted>> {
  const { result, moved, spent } = await DECODE.run(input);
  const [{ vector }] = result;
  const keys = valueKeys(vector as FixedVector | BytesVector, input.columns[0].field.type);
  const rows = passingRows(keys, hashes, Math.floor(vector.length / FEW));
  if (!rows) return { result: { vector }, moved, spent };
  const passing = take(vector, rows);
  release([...moved, keys.offsets]);
  return { result: { vector: passing, rows }, moved: buffersOf(passing), spent };
}

async function withValue(input: DecodeTask, sought: Uint8Array): Promise<TaskOutcome<Sifted>> {
  const { result, moved, spent } = await DECODE.run({ ...input, columns: [{ ...input.columns[0], sought }] });
  const [{ vector }] = result;
  if (vector.kind !== 'fixed') return { result: { vector }, moved, spent };
  const runs = fewRuns(vector.data);
  const rows = (runs ? indicesIn(runs) : indicesOf(vector.data)).filter((row) => isValid(vector.validity, row));
  return { result: { vector: constantVector({ kind: 'binary' }, sought, rows.length), rows }, moved: [], spent };
}
