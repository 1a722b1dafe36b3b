// Most rows of a rewritten file were only carried over. They are told by hashes in a first reading, so that few are left
// to be sorted.
import { randomFill } from '#platform';
import { hashRows } from '../../columns/compute/row-hashes.js';
import { disposable, dispose } from '../../columns/vector/disposable.js';
import { takeBatch } from '../../columns/vector/select.js';
import type { FileTask } from '../../engine/read/file-task.js';
import type { FileChanges } from './file-changes.js';
import { HashSums } from './hash-sums.js';
import { type Reading, type SignedBatch, signedRows } from './row-changes.js';

/** Fewer rows are sorted sooner than they are read again. */
const FEWEST_ROWS = 20_000;

/** As `signedRows`, but without most of the rows that both went and came. */
export async function* uncarriedRows(reading: Reading, changes: FileChanges): AsyncGenerator<SignedBatch> {
  const rowsOf = (tasks: readonly FileTask[]) => tasks.reduce((sum, { file }) => sum + file.recordCount, 0);
  const went = rowsOf(changes.removed);
  const came = rowsOf(changes.added);
  if (Math.min(went, came) < Math.max(FEWEST_ROWS, (went + came) / 8)) return yield* signedRows(reading, changes);
  const { fields } = reading.schema;
  // Random, so that no two rows can be chosen to have one hash.
  const seed = new Int32Array(randomFill(new Uint8Array(8)).buffer);
  const sums = new HashSums(went + came);
  for await (const { batch, sign } of signedRows(reading, changes)) {
    hashRows(batch, fields, seed, (hashes) => sums.add(hashes, sign));
    dispose([disposable(batch)]);
  }
  while (sums.beginSearch()) {
    for await (const { batch, sign } of signedRows(reading, changes)) {
      const rows: number[] = [];
      hashRows(batch, fields, seed, (hashes, first) => sums.listChanged(hashes, first, rows));
      if (rows.length > 0) yield { batch: takeBatch(batch, new Int32Array(rows)), sign };
      dispose([disposable(batch)]);
    }
  }
}
