// The one answer to a lost race, for tables and views, here and in the server: wait with jitter, load, and judge.
import { sleep } from '../../../support/concurrency.js';
import { CommitFailedError } from '../../../support/errors.js';
import { retryPolicy } from './retry-policy.js';

export interface Versioned {
  readonly metadataLocation: string;
  readonly metadata: { readonly properties: Readonly<Record<string, string>>; readonly lastUpdatedMs?: number };
}

/** `refused`: it keeps failing though nobody else commits, so it is no race. `spent`: the retries have run out. */
export type Verdict = 'again' | 'refused' | 'spent';

const LOSSES_TO_NOBODY = 2;

/** The races that one commit has lost. */
export class LostRaces {
  count = 0;
  #toNobody = 0;
  #nextWait: ReturnType<typeof retryPolicy> | undefined;

  /** Even when the retries are spent, it loads once more: the attempt may have landed after all. */
  async judge<State extends Versioned>(
    before: readonly State[],
    load: () => Promise<readonly State[]>,
    signal?: AbortSignal,
  ): Promise<{ verdict: Verdict; states: readonly State[] }> {
    this.#nextWait ??= retryPolicy(before[0].metadata.properties);
    const wait = this.#nextWait(++this.count);
    if (wait !== undefined) await sleep(wait, signal);
    const states = await load();
    this.#toNobody = states.every((state, i) => isSameVersion(state, before[i])) ? this.#toNobody + 1 : 0;
    if (this.#toNobody >= LOSSES_TO_NOBODY) return { verdict: 'refused', states };
    return { verdict: wait === undefined ? 'spent' : 'again', states };
  }
}

/**
 * For a commit that has no files to look after. `prepare` checks it against the latest states, and gives the function
 * that sends it; `giveUp` makes the error for the race that was lost last.
 */
export async function commitOnLatest<State extends Versioned, Result>(
  load: () => Promise<readonly State[]>,
  prepare: (bases: readonly State[]) => () => Promise<Result>,
  giveUp: (cause: CommitFailedError, verdict: Verdict) => Error = (cause) => cause,
): Promise<Result> {
  const races = new LostRaces();
  for (let bases = await load(); ; ) {
    const send = prepare(bases);
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof CommitFailedError)) throw error;
      const { verdict, states } = await races.judge(bases, load);
      if (verdict !== 'again') throw giveUp(error, verdict);
      bases = states;
    }
  }
}

/** Not every catalog names its metadata files. */
function isSameVersion(a: Versioned, b: Versioned): boolean {
  return a.metadataLocation === b.metadataLocation && a.metadata.lastUpdatedMs === b.metadata.lastUpdatedMs;
}
