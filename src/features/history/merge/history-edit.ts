// A revert or a merge as a commit. Both make a three-way change, and differ in where its three states come from.
import type { Batch } from '../../../columns/vector/vector.js';
import type { Draft } from '../../../engine/change/commit/draft.js';
import type { Operation } from '../../../engine/change/commit/operation.js';
import { newSnapshotId, produceSnapshot } from '../../../engine/change/commit/snapshot-producer.js';
import { type Evaluation, givenRowsOperation } from '../../../engine/change/rows/given-rows.js';
import { RowChangeResult } from '../../../engine/change/rows/operation.js';
import type { RowCounts } from '../../../engine/change/rows/row-change.js';
import { targetOf } from '../../../engine/change/write-options.js';
import { anyOf } from '../../../engine/expressions/expression.js';
import type { TableState } from '../../../engine/metadata/model.js';
import type { RowRead } from '../../../engine/read/row-read.js';
import { type Snapshot, toSnapshotId } from '../../../spec/snapshot.js';
import {
  branchHead,
  currentSchema,
  headOf,
  isAncestorOf,
  MAIN_BRANCH,
  requireSnapshot,
} from '../../../spec/table-metadata.js';
import { NoSuchSnapshotError, ValidationError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import { pairingKey } from '../changes.js';
import { commitOf, isRewrite } from '../commits.js';
import { moveBranch } from '../refs.js';
import { revertsAmong, takenIn } from './ancestry.js';
import { type Base, mergeBase, snapshotsOf } from './merge-base.js';
import type { MergeBranchOptions, RevertOptions } from './options.js';
import { asDiff, asGivenRows } from './outputs.js';
import { MERGED_BRANCH, MERGED_SNAPSHOT, REVERTED_SNAPSHOT } from './summary-keys.js';
import { type Settled, ThreeWay } from './three-way.js';

export interface HistoryEdit {
  readonly options: RevertOptions;
  /** For messages. */
  readonly doing: string;
  readonly summary: Readonly<Record<string, string>>;
  /** The change is the one from `base` to `theirs`. It is asked again whenever another writer came first. */
  ends(table: TableState): { base: Base; theirs: Snapshot | undefined };
  /** Where the branch need only be moved to, if that is so. */
  fastForward?(table: TableState): Snapshot | undefined;
}

export interface Edited extends RowCounts {
  readonly snapshot: Snapshot | undefined;
  readonly isFastForward: boolean;
}

export function revertOf({ name, metadata }: TableState, id: bigint | string, options: RevertOptions): HistoryEdit {
  const { snapshotId } = commitOf(metadata, requireSnapshot(metadata, toSnapshotId(id))).snapshot;
  const branch = options.branch ?? MAIN_BRANCH;
  return {
    options,
    doing: `Reverting snapshot ${snapshotId} of ${name}`,
    summary: { [REVERTED_SNAPSHOT]: `${snapshotId}` },
    ends({ metadata: now }) {
      const commit = commitOf(now, requireSnapshot(now, snapshotId));
      const history = takenIn(now, branchHead(now, branch));
      if (!history.includes(commit.snapshot))
        throw new ValidationError(
          `Snapshot ${snapshotId} is not in the history of "${branch}", so it cannot be reverted there.`,
        );
      const revert = revertsAmong(history).get(snapshotId);
      if (revert !== undefined)
        throw new ValidationError(`Snapshot ${snapshotId} has been reverted already, by snapshot ${revert}.`);
      if (isRewrite(commit)) return { base: commit.snapshot, theirs: commit.snapshot };
      if (!commit.isBaseExpired) return { base: commit.snapshot, theirs: commit.base };
      throw new NoSuchSnapshotError(
        `The state before snapshot ${snapshotId} has expired, so what it changed is not known.`,
      );
    },
  };
}

export function mergeOf(
  table: TableState,
  source: string,
  { into = MAIN_BRANCH, base: givenBase, ...options }: MergeBranchOptions,
): HistoryEdit {
  if (typeof source !== 'string' || source === into)
    throw new ValidationError(
      `The branch to merge into "${into}" is ${describeValue(source)}. Give the name of another one.`,
    );
  const head = headOf(table.metadata, source);
  if (!head) throw new NoSuchSnapshotError(`"${source}" has no commit to merge.`);
  const { snapshotId } = head;
  const givenIn = ({ metadata }: TableState) =>
    givenBase === undefined ? undefined : requireSnapshot(metadata, toSnapshotId(givenBase));
  givenIn(table);
  const { isStaged } = targetOf(table.metadata, options);
  return {
    options: { ...options, branch: into },
    doing: `Merging "${source}" into "${into}" of ${table.name}`,
    summary: { [MERGED_BRANCH]: source, [MERGED_SNAPSHOT]: `${snapshotId}` },
    ends(now) {
      const { metadata } = now;
      const ours = branchHead(metadata, into);
      const theirs = requireSnapshot(metadata, snapshotId);
      return { base: mergeBase(now, ours ? [ours] : [], theirs, givenIn(now)), theirs };
    },
    fastForward({ metadata }) {
      // A staged write moves no branch.
      if (isStaged) return undefined;
      const ours = branchHead(metadata, into);
      const theirs = requireSnapshot(metadata, snapshotId);
      return ours !== theirs && (!ours || isAncestorOf(metadata, ours.snapshotId, theirs)) ? theirs : undefined;
    },
  };
}

function threeWayOf(table: TableState, edit: HistoryEdit): ThreeWay {
  const { key, onConflict, branch, signal } = edit.options;
  const schema = currentSchema(table.metadata);
  const states = { ...edit.ends(table), ours: branchHead(table.metadata, branch) };
  const columns = pairingKey(schema, key);
  // Without a key no side can win, and going on keeps both sides' rows. That has to be asked for, with an empty key.
  const settle = columns.length > 0 || key !== undefined ? onConflict : undefined;
  return new ThreeWay({ table, schema, signal }, states, columns, settle, edit.doing);
}

/** What it would change, with `_change_type` after the table's columns. */
export function diffOf(table: TableState, edit: HistoryEdit): AsyncIterable<Batch> {
  return asDiff(threeWayOf(table, edit).settle());
}

export async function rehearse(table: TableState, edit: HistoryEdit): Promise<Edited> {
  const counts = { rowsInserted: 0, rowsUpdated: 0, rowsDeleted: 0 };
  for await (const { edits } of threeWayOf(table, edit).settle())
    for (const { ours, row } of edits)
      counts[ours === undefined ? 'rowsInserted' : row === undefined ? 'rowsDeleted' : 'rowsUpdated']++;
  return { ...counts, snapshot: undefined, isFastForward: edit.fastForward?.(table) !== undefined };
}

export function historyEditOperation(table: TableState, edit: HistoryEdit): Operation<Edited> {
  const options = { ...edit.options, snapshotProperties: { ...edit.options.snapshotProperties, ...edit.summary } };
  const branch = options.branch ?? MAIN_BRANCH;
  const target = targetOf(table.metadata, options);
  const snapshotId = newSnapshotId();
  pairingKey(currentSchema(table.metadata), options.key);
  let last: { baseIds: string; rows: Operation<RowChangeResult> } | undefined;

  async function evaluate(state: TableState): Promise<Evaluation> {
    const threeWay = threeWayOf(state, edit);
    const reads: RowRead[] = [];
    async function* settled(): AsyncGenerator<Settled> {
      yield* threeWay.settle();
      const snapshot = branchHead(state.metadata, branch);
      reads.push({
        table: state,
        branch,
        snapshot,
        schema: currentSchema(state.metadata),
        filter: anyOf(threeWay.ours.filters),
        fields: undefined,
      });
    }
    return { given: asGivenRows(settled()), reads };
  }

  const unchanged = (snapshot: Snapshot | undefined, isFastForward = false) => ({
    ...new RowChangeResult(snapshot),
    isFastForward,
  });
  return {
    async apply(draft: Draft) {
      const ahead = edit.fastForward?.(draft);
      const { base, theirs } = ahead ? { base: ahead, theirs: ahead } : edit.ends(draft);
      const baseIds = `${snapshotsOf(base).map((snapshot) => snapshot?.snapshotId)}`;
      if (last && (base === theirs || last.baseIds !== baseIds)) {
        await last.rows.discard?.();
        last = undefined;
      }
      if (ahead) moveBranch(draft, branch, ahead);
      if (base === theirs) return unchanged(ahead, ahead !== undefined);
      last ??= { baseIds, rows: givenRowsOperation(table, 'merge', evaluate, options) };
      const result = await last.rows.apply(draft);
      if (result.snapshot || !edit.fastForward) return { ...result, isFastForward: false };
      // Even a merge that changes no row is recorded, so that the next takes only what is new.
      return unchanged(await produceSnapshot(draft, { ...target, snapshotId, operation: 'append' }));
    },
    discard: async () => last?.rows.discard?.(),
  };
}
