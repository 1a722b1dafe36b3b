// Which reads a write's data rests on.
import { buffersOfBatch } from '../../columns/convert/arrow-buffers.js';
import { isArrowData, isArrowTable } from '../../columns/convert/arrow-in.js';
import type { TableState } from '../metadata/model.js';
import { type Announce, announcerOf, isReadOf, type ReadListener, watchReads } from '../read/row-read.js';

export interface Source {
  readonly data: unknown;
  /** The streams of rows that were opened as the write was called. A pipe may have drained them before it begins. */
  readonly justOpened: readonly Announce[];
}

/**
 * Runs `write`, which consumes the data, and tells `restOn` what that data read of the table. Such a read counts for its
 * whole rows, as the write replaces whole rows.
 */
export async function watchSource<Result>(
  table: TableState,
  { data, justOpened }: Source,
  restOn: ReadListener,
  write: () => Promise<Result>,
): Promise<Result> {
  const listener: ReadListener = (read) => {
    if (isReadOf(table, read)) restOn({ ...read, fields: undefined });
  };
  const items = Array.isArray(data) ? data : isArrowData(data) ? [data] : undefined;
  const announcers = new Set(items ? [] : [...justOpened, announcerOf(data)]);
  for (const item of items ?? []) for (const announce of announcersOfArrow(item)) announcers.add(announce);
  const announceAll = async () => {
    for (const announce of announcers) announce?.();
  };
  if (!items) return watchReads(listener, () => announceAll().then(write));
  // Data that is all there reads nothing more.
  if (announcers.size > 0) await watchReads(listener, announceAll);
  return write();
}

const NONE: readonly never[] = [];

export function announcersOfArrow(item: unknown): readonly Announce[] {
  if (!isArrowData(item)) return NONE;
  const batches = isArrowTable(item) ? item.batches : [item];
  const buffers = batches.flatMap(buffersOfBatch).map(({ buffer }) => buffer);
  return [...new Set([item, ...batches, ...buffers].flatMap((part) => announcerOf(part) ?? []))];
}
