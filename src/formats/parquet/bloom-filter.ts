import { type BytesVector, type FixedVector, isValid } from '../../columns/vector/vector.js';
import { bytesOf, viewOf } from '../../support/bytes.js';
import { CorruptFileError, ValidationError } from '../../support/errors.js';
import { multiplyHigh, xxHash64 } from './xxhash64.js';

const BLOCK_BYTES = 32;
const BLOCK_WORDS = 8;
/** Parquet's C++ reader refuses a larger filter. */
const MAX_BYTES = 128 * 2 ** 20;
const SALT = Int32Array.of(
  0x47b6137b,
  0x44974d91,
  0x8824ad5b,
  0xa2b7289d,
  0x705495c7,
  0x2df1424b,
  0x9efc4947,
  0x5c6bfb31,
);

/**
 * The bitset of a split-block bloom filter over values in their plain encoding, without length prefixes. Its size is
 * the least power of two that gives the false positive probability `fpp`, within `maxBytes` but at least one block.
 */
export function buildBloomFilter(
  values: FixedVector | BytesVector,
  options: { maxBytes: number; fpp: number },
): Uint8Array {
  const { maxBytes, fpp } = options;
  if (!(fpp > 0 && fpp < 1)) {
    throw new ValidationError(`The false positive probability of a bloom filter must be between 0 and 1, not ${fpp}.`);
  }
  const hashes = distinctHashes(values);
  // The usual estimate for a filter that sets eight bits per value.
  const wanted = -(hashes.length / 2) / Math.log1p(-(fpp ** (1 / BLOCK_WORDS)));
  let size = BLOCK_BYTES;
  while (size < wanted && size * 2 <= Math.min(maxBytes, MAX_BYTES)) size *= 2;

  const words = new Int32Array(size / 4);
  for (let i = 0; i < hashes.length; i += 2) {
    const first = multiplyHigh(hashes[i], size / BLOCK_BYTES) * BLOCK_WORDS;
    for (let word = 0; word < BLOCK_WORDS; word++) words[first + word] |= maskOf(hashes[i + 1], word);
  }
  return bytesOf(words);
}

/** False only if the value is certainly absent. */
export function bloomMayContain(bitset: Uint8Array, plainValue: Uint8Array): boolean {
  if (bitset.length === 0 || bitset.length % BLOCK_BYTES !== 0) {
    throw new CorruptFileError('a bloom filter is not made of whole blocks');
  }
  const { high, low } = xxHash64(viewOf(plainValue), 0, plainValue.length);
  const view = viewOf(bitset);
  const start = multiplyHigh(high, bitset.length / BLOCK_BYTES) * BLOCK_BYTES;
  for (let word = 0; word < BLOCK_WORDS; word++) {
    if ((view.getInt32(start + 4 * word, true) & maskOf(low, word)) === 0) return false;
  }
  return true;
}

function maskOf(low: number, word: number): number {
  return 1 << (Math.imul(low, SALT[word]) >>> 27);
}

/** Pairs of a high and a low half. */
function distinctHashes(values: FixedVector | BytesVector): Int32Array {
  const view = viewOf(values.data);
  const hashes = new Int32Array(2 * values.length);
  // Open addressing, at most half full. A slot holds the end of its pair in `hashes`, or 0.
  const slots = new Int32Array(2 ** (33 - Math.clz32(values.length)));
  const mask = slots.length - 1;
  let used = 0;
  for (let i = 0; i < values.length; i++) {
    if (!isValid(values.validity, i)) continue;
    const { high, low } =
      values.kind === 'fixed'
        ? xxHash64(view, i * values.width, (i + 1) * values.width)
        : xxHash64(view, values.offsets[i], values.offsets[i + 1]);
    let slot = low & mask;
    while (slots[slot] !== 0 && (hashes[slots[slot] - 2] !== high || hashes[slots[slot] - 1] !== low)) {
      slot = (slot + 1) & mask;
    }
    if (slots[slot] !== 0) continue;
    hashes[used++] = high;
    hashes[used++] = low;
    slots[slot] = used;
  }
  return hashes.subarray(0, used);
}
