import { clockMs } from '#platform';
import { settlesWithin } from '../../../support/concurrency.js';
import type { TableState } from '../../metadata/model.js';

/**
 * Turns only save work, as the catalog decides every race. So nobody waits longer than this for one turn to end: it may
 * be a long rewrite or, in a Worker, belong to a request that was cancelled.
 */
const PATIENCE_MS = 10_000;

interface Line {
  /** Settles when all that is in the line has ended. */
  last: Promise<unknown>;
  turnBeganMs: number;
  /** What the last commit left, so that the next need not read it again. */
  latest?: TableState;
}

/** What the handles of one catalog share: commits to one table take turns, rather than race each other. */
export class CommitQueues {
  /** Learnt from a catalog that has refused a commit of several snapshots. */
  takesOneSnapshot = false;
  /** By the table's name, for as long as commits are waiting. */
  readonly #lines = new Map<string, Line>();

  /** Runs after all earlier work on any of the names. */
  async run<Result>(names: readonly string[], job: () => Promise<Result>): Promise<Result> {
    const ahead = names.flatMap((name) => this.#lines.get(name)?.last ?? []);
    const lines = names.map((name) => this.#lines.get(name) ?? { last: Promise.resolve(), turnBeganMs: clockMs() });
    const turn = awaitTurn(ahead, lines).then(job);
    for (const [i, line] of lines.entries()) {
      line.last = turn;
      this.#lines.set(names[i], line);
    }
    try {
      return await turn;
    } finally {
      for (const name of names) if (this.#lines.get(name)?.last === turn) this.#lines.delete(name);
    }
  }

  latest(name: string): TableState | undefined {
    return this.#lines.get(name)?.latest;
  }

  remember(state: TableState): void {
    const line = this.#lines.get(state.name);
    if (line) line.latest = state;
  }
}

async function awaitTurn(ahead: readonly Promise<unknown>[], lines: readonly Line[]): Promise<void> {
  const isStuck = () => lines.every((line) => clockMs() - line.turnBeganMs >= PATIENCE_MS);
  const before = Promise.allSettled(ahead);
  while (ahead.length > 0 && !(await settlesWithin(before, PATIENCE_MS)) && !isStuck());
  for (const line of lines) line.turnBeganMs = clockMs();
}
