import type { ByteWriter } from '../../../support/byte-writer.js';

export const MAX_PACKED_WIDTH = 24;

export function writeRun(writer: ByteWriter, value: number, count: number, width: number): void {
  writer.varint(count * 2);
  for (let bit = 0; bit < width; bit += 8) writer.byte((value >>> bit) & 255);
}

/** The RLE and bit-packing hybrid. Values are looked at in eights, as packed runs must be whole eights. */
export function writeHybrid(writer: ByteWriter, values: Int32Array, start: number, end: number, width: number): void {
  // A run pays only where it saves more than the two headers that it costs.
  const shortestRun = width >= 4 ? 8 : 32;
  let packedFrom = start;
  for (let at = start; at + shortestRun <= end; ) {
    const value = values[at];
    let stop = at + 1;
    while (stop < end && values[stop] === value) stop++;
    if (stop - at < shortestRun) {
      at += 8;
      continue;
    }
    writePacked(writer, values, packedFrom, at, width);
    writeRun(writer, value, stop - at, width);
    at = stop;
    packedFrom = stop;
  }
  writePacked(writer, values, packedFrom, end, width);
}

function writePacked(writer: ByteWriter, values: Int32Array, start: number, end: number, width: number): void {
  if (start === end) return;
  const groups = (end - start + 7) >>> 3;
  writer.varint(groups * 2 + 1);
  writer.reserve(groups * width + 4);
  const { view } = writer;
  let at = writer.length;
  let word = 0;
  let bits = 0;
  for (let i = start; i < end; i++) {
    const value = values[i];
    word |= value << bits;
    bits += width;
    if (bits >= 32) {
      view.setInt32(at, word, true);
      at += 4;
      bits -= 32;
      word = value >>> (width - bits);
    }
  }
  view.setInt32(at, word, true);
  writer.length += groups * width;
  writer.bytes.fill(0, at + 4, writer.length);
}
