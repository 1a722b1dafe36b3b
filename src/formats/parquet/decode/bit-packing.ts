import type { ByteReader } from '../../../support/byte-reader.js';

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

/** The deprecated BIT_PACKED levels, which run from the most significant bit. */
export function readLegacyPacked(reader: ByteReader, width: number, count: number): Int32Array {
  const bytes = reader.raw(Math.ceil((count * width) / 8));
  const out = new Int32Array(count);
  for (let i = 0, bit = 0; i < count; i++) {
    let value = 0;
    for (const end = bit + width; bit < end; bit++) value = (value << 1) | ((bytes[bit >>> 3] >>> (7 - (bit & 7))) & 1);
    out[i] = value;
  }
  return out;
}
