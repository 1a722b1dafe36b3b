// A read of a branch's rows makes itself known, so that a write which rests on it can be checked against it.

import { CallScope } from '#platform';
import type { Expression } from '../expressions/expression.js';
import type { TableState } from '../manifests/model.js';
import type { Schema } from '../spec/schema.js';
import type { Snapshot } from '../spec/snapshot.js';
import type { NestedField } from '../spec/types.js';

export interface RowRead {
  readonly table: TableState;
  readonly branch: string;
  readonly snapshot: Snapshot | undefined;
  /** What `filter` and `fields` are bound to: the table's columns, and the metadata columns. */
  readonly schema: Schema;
  readonly filter: Expression;
  /** `undefined` stands for whole rows, whatever columns they come to have. */
  readonly fields: readonly NestedField[] | undefined;
  /** The handle that was scanned. SQL loads tables by itself, and names none. */
  readonly handle?: object;
}

export type ReadListener = (read: RowRead) => void;

const listeners = new CallScope<ReadListener>();

export function announceRead(read: RowRead): void {
  for (const listener of listeners.values) listener(read);
}

/** Tells `listener` of the reads that `work` makes. */
export function watchReads<Result>(listener: ReadListener, work: () => Promise<Result>): Promise<Result> {
  return listeners.run(listener, work);
}

/** A copy of a table keeps its UUID, and a v1 table may have none. */
export function isReadOf({ metadata }: TableState, { table }: RowRead): boolean {
  return metadata.tableUuid === table.metadata.tableUuid && metadata.location === table.metadata.location;
}

/** On Arrow batches that a read gave: a function that announces that read again, wherever they are written. */
export const ANNOUNCE_READ: unique symbol = Symbol('announceRead');

export function announcerOf(item: unknown): (() => void) | undefined {
  return (item as { [ANNOUNCE_READ]?: () => void } | null | undefined)?.[ANNOUNCE_READ];
}
