// The one commit loop: load, replay, send, and deal with each of the four outcomes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TableState } from '../manifests/model.js';
import { applyUpdates } from '../spec/apply-updates.js';
import { metadataToText } from '../spec/metadata-json.js';
import { requirementsFor } from '../spec/requirements.js';
import { IDEMPOTENCY_KEY, type Snapshot } from '../spec/snapshot.js';
import { findSnapshot, type TableMetadata } from '../spec/table-metadata.js';
import type { TableUpdate } from '../spec/updates.js';
import { handledLater } from '../support/concurrency.js';
import { CommitConflictError, CommitFailedError, CommitStateUnknownError, throwIfAborted } from '../support/errors.js';
import { Draft } from './draft.js';
import type { Operation } from './operation.js';
import { retryPolicy } from './retry-policy.js';
import type { TableStore } from './table-store.js';

export interface CommitOptions {
  readonly idempotencyKey?: string;
  readonly signal?: AbortSignal;
}

export interface Committed<Result> {
  readonly state: TableState;
  /** `undefined` where the idempotency key had been used, and the operation was not run. */
  readonly result: Result | undefined;
  /** The last snapshot that the commit added, or the one that first used its idempotency key. */
  readonly snapshot: Snapshot | undefined;
}

interface Attempt<Result> {
  readonly result: Result;
  readonly updates: readonly TableUpdate[];
  readonly snapshot: Snapshot | undefined;
  readonly files: readonly string[];
}

const STATUS_CHECK_WAITS_MS = [0, 100, 400, 1500];

export function snapshotWithKey(metadata: TableMetadata, key: string | undefined): Snapshot | undefined {
  return key === undefined
    ? undefined
    : metadata.snapshots.findLast((snapshot) => snapshot.summary[IDEMPOTENCY_KEY] === key);
}

export async function commit<Result>(
  store: TableStore,
  known: TableState,
  operation: Operation<Result>,
  { idempotencyKey, signal }: CommitOptions = {},
): Promise<Committed<Result>> {
  const startedMs = Date.now();
  const attempts: Attempt<Result>[] = [];
  let state = known;
  let nextWait: ReturnType<typeof retryPolicy> | undefined;
  /** Whether the last attempt may have landed: a transport that resends a request reports its success as a conflict. */
  let isInDoubt = false;

  const tidy = (winner?: Attempt<Result>) =>
    Promise.allSettled([
      state.io.delete(attempts.flatMap((attempt) => (attempt === winner ? [] : attempt.files))),
      !winner && operation.discard?.(),
    ]);
  const succeed = async (winner: Attempt<Result>): Promise<Committed<Result>> => {
    if (attempts.length > 1) await tidy(winner);
    await untilClockReaches(state.metadata);
    return {
      state,
      result: winner.result,
      snapshot: findSnapshot(state.metadata, winner.snapshot?.snapshotId) ?? winner.snapshot,
    };
  };

  try {
    for (;;) {
      state = await store.load(state);
      const landed = attempts.find((attempt) => attempt.snapshot && hasLanded(attempt, state.metadata));
      if (landed) return await succeed(landed);
      isInDoubt = false;
      throwIfAborted(signal);
      const earlier = snapshotWithKey(state.metadata, idempotencyKey);
      const draft = new Draft(state);
      const result = earlier ? undefined : await operation.apply(draft);
      if (draft.isEmpty) {
        await tidy();
        return { state, result, snapshot: earlier };
      }
      throwIfAborted(signal);
      if (attempts.length > 0 && !nextWait) throw gaveUp(state, attempts.length);
      const updates = draft.seal(startedMs, idempotencyKey);
      const snapshot = updates.findLast((update) => update.action === 'add-snapshot')?.snapshot;
      const attempt = { result: result as Result, updates, snapshot, files: draft.files };
      attempts.push(attempt);
      const filesWritten = handledLater(draft.writeFiles());
      try {
        state = await store.commit({
          base: state,
          requirements: requirementsFor(state.metadata, updates),
          updates,
          filesWritten,
        });
        return await succeed(attempt);
      } catch (error) {
        await filesWritten.catch(() => {});
        isInDoubt = error instanceof CommitFailedError || error instanceof CommitStateUnknownError;
        if (!isInDoubt) throw error;
        if (error instanceof CommitStateUnknownError) {
          state = await confirm(store, state, attempt, error);
          return await succeed(attempt);
        }
      }
      if (attempts.length === 1) nextWait = retryPolicy(state.metadata.properties);
      const wait = nextWait?.(attempts.length);
      // Even when the budget is spent, the table is loaded once more to look for the last attempt.
      if (wait === undefined) nextWait = undefined;
      else await sleep(wait, undefined, { signal }).catch(() => {});
    }
  } catch (error) {
    if (!isInDoubt) await tidy();
    throw isInDoubt && !(error instanceof CommitStateUnknownError) ? stateUnknown(state, error) : error;
  }
}

function gaveUp({ name }: TableState, attempts: number): Error {
  return new CommitConflictError(
    `Other writers kept committing to ${name} first, so nothing was committed after ${attempts} ${attempts === 1 ? 'attempt' : 'attempts'}. Try again, or raise the table's commit.retry.* properties.`,
  );
}

function stateUnknown({ name }: TableState, cause: unknown): Error {
  return new CommitStateUnknownError(
    `It is not known whether the commit to ${name} happened, so no file was deleted. Look at the table's log before you repeat it; a write with an idempotencyKey can be repeated safely.`,
    { cause },
  );
}

function hasLanded({ snapshot, updates }: Attempt<unknown>, metadata: TableMetadata): boolean {
  if (snapshot) return findSnapshot(metadata, snapshot.snapshotId)?.manifestList === snapshot.manifestList;
  try {
    // Updates without a snapshot have landed if applying them again changes nothing.
    const again = applyUpdates(metadata, updates, metadata.lastUpdatedMs);
    return metadataToText({ ...again, lastUpdatedMs: metadata.lastUpdatedMs }) === metadataToText(metadata);
  } catch {
    return false;
  }
}

/** Not finding the commit proves nothing, as the request may still be on its way. */
async function confirm(
  store: TableStore,
  known: TableState,
  attempt: Attempt<unknown>,
  cause: unknown,
): Promise<TableState> {
  for (const wait of STATUS_CHECK_WAITS_MS) {
    await sleep(wait);
    const state = await store.load(known).catch(() => undefined);
    if (state && hasLanded(attempt, state.metadata)) return state;
  }
  throw stateUnknown(known, cause);
}

/** So that `asOf: new Date()` sees the write. A log far ahead of this clock is another machine's, and is not waited for. */
async function untilClockReaches({ lastUpdatedMs }: TableMetadata): Promise<void> {
  while (lastUpdatedMs > Date.now() && lastUpdatedMs - Date.now() < 250) {
    const before = Date.now();
    await sleep(lastUpdatedMs - before + 1);
    if (Date.now() === before) return;
  }
}
