// Taking rows by the WebAssembly kernels. Validity is left to the caller.
import { copyOf } from '../support/bytes.js';
import { freshKernels } from './kernels.js';
import { type BytesVector, bytesVector, checkedOffset, type FixedVector, fixedVector } from './vector.js';

type Flat = FixedVector | BytesVector;

/** The kernels are several times quicker for each row, but the whole vector must first be copied to them. */
export function repaysCopying({ data, length }: Flat, count: number): boolean {
  return count >= 512 && count * 8 >= length && data.length + (data.length / length + 4) * count < 2 ** 24;
}

export function gather(vector: Flat, groups: readonly Int32Array[]): Flat[] {
  const kernels = freshKernels();
  const data = kernels.put(vector.data);
  const starts = vector.kind === 'bytes' ? kernels.put(vector.offsets) : 0;
  const { top, run } = kernels;
  return groups.map((indices) => {
    kernels.top = top;
    const count = indices.length;
    const first = kernels.put(indices);
    const end = first + count * 4;
    const size =
      vector.kind === 'fixed' ? count * vector.width : count && checkedOffset(run.sumLengths(starts, first, end));
    const out = kernels.reserve(size);
    if (vector.kind === 'fixed') {
      if (count > 0) run.gatherFixed(data, vector.width, first, end, out);
      return fixedVector(vector.width, count, copyOf(kernels.bytes(out, size)));
    }
    if (count > 0) run.gatherBytes(starts, data, first, end, out, 0);
    const offsets = new Int32Array(count + 1);
    offsets.set(kernels.words(first, count), 1);
    return bytesVector(offsets, copyOf(kernels.bytes(out, size)));
  });
}
