import type { Operation } from '../engine/change/commit/operation.js';
import type { RowChangeResult } from '../engine/change/rows/operation.js';
import type { WriteOptions } from '../engine/change/write-options.js';
import type { TableState } from '../engine/metadata/model.js';
import type { ReadListener } from '../engine/read/row-read.js';
import type { Snapshot } from '../spec/snapshot.js';
import type { NestedField } from '../spec/types.js';

export type Prepare<Result> = (
  state: TableState,
  options: WriteOptions,
  /** Takes the reads that the write is to be checked against. */
  restOn: ReadListener,
) => Promise<Operation<Result>> | Operation<Result>;

/** Carries operations out: a table commits each, and a transaction collects them. */
export interface Runner {
  /** Prepares a write on fresh metadata. `result` is `undefined` if its idempotency key had been used. */
  write<Result>(
    prepare: Prepare<Result>,
    options: WriteOptions,
  ): Promise<{ result: Result | undefined; snapshot: Snapshot | undefined }>;
  changeRows(prepare: Prepare<RowChangeResult>, options: WriteOptions): Promise<RowChangeResult>;
  /** For an operation that writes no file. */
  alter(operation: Operation): Promise<void>;
  /** The table's columns, as far as they are known. */
  fields(): readonly NestedField[];
  schemaChanged(): void;
}
