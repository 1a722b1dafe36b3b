// What stays of a piece of a file that is rewritten. Where it loses no row, only the columns that change are decoded.

import { disposable } from '../../../columns/vector/disposable.js';
import { withValuesReplaced } from '../../../columns/vector/replace.js';
import { indicesBy } from '../../../columns/vector/select.js';
import { type Batch, fixedVector, type Vector } from '../../../columns/vector/vector.js';
import { ParquetEncoder } from '../../../formats/parquet/writer.js';
import { currentSchema, defaultSortOrder, defaultSpec } from '../../../spec/table-metadata.js';
import type { NestedField } from '../../../spec/types.js';
import { NO_BYTES } from '../../../support/bytes.js';
import { staysRowGroup, withCopies } from '../../files/copied-rows.js';
import { encodeOptionsOf } from '../../files/settings.js';
import type { TableState } from '../../metadata/model.js';
import { NO_POSITIONS } from '../../read/delete-loader.js';
import { readColumns } from '../../read/file-columns.js';
import { readPiece, type TaskPiece, withSkipped } from '../../read/read-piece.js';
import { differs } from './changed-rows.js';
import { storedCopies } from './stored-copies.js';

/** Rows of one file that get new values. */
export interface Updates {
  /** Ascending. */
  readonly positions: Float64Array;
  readonly before: Batch;
  readonly after: Batch;
}

export class PieceRewriter {
  readonly #table: TableState;
  readonly #fields: readonly NestedField[];
  #encoder: ParquetEncoder | undefined;

  /** The batches are for `writeDataFiles` with this very table and these fields. */
  constructor(table: TableState, fields: readonly NestedField[]) {
    this.#table = table;
    this.#fields = fields;
  }

  /** `work` has no filter. `removed` has the positions of deleted and of updated rows, and may reach outside it. */
  async rewrite(work: TaskPiece, removed: Float64Array = NO_POSITIONS, updates?: Updates): Promise<Batch[]> {
    const rest = withSkipped(work, removed);
    const gone = rest.deletes.positions.length;
    const losesRows = work.deletes.equalities.length > 0 || gone > (updates?.positions.length ?? 0);
    const copied = losesRows ? undefined : await this.#copy(work, updates);
    if (copied) return [copied];
    const kept = gone < work.piece.rows ? await readPiece(this.#table, rest, this.#fields) : undefined;
    return [...(updates ? [updates.after] : []), ...(kept ? [disposable(kept)] : [])];
  }

  async #copy(work: TaskPiece, updates: Updates | undefined): Promise<Batch | undefined> {
    const [{ metadata }, fields, { piece }] = [this.#table, this.#fields, work];
    const isSorted = defaultSortOrder(metadata).fields.length > 0;
    if (!piece.wholeRowGroupOf?.source.isSealed || isSorted || !staysRowGroup(metadata, piece.rows, piece.weight))
      return undefined;
    const positions = updates?.positions ?? NO_POSITIONS;
    const rows = indicesBy(positions.length, (i) => positions[i] - piece.position);
    const changes = new Map<number, Vector>();
    for (const [i, { id, type }] of fields.entries()) {
      if (updates && differs(updates.before.columns[i], updates.after.columns[i], type))
        changes.set(id, updates.after.columns[i]);
    }
    const schema = currentSchema(metadata);
    const partitioned = defaultSpec(metadata).fields.map(({ sourceId }) => schema.findPath(sourceId)?.[0].id);
    this.#encoder ??= new ParquetEncoder(fields, encodeOptionsOf(metadata));
    const stored = await storedCopies(work, this.#encoder, rows, changes, partitioned);
    if (!stored) return undefined;

    const valuesOf = async (wanted: readonly NestedField[]): Promise<Vector[]> => {
      const { columns } = await readColumns(metadata, work.task, piece, wanted);
      return wanted.map(({ id }, index) => {
        const values = changes.get(id);
        return values ? withValuesReplaced(columns[index], rows, values) : columns[index];
      });
    };
    const needed = fields.filter(({ id }) => !stored.ids.has(id) || partitioned.includes(id));
    const values = await valuesOf(needed);
    const columns = fields.map((field) => values[needed.indexOf(field)] ?? fixedVector(0, piece.rows, NO_BYTES));
    const decoded = async () => disposable({ length: piece.rows, columns: await valuesOf(fields) });
    return disposable(withCopies(piece.rows, columns, { ...stored, decoded }));
  }
}
