import type { TableState } from '../manifests/model.js';
import { Queue } from '../support/concurrency.js';

interface Line {
  readonly queue: Queue;
  waiting: number;
  /** What the last commit left, so that the next need not read it again. */
  latest?: TableState;
}

/** What the handles of one catalog share: commits to one table take turns, rather than race each other. */
export class CommitQueues {
  /** Learnt from a catalog that has refused a commit of several snapshots. */
  takesOneSnapshot = false;
  /** By the table's name, for as long as commits are waiting. */
  readonly #lines = new Map<string, Line>();

  async run<Result>(name: string, job: () => Promise<Result>): Promise<Result> {
    const line = this.#lines.get(name) ?? { queue: new Queue(), waiting: 0 };
    this.#lines.set(name, line);
    line.waiting++;
    try {
      return await line.queue.run(job);
    } finally {
      if (--line.waiting === 0) this.#lines.delete(name);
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
