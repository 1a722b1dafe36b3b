// A scan's options, resolved against one state of its table.

import { MEMORY } from '#platform';
import { disposable } from '../../columns/vector/disposable.js';
import { sliceBatch } from '../../columns/vector/select.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { Schema, UntypedRow } from '../../spec/schema.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, MAIN_BRANCH, schemaOfSnapshot } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import type { TimestampStyle } from '../../spec/values.js';
import { ValidationError } from '../../support/errors.js';
import { loadedOnce } from '../../support/loaded-once.js';
import { checkChoice, checkOptions, describeValue } from '../../support/options.js';
import { bindFilter } from '../expressions/bind.js';
import { type Expression, TRUE } from '../expressions/expression.js';
import type { RowFilter } from '../expressions/operators.js';
import type { TableState } from '../metadata/model.js';
import { chooseSnapshot, type SnapshotChoice } from './choose-snapshot.js';
import type { FileTask, PlanOptions } from './file-task.js';
import { planFiles } from './plan-files.js';
import { projectFields, withMetadataColumns } from './projection.js';
import { readTasks } from './read-tasks.js';
import { announceRead, type ReadListener } from './row-read.js';

export interface ScanOptions<Row = UntypedRow> extends SnapshotChoice {
  readonly rowFilter?: RowFilter<Row>;
  /** Columns, dotted paths into them, metadata columns such as `_file`, and `*`. */
  readonly selectedFields?: readonly string[];
  readonly limit?: number;
  readonly caseSensitive?: boolean;
  /** Which schema a snapshot is read with. By default, a past one with its own and the head of a branch with the current. */
  readonly schema?: 'current' | 'snapshot';
  readonly timestamps?: TimestampStyle;
  readonly signal?: AbortSignal;
}

export interface ScanRequest {
  readonly table: TableState;
  readonly snapshot: Snapshot | undefined;
  /** The schema that the snapshot is read with, followed by the metadata columns. */
  readonly schema: Schema;
  readonly fields: readonly NestedField[];
  readonly filter: Expression;
  readonly limit: number;
  readonly timestamps: TimestampStyle;
  readonly signal: AbortSignal | undefined;
  /** The files to read. */
  plan(options?: Pick<PlanOptions, 'cache'>): Promise<FileTask[]>;
  /** Makes the read known, or a narrower one, to the writes that may rest on it. A pinned scan tells nobody. */
  announce(part?: Partial<Pick<ScanRequest, 'filter' | 'fields'>>): void;
}

/** Who scans. */
export interface Reader {
  /** What is read unless the options choose; `main` by default. */
  readonly branch?: string;
  readonly onRead?: ReadListener;
}

const SCAN_OPTIONS = [
  'snapshotId',
  'asOf',
  'ref',
  'rowFilter',
  'selectedFields',
  'limit',
  'caseSensitive',
  'schema',
  'timestamps',
  'signal',
];

export function resolveScan(
  table: TableState,
  options: ScanOptions,
  { branch: own, onRead = announceRead }: Reader = {},
): ScanRequest {
  checkOptions('scan', options, SCAN_OPTIONS);
  const {
    rowFilter,
    selectedFields,
    limit = Number.POSITIVE_INFINITY,
    caseSensitive = true,
    timestamps = 'date',
    signal,
  } = options;
  checkChoice('schema', options.schema, ['current', 'snapshot']);
  checkChoice('timestamps', timestamps, ['date', 'string', 'bigint']);
  checkChoice('caseSensitive', caseSensitive, [true, false]);
  if (typeof limit !== 'number' || limit < 0 || Math.floor(limit) !== limit) {
    throw new ValidationError(`The limit is ${describeValue(limit)}. Give a whole number of 0 or more.`);
  }
  const { metadata } = table;
  const isChosen = (options.snapshotId ?? options.asOf ?? options.ref) !== undefined;
  const { snapshot, isPast } = chooseSnapshot(metadata, isChosen || !own ? options : { ref: own });
  const branch = options.ref ?? own ?? MAIN_BRANCH;
  const usesOwnSchema = snapshot && (options.schema ? options.schema === 'snapshot' : isPast);
  const columns = usesOwnSchema ? schemaOfSnapshot(metadata, snapshot) : currentSchema(metadata);
  const schema = withMetadataColumns(columns, metadata);
  const filter = rowFilter === undefined ? TRUE : bindFilter(rowFilter, schema, { caseSensitive });
  const fields =
    selectedFields === undefined ? columns.fields : projectFields(selectedFields, columns, schema, caseSensitive);
  return {
    table,
    snapshot,
    schema,
    fields,
    filter,
    limit,
    timestamps,
    signal,
    plan: (more) => planFiles(table, snapshot, filter, { ...more, signal }),
    announce(part) {
      if (!isPast) onRead({ table, branch, snapshot, schema, filter, fields: selectedFields && fields, ...part });
    },
  };
}

const loadCache = loadedOnce(() => import('./search-cache.js'));

/** What becomes of batches: objects are made of them, so that they are `disposable`, or they are all kept. */
export type BatchUse = 'rows' | 'kept';

/** The scan's rows, up to its limit. No batch is empty. */
export async function* scanBatches(request: ScanRequest, use?: BatchUse): AsyncGenerator<Batch> {
  const isForRows = use === 'rows';
  const { table, schema, fields, signal } = request;
  let left = request.limit;
  if (left === 0) return;
  const cache = request.filter === TRUE ? undefined : (await loadCache()).SearchCache.of(table.io);
  const isFrugal = request.filter === TRUE && left <= 10_000;
  const keepsDictionaries = isForRows && !isFrugal;
  const keepsAll = use === 'kept' && left === Number.POSITIVE_INFINITY;
  const options = { schema, fields, signal, isFrugal, keepsDictionaries, keepsAll, joinsFiles: !isFrugal };
  try {
    const tasks = await request.plan({ cache });
    const reading = tasks.length <= MEMORY.filesOpenedAtOnce ? { ...options, cache } : options;
    for await (const { batch } of readTasks(table, tasks, reading)) {
      const wanted = batch.length > left ? sliceBatch(batch, 0, left) : batch;
      yield isForRows ? disposable(wanted) : wanted;
      left -= batch.length;
      if (left <= 0) return;
    }
  } catch (error) {
    // What was kept may be the cause, and its file may since have been repaired.
    if (!signal?.aborted) cache?.clear();
    throw error;
  }
}

/** For a read of history up to `to`. Unless that is pinned, it rests on all the rows of a branch. */
export function announceHead(table: TableState, to: unknown): void {
  const isBranch = typeof to === 'string' && table.metadata.refs.has(to);
  if (to === undefined || isBranch) resolveScan(table, isBranch ? { ref: to } : {}).announce();
}
