import type { TableRequirement } from '../../../spec/requirements.js';
import type { TableUpdate } from '../../../spec/updates.js';
import type { TableState } from '../../metadata/model.js';

export interface TableChange {
  /** The state that the updates were made for. */
  readonly base: TableState;
  readonly requirements: readonly TableRequirement[];
  readonly updates: readonly TableUpdate[];
  /** Resolves once the files that the updates name are durable. The catalog must not point to them before. */
  readonly filesWritten: Promise<void>;
}

/** All that a table needs from its catalog. */
export interface TableStore {
  /** The current state. It may be `known` itself, if that still is. */
  load(known: TableState): Promise<TableState>;
  /**
   * Throws `CommitFailedError` if another writer came first, and `CommitStateUnknownError` if the change may have
   * been applied. Any other error means that it was not.
   */
  commit(change: TableChange): Promise<TableState>;
}
