// Dropping a few rows from columns that nothing else holds: the runs between them move down, and nothing is allocated.

import { filterBatch, indicesBy, sliceBatch, take, takeValidity } from '../vector/select.js';
import type { Batch, BytesVector, FixedVector, Vector } from '../vector/vector.js';

/** The rows that stay. */
export interface Runs {
  /** Pairs of a run's start and end. */
  readonly bounds: Int32Array;
  readonly length: number;
}

/** Below this average length of a run, gathering row by row is quicker. */
const SHORTEST_RUN = 6;
/** Below this, a loop moves a run's words sooner than a call. */
const SHORTEST_CALL = 48;

/** Like `filterBatch`, but it may overwrite the batch. */
export function compactBatch(batch: Batch, mask: Uint8Array): Batch {
  const bounds: number[] = [];
  let length = 0;
  for (let start = mask.indexOf(1); start >= 0; ) {
    const gap = mask.indexOf(0, start);
    const end = gap < 0 ? mask.length : gap;
    length += end - start;
    if (bounds.push(start, end) > 64 && length < (bounds.length / 2) * SHORTEST_RUN) return filterBatch(batch, mask);
    start = mask.indexOf(1, end);
  }
  // A small result must not keep the whole batch's memory.
  if (length === batch.length || length < batch.length / 2) return filterBatch(batch, mask);
  const runs = { bounds: Int32Array.from(bounds), length };
  return { length, columns: batch.columns.map((vector) => compactVector(vector, runs)) };
}

/** For `rows` rows from the position `first` on, of which `dropped` are some; `undefined` unless they are few. */
export function runsWithout(dropped: Float64Array, first: number, rows: number): Runs | undefined {
  if (dropped.length === 0 || dropped.length * SHORTEST_RUN > rows) return undefined;
  const bounds = new Int32Array(2 * dropped.length + 2);
  for (let i = 0; i < dropped.length; i++) {
    bounds[2 * i + 1] = dropped[i] - first;
    bounds[2 * i + 2] = dropped[i] - first + 1;
  }
  bounds[bounds.length - 1] = rows;
  return { bounds, length: rows - dropped.length };
}

/** At most one row in this many, and rows are picked one by one. */
export const FEW = 16;

export function areFew({ length }: Runs, rows: number): boolean {
  return length * FEW <= rows;
}

/** The rows of a mask, if they are few. */
export function fewRuns(mask: Uint8Array): Runs | undefined {
  const bounds: number[] = [];
  for (let row = mask.indexOf(1); row >= 0; row = mask.indexOf(1, row + 1))
    if (bounds.push(row, row + 1) * FEW > 2 * mask.length) return undefined;
  return { bounds: Int32Array.from(bounds), length: bounds.length / 2 };
}

/** A run for each of some ascending rows, counted from `first`. */
export function runsOfRows(rows: Int32Array, first = 0): Runs {
  return { bounds: indicesBy(rows.length * 2, (at) => rows[at >>> 1] - first + (at & 1)), length: rows.length };
}

/** Rows `start` to `end`, or their `runs`. It may overwrite the batch. */
export function rowsOf(batch: Batch, start: number, end: number, runs: Runs | undefined): Batch {
  const all = sliceBatch(batch, start, end);
  return runs ? { length: runs.length, columns: all.columns.map((vector) => compactVector(vector, runs)) } : all;
}

/** It may overwrite the vector. */
export function compactVector(vector: Vector, runs: Runs): Vector {
  const { length, bounds } = runs;
  if (vector.kind === 'list' || vector.kind === 'struct' || areFew(runs, vector.length))
    return take(vector, indicesIn(runs));
  const validity = compactValidity(vector, runs);
  return { ...(vector.kind === 'fixed' ? compactFixed(vector, runs) : compactBytes(vector, bounds)), length, validity };
}

export function indicesIn({ bounds, length }: Runs): Int32Array {
  const indices = new Int32Array(length);
  for (let run = 0, at = 0; run < bounds.length; run += 2)
    for (let row = bounds[run]; row < bounds[run + 1]; row++) indices[at++] = row;
  return indices;
}

function compactValidity(vector: Vector, runs: Runs): Uint8Array | null {
  const { validity, length } = vector;
  if (!validity) return null;
  let nulls = 0;
  while (nulls < length && validity[nulls >>> 3] === 0) nulls += 8;
  return nulls >= length ? validity.subarray(0, (runs.length + 7) >>> 3) : takeValidity(vector, indicesIn(runs));
}

function compactFixed(vector: FixedVector, { bounds, length }: Runs): FixedVector {
  const { data, width } = vector;
  if (width % 4 === 0 && data.byteOffset % 4 === 0 && length < (bounds.length / 2) * SHORTEST_CALL)
    moveWords(new Int32Array(data.buffer, data.byteOffset, data.length / 4), width / 4, bounds);
  else {
    for (let run = 0, at = 0; run < bounds.length; run += 2) {
      data.copyWithin(at, bounds[run] * width, bounds[run + 1] * width);
      at += (bounds[run + 1] - bounds[run]) * width;
    }
  }
  return { ...vector, data: data.subarray(0, length * width) };
}

function moveWords(words: Int32Array, perRow: number, bounds: Int32Array): void {
  for (let run = 0, at = 0; run < bounds.length; run += 2)
    for (let from = bounds[run] * perRow, end = bounds[run + 1] * perRow; from < end; ) words[at++] = words[from++];
}

function compactBytes(vector: BytesVector, bounds: Int32Array): BytesVector {
  const { data, offsets } = vector;
  let slot = 0;
  let at = 0;
  for (let run = 0; run < bounds.length; run += 2) {
    const end = bounds[run + 1];
    const from = offsets[bounds[run]];
    const to = offsets[end];
    if (to > from) data.copyWithin(at, from, to);
    const shift = from - at;
    for (let row = bounds[run]; row < end; row++) offsets[slot++] = offsets[row] - shift;
    at += to - from;
  }
  offsets[slot] = at;
  return { ...vector, offsets: offsets.subarray(0, slot + 1), data: data.subarray(0, at) };
}
