// The one read path: file tasks to batches, with deletes and filters applied and positions kept.

import { MEMORY } from '#platform';
import type { Batch } from '../../columns/vector/vector.js';
import type { AnySchema } from '../../spec/schema.js';
import type { NestedField } from '../../spec/types.js';
import { isLocal } from '../../storage/locations.js';
import { mapAhead, pacer, settleAll } from '../../support/concurrency.js';
import { inFile, throwIfAborted } from '../../support/errors.js';
import { type Expression, fieldIdsOf, TRUE } from '../expressions/expression.js';
import type { TableState } from '../metadata/model.js';
import { DeleteLoader, type Deletes, NO_POSITIONS } from './delete-loader.js';
import type { FileTask } from './file-task.js';
import { type OpenFile, openFile } from './open-file.js';
import type { Piece } from './piece.js';
import { fieldAlong, mergeFields } from './projection.js';
import { readPiece, type TaskPiece, withSkipped } from './read-piece.js';
import type { SearchCache } from './search-cache.js';
import { canJoin, joinPieces } from './small-files.js';

export interface ReadOptions {
  /** The schema that the tasks' filters were bound to. */
  readonly schema: AnySchema;
  /** The columns to return, which may include metadata columns. With `_deleted`, deleted rows are returned too. */
  readonly fields: readonly NestedField[];
  /** More positions to leave out of a file, ascending. Only those from `start` to `end` need be given. */
  readonly skipPositions?: (task: FileTask, start: number, end: number) => Float64Array;
  /** Reads nothing ahead, for a consumer that will probably stop early. */
  readonly isFrugal?: boolean;
  /** The consumer keeps every batch, so reading further ahead takes no more memory. */
  readonly keepsAll?: boolean;
  /** A batch may then hold the rows of several small files, and its task is that of the last. Not with `skipPositions`. */
  readonly joinsFiles?: boolean;
  /** Columns that come out whole keep their dictionaries, for rows to share. */
  readonly keepsDictionaries?: boolean;
  /** For the files' footers. */
  readonly cache?: SearchCache;
  readonly signal?: AbortSignal;
}

export interface TaskBatch<Task extends FileTask> {
  readonly task: Task;
  readonly batch: Batch;
  /** What it was read from. */
  readonly source: TaskPiece<Task>;
}

/** What is decoded ahead of the consumer is bounded by its budget, or else by two pieces. */
const PIECES_AHEAD = 16;
const NO_DELETES: Deletes = { positions: NO_POSITIONS, equalities: [] };

/** Batches come in the order of the tasks and of the rows in their files. None is empty. */
export async function* readTasks<Task extends FileTask>(
  table: TableState,
  tasks: Iterable<Task>,
  options: ReadOptions,
): AsyncGenerator<TaskBatch<Task>> {
  const { skipPositions } = options;
  const read = async (source: TaskPiece<Task>) => {
    const { task, piece } = source;
    const work = skipPositions
      ? withSkipped(source, skipPositions(task, piece.position, piece.position + piece.rows))
      : source;
    return { task, source, batch: await readPiece(table, work, options.fields) };
  };
  for await (const each of readAhead(openPieces(table, tasks, options), options, read))
    if (each.batch) yield each as TaskBatch<Task>;
}

/** The pieces that the tasks' filters may match, in order. */
export async function* openPieces<Task extends FileTask>(
  table: TableState,
  tasks: Iterable<Task>,
  options: ReadOptions,
): AsyncGenerator<TaskPiece<Task>> {
  const loader = new DeleteLoader(table, options.schema);
  const width = options.isFrugal ? 2 : MEMORY.filesOpenedAtOnce;
  let [small, pieces]: [TaskPiece<Task>[], Piece[]] = [[], []];
  const joined = () =>
    small.length === 1 ? small[0] : { ...small[small.length - 1], piece: joinPieces(pieces), parts: small };
  for await (const ofFile of mapAhead(tasks, width, (task) => piecesOf(table, task, loader, options))) {
    for (const each of ofFile) {
      const isSmall = options.joinsFiles && each.piece.small && each.task.deletes.length === 0;
      if (small.length > 0 && !(isSmall && canJoin(pieces, each.piece))) {
        yield joined();
        [small, pieces] = [[], []];
      }
      if (isSmall) {
        small.push(each);
        pieces.push(each.piece);
      } else yield each;
    }
  }
  if (small.length > 0) yield joined();
}

/** Reads some pieces ahead of the consumer, and gives the results in order. A failure names its file. */
export async function* readAhead<Work extends TaskPiece, Result>(
  pieces: AsyncIterable<Work>,
  { isFrugal, keepsAll, signal }: Pick<ReadOptions, 'isFrugal' | 'keepsAll' | 'signal'>,
  read: (work: Work) => Promise<Result>,
): AsyncGenerator<Result> {
  const weigh = ({ piece, task }: Work) => {
    if (keepsAll && isTakenWhole(task)) return 1;
    // A local file that is read in one step has no waits to hide.
    const budget = isTakenWhole(task) && isLocal(task.file.filePath) ? MEMORY.readAhead / 2 : MEMORY.readAhead;
    return Math.min(PIECES_AHEAD / 2, Math.max(1, Math.ceil((piece.weight / budget) * PIECES_AHEAD)));
  };
  const readNamed = async (work: Work): Promise<Result> => {
    try {
      throwIfAborted(signal);
      return await read(work);
    } catch (error) {
      // Read by itself, the file that is at fault gets its name into the error.
      for (const part of work.parts ?? []) await readNamed(part as Work);
      throw inFile(error, 'data file', work.task.file.filePath);
    }
  };
  const pace = pacer();
  throwIfAborted(signal);
  for await (const result of mapAhead(pieces, isFrugal ? 1 : PIECES_AHEAD, readNamed, weigh)) {
    await pace();
    throwIfAborted(signal);
    yield result;
  }
}

function isTakenWhole({ residual, deletes }: FileTask): boolean {
  return residual === TRUE && deletes.length === 0;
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
    const isWhole = isTakenWhole(task);
    // Of a filter's columns, most rows are soon dropped.
    const intake = task.residual !== TRUE ? 'at once' : options.keepsAll && isWhole ? 'last' : 'together';
    const hints = { keepsDictionaries: options.keepsDictionaries && isWhole, intake } as const;
    const { cache } = options;
    const open = cache && (() => cache.parquetFile(table, task));
    return { ...(await openFile(table, task.file, fields, task.residual, hints, open)), fields };
  } catch (error) {
    throw inFile(error, 'data file', task.file.filePath);
  }
}

async function piecesOf<Task extends FileTask>(
  table: TableState,
  task: Task,
  loader: DeleteLoader,
  options: ReadOptions,
): Promise<TaskPiece<Task>[]> {
  const opening = openTask(table, task, loader, options);
  const loading = task.deletes.length > 0 ? loader.load(task.file.filePath, task.deletes) : undefined;
  if (loading) await settleAll<unknown>([opening, loading]);
  const file = await opening;
  const deletes = loading ? await loading : NO_DELETES;
  return file.pieces.map((piece) => ({ task, file, piece, deletes, fields: file.fields }));
}
