// Runs a transaction's callback on one table or several, and commits what it did.

import type { Send } from '../engine/change/commit/commit-loop.js';
import { idempotencyOf, isRepeat, snapshotWithKey } from '../engine/change/commit/idempotency.js';
import type { Operation } from '../engine/change/commit/operation.js';
import { retryPolicy } from '../engine/change/commit/retry-policy.js';
import { TableHandle } from '../engine/change/commit/table-handle.js';
import { PendingCommit } from '../engine/change/transaction/pending-commit.js';
import type { WriteOptions } from '../engine/change/write-options.js';
import type { TableState } from '../engine/metadata/model.js';
import { isReadOf, type RowRead, watchReads } from '../engine/read/row-read.js';
import type { Snapshot } from '../spec/snapshot.js';
import { settleAll, sleep } from '../support/concurrency.js';
import { CommitConflictError, throwIfAborted } from '../support/errors.js';
import { checkChoice } from '../support/options.js';
import type { TableInternals } from './internals.js';
import { Transaction, type TransactionOptions } from './transaction.js';

type Callback = (transactions: Transaction[]) => unknown;

/** Resolves to each table's last new snapshot. */
export async function runTransaction(
  members: readonly TableInternals[],
  send: Send,
  callback: Callback,
  { retry = false, ...options }: TransactionOptions,
): Promise<(Snapshot | undefined)[]> {
  checkChoice('retry', retry, [true, false]);
  const { idempotencyKey, signal } = options;
  const handles = members.map(({ handle }) => handle);
  const nextWait = retryPolicy(handles[0]?.state.metadata.properties ?? {});
  for (let runs = 1; ; runs++) {
    const states = await settleAll(handles.map((handle) => handle.refreshForWrite()));
    const metadata = states.map((state) => state.metadata);
    if (isRepeat(metadata, idempotencyOf(idempotencyKey, metadata)))
      return metadata.map((each) => snapshotWithKey(each, idempotencyKey));
    const retyped = new Set<TableInternals>();
    const operations = await runCallback(members, states, callback, options, retyped);
    try {
      const committed = await TableHandle.commitTogether(handles, operations, send, options);
      for (const member of retyped) member.schemaChanged();
      return committed.map(({ snapshot }) => snapshot);
    } catch (error) {
      const wait = retry && error instanceof CommitConflictError ? nextWait(runs) : undefined;
      if (wait === undefined) throw error;
      await sleep(wait, signal);
      throwIfAborted(signal);
    }
  }
}

async function runCallback(
  members: readonly TableInternals[],
  states: readonly TableState[],
  callback: Callback,
  options: WriteOptions,
  retyped: Set<TableInternals>,
): Promise<Operation<unknown>[]> {
  const pending = states.map((state) => new PendingCommit(state, options.signal));
  const onRead = (read: RowRead) => {
    for (const [i, { handle }] of members.entries())
      if (read.handle ? read.handle === handle : isReadOf(states[i], read)) pending[i].restOn(read);
  };
  try {
    return await watchReads(onRead, async () => {
      await callback(pending.map((each, i) => new Transaction(each, options, () => retyped.add(members[i]))));
      return settleAll(pending.map((each) => each.close()));
    });
  } catch (error) {
    await Promise.all(pending.map((each) => each.discard()));
    throw error;
  }
}
