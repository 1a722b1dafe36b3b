import type { Table as ArrowTable, RecordBatch } from 'apache-arrow';
import { ownedBuffersOf } from '../columns/convert/arrow-buffers.js';
import { withAnnouncer } from '../engine/read/row-read.js';
import type { BatchSource } from './internals.js';

/** Lets a write tell which read gave this data. The buffers know it too, as a slice or a selection keeps only them. */
export function withOrigin<Data extends RecordBatch | ArrowTable>(data: Data, { announce }: BatchSource): Data {
  if (!announce) return data;
  const batches = 'batches' in data ? data.batches : [data];
  for (const part of [data, ...batches, ...batches.flatMap(ownedBuffersOf)]) withAnnouncer(part, announce);
  return data;
}
