// Most rows of a rewritten file were only carried over. They are told by hashes in a first reading, so that few are left
// to be sorted: each row adds its hash to one of many sums, or takes it away, and a sum of zero has no changed row.
import { randomFill } from '#platform';
import { hashRows } from '../../columns/compute/row-hashes.js';
import { disposable, dispose } from '../../columns/vector/disposable.js';
import { takeBatch } from '../../columns/vector/select.js';
import type { FileTask } from '../../engine/read/file-task.js';
import type { FileChanges } from './file-changes.js';
import { type Reading, type SignedBatch, signedRows } from './row-changes.js';

/** Fewer rows are sorted sooner than they are read again. */
const FEWEST_ROWS = 20_000;
const MOST_SUMS_LOG = 20;

/** As `signedRows`, but without most of the rows that both went and came. */
export async function* uncarriedRows(reading: Reading, changes: FileChanges): AsyncGenerator<SignedBatch> {
  const rowsOf = (tasks: readonly FileTask[]) => tasks.reduce((sum, { file }) => sum + file.recordCount, 0);
  const went = rowsOf(changes.removed);
  const came = rowsOf(changes.added);
  if (Math.min(went, came) < Math.max(FEWEST_ROWS, (went + came) / 8)) return yield* signedRows(reading, changes);
  const { fields } = reading.schema;
  // Random, so that no two rows can be chosen to have one hash.
  const seed = new Int32Array(randomFill(new Uint8Array(8)).buffer);
  const shift = 32 - Math.min(MOST_SUMS_LOG, Math.ceil(Math.log2(went + came)));
  const sums = new Int32Array(2 * 2 ** (32 - shift));
  for await (const { batch, sign } of signedRows(reading, changes)) {
    hashRows(batch, fields, seed, (hashes) => addTo(sums, shift, hashes, sign));
    dispose([disposable(batch)]);
  }
  const isOpen = new Uint8Array(sums.length / 2).map((_, sum) => Number((sums[2 * sum] | sums[2 * sum + 1]) !== 0));
  if (!isOpen.includes(1)) return;
  let rows = new Int32Array(0);
  for await (const { batch, sign } of signedRows(reading, changes)) {
    if (rows.length < batch.length) rows = new Int32Array(batch.length);
    let count = 0;
    hashRows(batch, fields, seed, (hashes, first) => {
      count = listOpen(isOpen, shift, hashes, first, rows, count);
    });
    if (count > 0) yield { batch: takeBatch(batch, rows.subarray(0, count)), sign };
    dispose([disposable(batch)]);
  }
}

function addTo(sums: Int32Array, shift: number, hashes: Int32Array, sign: number): void {
  for (let at = 0; at < hashes.length; at += 2) {
    const sum = (hashes[at] >>> shift) << 1;
    sums[sum] += Math.imul(sign, hashes[at]);
    sums[sum + 1] += Math.imul(sign, hashes[at + 1]);
  }
}

/** Appends to the `count` that `rows` has, and returns how many it has then. */
function listOpen(
  isOpen: Uint8Array,
  shift: number,
  hashes: Int32Array,
  first: number,
  rows: Int32Array,
  count: number,
): number {
  let length = count;
  for (let at = 0; at < hashes.length; at += 2) if (isOpen[hashes[at] >>> shift]) rows[length++] = first + (at >>> 1);
  return length;
}
