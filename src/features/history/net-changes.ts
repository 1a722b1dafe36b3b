// Changed files to changed rows, in bounded memory: rows that both went and came cancel, and a key pairs the rest.
import { encodeKeys, joinKeys } from '../../columns/compute/keys.js';
import { concatBatches, sliceBatch, takeBatch } from '../../columns/vector/select.js';
import { type Batch, type BytesVector, bytesAt, type FixedVector, fixedVector } from '../../columns/vector/vector.js';
import { ExternalSorter } from '../../engine/files/external-sort.js';
import { keysOfColumns } from '../../engine/read/delete-loader.js';
import type { NestedField } from '../../spec/types.js';
import { compareBytes } from '../../support/bytes.js';
import { throwIfAborted } from '../../support/errors.js';
import { keyGroups, notUnique, runStarts } from './key-groups.js';
import type { Reading, SignedBatch } from './row-changes.js';

export const CHANGE_TYPES = ['DELETE', 'INSERT', 'UPDATE_BEFORE', 'UPDATE_AFTER'] as const;
export const [DELETE, INSERT, UPDATE_BEFORE, UPDATE_AFTER] = [0, 1, 2, 3];

/** Batches here have one more column than the table: a byte that indexes `CHANGE_TYPES`. */
export function typesOf({ columns }: Batch): Uint8Array {
  return (columns[columns.length - 1] as FixedVector).data;
}

export function withoutTypes({ length, columns }: Batch): Batch {
  return { length, columns: columns.slice(0, -1) };
}

function withTypes({ length, columns }: Batch, types: Uint8Array): Batch {
  return { length, columns: [...columns, fixedVector(1, length, types)] };
}

export function typed({ batch, sign }: SignedBatch): Batch {
  return withTypes(batch, new Uint8Array(batch.length).fill(sign > 0 ? INSERT : DELETE));
}

const MOST_ROWS = 2 ** 16;

/** The rows that are left when equal ones cancel, as multisets do, in the order of `key` and then of all columns. */
export async function* cancelled(
  { schema: { fields }, signal }: Reading,
  rows: AsyncIterable<SignedBatch>,
  key: readonly NestedField[],
): AsyncGenerator<Batch> {
  const sorter = new ExternalSorter();
  try {
    for await (const signed of rows) {
      const { batch } = signed;
      const whole = encodeKeys(
        fields.map(({ type }, index) => ({ vector: batch.columns[index], type })),
        'same',
      );
      await sorter.add(typed(signed), key.length > 0 ? joinKeys([keysOfColumns(batch, fields, key), whole]) : whole);
    }
    // The last run of equal rows may go on in the next batch, and is held as one row and a count.
    let open: { row: Batch; key: Uint8Array; count: number } | undefined;
    for await (const { keys, batch } of sorter.sorted()) {
      throwIfAborted(signal);
      const [starts, counts] = netCounts(keys, typesOf(batch));
      if (open && compareBytes(open.key, bytesAt(keys, 0)) === 0) counts[0] += open.count;
      else if (open) yield* repeated(open.row, [0], [open.count]);
      const row = sliceBatch(batch, batch.length - 1, batch.length);
      open = { row, key: bytesAt(keys, batch.length - 1), count: counts.pop() as number };
      yield* repeated(batch, starts, counts);
    }
    if (open) yield* repeated(open.row, [0], [open.count]);
  } finally {
    await sorter.close();
  }
}

function netCounts(keys: BytesVector, types: Uint8Array): [starts: number[], counts: number[]] {
  const starts = runStarts(keys);
  const counts: number[] = [];
  for (let run = 0; run + 1 < starts.length; run++) {
    let count = 0;
    for (let i = starts[run]; i < starts[run + 1]; i++) count += types[i] === INSERT ? 1 : -1;
    counts.push(count);
  }
  return [starts, counts];
}

/** Each of `rows` as often as its count says: inserted if that is positive, deleted if negative. */
function* repeated(batch: Batch, rows: readonly number[], counts: readonly number[]): Generator<Batch> {
  const [indices, types]: number[][] = [[], []];
  const flush = () =>
    withTypes(takeBatch(withoutTypes(batch), Int32Array.from(indices.splice(0))), Uint8Array.from(types.splice(0)));
  for (let run = 0; run < counts.length; run++) {
    for (let left = Math.abs(counts[run]); left > 0; left--) {
      types.push(counts[run] > 0 ? INSERT : DELETE);
      if (indices.push(rows[run]) === MOST_ROWS) yield flush();
    }
  }
  if (indices.length > 0) yield flush();
}

/** A deletion and an insertion of one key become an update, with its two rows next to each other in one batch. */
export async function* paired(
  { table, schema: { fields } }: Reading,
  rows: AsyncIterable<Batch>,
  key: readonly NestedField[],
  snapshotId: bigint | undefined,
): AsyncGenerator<Batch> {
  const check = (batch: Batch, row = 0, end = batch.length) => {
    const types = typesOf(batch);
    if (end - row > 2 || (end - row === 2 && types[row] === types[row + 1]))
      throw notUnique(table.name, { batch, fields, key, row }, snapshotId);
  };
  const parts: Batch[] = [];
  for await (const { batch, starts } of keyGroups(rows, (each) => keysOfColumns(each, fields, key), check)) {
    const types = typesOf(batch).slice(0, starts[starts.length - 1]);
    const order = new Int32Array(types.length);
    for (let group = 0; group + 1 < starts.length; group++) {
      const row = starts[group];
      order[row] = row;
      if (starts[group + 1] === row + 1) continue;
      check(batch, row, starts[group + 1]);
      const swap = types[row] === INSERT ? 1 : 0;
      order[row] = row + swap;
      order[row + 1] = row + 1 - swap;
      types[row] = UPDATE_BEFORE;
      types[row + 1] = UPDATE_AFTER;
    }
    // The last key always comes by itself, and is joined to the batch before it.
    if (parts.length > 0 && types.length > 2) yield concatBatches(parts.splice(0));
    parts.push(withTypes(takeBatch(withoutTypes(batch), order), types));
  }
  if (parts.length > 0) yield concatBatches(parts);
}
