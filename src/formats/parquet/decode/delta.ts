import type { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError } from '../../../support/errors.js';
import { readBits } from './bit-packing.js';

function halves(value: bigint): [low: number, high: number] {
  return [Number(BigInt.asUintN(32, value)), Number(BigInt.asIntN(32, value >> 32n))];
}

/** Reads `count` DELTA_BINARY_PACKED integers, as one 32-bit word each or as two. Sums wrap around, as the format says. */
export function readDeltas(reader: ByteReader, count: number, wordsPerValue: 1 | 2): Int32Array {
  const blockSize = reader.varint();
  const miniblocks = reader.varint();
  const perMiniblock = blockSize / miniblocks;
  if (reader.varint() !== count || !(perMiniblock > 0) || perMiniblock % 8 !== 0) {
    throw new CorruptFileError('a delta-encoded page has a bad header');
  }
  const out = new Int32Array(count * wordsPerValue);
  let [low, high] = halves(reader.zigzag64());
  out.set([low, high].slice(0, Math.min(wordsPerValue, out.length)));
  for (let at = 1; at < count; ) {
    const [minLow, minHigh] = halves(reader.zigzag64());
    for (const width of reader.raw(miniblocks)) {
      if (at >= count) break;
      if (width > 64) throw new CorruptFileError(`a page has deltas of ${width} bits`);
      const run = Math.min(perMiniblock, count - at);
      let bit = reader.advance(Math.ceil((run * width) / 8)) * 8;
      // The last miniblock is padded, though not by every writer at the end of a page.
      reader.position = Math.min(bit / 8 + (perMiniblock * width) / 8, reader.bytes.length);
      for (const end = at + run; at < end; at++, bit += width) {
        const sum = low + minLow + (readBits(reader.bytes, bit, Math.min(width, 32)) >>> 0);
        low = sum >>> 0;
        out[at * wordsPerValue] = low;
        if (wordsPerValue === 1) continue;
        high =
          (high +
            minHigh +
            Math.floor(sum / 2 ** 32) +
            (width > 32 ? readBits(reader.bytes, bit + 32, width - 32) : 0)) |
          0;
        out[at * 2 + 1] = high;
      }
    }
  }
  return out;
}
