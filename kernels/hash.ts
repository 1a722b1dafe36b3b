import { lengthAt, setWord, shortValue, wordAt } from './words';

const GOLDEN: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

/** The high bits are the best mixed. */
export function mix(word: u64): u64 {
  return (word ^ (word >> 32)) * GOLDEN;
}

/** For eight bytes or more. */
export function hashLong(at: usize, length: u32): u64 {
  const last = at + length - 8;
  let hash = u64(length);
  for (; at < last; at += 8) hash = mix(hash ^ load<u64>(at));
  return mix(hash ^ load<u64>(last));
}

/** A 32-bit hash of each byte array. Up to four bytes, no two arrays of one length share a hash. */
export function hashKeys(offsets: usize, count: u32, data: usize, out: usize): void {
  const base = data - wordAt(offsets, 0);
  for (let i: u32 = 0; i < count; i++) {
    const at = base + wordAt(offsets, i);
    const length = lengthAt(offsets, i);
    if (length <= 4) {
      const product = (u32(shortValue(at, length)) + length) * 0x9e3779b1;
      const folded = (product ^ (product >> 16)) * 0x85ebca6b;
      setWord(out, i, folded ^ (folded >> 15));
    } else setWord(out, i, u32(mix(length < 8 ? mix(shortValue(at, length)) : hashLong(at, length)) >> 32));
  }
}

/**
 * Lists the rows, counted from `first`, whose hash has its bit set among the `words` of a sieve. Returns how many there
 * are. `out` needs room for all.
 */
export function siftHashes(hashes: usize, count: u32, sieve: usize, words: u32, first: u32, out: usize): u32 {
  let passed: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const hash = wordAt(hashes, i);
    if ((wordAt(sieve, (hash >> 5) & (words - 1)) >> hash) & 1) setWord(out, passed++, first + i);
  }
  return passed;
}
