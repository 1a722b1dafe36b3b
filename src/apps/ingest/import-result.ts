import type { Schema } from '../../spec/schema.js';
import type { Snapshot } from '../../spec/snapshot.js';

export interface ImportResult {
  /** The rows that the files hold. */
  readonly rows: number;
  /** Whether the table is new, or in a dry run would be. */
  readonly created: boolean;
  /** The table's columns after the import. */
  readonly schema: Schema;
  /** Whatever was assumed or changed. */
  readonly notices: readonly string[];
  /** None in a dry run, or for an upsert that changed nothing. */
  readonly snapshot?: Snapshot;
  /** Of an upsert. */
  readonly rowsInserted?: number;
  readonly rowsUpdated?: number;
}
