// Dealing the rows of a batch out to groups.
import { copyOf } from '../../support/bytes.js';
import { freshKernels, type Kernels } from '../vector/kernels.js';
import { take, takeValidity } from '../vector/select.js';
import {
  type Batch,
  type BytesVector,
  bytesVector,
  type FixedVector,
  fixedVector,
  type Vector,
} from '../vector/vector.js';
import { groupRows } from './sort.js';

/** A larger column is not worth the kernels' memory, which does not shrink. */
const MOST_BYTES = 2 ** 24;

/** Row `i` goes to group `groups[i]`. Unless one group gets the batch itself, each result has buffers of its own. */
export function scatter(batch: Batch, groups: Int32Array, groupCount: number): Batch[] {
  const counts = countGroups(groups, groupCount);
  if (counts.includes(batch.length)) return counts.map((length) => (length > 0 ? batch : { length, columns: [] }));
  let grouped: ReturnType<typeof groupRows> | undefined;
  const rowsOf = (group: number) => {
    grouped ??= groupRows(groups, groupCount);
    return grouped.order.subarray(grouped.starts[group], grouped.starts[group + 1]);
  };
  const columns = batch.columns.map((vector): Vector[] => {
    if ((vector.kind !== 'fixed' && vector.kind !== 'bytes') || vector.data.length > MOST_BYTES)
      return counts.map((_, group) => take(vector, rowsOf(group)));
    const kernels = freshKernels();
    const placed = kernels.put(groups);
    const parts =
      vector.kind === 'fixed'
        ? scatterFixed(kernels, vector, placed, counts)
        : scatterBytes(kernels, vector, placed, counts);
    if (vector.validity === null) return parts;
    return parts.map((part, group) => ({ ...part, validity: takeValidity(vector, rowsOf(group)) }));
  });
  return counts.map((length, group) => ({ length, columns: columns.map((parts) => parts[group]) }));
}

function countGroups(groups: Int32Array, groupCount: number): number[] {
  const kernels = freshKernels();
  const counts = kernels.put(new Int32Array(groupCount));
  kernels.run.countGroups(kernels.put(groups), groups.length, counts);
  return [...kernels.words(counts, groupCount)];
}

function scatterFixed(kernels: Kernels, vector: FixedVector, groups: number, counts: readonly number[]): Vector[] {
  const { width, length } = vector;
  const starts = counts.map((count) => kernels.reserve(count * width));
  kernels.run.scatterFixed(groups, length, kernels.put(vector.data), width, kernels.put(Int32Array.from(starts)));
  return counts.map((count, group) => fixedVector(width, count, copyOf(kernels.bytes(starts[group], count * width))));
}

function scatterBytes(kernels: Kernels, vector: BytesVector, groups: number, counts: readonly number[]): Vector[] {
  const { data, offsets } = kernels.place(vector);
  const sums = kernels.put(new Int32Array(counts.length));
  kernels.run.sumGroupLengths(groups, vector.length, offsets, sums);
  const sizes = kernels.words(sums, counts.length).slice();
  const starts = counts.map((count, group) => [kernels.reserve(sizes[group]), kernels.reserve((count + 1) * 4)]);
  for (const [, firstOffset] of starts) kernels.words(firstOffset, 1)[0] = 0;
  kernels.run.scatterBytes(groups, vector.length, offsets, data, kernels.put(Int32Array.from(starts.flat())));
  return starts.map(([bytes, firstOffset], group) =>
    bytesVector(
      new Int32Array(copyOf(kernels.bytes(firstOffset, (counts[group] + 1) * 4)).buffer),
      copyOf(kernels.bytes(bytes, sizes[group])),
    ),
  );
}
