// The one row-change engine: a change yields removed positions and new rows, and the table's mode decides how they are stored.
import { longAt } from '../../columns/datums.js';
import { disposable } from '../../columns/disposable.js';
import { nullVector } from '../../columns/layout.js';
import { take } from '../../columns/select.js';
import { type Batch, type FixedVector, int32s } from '../../columns/vector.js';
import type { Expression } from '../../expressions/expression.js';
import { TRUE } from '../../expressions/expression.js';
import type { DataFile, ManifestEntry, TableState } from '../../manifests/model.js';
import { countRows } from '../../scan/count.js';
import { referencedDataFile } from '../../scan/delete-index.js';
import { DeleteLoader, unionOfPositions } from '../../scan/delete-loader.js';
import type { FileTask } from '../../scan/plan-files.js';
import { readTasks } from '../../scan/read-tasks.js';
import { LAST_UPDATED_SEQUENCE_NUMBER, LINEAGE_FIELDS, POS, ROW_ID } from '../../spec/metadata-columns.js';
import type { AnySchema, Schema } from '../../spec/schema.js';
import { currentSchema } from '../../spec/table-metadata.js';
import { choiceProperty } from '../../spec/table-properties.js';
import type { NestedField } from '../../spec/types.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { writeDataFiles } from '../../write/data-writer.js';
import { writePositionDeletes } from '../../write/delete-writer.js';
import type { WriteOptions } from '../write-options.js';

/** What a change does, bound to one schema and made anew for each plan. */
export interface RowMatcher {
  /** Only rows that pass are looked at. It also decides which concurrent commits conflict. */
  readonly filter: Expression;
  /** Overrules the filter for whole files. */
  readonly scope?: (task: FileTask) => 'all' | 'none' | 'some';
  /** Decides for rows that pass, given all of their columns. Without it they are all removed. */
  readonly judge?: (rows: Batch, task: FileTask) => Verdict;
  /** New rows, asked for once every row has been judged. */
  readonly inserts?: () => Iterable<Batch>;
}

export interface Verdict {
  readonly deleted?: Int32Array;
  /** The indices of changed rows, and their new values. */
  readonly updated?: { readonly indices: Int32Array; readonly rows: Batch };
}

export interface RowChange {
  /** Chooses the table's `write.<kind>.*` properties. */
  readonly kind: 'delete' | 'update' | 'merge';
  /** Added to the snapshot's summary. */
  readonly summary?: Readonly<Record<string, string>>;
  readonly isCopyOnWrite?: boolean;
  /** Spares the reading that an exact count of deleted rows can take. */
  readonly isUncounted?: boolean;
  matcher(schema: Schema): RowMatcher;
}

export interface RowCounts {
  readonly rowsInserted: number;
  readonly rowsUpdated: number;
  readonly rowsDeleted: number;
}

export interface RowPlan {
  /** The files that lose rows. */
  readonly touched: readonly FileTask[];
  readonly added: readonly DataFile[];
  readonly removed: readonly ManifestEntry[];
  readonly counts: RowCounts;
}

/** A data file goes with the delete files that are about it alone. */
function withOwnDeletes(task: FileTask): ManifestEntry[] {
  return [task, ...ownDeletes(task)];
}

function ownDeletes({ deletes }: FileTask): ManifestEntry[] {
  return deletes.filter(({ file }) => referencedDataFile(file) !== undefined);
}

/** The columns of a rewritten data file: in v3, rows keep their lineage. */
export function rewrittenFields({ metadata }: TableState): readonly NestedField[] {
  const { fields } = currentSchema(metadata);
  return metadata.formatVersion >= 3 ? [...fields, ...LINEAGE_FIELDS] : fields;
}

/** Reads `tasks`, and writes the files that the change needs. On any failure it leaves none behind. */
export async function planRowChange(
  table: TableState,
  tasks: readonly FileTask[],
  change: RowChange,
  matcher: RowMatcher,
  { signal, onProgress }: WriteOptions,
): Promise<RowPlan> {
  const { metadata } = table;
  const schema = currentSchema(metadata);
  const fields = rewrittenFields(table);
  const mergesOnRead =
    !change.isCopyOnWrite &&
    metadata.formatVersion > 1 &&
    choiceProperty(metadata.properties, `write.${change.kind}.mode`) === 'merge-on-read';
  const scopeOf = matcher.scope ?? ((task) => (task.residual === TRUE && !matcher.judge ? 'all' : 'some'));
  const whole = tasks.filter((task) => scopeOf(task) === 'all');
  const counts = {
    rowsInserted: 0,
    rowsUpdated: 0,
    rowsDeleted: change.isUncounted ? 0 : await countRows(table, whole, { schema, signal }),
  };
  const found = new Map<FileTask, Float64Array[]>();
  const positions = new Map<string, Float64Array>();

  /** A new or changed row inherits the sequence number of its commit, and a new row its id too. */
  const withLineage = (rows: Batch, rowIds = nullVector(ROW_ID.type, rows.length)): Batch =>
    fields === schema.fields
      ? rows
      : { ...rows, columns: [...rows.columns, rowIds, nullVector(LAST_UPDATED_SEQUENCE_NUMBER.type, rows.length)] };

  async function* newRows(): AsyncGenerator<Batch> {
    const partial = tasks.filter((task) => scopeOf(task) === 'some');
    for await (const { task, batch } of readTasks(table, partial, {
      schema,
      fields: [...(matcher.judge ? fields : []), POS],
      signal,
    })) {
      const verdict = matcher.judge?.(
        { length: batch.length, columns: batch.columns.slice(0, schema.fields.length) },
        task,
      );
      const { deleted = [], updated } = verdict ?? {
        deleted: Int32Array.from({ length: batch.length }, (_, row) => row),
      };
      const words = int32s(batch.columns.at(-1) as FixedVector);
      for (const rows of [deleted, updated?.indices ?? []]) {
        const removed = Float64Array.from(rows, (row) => longAt(words, row));
        if (removed.length > 0 && !found.get(task)?.push(removed)) found.set(task, [removed]);
      }
      counts.rowsDeleted += deleted.length;
      counts.rowsUpdated += updated?.indices.length ?? 0;
      if (updated) yield withLineage(updated.rows, take(batch.columns[schema.fields.length], updated.indices));
    }
    for (const [task, parts] of found) positions.set(task.file.filePath, unionOfPositions(parts));
    const rewritten = mergesOnRead
      ? []
      : [...found.keys()].filter((task) => !isEmptied(task)).map((task) => ({ ...task, residual: TRUE }));
    const skipPositions = (task: FileTask) => positions.get(task.file.filePath);
    for await (const { batch } of readTasks(table, rewritten, { schema, fields, skipPositions, signal }))
      yield disposable(batch);
    for (const batch of matcher.inserts?.() ?? []) {
      counts.rowsInserted += batch.length;
      yield withLineage(batch);
    }
  }
  const isEmptied = ({ file }: FileTask) => positions.get(file.filePath)?.length === file.recordCount;

  const dataFiles = await writeDataFiles(table, newRows(), { fields, signal, onProgress });
  try {
    const touched = [...whole, ...found.keys()];
    const marked = mergesOnRead ? [...found.keys()].filter((task) => !isEmptied(task)) : [];
    const { deleteFiles, emptied } = await markDeleted(table, schema, marked, positions);
    const staying = new Set(marked.filter((task) => !emptied.has(task)));
    const removed = touched.flatMap((task) => (staying.has(task) ? ownDeletes(task) : withOwnDeletes(task)));
    return { touched, added: [...dataFiles, ...deleteFiles], removed, counts };
  } catch (error) {
    await table.io.delete(dataFiles.map((file) => file.filePath)).catch(() => {});
    throw error;
  }
}

/** The new deletes of a file absorb its earlier ones: those about it alone, or in v3, as the spec demands, all positions. */
async function markDeleted(
  table: TableState,
  schema: AnySchema,
  tasks: readonly FileTask[],
  positions: ReadonlyMap<string, Float64Array>,
): Promise<{ deleteFiles: DataFile[]; emptied: Set<FileTask> }> {
  const loader = new DeleteLoader(table, schema);
  const all = await mapConcurrently(tasks, 8, async (task) => {
    const absorbed =
      table.metadata.formatVersion >= 3
        ? task.deletes.filter(({ file }) => file.content === 'position-deletes')
        : ownDeletes(task);
    const earlier = await loader.load(task.file.filePath, absorbed);
    return {
      task,
      dataFile: task.file,
      positions: unionOfPositions([earlier.positions, positions.get(task.file.filePath) as Float64Array]),
    };
  });
  const emptied = new Set(
    all.filter((each) => each.positions.length === each.dataFile.recordCount).map(({ task }) => task),
  );
  return {
    deleteFiles: await writePositionDeletes(
      table,
      all.filter(({ task }) => !emptied.has(task)),
    ),
    emptied,
  };
}
