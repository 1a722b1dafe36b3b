import { type Send, snapshotWithKey } from '../commit/commit-loop.js';
import { TableHandle } from '../commit/table-handle.js';
import { PendingCommit } from '../operations/pending-commit.js';
import type { WriteOptions } from '../operations/write-options.js';
import type { Snapshot } from '../spec/snapshot.js';
import { settleAll } from '../support/concurrency.js';
import { handleOf, retype } from './table.js';
import { Transaction } from './transaction.js';

/** Runs `changes` once, with a transaction on each table, and has `send` commit them together. */
export async function transactTogether(
  tables: readonly object[],
  send: Send,
  changes: (transactions: Transaction[]) => unknown,
  options: WriteOptions,
): Promise<(Snapshot | undefined)[]> {
  const handles = tables.map(handleOf);
  const states = await settleAll(handles.map((handle) => handle.refreshForWrite()));
  const earlier = states.map(({ metadata }) => snapshotWithKey(metadata, options.idempotencyKey));
  if (earlier.some(Boolean)) return earlier;

  const pending = states.map((state) => new PendingCommit(state));
  const retyped = new Set<object>();
  const prepare = async () => {
    await changes(pending.map((each, i) => new Transaction(each, options, () => retyped.add(tables[i]))));
    return settleAll(pending.map((each) => each.close()));
  };
  const operations = await prepare().catch(async (error) => {
    await Promise.all(pending.map((each) => each.discard()));
    throw error;
  });
  const committed = await TableHandle.commitTogether(handles, operations, send, options);
  for (const table of retyped) retype(table);
  return committed.map(({ snapshot }) => snapshot);
}
