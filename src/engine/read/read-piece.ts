// One piece of a file to a batch, with its deletes and its filter applied.
import { compactBatch, runsWithout } from '../../columns/compute/compact.js';
import { evolveBatch } from '../../columns/convert/evolve.js';
import { type Batch, fixedVector } from '../../columns/vector/vector.js';
import { DELETED, isMetadataColumn } from '../../spec/metadata-columns.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { inFile } from '../../support/errors.js';
import { evaluate } from '../expressions/evaluate.js';
import { fieldIdsOf, TRUE } from '../expressions/expression.js';
import type { TableState } from '../metadata/model.js';
import { countBelow, type Deletes, matchKeysOf, NO_POSITIONS, unionOfPositions } from './delete-loader.js';
import { readColumns } from './file-columns.js';
import type { FileTask } from './file-task.js';
import { findMatches } from './find-matches.js';
import type { OpenFile } from './open-file.js';
import type { Piece } from './piece.js';

export interface TaskPiece<Task extends FileTask = FileTask> {
  readonly task: Task;
  readonly file: OpenFile;
  readonly piece: Piece;
  readonly deletes: Deletes;
  /** The returned columns and those that the filter and the deletes need. */
  readonly fields: readonly NestedField[];
  /** What it is made of, if it joins small files. */
  readonly parts?: readonly TaskPiece<Task>[];
}

/** From this size on, the filter's columns are read first, and the others only where rows match. */
const TWO_STEP_ROWS = 4096;

/** All of the piece's file, with no filter. It is not opened again. */
export async function unprunedPieces(work: TaskPiece): Promise<TaskPiece[]> {
  const pieces = await work.file
    .unpruned()
    .catch((error) => Promise.reject(inFile(error, 'data file', work.task.file.filePath)));
  return pieces.map((piece) => ({ ...work, piece }));
}

/** Without these rows too, whose positions ascend. */
export function withSkipped<Work extends TaskPiece>(work: Work, skipped: Float64Array): Work {
  const { piece, deletes } = work;
  const lists = [deletes.positions, skipped].map((list) => positionsWithin(list, piece.position, piece.rows));
  return { ...work, deletes: { ...deletes, positions: unionOfPositions(lists) } };
}

/** `undefined` if no row is left. */
export async function readPiece(
  { metadata }: TableState,
  work: TaskPiece,
  returned: readonly NestedField[],
): Promise<Batch | undefined> {
  const { task, piece, deletes, fields } = work;
  const showsDeleted = fields.some((field) => field.id === DELETED.id);
  if (piece.residual !== TRUE && piece.rows >= TWO_STEP_ROWS && !showsDeleted)
    return readMatches(metadata, work, returned);
  const isPlain =
    piece.residual === TRUE && deletes.equalities.length === 0 && !returned.some(({ id }) => isMetadataColumn(id));
  const dropped = positionsWithin(deletes.positions, piece.position, piece.rows);
  const runs = isPlain ? runsWithout(dropped, piece.position, piece.rows) : undefined;
  // The threads that decode the columns then drop the rows too.
  if (runs) return readColumns(metadata, task, piece, returned, 0, piece.rows, runs);
  const read = piece.residual === TRUE && deletes.equalities.length === 0 ? returned : fields;
  const batch = await readColumns(metadata, task, piece, read);
  const live = liveRows(batch, read, deletes, piece.position);
  const matches = piece.residual === TRUE ? undefined : evaluate(piece.residual, batch, read);
  if (!showsDeleted || !live) return kept(batch, read, returned, both(matches, live));
  const flags = fixedVector(
    1,
    batch.length,
    live.map((isLive) => isLive ^ 1),
  );
  const columns = batch.columns.map((column, index) => (read[index].id === DELETED.id ? flags : column));
  return kept({ length: batch.length, columns }, read, returned, matches);
}

async function readMatches(
  metadata: TableMetadata,
  { task, piece, deletes, fields }: TaskPiece,
  returned: readonly NestedField[],
): Promise<Batch | undefined> {
  const tested = fieldIdsOf(piece.residual);
  const holdsTested = (field: NestedField): boolean =>
    tested.has(field.id) || (field.type.kind === 'struct' && field.type.fields.some(holdsTested));
  const [first, second] = [fields.filter(holdsTested), fields.filter((field) => !holdsTested(field))];
  const found = await findMatches(
    metadata,
    task,
    piece,
    first,
    positionsWithin(deletes.positions, piece.position, piece.rows),
  );
  if (!found) return undefined;
  const { start, end, runs, known, mask } = found;
  const rest = await readColumns(metadata, task, piece, second, start, end, runs);
  const batch = evolveBatch(
    { length: known.length, columns: [...known.columns, ...rest.columns] },
    [...first, ...second],
    fields,
  );
  const live = liveRows(batch, fields, { ...deletes, positions: NO_POSITIONS }, 0);
  return kept(batch, fields, returned, both(mask, live));
}

function both(mask: Uint8Array | undefined, other: Uint8Array | undefined): Uint8Array | undefined {
  for (let i = 0; mask && other && i < mask.length; i++) mask[i] &= other[i];
  return mask ?? other;
}

function kept(
  batch: Batch,
  fields: readonly NestedField[],
  returned: readonly NestedField[],
  mask: Uint8Array | undefined,
): Batch | undefined {
  if (batch.length === 0 || (mask && !mask.includes(1))) return undefined;
  const projected = evolveBatch(batch, fields, returned);
  return mask ? compactBatch(projected, mask) : projected;
}

/** A mask of the rows that no delete removes; `undefined` where that is plainly all of them. */
function liveRows(
  batch: Batch,
  fields: readonly NestedField[],
  { positions, equalities }: Deletes,
  position: number,
): Uint8Array | undefined {
  const dropped = positionsWithin(positions, position, batch.length);
  if (equalities.length === 0 && dropped.length === 0) return undefined;
  const live = new Uint8Array(batch.length).fill(1);
  for (let i = 0; i < dropped.length; i++) live[dropped[i] - position] = 0;
  for (const { columns, keys } of equalities) {
    const rowKeys = matchKeysOf(batch, fields, columns);
    for (const deleted of keys) deleted.markKnown(rowKeys, live, 0);
  }
  return live;
}

function positionsWithin(ascending: Float64Array, first: number, rows: number): Float64Array {
  return ascending.subarray(countBelow(ascending, first), countBelow(ascending, first + rows));
}
