// Reads the files that a change reaches, and gives the rows that it must write.
import { longAt } from '../../../columns/vector/datums.js';
import { nullVector } from '../../../columns/vector/layout.js';
import { indicesBy, take } from '../../../columns/vector/select.js';
import { type Batch, type FixedVector, int32s, type Vector } from '../../../columns/vector/vector.js';
import { LAST_UPDATED_SEQUENCE_NUMBER, POS, ROW_ID } from '../../../spec/metadata-columns.js';
import type { Schema } from '../../../spec/schema.js';
import { currentSchema } from '../../../spec/table-metadata.js';
import type { NestedField } from '../../../spec/types.js';
import { TRUE } from '../../expressions/expression.js';
import type { TableState } from '../../metadata/model.js';
import type { FileTask } from '../../read/file-task.js';
import { openPieces, readAhead, readTasks, type TaskBatch } from '../../read/read-tasks.js';
import { inRowOrder, rowsAt } from './changed-rows.js';
import { EditedFile, type EditedPiece } from './edited-file.js';
import { PieceRewriter, type Updates } from './piece-rewriter.js';
import { type PositionSet, positionsIn } from './position-set.js';
import { FATES, type GivenRows, type RowCounts, type RowMatcher } from './row-change.js';

type Counts = { -readonly [Name in keyof RowCounts]: number };

export class NewRows {
  readonly #table: TableState;
  readonly #schema: Schema;
  readonly #fields: readonly NestedField[];
  readonly #matcher: RowMatcher;
  readonly #counts: Counts;
  readonly #signal: AbortSignal | undefined;
  readonly #removed = new Map<FileTask, PositionSet>();

  /** `fields` are those of the new rows. The rows that change are added to `counts`. */
  constructor(
    table: TableState,
    fields: readonly NestedField[],
    matcher: RowMatcher,
    counts: Counts,
    signal: AbortSignal | undefined,
  ) {
    this.#table = table;
    this.#schema = currentSchema(table.metadata);
    this.#fields = fields;
    this.#matcher = matcher;
    this.#counts = counts;
    this.#signal = signal;
  }

  /** Changed rows, and the others of their files unless deletes are to be merged on read; then inserted rows. */
  async *batches(tasks: readonly FileTask[], mergesOnRead: boolean): AsyncGenerator<Batch> {
    const { search, judge, given } = this.#matcher;
    if (judge && !search && !given && !mergesOnRead) yield* this.#rewrite(this.#editedPieces(tasks));
    else {
      if (search) yield* this.#accept(search(this.#table, tasks));
      else {
        for await (const found of this.#search(tasks)) {
          const updates = this.#judge(found);
          if (updates) yield updates.after;
        }
      }
      if (given) yield* this.#accept(given);
      if (!mergesOnRead) yield* this.#rewrite(this.#touchedPieces());
    }
    for (const batch of this.#matcher.inserts?.() ?? []) {
      this.#counts.rowsInserted += batch.length;
      yield this.#withLineage(batch);
    }
  }

  /** The files that lose rows. */
  touched(): FileTask[] {
    return [...this.#removed.keys()];
  }

  /** The positions of the rows that were deleted or changed, ascending. */
  removedFrom(task: FileTask, start?: number, end?: number): Float64Array {
    return this.#removed.get(task)?.toArray(start, end) ?? new Float64Array(0);
  }

  isEmptied(task: FileTask): boolean {
    return this.#removed.get(task)?.size === task.file.recordCount;
  }

  /** The rows that pass the filter, with their positions last. */
  #search(tasks: readonly FileTask[]): AsyncGenerator<TaskBatch<FileTask>> {
    const fields = [...(this.#matcher.judge ? this.#fields : []), POS];
    return readTasks(this.#table, tasks, { schema: this.#schema, fields, signal: this.#signal });
  }

  async *#accept({ pieces, taskOf, repeated }: GivenRows): AsyncGenerator<Batch> {
    const seen = new Map<FileTask, PositionSet>();
    for await (const { fates, files, positions, rows, rowIds } of pieces) {
      const words = int32s(positions);
      for (let start = 0, end = 0; start < fates.length; start = end) {
        // Rows mostly come in runs of one file.
        const fate = fates[start];
        while (end < fates.length && fates[end] === fate && (fate === FATES.inserted || files[end] === files[start]))
          end++;
        if (fate === FATES.inserted) {
          this.#counts.rowsInserted += end - start;
          continue;
        }
        const task = taskOf(files[start]);
        const met = positionsIn(seen, task);
        const removed = fate === FATES.kept ? undefined : positionsIn(this.#removed, task);
        const before = removed?.size ?? 0;
        for (let row = start; row < end; row++) {
          const position = longAt(words, row);
          if (repeated && !met.add(position)) throw await repeated(task, position);
          removed?.add(position);
        }
        this.#counts[fate === FATES.updated ? 'rowsUpdated' : 'rowsDeleted'] += (removed?.size ?? 0) - before;
      }
      if (rows) yield this.#withLineage(rows, rowIds);
    }
  }

  /** Every piece of each file in which a row changes, as soon as the search is past it. */
  async *#editedPieces(tasks: readonly FileTask[]): AsyncGenerator<EditedPiece> {
    let file: EditedFile | undefined;
    for await (const found of this.#search(tasks)) {
      const { task, source } = found;
      if (file && file.task !== task) {
        yield* file.piecesBelow(Number.POSITIVE_INFINITY);
        file = undefined;
      }
      const updates = this.#judge(found);
      if (!this.#removed.has(task)) continue;
      file ??= await EditedFile.of(source);
      if (updates) file.add(updates);
      yield* file.piecesBelow(source.piece.position + source.piece.rows);
    }
    yield* file?.piecesBelow(Number.POSITIVE_INFINITY) ?? [];
  }

  async *#touchedPieces(): AsyncGenerator<EditedPiece> {
    const tasks = this.touched().filter((task) => !this.isEmptied(task));
    const whole = tasks.map((original) => ({ ...original, residual: TRUE, original }));
    for await (const work of openPieces(this.#table, whole, this.#rewriteOptions()))
      yield { ...work, task: work.task.original };
  }

  #rewriteOptions() {
    // After a search of its own, which sorts, much memory is still taken.
    const isFrugal = this.#matcher.search !== undefined;
    return { schema: this.#schema, fields: this.#fields, isFrugal, signal: this.#signal };
  }

  async *#rewrite(pieces: AsyncIterable<EditedPiece>): AsyncGenerator<Batch> {
    const rewriter = new PieceRewriter(this.#table, this.#fields);
    const rewrite = (work: EditedPiece) => {
      const { position, rows } = work.piece;
      return rewriter.rewrite(work, this.removedFrom(work.task, position, position + rows), work.updates);
    };
    for await (const batches of readAhead(pieces, this.#rewriteOptions(), rewrite)) yield* batches;
  }

  /** Notes the rows that go, being deleted or changed, and gives the changed ones. */
  #judge({ task, batch }: TaskBatch<FileTask>): Updates | undefined {
    const { length, columns } = batch;
    const width = this.#schema.fields.length;
    const verdict = this.#matcher.judge?.({ length, columns: columns.slice(0, width) }, task);
    const { deleted = new Int32Array(0), updated } = verdict ?? {
      deleted: indicesBy(length, (row) => row),
    };
    if (deleted.length === 0 && !updated) return undefined;
    const [words, removed] = [int32s(columns.at(-1) as FixedVector), positionsIn(this.#removed, task)];
    for (let i = 0; i < deleted.length; i++) removed.add(longAt(words, deleted[i]));
    this.#counts.rowsDeleted += deleted.length;
    if (!updated) return undefined;
    const { indices, rows } = inRowOrder(updated);
    const positions = new Float64Array(indices.length);
    for (let i = 0; i < indices.length; i++) {
      positions[i] = longAt(words, indices[i]);
      removed.add(positions[i]);
    }
    this.#counts.rowsUpdated += indices.length;
    const after = this.#withLineage(rows, take(columns[width], indices));
    return { positions, after, before: rowsAt({ length, columns: columns.slice(0, -1) }, indices) };
  }

  /** A new or changed row inherits the sequence number of its commit, and a new row its id too. */
  #withLineage(rows: Batch, rowIds: Vector = nullVector(ROW_ID.type, rows.length)): Batch {
    if (this.#fields === this.#schema.fields) return rows;
    return { ...rows, columns: [...rows.columns, rowIds, nullVector(LAST_UPDATED_SEQUENCE_NUMBER.type, rows.length)] };
  }
}
