import { Gunzip, Inflate } from 'fflate';
import { concatBytes, crc32, viewOf } from '../../support/bytes.js';
import { MAX_BLOCK_SIZE, type RawDecompressor } from '../shared/codec.js';

/** Input goes in by steps, so that a block which holds too much is stopped early. */
const STEP = 2 ** 14;

function inflateAll(stream: Inflate | Gunzip, bytes: Uint8Array, most: number, parts: Uint8Array[]): Uint8Array {
  if (bytes.length === 0) throw new Error('it is empty');
  let size = 0;
  stream.ondata = (part) => {
    size += part.length;
    if (size > most) throw new Error(`it holds more than ${most} bytes`);
    parts.push(part);
  };
  for (let at = 0; at < bytes.length; at += STEP) stream.push(bytes.subarray(at, at + STEP), at + STEP >= bytes.length);
  return parts.length === 1 ? parts[0] : concatBytes(parts);
}

export const deflate: RawDecompressor = {
  decompress: (bytes, size = MAX_BLOCK_SIZE) => inflateAll(new Inflate(), bytes, size, []),
};

/** The library does not compare checksums. Each member of the stream ends with its own, and then its size. */
export const gzip: RawDecompressor = {
  decompress(bytes, size = MAX_BLOCK_SIZE) {
    const parts: Uint8Array[] = [];
    let checkedParts = 0;
    const checkMember = (end: number) => {
      const sum = parts.slice(checkedParts).reduce((before, part) => crc32(part, before), 0);
      if (sum !== viewOf(bytes).getUint32(end - 8, true)) throw new Error('it fails its checksum');
      checkedParts = parts.length;
    };
    const stream = new Gunzip();
    stream.onmember = checkMember;
    const inflated = inflateAll(stream, bytes, size, parts);
    checkMember(bytes.length);
    return inflated;
  },
};
