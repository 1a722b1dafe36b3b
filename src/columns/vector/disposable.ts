// Batches whose memory is freed as soon as they are written or made into rows, instead of by the garbage collector.
import { release } from '#platform/release';
import { claim } from './claims.js';
import { concat, concatBatches, sliceBatch } from './select.js';
import { type Batch, buffersOf, type Vector } from './vector.js';

/** Gives the batch away. Nothing else may hold any of its buffers. */
export function disposable(batch: Batch, recycle?: () => void): Batch {
  if (recycle) claim(batch, 'recycle', recycle);
  return claim(batch, 'isDisposable', true);
}

export function borrowed(batch: Batch): Batch {
  return claim(batch, 'isBorrowed', true);
}

/** For whoever keeps a batch: a copy, if it is borrowed. */
export function owned(batch: Batch): Batch {
  return batch.isBorrowed
    ? disposable({ length: batch.length, columns: batch.columns.map((column) => concat([column])) })
    : batch;
}

/** Disposing of the slice frees only what was made for it, such as offsets that start at 0. */
export function disposableSlice(batch: Batch, start: number, end: number): Batch {
  const part = sliceBatch(batch, start, end);
  const shared = new Set(batch.columns.flatMap((column) => buffersOf(column)).map(({ buffer }) => buffer));
  const made = part.columns.flatMap((column) => buffersOf(column)).filter(({ buffer }) => !shared.has(buffer));
  return disposable(part, () => release(made));
}

/** Frees those of the batches that were given away. A slice or copy of one is not such a batch. */
export function dispose(batches: readonly Batch[]): void {
  for (const batch of batches) batch.recycle?.();
  release(
    batches.flatMap((batch) => (batch.isDisposable && !batch.recycle ? batch.columns.flatMap(allBuffersOf) : [])),
  );
}

function allBuffersOf(column: Vector): ArrayBufferView[] {
  return buffersOf(column, column.dictionary && buffersOf(column.dictionary.indices));
}

/** The batches as one, which is disposable if it is a copy. Those that were given away are freed. */
export function joined(batches: readonly Batch[]): Batch {
  if (batches.length === 1) return batches[0];
  const copy = disposable(concatBatches(batches));
  dispose(batches);
  return copy;
}
