import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import type { TableState } from '../../engine/metadata/model.js';
import { headOf, requireSnapshot } from '../../spec/table-metadata.js';
import { sleep } from '../../support/concurrency.js';
import { throwIfAborted, ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import type { Commit } from './commits.js';
import { commitsBetween, type HistoryPoint, resolveEnds } from './range.js';

export interface FollowRequest {
  /** The `position` of the last commit that was dealt with, or any other point. Without it, the table's first commit comes first. */
  readonly from?: HistoryPoint;
  readonly branch?: string;
  /** How long to wait before asking the catalog again. The default is 1000. */
  readonly pollIntervalMs?: number;
  readonly signal?: AbortSignal;
}

/** Every commit of a branch, once and in order, for ever. It fails rather than skip one, or go on after an undo. */
export async function* followCommits(
  handle: TableHandle,
  { from, branch, pollIntervalMs = 1000, signal }: FollowRequest,
): AsyncGenerator<{ table: TableState; commit: Commit }> {
  if (typeof pollIntervalMs !== 'number' || !(pollIntervalMs >= 1 && pollIntervalMs < 2 ** 31))
    throw new ValidationError(`pollIntervalMs is ${describeValue(pollIntervalMs)}. Give 1 millisecond or more.`);
  let table = await handle.store.load(handle.state);
  let position = resolveEnds(table.metadata, { from }).from?.snapshotId;
  for (;;) {
    const { metadata } = table;
    const last = position === undefined ? undefined : requireSnapshot(metadata, position);
    const commits = commitsBetween(metadata, { from: last, to: headOf(metadata, branch) });
    for (const commit of commits) {
      throwIfAborted(signal);
      yield { table, commit };
      position = commit.snapshot.snapshotId;
    }
    if (commits.length === 0) await sleep(pollIntervalMs, signal);
    throwIfAborted(signal);
    table = await handle.store.load(table);
  }
}
