// Dropping a few rows from columns that nothing else holds: the runs between them move down, and nothing is allocated.

import { filterBatch, indicesOf, take } from '../vector/select.js';
import { type Batch, type BytesVector, type FixedVector, isValid, type Vector, validityOf } from '../vector/vector.js';

/** Below this average length of a run, gathering row by row is quicker. */
const SHORTEST_RUN = 16;

/** Like `filterBatch`, but it may overwrite the batch. */
export function compactBatch(batch: Batch, mask: Uint8Array): Batch {
  /** Pairs of a run's start and end. */
  const runs: number[] = [];
  let length = 0;
  for (let start = mask.indexOf(1); start >= 0; ) {
    const gap = mask.indexOf(0, start);
    const end = gap < 0 ? mask.length : gap;
    length += end - start;
    if (runs.push(start, end) > 64 && length < (runs.length / 2) * SHORTEST_RUN) return filterBatch(batch, mask);
    start = mask.indexOf(1, end);
  }
  // A small result must not keep the whole batch's memory.
  if (length === batch.length || length < batch.length / 2) return filterBatch(batch, mask);
  let indices: Int32Array | undefined;
  const compact = (vector: Vector): Vector => {
    const { validity: before } = vector;
    if (before || vector.kind === 'list' || vector.kind === 'struct') indices ??= indicesOf(mask);
    const kept = indices as Int32Array;
    if (vector.kind === 'list' || vector.kind === 'struct') return take(vector, kept);
    const validity = before && validityOf(length, (i) => isValid(before, kept[i]));
    return { ...(vector.kind === 'fixed' ? compactFixed(vector, runs) : compactBytes(vector, runs)), length, validity };
  };
  return { length, columns: batch.columns.map(compact) };
}

function compactFixed(vector: FixedVector, runs: readonly number[]): FixedVector {
  const { data, width } = vector;
  let at = 0;
  for (let run = 0; run < runs.length; run += 2) {
    data.copyWithin(at, runs[run] * width, runs[run + 1] * width);
    at += (runs[run + 1] - runs[run]) * width;
  }
  return { ...vector, data: data.subarray(0, at) };
}

function compactBytes(vector: BytesVector, runs: readonly number[]): BytesVector {
  const { data, offsets } = vector;
  let slot = 0;
  let at = 0;
  for (let run = 0; run < runs.length; run += 2) {
    const end = runs[run + 1];
    const [from, to] = [offsets[runs[run]], offsets[end]];
    data.copyWithin(at, from, to);
    const shift = from - at;
    for (let row = runs[run]; row < end; row++) offsets[slot++] = offsets[row] - shift;
    at += to - from;
  }
  offsets[slot] = at;
  return { ...vector, offsets: offsets.subarray(0, slot + 1), data: data.subarray(0, at) };
}
