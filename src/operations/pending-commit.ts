import { Draft } from '../commit/draft.js';
import { inSequence, type Operation } from '../commit/operation.js';
import type { TableState } from '../manifests/model.js';
import { Queue } from '../support/concurrency.js';
import { CommitConflictError, ValidationError } from '../support/errors.js';

/** The operations of a transaction. Each is tried at once on a draft, so that the next one sees it, and kept for replay. */
export class PendingCommit {
  readonly draft: Draft;
  readonly #operations: Operation<unknown>[] = [];
  readonly #queue = new Queue();
  #failure: { error: unknown } | undefined;
  #isOpen = true;

  constructor(base: TableState) {
    this.draft = new Draft(base);
  }

  add<Result>(prepare: (state: TableState) => Promise<Operation<Result>> | Operation<Result>): Promise<Result> {
    if (!this.#isOpen)
      return Promise.reject(new ValidationError('The transaction has ended. Use it only inside its callback.'));
    return this.#queue.run(async () => {
      if (this.#failure) throw this.#failure.error;
      try {
        const { name, metadata, metadataLocation, io } = this.draft;
        const operation = await prepare({ name, metadata, metadataLocation, io });
        this.#operations.push(operation);
        return await operation.apply(this.draft);
      } catch (error) {
        this.#failure = { error };
        throw error;
      }
    });
  }

  /** Waits for what is still running, and returns all of it as one operation. A step that failed fails the whole. */
  async close(): Promise<Operation<unknown>> {
    await this.#end();
    if (this.#failure) throw this.#failure.error;
    const all = inSequence(this.#operations);
    return {
      apply: (draft) => {
        this.#checkIds(draft);
        return all.apply(draft);
      },
      discard: all.discard,
    };
  }

  async discard(): Promise<void> {
    await this.#end();
    await inSequence(this.#operations).discard?.();
  }

  #end(): Promise<void> {
    this.#isOpen = false;
    return this.#queue.run(async () => {});
  }

  /** Files carry the ids of the columns and specs that the transaction added, so those must not be taken meanwhile. */
  #checkIds({ metadata: now, name }: Draft): void {
    const [then, ours] = [this.draft.base.metadata, this.draft.metadata];
    const specsOf = ({ partitionSpecs }: typeof now) => partitionSpecs.map((spec) => spec.specId).join();
    const tookColumnIds = ours.lastColumnId !== then.lastColumnId && now.lastColumnId !== then.lastColumnId;
    const tookSpecIds = specsOf(ours) !== specsOf(then) && specsOf(now) !== specsOf(then);
    if (ours.snapshots.length > then.snapshots.length && (tookColumnIds || tookSpecIds)) {
      throw new CommitConflictError(
        `Another commit changed the schema or spec of ${name} during the transaction. Run it again.`,
      );
    }
  }
}
