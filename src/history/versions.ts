// Each key's type-2 history. Commits' changes become events, which are sorted by key and replayed into intervals.
import { constantVector, vectorOfDatums } from '../columns/datums.js';
import { encodeKeys, joinKeys } from '../columns/keys.js';
import { filterBatch, takeBatch } from '../columns/select.js';
import { type Batch, type FixedVector, fixedVector, int64s, type Vector, validityOf } from '../columns/vector.js';
import { bindFilter } from '../expressions/bind.js';
import { evaluate } from '../expressions/evaluate.js';
import { allOf, anyOf, type Expression, isPredicate, TRUE } from '../expressions/expression.js';
import type { RowFilter } from '../expressions/operators.js';
import type { TableState } from '../manifests/model.js';
import { keyColumns } from '../operations/key-columns.js';
import { keysOfColumns } from '../scan/delete-loader.js';
import { Schema } from '../spec/schema.js';
import { EFFECTIVE_AT, type Snapshot } from '../spec/snapshot.js';
import { currentSchema } from '../spec/table-metadata.js';
import { floorDivide, parseTimestamp } from '../spec/temporal.js';
import type { NestedField } from '../spec/types.js';
import { CorruptFileError, throwIfAborted } from '../support/errors.js';
import { describeValue } from '../support/options.js';
import { ExternalSorter } from '../write/external-sort.js';
import { type ChangeRequest, rowsByCommit } from './changes.js';
import { isRewrite } from './commits.js';
import { keyGroups, notUnique } from './key-groups.js';
import { DELETE, INSERT, typesOf, UPDATE_BEFORE, withoutTypes } from './net-changes.js';
import { commitsBetween, type Ends, resolveEnds } from './range.js';
import type { Reading } from './row-changes.js';

export interface VersionsRequest extends ChangeRequest {
  readonly rowFilter?: RowFilter<unknown>;
}

export interface VersionsPlan extends Reading {
  readonly key: readonly NestedField[];
  /** The table's columns, and the four that versions add. */
  readonly fields: readonly NestedField[];
  readonly filter: Expression;
}

/**
 * Rows with five more columns: a change type, the interval in microseconds from which and until which the change
 * holds, the snapshot's id, and the order of the event among its key's.
 */
export type Events = Batch;

/** Stand for a `null` at either end of an interval. */
export const [EVER, NEVER] = [-(2n ** 63n), 2n ** 63n - 1n];
const LONG = { kind: 'long' } as const;

export function planVersions(
  table: TableState,
  fields: readonly NestedField[],
  request: VersionsRequest,
): VersionsPlan {
  const schema = currentSchema(table.metadata);
  const filter = request.rowFilter === undefined ? TRUE : bindFilter(request.rowFilter, new Schema(fields));
  return { table, schema, fields, filter, key: keyColumns(schema, request.key, 'versions'), signal: request.signal };
}

export function versionBatches(plan: VersionsPlan, request: VersionsRequest): AsyncGenerator<Batch> {
  return replay(plan, eventsBetween(plan, resolveEnds(plan.table.metadata, request)));
}

/** What a filter says about the key alone. Only that may prune, as a row that does not match still ends a version. */
export function keyFilter(filter: Expression, key: readonly NestedField[]): Expression {
  if (isPredicate(filter)) return key.some(({ id }) => id === filter.fieldId) ? filter : TRUE;
  if (!('operands' in filter)) return filter;
  return (filter.op === 'and' ? allOf : anyOf)(filter.operands.map((operand) => keyFilter(operand, key)));
}

export function effectiveMicros({ summary, timestampMs, snapshotId }: Snapshot): bigint {
  const text = summary[EFFECTIVE_AT];
  if (text === undefined) return BigInt(timestampMs) * 1000n;
  const parsed = parseTimestamp(text);
  if (parsed) return floorDivide(parsed.nanos, 1000n);
  throw new CorruptFileError(
    `Snapshot ${snapshotId} has ${describeValue(text)} as its ${EFFECTIVE_AT}, which is no time.`,
  );
}

/** `changes` has a change type as its last column. */
export function toEvents(changes: Batch, time: bigint, snapshotId: bigint, order: number): Events {
  const batch = filterBatch(
    changes,
    typesOf(changes).map((type) => (type === UPDATE_BEFORE ? 0 : 1)),
  );
  const added = [time, NEVER, snapshotId, BigInt(order)].map((value) => constantVector(LONG, value, batch.length));
  return { length: batch.length, columns: [...batch.columns, ...added] };
}

/** With `isStartKnown`, the rows that `from` holds are left out. Orders start at 2. */
export async function* eventsBetween(plan: VersionsPlan, ends: Ends, isStartKnown = false): AsyncGenerator<Events> {
  const commits = commitsBetween(plan.table.metadata, ends).filter((commit) => !isRewrite(commit));
  const steps = [
    ...(ends.from && !isStartKnown ? [{ base: undefined, snapshot: ends.from, time: EVER }] : []),
    ...commits.map((commit) => ({ ...commit, time: effectiveMicros(commit.snapshot) })),
  ];
  for await (const { commit, ordinal, batch } of rowsByCommit(plan, steps, plan.key, keyFilter(plan.filter, plan.key)))
    yield toEvents(batch, commit.time, commit.snapshot.snapshotId, ordinal + 2);
}

/** Versions in the order of their keys, and then of time. */
export async function* replay(plan: VersionsPlan, events: AsyncIterable<Events>): AsyncGenerator<Batch> {
  const keysOf = (batch: Batch) => keysOfColumns(batch, plan.schema.fields, plan.key);
  const sorter = new ExternalSorter();
  async function* sorted() {
    for await (const { batch } of sorter.sorted()) yield batch;
  }
  try {
    for await (const batch of events) {
      const [, from, , , order] = batch.columns.slice(-5);
      const sequence = encodeKeys([order, from].map((vector) => ({ vector, type: LONG })));
      if (batch.length > 0) await sorter.add(batch, joinKeys([keysOf(batch), sequence]));
    }
    for await (const { batch, starts } of keyGroups(sorted(), keysOf)) {
      throwIfAborted(plan.signal);
      const all = intervals(plan, batch, starts);
      const versions = plan.filter === TRUE ? all : filterBatch(all, evaluate(plan.filter, all, plan.fields));
      if (versions.length > 0) yield versions;
    }
  } finally {
    await sorter.close();
  }
}

function intervals({ table, schema, key }: VersionsPlan, events: Events, starts: readonly number[]): Batch {
  const changes = { length: events.length, columns: events.columns.slice(0, -4) };
  const types = typesOf(changes);
  const [from, until, snapshotIds] = events.columns.slice(-4).map((column) => int64s(column as FixedVector));
  const to = until.slice();
  const kept: number[] = [];
  for (let group = 0; group + 1 < starts.length; group++) {
    const floor = kept.length;
    let isLive = false;
    for (let row = starts[group]; row < starts[group + 1]; row++) {
      if (isLive && types[row] === INSERT)
        throw notUnique(table.name, { batch: events, fields: schema.fields, key, row }, snapshotIds[row]);
      // A later commit holds from its own time on, whatever was thought to hold then.
      while (kept.length > floor && from[kept[kept.length - 1]] >= from[row]) kept.pop();
      const previous = kept[kept.length - 1];
      if (kept.length > floor && to[previous] > from[row]) to[previous] = from[row];
      if (types[row] !== DELETE) kept.push(row);
      isLive = types[row] !== DELETE && until[row] === NEVER;
    }
  }
  const times = (values: BigInt64Array, open: bigint): Vector => {
    const validity = validityOf(kept.length, (i) => values[kept[i]] !== open);
    return fixedVector(
      8,
      kept.length,
      BigInt64Array.from(kept, (row) => (values[row] === open ? 0n : values[row])),
      validity,
    );
  };
  const added = [
    times(from, EVER),
    times(to, NEVER),
    fixedVector(
      1,
      kept.length,
      Uint8Array.from(kept, (row) => Number(to[row] === NEVER)),
    ),
    vectorOfDatums(
      LONG,
      kept.map((row) => snapshotIds[row]),
    ),
  ];
  return {
    length: kept.length,
    columns: [...takeBatch(withoutTypes(changes), Int32Array.from(kept)).columns, ...added],
  };
}
