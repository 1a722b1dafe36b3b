// Each key's type-2 history. Commits' changes become events, which are sorted by key and replayed into intervals.

import { encodeKeys, joinKeys } from '../../columns/compute/keys.js';
import { filterBatch } from '../../columns/vector/select.js';
import type { Batch } from '../../columns/vector/vector.js';
import { keyColumns } from '../../engine/change/rows/key-columns.js';
import { bindFilter } from '../../engine/expressions/bind.js';
import { evaluate } from '../../engine/expressions/evaluate.js';
import { allOf, anyOf, type Expression, isPredicate, TRUE } from '../../engine/expressions/expression.js';
import type { RowFilter } from '../../engine/expressions/operators.js';
import { ExternalSorter } from '../../engine/files/external-sort.js';
import type { TableState } from '../../engine/metadata/model.js';
import { keysOfColumns } from '../../engine/read/delete-loader.js';
import { Schema } from '../../spec/schema.js';
import { currentSchema } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { throwIfAborted } from '../../support/errors.js';
import { type ChangeRequest, rowsByCommit } from './changes.js';
import { isRewrite } from './commits.js';
import { EVER, type Events, effectiveMicros, ORDER, toEvents } from './events.js';
import { intervals } from './intervals.js';
import { keyGroups } from './key-groups.js';
import { commitsBetween, type Ends, resolveEnds } from './range.js';
import { type Backdated, undatedCommits } from './timeline.js';
import type { VersionsPlan } from './versions-plan.js';

export interface VersionsRequest extends ChangeRequest {
  readonly rowFilter?: RowFilter<unknown>;
  readonly backdated?: Backdated;
}

const LONG = { kind: 'long' } as const;

export function planVersions(
  table: TableState,
  fields: readonly NestedField[],
  request: VersionsRequest,
): VersionsPlan {
  const schema = currentSchema(table.metadata);
  const filter = request.rowFilter === undefined ? TRUE : bindFilter(request.rowFilter, new Schema(fields));
  const key = keyColumns(schema, request.key, 'versions');
  const { backdated, signal } = request;
  return { table, schema, fields, filter, key, backdated, undated: undatedCommits(table.metadata), signal };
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

/** With `isStartKnown`, the rows that `from` holds are left out. */
export async function* eventsBetween(plan: VersionsPlan, ends: Ends, isStartKnown = false): AsyncGenerator<Events> {
  const commits = commitsBetween(plan.table.metadata, ends).filter((commit) => !isRewrite(commit));
  const steps = [
    ...(ends.from && !isStartKnown ? [{ base: undefined, snapshot: ends.from, time: EVER }] : []),
    ...commits.map((commit) => ({ ...commit, time: effectiveMicros(commit.snapshot) })),
  ];
  for await (const { commit, ordinal, batch } of rowsByCommit(plan, steps, plan.key, keyFilter(plan.filter, plan.key)))
    yield toEvents(batch, commit.time, commit.snapshot.snapshotId, ordinal + ORDER.firstCommit);
}

/** Versions in the order of their keys, and then of time. */
export async function* replay(
  plan: VersionsPlan,
  events: AsyncIterable<Events>,
  onLateArrival?: () => void,
): AsyncGenerator<Batch> {
  const keysOf = (batch: Batch) => keysOfColumns(batch, plan.schema.fields, plan.key);
  const ofKeys = keyFilter(plan.filter, plan.key);
  const sorter = new ExternalSorter();
  async function* sorted() {
    for await (const { batch } of sorter.sorted()) yield batch;
  }
  try {
    for await (const read of events) {
      // Files hold other keys too, whose backdated commits are not the caller's to settle.
      const batch = ofKeys === TRUE ? read : filterBatch(read, evaluate(ofKeys, read, plan.schema.fields));
      const [, from, , , order] = batch.columns.slice(-5);
      const sequence = encodeKeys([order, from].map((vector) => ({ vector, type: LONG })));
      if (batch.length > 0) await sorter.add(batch, joinKeys([keysOf(batch), sequence]));
    }
    for await (const { batch, starts } of keyGroups(sorted(), keysOf)) {
      throwIfAborted(plan.signal);
      const { versions: all, hasLateArrival } = intervals(plan, batch, starts);
      if (hasLateArrival) onLateArrival?.();
      const versions = plan.filter === TRUE ? all : filterBatch(all, evaluate(plan.filter, all, plan.fields));
      if (versions.length > 0) yield versions;
    }
  } finally {
    await sorter.close();
  }
}
