import type { Kernels } from '../../../columns/vector/kernels.js';
import type { ByteWriter } from '../../../support/byte-writer.js';

export const MAX_PACKED_WIDTH = 24;

export function writeRun(writer: ByteWriter, value: number, count: number, width: number): void {
  writer.varint(count * 2);
  for (let bit = 0; bit < width; bit += 8) writer.byte((value >>> bit) & 255);
}

/** The RLE and bit-packing hybrid, of the `count` words at the address `values`. */
export function writeHybrid(writer: ByteWriter, kernels: Kernels, values: number, count: number, width: number): void {
  const out = kernels.reserve(count * 4 + 32);
  writer.raw(kernels.bytes(out, kernels.run.writeHybrid(values, count, width, out) - out));
}
