// The one commit loop, for one table or several: load, replay, send, and deal with each of the four outcomes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TableState } from '../manifests/model.js';
import { IDEMPOTENCY_KEY, type Snapshot } from '../spec/snapshot.js';
import type { TableMetadata } from '../spec/table-metadata.js';
import { settleAll } from '../support/concurrency.js';
import { CommitConflictError, CommitFailedError, CommitStateUnknownError, throwIfAborted } from '../support/errors.js';
import type { Committed, Participant } from './participant.js';
import { retryPolicy } from './retry-policy.js';
import type { TableChange } from './table-store.js';

export interface CommitOptions {
  readonly idempotencyKey?: string;
  readonly signal?: AbortSignal;
}

/** Commits the changes all or none, with the outcomes of `TableStore.commit`. Gives the new states in their order. */
export type Send = (changes: readonly TableChange[]) => Promise<readonly TableState[]>;

type Participants = readonly Participant<unknown>[];

const STATUS_CHECK_WAITS_MS = [0, 100, 400, 1500];

export function snapshotWithKey(metadata: TableMetadata, key: string | undefined): Snapshot | undefined {
  return key === undefined
    ? undefined
    : metadata.snapshots.findLast((snapshot) => snapshot.summary[IDEMPOTENCY_KEY] === key);
}

export async function commit<Result>(
  tables: readonly Participant<Result>[],
  send: Send,
  { idempotencyKey, signal }: CommitOptions = {},
): Promise<Committed<Result>[]> {
  const startedMs = Date.now();
  let attempts = 0;
  let nextWait: ReturnType<typeof retryPolicy> | undefined;
  /** Whether the last attempt may have landed: a transport that resends a request reports its success as a conflict. */
  let isInDoubt = false;

  const tidy = (winner?: number) => Promise.all(tables.map((table) => table.tidy(winner)));
  const succeed = async (winner: number) => {
    await tidy(winner);
    for (const { state } of tables) await untilClockReaches(state.metadata);
    return tables.map((table) => table.outcome(winner));
  };

  try {
    for (;;) {
      await loadAll(tables);
      for (let attempt = 0; attempt < attempts; attempt++) {
        if (await isProven(tables, attempt)) return await succeed(attempt);
      }
      isInDoubt = false;
      throwIfAborted(signal);
      const earlier = tables.map(({ state }) => snapshotWithKey(state.metadata, idempotencyKey));
      const replays = earlier.some(Boolean) ? [] : await settleAll(tables.map((table) => table.replay()));
      if (replays.every(({ draft }) => draft.isEmpty)) {
        await tidy();
        return tables.map(({ state }, i) => ({ state, result: replays[i]?.result, snapshot: earlier[i] }));
      }
      throwIfAborted(signal);
      if (attempts > 0 && !nextWait) throw gaveUp(tables, attempts);
      const changes = replays.map(({ draft, result }, i) =>
        tables[i].attempt(draft, result, startedMs, idempotencyKey),
      );
      const attempt = attempts++;
      try {
        const states = await send(changes.filter((change) => change !== undefined));
        for (const [i, table] of tables.filter((_, i) => changes[i]).entries()) table.state = states[i];
        return await succeed(attempt);
      } catch (error) {
        await Promise.allSettled(changes.map((change) => change?.filesWritten));
        isInDoubt = error instanceof CommitFailedError || error instanceof CommitStateUnknownError;
        if (!isInDoubt) throw error;
        if (error instanceof CommitStateUnknownError) {
          await confirm(tables, attempt, error);
          return await succeed(attempt);
        }
      }
      if (attempts === 1) nextWait = retryPolicy(tables[0].state.metadata.properties);
      const wait = nextWait?.(attempts);
      // Even when the budget is spent, the tables are loaded once more to look for the last attempt.
      if (wait === undefined) nextWait = undefined;
      else await sleep(wait, undefined, { signal }).catch(() => {});
    }
  } catch (error) {
    if (!isInDoubt) await tidy();
    throw isInDoubt && !(error instanceof CommitStateUnknownError) ? stateUnknown(tables, error) : error;
  }
}

async function loadAll(tables: Participants): Promise<void> {
  await settleAll(tables.map((table) => table.load()));
}

/** One snapshot proves the whole commit. The other tables may have been loaded just before it, and are loaded again. */
async function isProven(tables: Participants, attempt: number): Promise<boolean> {
  const witness = tables.find((table) => table.hasSnapshot(attempt) && table.shows(attempt));
  if (witness) await loadAll(tables.filter((table) => table !== witness)).catch(() => {});
  return witness !== undefined;
}

/** Not finding the commit proves nothing, as the request may still be on its way. */
async function confirm(tables: Participants, attempt: number, cause: unknown): Promise<void> {
  for (const wait of STATUS_CHECK_WAITS_MS) {
    await sleep(wait);
    const loads = await Promise.allSettled(tables.map((table) => table.load()));
    if (await isProven(tables, attempt)) return;
    if (tables.every((table, i) => loads[i].status === 'fulfilled' && table.shows(attempt))) return;
  }
  throw stateUnknown(tables, cause);
}

function namesOf(tables: Participants): string {
  return tables.map(({ state }) => state.name).join(' and ');
}

function gaveUp(tables: Participants, attempts: number): Error {
  return new CommitConflictError(
    `Other writers kept committing to ${namesOf(tables)} first, so nothing was committed after ${attempts} ${attempts === 1 ? 'attempt' : 'attempts'}. Try again, or raise the table's commit.retry.* properties.`,
  );
}

function stateUnknown(tables: Participants, cause: unknown): Error {
  return new CommitStateUnknownError(
    `It is not known whether the commit to ${namesOf(tables)} happened, so no file was deleted. Look at the table's log before you repeat it; a write with an idempotencyKey can be repeated safely.`,
    { cause },
  );
}

/** So that `asOf: new Date()` sees the write. A log far ahead of this clock is another machine's, and is not waited for. */
async function untilClockReaches({ lastUpdatedMs }: TableMetadata): Promise<void> {
  while (lastUpdatedMs > Date.now() && lastUpdatedMs - Date.now() < 250) {
    const before = Date.now();
    await sleep(lastUpdatedMs - before + 1);
    if (Date.now() === before) return;
  }
}
