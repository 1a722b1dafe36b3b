// Taking rows by the WebAssembly kernels. Validity is left to the caller.
import { copyOf } from '../../support/bytes.js';
import { freshKernels, type Kernels, type Placed } from './kernels.js';
import { type BytesVector, bytesVector, checkedOffset, type FixedVector, fixedVector } from './vector.js';

type Flat = FixedVector | BytesVector;

/** The kernels are several times quicker for each row, but the whole vector must first be copied to them. */
export function repaysCopying({ data, length }: Flat, count: number): boolean {
  return count >= 512 && count * 8 >= length && data.length + (data.length / length + 4) * count < 2 ** 24;
}

export function gather(vector: Flat, indices: Int32Array): Flat {
  const kernels = freshKernels();
  return gatherPlaced(kernels, kernels.place(vector), indices);
}

export function gatherPlaced(kernels: Kernels, { vector, data, offsets }: Placed, indices: Int32Array): Flat {
  const { run } = kernels;
  const count = indices.length;
  const first = kernels.put(indices);
  const end = first + count * 4;
  const size = vector.kind === 'fixed' ? count * vector.width : checkedOffset(run.sumLengths(offsets, first, end));
  const out = kernels.reserve(size);
  if (vector.kind === 'fixed') {
    run.gatherFixed(data, vector.width, first, end, out);
    return fixedVector(vector.width, count, copyOf(kernels.bytes(out, size)));
  }
  run.gatherBytes(offsets, data, first, end, out, 0);
  const ends = new Int32Array(count + 1);
  ends.set(kernels.words(first, count), 1);
  return bytesVector(ends, copyOf(kernels.bytes(out, size)));
}
