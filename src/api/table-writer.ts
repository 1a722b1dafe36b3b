import { RowCapture } from '../columns/convert/capture-row.js';
import type { SchemaEditOptions } from '../engine/change/alter/schema-editor.js';
import type { Operation } from '../engine/change/commit/operation.js';
import type { MergeOptions, UpsertOptions } from '../engine/change/rows/merge.js';
import type { RowChangeResult } from '../engine/change/rows/operation.js';
import type { RowChange } from '../engine/change/rows/row-change.js';
import { checkWriteOptions, type WriteOptions } from '../engine/change/write-options.js';
import type { WrittenFiles } from '../engine/change/written-files.js';
import type { RowFilter } from '../engine/expressions/operators.js';
import type { WriteData } from '../engine/files/data-source.js';
import type { TableState } from '../engine/metadata/model.js';
import { streamsJustOpened } from '../engine/read/row-read.js';
import type { Snapshot } from '../spec/snapshot.js';
import type { FormatVersion } from '../spec/table-metadata.js';
import type { PropertyValues } from '../spec/table-properties.js';
import type { NestedField } from '../spec/types.js';
import { loadedOnce } from '../support/loaded-once.js';
import { checkOptions, type Strict } from '../support/options.js';
import { SortOrderUpdate, SpecUpdate } from './layout-updates.js';
import type { Prepare, Runner } from './runner.js';
import { type HandleKind, SchemaUpdate } from './schema-update.js';

export interface OverwriteOptions<Row> extends WriteOptions {
  /** The rows to replace. Without it, all of them. */
  readonly rowFilter?: RowFilter<Row>;
}

const loadAppend = loadedOnce(() => import('../engine/change/append.js'));

/** Copying more rows than this would slow a bulk write, whose caller has no object to refill. */
const MOST_CAPTURED_ROWS = 10_000;

/** An array is read only after the call has returned, by when a caller may have refilled it, or the rows in it. */
export function asCalled<Data>(data: Data, fields?: readonly NestedField[]): Data {
  if (!Array.isArray(data)) return data;
  if (!fields || data.length > MOST_CAPTURED_ROWS) return data.slice() as Data;
  const capture = new RowCapture();
  return data.map((row) => capture.row(row, fields)) as Data;
}

/** For a write that replaces rows: it rests on whatever its data reads of the table. */
function replacing<Result>(data: unknown, prepare: Prepare<Result>): Prepare<Result> {
  const source = { data, justOpened: streamsJustOpened() };
  return async (state, options, restOn) => {
    const { watchSource } = await import('../engine/files/source-reads.js');
    return watchSource(state, source, restOn, async () => prepare(state, options, restOn));
  };
}

function rowChange(
  describe: (state: TableState, options: WriteOptions) => Promise<RowChange>,
): Prepare<RowChangeResult> {
  return async (state, options) => {
    const { rowChangeOperation } = await import('../engine/change/rows/operation.js');
    return rowChangeOperation(state, await describe(state, options), options);
  };
}

/** The changes that a table and a transaction both offer. Their code loads on first use, so that readers start sooner. */
export class TableWriter<Row, Input, Kind extends HandleKind> {
  readonly #runner: Runner;

  constructor(runner: Runner) {
    this.#runner = runner;
  }

  /**
   * @example
   * const snapshot = await table.append([{ product_id: 'P002', unit_cost: 0.6 }]);
   */
  append<Given>(data: WriteData<Input>, options?: Strict<WriteOptions, Given>): Promise<Snapshot>;
  async append(data: WriteData<Input>, options: WriteOptions = {}): Promise<Snapshot> {
    checkWriteOptions('append', options);
    const rows = asCalled(data, this.#runner.fields());
    return this.#snapshotOf(async (state, all) => (await loadAppend()).prepareAppend(state, rows, all), options);
  }

  /**
   * Replaces all rows, or those that match `rowFilter`, in one commit.
   *
   * @example
   * await table.overwrite(rows, { rowFilter: { store_id: 'S01' } });
   */
  overwrite<Given>(
    data: WriteData<Input>,
    options?: Strict<OverwriteOptions<Row>, Given, 'rowFilter'>,
  ): Promise<Snapshot>;
  async overwrite(data: WriteData<Input>, options: OverwriteOptions<Row> = {}): Promise<Snapshot> {
    checkWriteOptions('overwrite', options, ['rowFilter']);
    const rows = asCalled(data, this.#runner.fields());
    return this.#snapshotOf(
      replacing(rows, async (state, all) =>
        (await import('../engine/change/overwrite.js')).prepareOverwrite(state, rows, all),
      ),
      options,
    );
  }

  /** Replaces the partitions that the data has rows for, and leaves the others. */
  overwritePartitions<Given>(data: WriteData<Input>, options?: Strict<WriteOptions, Given>): Promise<Snapshot>;
  async overwritePartitions(data: WriteData<Input>, options: WriteOptions = {}): Promise<Snapshot> {
    checkWriteOptions('overwritePartitions', options);
    const rows = asCalled(data, this.#runner.fields());
    return this.#snapshotOf(
      replacing(rows, async (state, all) =>
        (await import('../engine/change/overwrite.js')).prepareOverwritePartitions(state, rows, all),
      ),
      options,
    );
  }

  /** Registers Parquet files where they are. The table owns them from then on, so do not change or delete them. */
  addFiles<Given>(paths: readonly string[], options?: Strict<WriteOptions, Given>): Promise<Snapshot>;
  async addFiles(paths: readonly string[], options: WriteOptions = {}): Promise<Snapshot> {
    checkWriteOptions('addFiles', options);
    const files = asCalled(paths);
    return this.#snapshotOf(
      async (state, all) => (await import('../engine/change/add-files.js')).prepareAddFiles(state, files, all),
      options,
    );
  }

  /** Appends, in one commit, the files that `writeFiles` wrote in any number of processes. */
  commitFiles<Given>(written: readonly WrittenFiles[], options?: Strict<WriteOptions, Given>): Promise<Snapshot>;
  async commitFiles(written: readonly WrittenFiles[], options: WriteOptions = {}): Promise<Snapshot> {
    checkWriteOptions('commitFiles', options);
    const files = asCalled(written);
    return this.#snapshotOf(
      async (state, all) => (await import('../engine/change/written-files.js')).prepareCommitFiles(state, files, all),
      options,
    );
  }

  /**
   * @example
   * const { rowsDeleted } = await table.delete({ order_ts: lt('2026-01-01') });
   */
  delete<Given>(filter: RowFilter<Row>, options?: Strict<WriteOptions, Given>): Promise<RowChangeResult>;
  async delete(filter: RowFilter<Row>, options: WriteOptions = {}): Promise<RowChangeResult> {
    checkWriteOptions('delete', options);
    return this.#runner.changeRows(
      rowChange(async () => (await import('../engine/change/rows/delete.js')).deleteChange(filter)),
      options,
    );
  }

  /**
   * A function for `changes` may run again after a conflict.
   *
   * @example
   * await table.update({ product_id: 'P002' }, (row) => ({ unit_cost: row.unit_cost + 0.08 }));
   */
  update<Given>(
    filter: RowFilter<Row>,
    changes: Partial<Input> | ((row: Row) => Partial<Input>),
    options?: Strict<WriteOptions, Given>,
  ): Promise<RowChangeResult>;
  async update(
    filter: RowFilter<Row>,
    changes: Partial<Input> | ((row: Row) => Partial<Input>),
    options: WriteOptions = {},
  ): Promise<RowChangeResult> {
    checkWriteOptions('update', options);
    return this.#runner.changeRows(
      rowChange(async ({ name }) =>
        (await import('../engine/change/rows/update.js')).updateChange(name, filter, changes),
      ),
      options,
    );
  }

  /**
   * Updates the rows whose key is in the data, and inserts the rest. Columns that the data leaves out keep their values.
   *
   * @example
   * await table.upsert(rows, { key: 'product_id' });
   */
  upsert<Given>(data: WriteData<Partial<Input>>, options?: Strict<UpsertOptions<Row>, Given>): Promise<RowChangeResult>;
  async upsert(data: WriteData<Partial<Input>>, options: UpsertOptions<Row> = {}): Promise<RowChangeResult> {
    checkWriteOptions('upsert', options, ['key']);
    return this.#merge('upsert', data, options);
  }

  /**
   * @example
   * await table.merge(rows, { key: 'product_id', whenNotMatchedBySource: 'delete' });
   */
  merge<Given>(
    data: WriteData<Partial<Input>>,
    options?: Strict<MergeOptions<Row, Input>, Given>,
  ): Promise<RowChangeResult>;
  async merge(data: WriteData<Partial<Input>>, options: MergeOptions<Row, Input> = {}): Promise<RowChangeResult> {
    checkWriteOptions('merge', options, ['key', 'whenMatched', 'whenNotMatched', 'whenNotMatchedBySource']);
    return this.#merge('merge', data, options);
  }

  updateSchema(options: SchemaEditOptions = {}): SchemaUpdate<Row, Input, Kind> {
    checkOptions('updateSchema', options, ['allowIncompatibleChanges', 'caseSensitive']);
    return new SchemaUpdate(async (edits) => {
      await this.#runner.alter(
        (await import('../engine/change/alter/update-schema.js')).updateSchemaOperation(edits, options),
      );
      this.#runner.schemaChanged();
      return this;
    });
  }

  updateSpec(): SpecUpdate<this> {
    return new SpecUpdate(async (edits) =>
      this.#alter((await import('../engine/change/alter/update-layout.js')).updateSpecOperation(edits)),
    );
  }

  updateSortOrder(): SortOrderUpdate<this> {
    return new SortOrderUpdate(async (terms) =>
      this.#alter((await import('../engine/change/alter/update-layout.js')).updateSortOrderOperation(terms)),
    );
  }

  async setProperties(properties: PropertyValues): Promise<this> {
    return this.#alter(
      (await import('../engine/change/alter/update-properties.js')).setPropertiesOperation(properties),
    );
  }

  async removeProperties(...keys: (string | readonly string[])[]): Promise<this> {
    return this.#alter(
      (await import('../engine/change/alter/update-properties.js')).removePropertiesOperation(keys.flat()),
    );
  }

  /** There is no way back, and engines that do not know the new version can no longer read the table. */
  async upgradeFormatVersion(version: FormatVersion): Promise<this> {
    return this.#alter((await import('../engine/change/alter/update-properties.js')).upgradeOperation(version));
  }

  async #alter(operation: Operation): Promise<this> {
    await this.#runner.alter(operation);
    return this;
  }

  async #snapshotOf(prepare: Prepare<Snapshot>, options: WriteOptions): Promise<Snapshot> {
    const { result, snapshot } = await this.#runner.write(prepare, options);
    return (snapshot ?? result) as Snapshot;
  }

  #merge(call: string, data: unknown, options: WriteOptions): Promise<RowChangeResult> {
    const rows = asCalled(data, this.#runner.fields());
    const prepare = rowChange(async (state, all) =>
      (await import('../engine/change/rows/merge.js')).mergeChange(state, rows, all, call),
    );
    return this.#runner.changeRows(replacing(rows, prepare), options);
  }
}
