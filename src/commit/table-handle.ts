import type { TableState } from '../manifests/model.js';
import { Queue } from '../support/concurrency.js';
import { NoSuchTableError } from '../support/errors.js';
import { type CommitOptions, type Committed, commit } from './commit-loop.js';
import type { Operation } from './operation.js';
import type { TableStore } from './table-store.js';

/** A table's latest known state, and the way to change it. Capabilities work on this; `Table` is its public face. */
export class TableHandle {
  state: TableState;
  readonly store: TableStore;
  /** Why nothing may be written to or deleted from this table, if that is so. */
  readonly #refusal: (() => Promise<Error | undefined>) | undefined;
  /** Commits through one handle take turns, rather than race each other. */
  readonly #commits = new Queue();
  #version = 0;

  constructor(state: TableState, store: TableStore, refusal?: () => Promise<Error | undefined>) {
    this.state = state;
    this.#refusal = refusal;
    this.store = {
      commit: (change) => store.commit(change),
      async load(known) {
        const loaded = await store.load(known);
        if (!known.metadata.tableUuid || loaded.metadata.tableUuid === known.metadata.tableUuid) return loaded;
        throw new NoSuchTableError(`${known.name} was dropped, and another table has its name now. Load it again.`);
      },
    };
  }

  async refresh(): Promise<TableState> {
    const version = this.#version;
    const state = await this.store.load(this.state);
    // A load that began before a commit ended must not move the handle back.
    if (version === this.#version) this.#advance(state);
    return state;
  }

  /** The fresh state, for work that is about to write or delete files. */
  async refreshForWrite(): Promise<TableState> {
    await this.#checkWritable();
    return this.refresh();
  }

  commit<Result>(operation: Operation<Result>, options?: CommitOptions): Promise<Committed<Result>> {
    return this.#commits.run(async () => {
      await this.#checkWritable();
      const committed = await commit(this.store, this.state, operation, options);
      this.#advance(committed.state);
      return committed;
    });
  }

  async #checkWritable(): Promise<void> {
    const refusal = await this.#refusal?.();
    if (refusal) throw refusal;
  }

  #advance(state: TableState): void {
    if (state !== this.state) this.#version++;
    this.state = state;
  }
}
