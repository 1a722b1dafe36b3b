// A read of a branch's rows makes itself known, so that a write which rests on it can be checked against it.

import { CallScope } from '#platform';
import type { Schema } from '../../spec/schema.js';
import type { Snapshot } from '../../spec/snapshot.js';
import type { NestedField } from '../../spec/types.js';
import type { Expression } from '../expressions/expression.js';
import type { TableState } from '../metadata/model.js';

export interface RowRead {
  readonly table: TableState;
  readonly branch: string;
  readonly snapshot: Snapshot | undefined;
  /** What `filter` and `fields` are bound to: the table's columns, and the metadata columns. */
  readonly schema: Schema;
  readonly filter: Expression;
  /** `undefined` stands for whole rows, whatever columns they come to have. */
  readonly fields: readonly NestedField[] | undefined;
  /** The handle that was scanned. SQL and the reads of history name none. */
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

/** Announces a read again, to whoever is listening by then. */
export type Announce = () => void;

const ANNOUNCE: unique symbol = Symbol('announce');

/** For what a read gives out, so that it can be traced wherever it is written. */
export function withAnnouncer<Given extends object>(given: Given, announce: Announce): Given {
  return Object.defineProperty(given, ANNOUNCE, { value: announce, configurable: true });
}

export function announcerOf(given: unknown): Announce | undefined {
  return (given as { [ANNOUNCE]?: Announce } | null | undefined)?.[ANNOUNCE];
}

let justOpened: Announce[] = [];

/** For a stream of rows, which may be piped into something that is then written. */
export function asOpened<Stream extends object>(stream: Stream, announce: Announce | undefined): Stream {
  if (!announce) return stream;
  if (justOpened.push(announce) === 1) {
    queueMicrotask(() => {
      justOpened = [];
    });
  }
  return withAnnouncer(stream, announce);
}

/** The streams that the running code has opened since its last `await`. */
export function streamsJustOpened(): readonly Announce[] {
  return [...justOpened];
}
