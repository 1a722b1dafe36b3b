import { NoSuchTableError } from '../../../support/errors.js';
import { loadedOnce } from '../../../support/loaded-once.js';
import type { TableState } from '../../metadata/model.js';
import type { CommitOptions, Send } from './commit-loop.js';
import { CommitQueues } from './commit-queues.js';
import type { Operation } from './operation.js';
import type { Committed } from './participant.js';
import type { TableStore } from './table-store.js';

const loadLoop = loadedOnce(() => Promise.all([import('./commit-loop.js'), import('./participant.js')]));

/** A table's latest known state, and the way to change it. Capabilities work on this; `Table` is its public face. */
export class TableHandle {
  state: TableState;
  readonly store: TableStore;
  /** Why nothing may be written to or deleted from this table, if that is so. */
  readonly #refusal: (() => Promise<Error | undefined>) | undefined;
  readonly queues: CommitQueues;
  #version = 0;

  constructor(
    state: TableState,
    store: TableStore,
    refusal?: () => Promise<Error | undefined>,
    queues = new CommitQueues(),
  ) {
    this.queues = queues;
    this.state = state;
    this.#refusal = refusal;
    this.store = {
      commit: (change) => store.commit(change),
      async load(known) {
        const loaded = await store.load(queues.latest(known.name) ?? known);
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

  /** For commits to this table alone. */
  readonly send: Send = async ([change]) => [await this.store.commit(change)];

  async commit<Result>(operation: Operation<Result>, options?: CommitOptions): Promise<Committed<Result>> {
    return (await TableHandle.commitTogether([this], [operation], this.send, options))[0];
  }

  /** One operation for each of several different tables of one catalog, all or none. */
  static commitTogether<Result>(
    handles: readonly TableHandle[],
    operations: readonly Operation<Result>[],
    send: Send,
    options?: CommitOptions,
  ): Promise<Committed<Result>[]> {
    const queues = handles.length > 0 ? handles[0].queues : new CommitQueues();
    const work = async () => {
      const [{ commit }, { Participant }] = await loadLoop();
      for (const handle of handles) await handle.#checkWritable();
      const tables = handles.map(({ store, state }, i) => new Participant(store, state, operations[i]));
      const committed = await commit(tables, send, queues, options);
      for (const [i, { state }] of committed.entries()) {
        handles[i].#advance(state);
        queues.remember(state);
      }
      return committed;
    };
    return queues.run(
      handles.map(({ state }) => state.name),
      work,
    );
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
