// New vectors from parts of others: slice, take and concatenate.
import { allocate, concatBytes, copyRange, viewOf } from '../../support/bytes.js';
import { gather, repaysCopying } from './gather.js';
import { shiftOffsets } from './shift-offsets.js';
import {
  type Batch,
  type BytesVector,
  bytesVector,
  checkedOffset,
  type FixedVector,
  fixedVector,
  isValid,
  type ListVector,
  listVector,
  type StructVector,
  structVector,
  type Vector,
} from './vector.js';

/** The bits from `start` on; a view where that is possible. */
export function sliceBits(bits: Uint8Array | null, start: number, length: number): Uint8Array | null {
  if (bits === null) return null;
  const [first, shift, count] = [start >>> 3, start & 7, (length + 7) >>> 3];
  if (shift === 0) return bits.subarray(first, first + count);
  const sliced = new Uint8Array(count);
  for (let i = 0; i < count; i++) sliced[i] = (bits[first + i] >>> shift) | ((bits[first + i + 1] ?? 0) << (8 - shift));
  return sliced;
}

export function rebasedOffsets(offsets: Int32Array, start: number, end: number): Int32Array {
  const base = offsets[start];
  if (base === 0) return offsets.subarray(start, end + 1);
  const rebased = new Int32Array(allocate((end - start + 1) * 4).buffer);
  shiftOffsets(offsets.subarray(start, end + 1), -base, rebased, 0);
  return rebased;
}

/** Shares the data of the original. */
export function slice(vector: Vector, start: number, end: number): Vector {
  if (start === 0 && end === vector.length) return vector;
  const validity = sliceBits(vector.validity, start, end - start);
  if (vector.kind === 'fixed') {
    return fixedVector(
      vector.width,
      end - start,
      vector.data.subarray(start * vector.width, end * vector.width),
      validity,
    );
  }
  if (vector.kind === 'struct') {
    return structVector(
      end - start,
      vector.children.map((child) => slice(child, start, end)),
      validity,
    );
  }
  const offsets = rebasedOffsets(vector.offsets, start, end);
  const [from, to] = [vector.offsets[start], vector.offsets[end]];
  if (vector.kind === 'bytes') return bytesVector(offsets, vector.data.subarray(from, to), validity);
  return listVector(offsets, slice(vector.elements, from, to), validity);
}

/** The slots at `indices`, in that order. */
export function take(vector: Vector, indices: Int32Array): Vector {
  const validity = takeValidity(vector, indices);
  if ((vector.kind === 'fixed' || vector.kind === 'bytes') && repaysCopying(vector, indices.length)) {
    return { ...gather(vector, indices), validity };
  }
  if (vector.kind === 'fixed') return fixedVector(vector.width, indices.length, takeFixed(vector, indices), validity);
  if (vector.kind === 'struct') {
    return structVector(
      indices.length,
      vector.children.map((child) => take(child, indices)),
      validity,
    );
  }
  const offsets = takeOffsets(vector.offsets, indices);
  if (vector.kind === 'bytes') return bytesVector(offsets, takeBytes(vector, indices, offsets), validity);
  const elements = new Int32Array(offsets[indices.length]);
  for (let i = 0, at = 0; i < indices.length; i++) {
    for (let from = vector.offsets[indices[i]]; at < offsets[i + 1]; ) elements[at++] = from++;
  }
  return listVector(offsets, take(vector.elements, elements), validity);
}

export function takeValidity({ validity }: Vector, indices: Int32Array): Uint8Array | null {
  if (!validity) return null;
  const taken = new Uint8Array((indices.length + 7) >>> 3);
  return takeBits(validity, indices, taken) === indices.length ? null : taken;
}

/** Returns how many are set. */
function takeBits(from: Uint8Array, indices: Int32Array, to: Uint8Array): number {
  let count = 0;
  for (let i = 0; i < indices.length; i++) {
    const bit = (from[indices[i] >>> 3] >>> (indices[i] & 7)) & 1;
    to[i >>> 3] |= bit << (i & 7);
    count += bit;
  }
  return count;
}

function takeOffsets(source: Int32Array, indices: Int32Array): Int32Array {
  const offsets = new Int32Array(indices.length + 1);
  let total = 0;
  for (let i = 0; i < indices.length; i++) {
    total += source[indices[i] + 1] - source[indices[i]];
    offsets[i + 1] = total;
  }
  checkedOffset(total);
  return offsets;
}

function takeFixed({ width, data }: FixedVector, indices: Int32Array): Uint8Array {
  const taken = allocate(indices.length * width);
  if ((width === 4 || width === 8) && data.byteOffset % 4 === 0) {
    const from = new Int32Array(data.buffer, data.byteOffset, data.length / 4);
    (width === 4 ? takeWords : takeWordPairs)(from, indices, new Int32Array(taken.buffer));
  } else {
    const [from, to] = [viewOf(data), viewOf(taken)];
    for (let i = 0; i < indices.length; i++) copyRange(from, indices[i] * width, width, to, i * width);
  }
  return taken;
}

function takeWords(from: Int32Array, indices: Int32Array, to: Int32Array): void {
  for (let i = 0; i < indices.length; i++) to[i] = from[indices[i]];
}

function takeWordPairs(from: Int32Array, indices: Int32Array, to: Int32Array): void {
  for (let i = 0; i < indices.length; i++) {
    const at = indices[i] * 2;
    to[i * 2] = from[at];
    to[i * 2 + 1] = from[at + 1];
  }
}

function takeBytes(vector: BytesVector, indices: Int32Array, offsets: Int32Array): Uint8Array {
  const data = allocate(offsets[indices.length]);
  copySlots(viewOf(vector.data), vector.offsets, indices, viewOf(data), offsets);
  return data;
}

function copySlots(from: DataView, starts: Int32Array, indices: Int32Array, to: DataView, offsets: Int32Array): void {
  for (let i = 0; i < indices.length; i++)
    copyRange(from, starts[indices[i]], offsets[i + 1] - offsets[i], to, offsets[i]);
}

/** Always copies, so the result shares nothing with its parts and can be transferred. */
export function concat(parts: readonly Vector[]): Vector {
  const [first] = parts;
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const validity = concatValidity(parts, length);
  if (first.kind === 'fixed') {
    return fixedVector(first.width, length, concatBytes((parts as FixedVector[]).map((part) => part.data)), validity);
  }
  if (first.kind === 'struct') {
    const children = first.children.map((_, index) =>
      concat((parts as StructVector[]).map((part) => part.children[index])),
    );
    return structVector(length, children, validity);
  }
  const offsets = concatOffsets(parts as BytesVector[], length);
  if (first.kind === 'bytes')
    return bytesVector(offsets, concatBytes((parts as BytesVector[]).map((part) => part.data)), validity);
  return listVector(offsets, concat((parts as ListVector[]).map((part) => part.elements)), validity);
}

function concatOffsets(parts: readonly BytesVector[], length: number): Int32Array {
  const offsets = new Int32Array(allocate((length + 1) * 4).buffer);
  let [at, base] = [0, 0];
  for (const { offsets: source, length: count } of parts) {
    if (base === 0) offsets.set(source, at);
    else shiftOffsets(source, base, offsets, at);
    at += count;
    base = checkedOffset(base + source[count]);
  }
  return offsets;
}

function concatValidity(parts: readonly Vector[], length: number): Uint8Array | null {
  if (parts.every((part) => part.validity === null)) return null;
  const joined = new Uint8Array((length + 7) >>> 3).fill(255);
  let at = 0;
  for (const { validity, length: count } of parts) {
    for (let i = 0; validity !== null && i < count; i++) {
      if (!isValid(validity, i)) joined[(at + i) >>> 3] &= ~(1 << ((at + i) & 7));
    }
    at += count;
  }
  return joined;
}

/** Many times as fast as `Int32Array.from`, which goes through an iterator. */
export function indicesBy(length: number, indexAt: (slot: number) => number): Int32Array {
  const indices = new Int32Array(length);
  for (let slot = 0; slot < length; slot++) indices[slot] = indexAt(slot);
  return indices;
}

/** The indices at which `mask` equals `wanted`. A mask holds a 0 or 1 for each row. */
export function indicesOf(mask: Uint8Array, wanted: 0 | 1 = 1): Int32Array {
  const indices = new Int32Array(mask.length + 1);
  let count = 0;
  for (let i = 0; i < mask.length; i++) {
    indices[count] = i;
    count += mask[i] ^ wanted ^ 1;
  }
  return indices.subarray(0, count);
}

/** The indices of the slots that hold a value. */
export function validIndices({ validity, length }: Vector): Int32Array {
  const indices = new Int32Array(length + 1);
  let count = 0;
  for (let i = 0; i < length; i++) {
    indices[count] = i;
    count += isValid(validity, i) ? 1 : 0;
  }
  return indices.subarray(0, count);
}

export function sliceBatch(batch: Batch, start: number, end: number): Batch {
  return { length: end - start, columns: batch.columns.map((column) => slice(column, start, end)) };
}

/** The batch in pieces of at most `rows` rows. */
export function* splitBatch(batch: Batch, rows: number): Generator<Batch> {
  for (let start = 0; start < batch.length; start += rows)
    yield sliceBatch(batch, start, Math.min(start + rows, batch.length));
}

export function takeBatch(batch: Batch, indices: Int32Array): Batch {
  return { length: indices.length, columns: batch.columns.map((column) => take(column, indices)) };
}

/** The rows at which `mask` equals `wanted`. */
export function filterBatch(batch: Batch, mask: Uint8Array, wanted: 0 | 1 = 1): Batch {
  if (!mask.includes(wanted ^ 1)) return batch;
  const indices = indicesOf(mask, wanted);
  // Where few rows go, copying the long runs between them beats gathering row by row.
  if (batch.length - indices.length > batch.length / 400) return takeBatch(batch, indices);
  const runs: Batch[] = [];
  for (let start = mask.indexOf(wanted); start >= 0; ) {
    const gap = mask.indexOf(wanted ^ 1, start);
    runs.push(sliceBatch(batch, start, gap < 0 ? batch.length : gap));
    start = gap < 0 ? -1 : mask.indexOf(wanted, gap);
  }
  return concatBatches(runs);
}

/** Needs at least one batch, and returns a lone one as it is. */
export function concatBatches(batches: readonly Batch[]): Batch {
  if (batches.length === 1) return batches[0];
  return {
    length: batches.reduce((sum, batch) => sum + batch.length, 0),
    columns: batches[0].columns.map((_, index) => concat(batches.map((batch) => batch.columns[index]))),
  };
}
