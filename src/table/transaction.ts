import type { PendingCommit } from '../operations/pending-commit.js';
import { targetOf, type WriteOptions } from '../operations/write-options.js';
import type { Schema, UntypedRow } from '../spec/schema.js';
import { currentSchema } from '../spec/table-metadata.js';
import { ValidationError } from '../support/errors.js';
import { TableWriter } from './table-writer.js';

/** Changes that are committed together or not at all. Each sees the ones before it. */
export class Transaction<Row = UntypedRow, Input = Row> extends TableWriter<Row, Input, 'transaction'> {
  readonly #pending: PendingCommit;

  /** `shared` are the options of the whole transaction, which each write may add to. */
  constructor(pending: PendingCommit, shared: WriteOptions, schemaChanged: () => void) {
    super({
      async write(prepare, own) {
        const result = await pending.add((state) => {
          if (own.idempotencyKey !== undefined) {
            throw new ValidationError(
              'A transaction is repeated as a whole: give the idempotencyKey to transaction() itself.',
            );
          }
          const options = {
            ...shared,
            ...own,
            snapshotProperties: { ...shared.snapshotProperties, ...own.snapshotProperties },
          };
          if (targetOf(state.metadata, options).isStaged) {
            throw new ValidationError('A transaction cannot be staged with a wap.id. Write it to a branch instead.');
          }
          return prepare(state, options);
        });
        return { result, snapshot: undefined };
      },
      alter: (operation) => pending.add(() => operation),
      schemaChanged,
    });
    this.#pending = pending;
  }

  /** With the changes made so far. */
  schema(): Schema {
    return currentSchema(this.#pending.draft.metadata);
  }
}
