// The one read path: file tasks to batches, with deletes and filters applied and positions kept.

import { MEMORY } from '#platform';
import { compactBatch, runsWithout } from '../../columns/compute/compact.js';
import { evolveBatch } from '../../columns/convert/evolve.js';
import { sliceBatch } from '../../columns/vector/select.js';
import { type Batch, fixedVector } from '../../columns/vector/vector.js';
import type { Kept } from '../../formats/parquet/reader.js';
import { DELETED, isMetadataColumn } from '../../spec/metadata-columns.js';
import type { AnySchema } from '../../spec/schema.js';
import type { NestedField } from '../../spec/types.js';
import { mapAhead, pacer, settleAll } from '../../support/concurrency.js';
import { inFile, throwIfAborted } from '../../support/errors.js';
import { evaluate } from '../expressions/evaluate.js';
import { type Expression, fieldIdsOf, TRUE } from '../expressions/expression.js';
import type { TableState } from '../metadata/model.js';
import {
  countBelow,
  DeleteLoader,
  type Deletes,
  matchKeysOf,
  NO_POSITIONS,
  unionOfPositions,
} from './delete-loader.js';
import { readColumns } from './file-columns.js';
import type { FileTask } from './file-task.js';
import { type OpenFile, openFile, type Piece } from './open-file.js';
import { fieldAlong, mergeFields } from './projection.js';
import { canJoin, joinPieces } from './small-files.js';

export interface ReadOptions {
  /** The schema that the tasks' filters were bound to. */
  readonly schema: AnySchema;
  /** The columns to return, which may include metadata columns. With `_deleted`, deleted rows are returned too. */
  readonly fields: readonly NestedField[];
  /** More positions to leave out of a file, ascending. Only those from `start` to `end` need be given. */
  readonly skipPositions?: (task: FileTask, start: number, end: number) => Float64Array;
  /** Once this is true, no more of the task is read. It is first asked after the task's first piece has been consumed. */
  readonly hasEnough?: (task: FileTask) => boolean;
  /** Reads nothing ahead, for a consumer that will probably stop early. */
  readonly isFrugal?: boolean;
  /** The consumer keeps every batch, so reading further ahead takes no more memory. */
  readonly keepsAll?: boolean;
  /** A batch may then hold the rows of several small files, and its task is that of the last. Not with `skipPositions`. */
  readonly joinsFiles?: boolean;
  /** Of use only with the columns that come out whole. */
  readonly keeps?: (task: FileTask) => Kept | undefined;
  readonly signal?: AbortSignal;
}

export interface TaskBatch<Task> {
  readonly task: Task;
  readonly batch: Batch;
}

interface Work<Task> {
  readonly task: Task;
  readonly piece: Piece;
  /** Whether the task's other pieces wait for this one. */
  readonly isProbe: boolean;
  readonly deletes: Deletes;
  /** The returned columns and those that the filter and the deletes need. */
  readonly fields: readonly NestedField[];
  /** What it is made of, if it joins small files. */
  readonly parts?: readonly Work<Task>[];
}

/** What is decoded ahead of the consumer is bounded by its budget, or else by two pieces. */
const PIECES_AHEAD = 16;
/** From this size on, the filter's columns are read first, and the others only where rows match. */
const TWO_STEP_ROWS = 4096;
const NO_DELETES: Deletes = { positions: NO_POSITIONS, equalities: [] };

/** Batches come in the order of the tasks and of the rows in their files. None is empty. */
export async function* readTasks<Task extends FileTask>(
  table: TableState,
  tasks: Iterable<Task>,
  options: ReadOptions,
): AsyncGenerator<TaskBatch<Task>> {
  const loader = new DeleteLoader(table, options.schema);
  async function* allWork(): AsyncGenerator<Work<Task>> {
    let [small, pieces]: [Work<Task>[], Piece[]] = [[], []];
    const opened = mapAhead(tasks, options.isFrugal ? 2 : MEMORY.filesOpenedAtOnce, (task) =>
      prepare(table, task, loader, options),
    );
    for await (const work of opened) {
      for (const each of work) {
        const isSmall = options.joinsFiles && each.piece.small && each.task.deletes.length === 0;
        if (small.length > 0 && !(isSmall && canJoin(pieces, each.piece))) {
          yield joinedWork(small, pieces);
          [small, pieces] = [[], []];
        }
        if (isSmall) {
          small.push(each);
          pieces.push(each.piece);
        } else if (!options.hasEnough?.(each.task)) yield each;
      }
    }
    if (small.length > 0) yield joinedWork(small, pieces);
  }
  const weigh = ({ piece, isProbe, task }: Work<Task>) => {
    if (isProbe) return PIECES_AHEAD;
    if (isKeptWhole(task, options)) return 1;
    return Math.min(PIECES_AHEAD / 2, Math.max(1, Math.ceil((piece.weight / MEMORY.readAhead) * PIECES_AHEAD)));
  };
  const read = async (work: Work<Task>): Promise<{ task: Task; batch: Batch | undefined }> => {
    try {
      throwIfAborted(options.signal);
      return { task: work.task, batch: await readPiece(table, withSkipped(work, options), options.fields) };
    } catch (error) {
      // Read by itself, the file that is at fault gets its name into the error.
      for (const part of work.parts ?? []) await read(part);
      throw inFile(error, 'data file', work.task.file.filePath);
    }
  };
  const pace = pacer();
  throwIfAborted(options.signal);
  for await (const { task, batch } of mapAhead(allWork(), options.isFrugal ? 1 : PIECES_AHEAD, read, weigh)) {
    await pace();
    throwIfAborted(options.signal);
    if (batch) yield { task, batch };
  }
}

function isKeptWhole({ residual, deletes }: FileTask, { keepsAll = false }: ReadOptions): boolean {
  return keepsAll && residual === TRUE && deletes.length === 0;
}

function joinedWork<Task>(parts: readonly Work<Task>[], pieces: readonly Piece[]): Work<Task> {
  return parts.length === 1 ? parts[0] : { ...parts[parts.length - 1], piece: joinPieces(pieces), parts };
}

const lastFields = new WeakMap<ReadOptions, { residual: Expression; fields: readonly NestedField[] }>();

/** Tasks with one filter and no deletes get the same array, by which their files are seen to be read alike. */
function fieldsToRead(
  { residual, deletes }: FileTask,
  loader: DeleteLoader,
  options: ReadOptions,
): readonly NestedField[] {
  let last = lastFields.get(options);
  if (last?.residual !== residual) {
    const filtered = [...fieldIdsOf(residual)].map((id) => fieldAlong(options.schema.findPath(id) as NestedField[]));
    last = { residual, fields: mergeFields(options.fields, filtered) };
    lastFields.set(options, last);
  }
  return deletes.length === 0 ? last.fields : mergeFields(last.fields, loader.fieldsFor(deletes));
}

/** Opens a task's file for the columns that reading it takes. */
export async function openTask(
  table: TableState,
  task: FileTask,
  loader: DeleteLoader,
  options: ReadOptions,
): Promise<OpenFile & { fields: readonly NestedField[] }> {
  const fields = fieldsToRead(task, loader, options);
  try {
    const hints = { keeps: options.keeps?.(task), isPatient: isKeptWhole(task, options) };
    return { ...(await openFile(table, task.file, fields, task.residual, hints)), fields };
  } catch (error) {
    throw inFile(error, 'data file', task.file.filePath);
  }
}

async function prepare<Task extends FileTask>(
  table: TableState,
  task: Task,
  loader: DeleteLoader,
  options: ReadOptions,
): Promise<Work<Task>[]> {
  const opening = openTask(table, task, loader, options);
  const loading = task.deletes.length > 0 ? loader.load(task.file.filePath, task.deletes) : undefined;
  if (loading) await settleAll<unknown>([opening, loading]);
  const { pieces, fields } = await opening;
  const deletes = loading ? await loading : NO_DELETES;
  const probes = options.hasEnough !== undefined && pieces.length > 1;
  return pieces.map((piece, index) => ({ task, piece, isProbe: probes && index === 0, deletes, fields }));
}

function withSkipped(work: Work<FileTask>, { skipPositions }: ReadOptions): Work<FileTask> {
  if (!skipPositions) return work;
  const { task, piece, deletes } = work;
  const lists = [deletes.positions, skipPositions(task, piece.position, piece.position + piece.rows)];
  const positions = unionOfPositions(lists.map((list) => positionsWithin(list, piece.position, piece.rows)));
  return { ...work, deletes: { ...deletes, positions } };
}

async function readPiece(
  { metadata }: TableState,
  { task, piece, deletes, fields }: Work<FileTask>,
  returned: readonly NestedField[],
): Promise<Batch | undefined> {
  const dropped = positionsWithin(deletes.positions, piece.position, piece.rows);
  const isPlain =
    piece.residual === TRUE && deletes.equalities.length === 0 && !fields.some(({ id }) => isMetadataColumn(id));
  const runs = isPlain ? runsWithout(dropped, piece.position, piece.rows) : undefined;
  // The threads that decode the columns then drop the rows too.
  if (runs) return evolveBatch(await readColumns(metadata, task, piece, fields, 0, piece.rows, runs), fields, returned);
  const tested = fieldIdsOf(piece.residual);
  const showsDeleted = fields.some((field) => field.id === DELETED.id);
  const holdsTested = (field: NestedField): boolean =>
    tested.has(field.id) || (field.type.kind === 'struct' && field.type.fields.some(holdsTested));
  const first =
    piece.residual !== TRUE && piece.rows >= TWO_STEP_ROWS && !showsDeleted ? fields.filter(holdsTested) : fields;
  let batch = await readColumns(metadata, task, piece, first);
  let [matches, start]: [Uint8Array | undefined, number] = [undefined, 0];
  if (first !== fields) {
    matches = evaluate(piece.residual, batch, first);
    start = matches.indexOf(1);
    if (start < 0) return undefined;
    const end = matches.lastIndexOf(1) + 1;
    const second = fields.filter((field) => !first.includes(field));
    const rest = await readColumns(metadata, task, piece, second, start, end);
    const columns = [...sliceBatch(batch, start, end).columns, ...rest.columns];
    batch = evolveBatch({ length: end - start, columns }, [...first, ...second], fields);
    matches = matches.subarray(start, end);
  }
  let live = liveRows(batch, fields, deletes, piece.position + start);
  if (showsDeleted && live) {
    const flags = fixedVector(
      1,
      batch.length,
      live.map((isLive) => isLive ^ 1),
    );
    batch = {
      ...batch,
      columns: batch.columns.map((column, index) => (fields[index].id === DELETED.id ? flags : column)),
    };
    live = undefined;
  }
  matches ??= piece.residual === TRUE ? undefined : evaluate(piece.residual, batch, fields);
  for (let i = 0; matches && live && i < matches.length; i++) matches[i] &= live[i];
  const mask = matches ?? live;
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
