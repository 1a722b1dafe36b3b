import type { Kernels, Placed } from '../../../columns/vector/kernels.js';
import { type BytesVector, type FixedVector, fixedVector, int32s } from '../../../columns/vector/vector.js';
import type { ByteWriter } from '../../../support/byte-writer.js';
import type { LeafField } from '../file-schema.js';
import { PHYSICAL } from '../metadata.js';

type Values = FixedVector | BytesVector;

/** The values as the column stores them. Only decimals differ from their vectors. */
export function toPhysical(values: Values, { type, leaf }: LeafField): Values {
  if (type.kind !== 'decimal') return values;
  const { length, data } = values;
  const width = leaf.width as number;
  if (leaf.physical === PHYSICAL.fixedLenByteArray) {
    const bigEndian = new Uint8Array(length * width);
    for (let i = 0; i < length; i++) {
      for (let byte = 0; byte < width; byte++) bigEndian[i * width + byte] = data[i * 16 + width - 1 - byte];
    }
    return fixedVector(width, length, bigEndian);
  }
  const [from, to, words] = [int32s(values as FixedVector), new Int32Array((length * width) / 4), width / 4];
  for (let i = 0; i < length; i++) for (let word = 0; word < words; word++) to[i * words + word] = from[i * 4 + word];
  return fixedVector(width, length, to);
}

export function plainSize(values: Values, start = 0, end: number = values.length): number {
  if (values.kind === 'fixed') return (end - start) * values.width;
  return values.offsets[end] - values.offsets[start] + (end - start) * 4;
}

export function writePlain(
  writer: ByteWriter,
  kernels: Kernels,
  { vector, data, offsets }: Placed,
  start: number,
  end: number,
  physical: number,
): void {
  if (physical === PHYSICAL.boolean) {
    const bits = new Uint8Array((end - start + 7) >>> 3);
    for (let i = 0; i < end - start; i++) bits[i >>> 3] |= vector.data[start + i] << (i & 7);
    writer.raw(bits);
  } else if (vector.kind === 'fixed') writer.raw(vector.data.subarray(start * vector.width, end * vector.width));
  else {
    const size = plainSize(vector, start, end);
    const out = kernels.reserve(size);
    kernels.run.writePlainBytes(data, offsets, start, end, out);
    writer.raw(kernels.bytes(out, size));
  }
}
