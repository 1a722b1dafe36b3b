// Where in a piece its filter matches, by the filter's columns alone.
import { fewRuns, indicesIn, type Runs, runsOfRows } from '../../columns/compute/compact.js';
import { disposable, dispose } from '../../columns/vector/disposable.js';
import { emptyBatch } from '../../columns/vector/layout.js';
import { indicesOf, sliceBatch, takeBatch } from '../../columns/vector/select.js';
import type { Batch } from '../../columns/vector/vector.js';
import { isMetadataColumn } from '../../spec/metadata-columns.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { evaluate, sieveOf } from '../expressions/evaluate.js';
import { countBelow } from './delete-loader.js';
import { readColumns } from './file-columns.js';
import type { FileTask } from './file-task.js';
import type { Piece } from './piece.js';

/** The rows `start` to `end` of a piece, or their `runs`, with the filter's columns. Only those of `mask` match. */
interface Found {
  readonly start: number;
  readonly end: number;
  readonly runs?: Runs;
  readonly known: Batch;
  readonly mask?: Uint8Array;
}

/** `dropped` are the positions of the piece's deleted rows. `undefined` if no other row matches. */
export async function findMatches(
  metadata: TableMetadata,
  task: FileTask,
  piece: Piece,
  tested: readonly NestedField[],
  dropped: Float64Array,
): Promise<Found | undefined> {
  const { batch, rows } = await readCandidates(metadata, task, piece, tested);
  const matches = evaluate(piece.residual, batch, tested);
  return rows
    ? amongRows(batch, matches, rows, dropped, piece.position)
    : amongAll(batch, matches, dropped, piece.position);
}

/** The filter's columns. With `rows`, only of those: no other can match. */
async function readCandidates(
  metadata: TableMetadata,
  task: FileTask,
  piece: Piece,
  tested: readonly NestedField[],
): Promise<{ batch: Batch; rows?: Int32Array }> {
  const { fieldId, sieve } = sieveOf(piece.residual) ?? {};
  // Stored lineage is null where it is inherited.
  const field = tested.find(({ id }) => id === fieldId && !isMetadataColumn(id));
  const sifted = field && sieve && (await piece.sift?.(field, sieve));
  if (!sifted) return { batch: await readColumns(metadata, task, piece, tested) };
  const { vector, rows } = sifted;
  const others = tested.filter((each) => each !== field);
  const columns =
    rows?.length === 0 || others.length === 0
      ? emptyBatch(others).columns
      : (await readColumns(metadata, task, piece, others, 0, piece.rows, rows && runsOfRows(rows))).columns;
  return { batch: { length: vector.length, columns: columns.toSpliced(tested.indexOf(field), 0, vector) }, rows };
}

function amongAll(whole: Batch, matches: Uint8Array, dropped: Float64Array, position: number): Found | undefined {
  for (let i = 0; i < dropped.length; i++) matches[dropped[i] - position] = 0;
  const [start, end] = [matches.indexOf(1), matches.lastIndexOf(1) + 1];
  const mask = matches.subarray(start, end);
  const runs = start < 0 ? undefined : fewRuns(mask);
  if (start >= 0 && !runs) return { start, end, known: sliceBatch(whole, start, end), mask };
  const known =
    runs &&
    takeBatch(
      whole,
      indicesIn(runs).map((row) => start + row),
    );
  dispose([disposable(whole)]);
  return known && { start, end, runs, known };
}

function amongRows(
  candidates: Batch,
  matches: Uint8Array,
  rows: Int32Array,
  dropped: Float64Array,
  position: number,
): Found | undefined {
  const isLive = (at: number) => dropped[countBelow(dropped, position + rows[at])] !== position + rows[at];
  const chosen = dropped.length > 0 ? indicesOf(matches).filter(isLive) : indicesOf(matches);
  if (chosen.length === 0) return undefined;
  const matching = chosen.map((at) => rows[at]);
  const [start, end] = [matching[0], matching[matching.length - 1] + 1];
  return { start, end, runs: runsOfRows(matching, start), known: takeBatch(candidates, chosen) };
}
