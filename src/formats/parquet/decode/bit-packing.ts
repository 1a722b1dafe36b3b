import type { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError } from '../../../support/errors.js';

export function bitWidthOf(greatest: number): number {
  return 32 - Math.clz32(greatest);
}

/** Up to 32 bits, least significant first, from any bit position. Bytes past the end read as zero. */
export function readBits(bytes: Uint8Array, bit: number, width: number): number {
  const at = Math.floor(bit / 8);
  const shift = bit - at * 8;
  const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  const value = shift === 0 ? word : (word >>> shift) | (bytes[at + 4] << (32 - shift));
  return width === 32 ? value : value & ((1 << width) - 1);
}

function unpack(view: DataView, start: number, width: number, out: Int32Array, at: number, count: number): void {
  const mask = (1 << width) - 1;
  for (let i = 0, bit = 0; i < count; i++, bit += width) {
    out[at + i] = (view.getInt32(start + (bit >>> 3), true) >>> (bit & 7)) & mask;
  }
}

/** Reads `count` values of the RLE and bit-packing hybrid into the start of `out`. */
export function readHybrid(reader: ByteReader, width: number, out: Int32Array, count: number): void {
  if (width > 32) throw new CorruptFileError(`a page has values of ${width} bits`);
  const { bytes } = reader;
  for (let at = 0; at < count; ) {
    const header = reader.varint();
    const isPacked = header % 2 === 1;
    const run = Math.min(Math.floor(header / 2) * (isPacked ? 8 : 1), count - at);
    const start = reader.advance(Math.ceil(((isPacked ? run : 1) * width) / 8));
    if (!isPacked || width === 0) out.fill(readBits(bytes, start * 8, width), at, at + run);
    else {
      // A 32-bit read serves every value but the widest, and the last few of the page.
      const reachable = width > 25 ? 0 : Math.floor((Math.min(bytes.length - start - 4, 2 ** 27) * 8) / width);
      const quick = Math.max(0, Math.min(run, reachable));
      unpack(reader.view, start, width, out, at, quick);
      for (let i = quick; i < run; i++) out[at + i] = readBits(bytes, start * 8 + i * width, width);
    }
    at += run;
  }
}

/** The deprecated BIT_PACKED levels, which run from the most significant bit. */
export function readLegacyPacked(reader: ByteReader, width: number, out: Int32Array, count: number): void {
  const bytes = reader.raw(Math.ceil((count * width) / 8));
  for (let i = 0, bit = 0; i < count; i++) {
    let value = 0;
    for (const end = bit + width; bit < end; bit++) value = (value << 1) | ((bytes[bit >>> 3] >>> (7 - (bit & 7))) & 1);
    out[i] = value;
  }
}

let scratch = new Int32Array(0);

/** Room for one page's levels or indices, reused so that it stays in the processor's cache. */
export function scratchFor(count: number): Int32Array {
  if (count > 2 ** 20) return new Int32Array(count);
  if (scratch.length < count) scratch = new Int32Array(count * 2);
  return scratch;
}
