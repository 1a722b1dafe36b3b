// Dealing the rows of a batch out to groups.
import { borrow, giveBack } from '#platform/spare-buffers';
import { bytesOf } from '../../support/bytes.js';
import { disposable } from '../vector/disposable.js';
import { freshKernels, type Kernels } from '../vector/kernels.js';
import { take, takeValidity } from '../vector/select.js';
import {
  type Batch,
  type BytesVector,
  buffersOf,
  bytesVector,
  evenOffsets,
  type FixedVector,
  fixedVector,
  type Vector,
} from '../vector/vector.js';
import { groupRows } from './sort.js';

/** A larger column is not worth the kernels' memory, which does not shrink. */
const MOST_BYTES = 2 ** 24;
/** Spare slots after each group, as the kernels write whole words. */
const GAP = 16;

/** Where each row goes. */
interface Places {
  readonly kernels: Kernels;
  /** The addresses of each row's group and slot. */
  readonly groups: number;
  readonly slots: number;
  readonly counts: readonly number[];
  /** The first slot of each group, and the number of slots. */
  readonly firsts: readonly number[];
}

/** Row `i` goes to group `groups[i]`. Unless one group gets the batch itself, each result is `disposable`. */
export function scatter(batch: Batch, groups: Int32Array, groupCount: number): Batch[] {
  const places = placeRows(groups, groupCount);
  const { kernels, counts } = places;
  if (counts.includes(batch.length)) return counts.map((length) => (length > 0 ? batch : { length, columns: [] }));
  const { top } = kernels;
  const dealt = batch.columns.map((vector) => {
    kernels.top = top;
    if ((vector.kind !== 'fixed' && vector.kind !== 'bytes') || vector.data.length > MOST_BYTES) return undefined;
    return vector.kind === 'fixed' ? scatterFixed(vector, places) : scatterBytes(vector, places);
  });
  let grouped: ReturnType<typeof groupRows> | undefined;
  const rowsOf = (group: number) => {
    grouped ??= groupRows(groups, groupCount);
    return grouped.order.subarray(grouped.starts[group], grouped.starts[group + 1]);
  };
  // Only now, as taking rows needs the kernels for itself.
  const partOf = (vector: Vector, part: Vector | undefined, group: number): Vector => {
    if (!part) return take(vector, rowsOf(group));
    return vector.validity ? { ...part, validity: takeValidity(vector, rowsOf(group)) } : part;
  };
  return counts.map((length, group) =>
    givenAway(
      length,
      batch.columns.map((vector, column) => partOf(vector, dealt[column]?.[group], group)),
    ),
  );
}

function givenAway(length: number, columns: Vector[]): Batch {
  return disposable({ length, columns }, () => giveBack(columns.flatMap((column) => buffersOf(column))));
}

function borrowedCopy(values: ArrayBufferView): Uint8Array {
  const copy = borrow(values.byteLength);
  copy.set(bytesOf(values));
  return copy;
}

function borrowedOffsets(offsets: Int32Array): Int32Array {
  return new Int32Array(borrowedCopy(offsets).buffer, 0, offsets.length);
}

function placeRows(ids: Int32Array, groupCount: number): Places {
  const kernels = freshKernels();
  const [groups, slots, cursors] = [
    kernels.put(ids),
    kernels.reserve(ids.length * 4),
    kernels.put(new Int32Array(groupCount)),
  ];
  kernels.run.takeSlots(groups, ids.length, cursors, slots);
  const counts = [...kernels.words(cursors, groupCount)];
  const firsts = [0];
  for (const count of counts) firsts.push(firsts[firsts.length - 1] + count + GAP);
  kernels.words(cursors, groupCount).set(firsts.slice(0, -1));
  kernels.run.takeSlots(groups, ids.length, cursors, slots);
  return { kernels, groups, slots, counts, firsts };
}

function scatterFixed({ width, length, data }: FixedVector, { kernels, slots, counts, firsts }: Places): FixedVector[] {
  const out = kernels.reserve(firsts[counts.length] * width);
  kernels.run.scatterFixed(slots, length, kernels.put(data), width, out);
  return counts.map((count, group) =>
    fixedVector(width, count, borrowedCopy(kernels.bytes(out + firsts[group] * width, count * width))),
  );
}

function scatterBytes(vector: BytesVector, places: Places): Vector[] {
  const { kernels, groups, slots, counts, firsts } = places;
  const offsets = kernels.put(vector.offsets);
  const width = vector.data.length / vector.length;
  // Codes and ids are often of one length, and then need no passes for their offsets.
  if (kernels.run.longestLength(offsets, vector.length) === width) {
    const even = evenOffsets(Math.max(...counts), width);
    const parts = scatterFixed(fixedVector(width, vector.length, vector.data), places);
    return parts.map(({ length, data }) => bytesVector(borrowedOffsets(even.subarray(0, length + 1)), data));
  }
  const data = kernels.put(vector.data);
  const starts = kernels.reserve(firsts[counts.length] * 4);
  kernels.run.scatterLengths(slots, vector.length, offsets, starts);
  const sizes = counts.map((count, group) => kernels.run.lengthsToOffsets(starts + firsts[group] * 4, count));
  const bases = Int32Array.from(sizes, (size) => kernels.reserve(size));
  const addresses = kernels.reserve(vector.length * 4);
  kernels.run.findAddresses(groups, slots, vector.length, kernels.put(bases), starts, addresses);
  kernels.run.scatterBytes(addresses, vector.length, offsets, data);
  return counts.map((count, group) =>
    bytesVector(
      borrowedOffsets(kernels.words(starts + firsts[group] * 4, count + 1)),
      borrowedCopy(kernels.bytes(bases[group], sizes[group])),
    ),
  );
}
