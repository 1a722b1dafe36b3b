// Numbers distinct values in the order first seen. `slots` is a hash table of 2 ** `bits` entry numbers plus one.
// Each entry has a 64-bit key in `keys`, and its first row in `firsts`. Each kernel returns the number of entries.
import { hashLong, mix } from './hash';
import { compareValues, lengthAt, setWord, shortValue, wordAt } from './words';

function slotOf(key: u64, bits: u32): u32 {
  return u32(mix(key) >> (64 - bits));
}

function keyAt(keys: usize, entry: u32): u64 {
  return load<u64>(keys + (entry << 3));
}

/** For values of four or eight bytes, which are their own keys. */
export function addWords(
  data: usize,
  width: u32,
  from: u32,
  to: u32,
  indices: usize,
  slots: usize,
  bits: u32,
  keys: usize,
  firsts: usize,
  size: u32,
): u32 {
  const kept = u64.MAX_VALUE >> (64 - (width << 3));
  const mask = (u32(1) << bits) - 1;
  for (let row = from; row < to; row++) {
    const key = load<u64>(data + row * width) & kept;
    let slot = slotOf(key, bits);
    let found = wordAt(slots, slot);
    while (found !== 0 && keyAt(keys, found - 1) !== key) {
      slot = (slot + 1) & mask;
      found = wordAt(slots, slot);
    }
    if (found === 0) {
      store<u64>(keys + (size << 3), key);
      setWord(firsts, size, row);
      found = ++size;
      setWord(slots, slot, found);
    }
    setWord(indices, row, found - 1);
  }
  return size;
}

/** A value of up to seven bytes is its own key, under its length. A longer one has a hash, and is compared. */
export function addBytes(
  data: usize,
  offsets: usize,
  from: u32,
  to: u32,
  indices: usize,
  slots: usize,
  bits: u32,
  keys: usize,
  firsts: usize,
  size: u32,
): u32 {
  const mask = (u32(1) << bits) - 1;
  for (let row = from; row < to; row++) {
    const at = data + wordAt(offsets, row);
    const length = lengthAt(offsets, row);
    const key = length < 8 ? shortValue(at, length) | (u64(length) << 56) : hashLong(at, length) | (u64(1) << 63);
    let slot = slotOf(key, bits);
    let found = wordAt(slots, slot);
    while (found !== 0) {
      if (keyAt(keys, found - 1) === key) {
        if (length < 8) break;
        const first = wordAt(firsts, found - 1);
        if (compareValues(at, length, data + wordAt(offsets, first), lengthAt(offsets, first)) === 0) break;
      }
      slot = (slot + 1) & mask;
      found = wordAt(slots, slot);
    }
    if (found === 0) {
      store<u64>(keys + (size << 3), key);
      setWord(firsts, size, row);
      found = ++size;
      setWord(slots, slot, found);
    }
    setWord(indices, row, found - 1);
  }
  return size;
}

/** Clears the table, and enters the `size` keys. */
export function rehash(slots: usize, bits: u32, keys: usize, size: u32): void {
  const mask = (u32(1) << bits) - 1;
  memory.fill(slots, 0, 4 << bits);
  for (let entry: u32 = 0; entry < size; entry++) {
    let slot = slotOf(keyAt(keys, entry), bits);
    while (wordAt(slots, slot) !== 0) slot = (slot + 1) & mask;
    setWord(slots, slot, entry + 1);
  }
}

/** Whether `bytes` of data are one value of `width` again and again. */
export function isConstant(data: usize, width: u32, bytes: u32): bool {
  return compareValues(data, bytes - width, data + width, bytes - width) === 0;
}
