import { isArrowBatch, isArrowTable } from '../columns/arrow-in.js';
import type { TableState } from '../manifests/model.js';
import { announcerOf, isReadOf, type ReadListener, watchReads } from '../scan/row-read.js';

/**
 * Runs `write`, which consumes `data`, and tells `restOn` what that data read of the table. Such a read counts for its
 * whole rows, as the write replaces whole rows.
 */
export async function watchSource<Result>(
  table: TableState,
  data: unknown,
  restOn: ReadListener,
  write: () => Promise<Result>,
): Promise<Result> {
  const listener: ReadListener = (read) => {
    if (isReadOf(table, read)) restOn({ ...read, fields: undefined });
  };
  const items = Array.isArray(data) ? data : isArrowTable(data) || isArrowBatch(data) ? [data] : undefined;
  if (!items) return watchReads(listener, write);
  // Data that is all there reads nothing more, but Arrow batches remember where they came from.
  const announcers = new Set<() => void>();
  for (const item of items) for (const announce of announcersOf(item)) announcers.add(announce);
  if (announcers.size > 0) await watchReads(listener, async () => announcers.forEach((announce) => void announce()));
  return write();
}

const NONE: readonly never[] = [];

function announcersOf(item: unknown): readonly (() => void)[] {
  if ((item as { schema?: unknown } | null)?.schema === undefined) return NONE;
  return (isArrowTable(item) ? item.batches : [item]).flatMap((batch) => announcerOf(batch) ?? []);
}
