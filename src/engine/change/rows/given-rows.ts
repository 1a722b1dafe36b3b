// A row change that another engine works out, as a replayable operation. It is worked out again after a true conflict.

import { branchHead } from '../../../spec/table-metadata.js';
import { choiceProperty } from '../../../spec/table-properties.js';
import { CommitConflictError } from '../../../support/errors.js';
import { anyOf, FALSE } from '../../expressions/expression.js';
import type { TableState } from '../../metadata/model.js';
import { planFiles } from '../../read/plan-files.js';
import type { RowRead } from '../../read/row-read.js';
import type { Draft } from '../commit/draft.js';
import type { Operation } from '../commit/operation.js';
import { newSnapshotId } from '../commit/snapshot-producer.js';
import { ReadCheck } from '../transaction/read-check.js';
import { targetOf, type WriteOptions } from '../write-options.js';
import { contentSignature, discardPlan, RowChangeResult, shapeOf, stagePlan } from './operation.js';
import { planRowChange, type RowPlan } from './plan.js';
import type { GivenRows, RowChange } from './row-change.js';

export interface Evaluation {
  readonly given: GivenRows;
  /** All that it reads of the table. */
  readonly reads: readonly RowRead[];
  /** Another way to the same change, if this one has failed for a shortcut that it took. */
  recover?(error: unknown): Promise<Evaluation> | undefined;
}

interface Run {
  readonly table: TableState;
  readonly reads: readonly RowRead[];
  readonly checks: readonly ReadCheck[];
  readonly plan: RowPlan;
}

export function givenRowsOperation(
  table: TableState,
  kind: RowChange['kind'],
  evaluate: (table: TableState) => Promise<Evaluation>,
  options: WriteOptions,
): Operation<RowChangeResult> {
  const snapshotId = newSnapshotId();
  const target = targetOf(table.metadata, options);
  let last: Run | undefined;

  async function run(state: TableState, { given, reads, recover }: Evaluation): Promise<Run> {
    try {
      const plan = await planRowChange(state, [], { kind }, { filter: FALSE, given }, options);
      return { table: state, reads, checks: reads.map((read) => new ReadCheck(read, options.signal)), plan };
    } catch (error) {
      const other = await recover?.(error);
      if (!other) throw error;
      return run(state, other);
    }
  }

  async function discard(): Promise<void> {
    const discarded = last;
    last = undefined;
    if (discarded) await discardPlan(discarded.table, discarded.plan);
  }

  return {
    async apply(draft) {
      if (last && !(await stillHolds(last, draft, kind, options))) await discard();
      const { state } = draft;
      last ??= await run(state, await evaluate(state));
      return new RowChangeResult(await stagePlan(draft, last.plan, target, snapshotId), last.plan.counts);
    },
    discard,
  };
}

/** Positions hold only in files that are as they were. Under serializable isolation, so must be all rows that were read. */
async function stillHolds(run: Run, draft: Draft, kind: RowChange['kind'], options: WriteOptions): Promise<boolean> {
  const { metadata } = draft;
  if (shapeOf(metadata) !== shapeOf(run.table.metadata)) return false;
  const head = branchHead(metadata, options.branch);
  if (run.plan.touched.length > 0) {
    const tasks = await planFiles(draft, head, anyOf(run.reads.map(({ filter }) => filter)), options);
    const live = new Set(tasks.map(contentSignature));
    if (!run.plan.touched.every((task) => live.has(contentSignature(task)))) return false;
  }
  if (choiceProperty(metadata.properties, `write.${kind}.isolation-level`) !== 'serializable') return true;
  try {
    for (const check of run.checks) await check.check(draft);
    return true;
  } catch (error) {
    if (error instanceof CommitConflictError) return false;
    throw error;
  }
}
