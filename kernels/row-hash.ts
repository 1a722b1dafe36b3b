// A 64-bit hash of each row, into which one column after another is mixed. A `validity` of 0 means that none is null.
import { lengthAt, shortValue, wordAt } from './words';

/** No length is this, and no tag of a value. */
const NULL: u64 = ~u64(0);

/** SplitMix64's finalizer. With a single round, flipping two bits of one word could undo a sign in the next. */
function scramble(word: u64): u64 {
  word = (word ^ (word >> 30)) * ((u64(0xbf58476d) << 32) | 0x1ce4e5b9);
  word = (word ^ (word >> 27)) * ((u64(0x94d049bb) << 32) | 0x133111eb);
  return word ^ (word >> 31);
}

function isNull(validity: usize, slot: u32): bool {
  return validity !== 0 && ((u32(load<u8>(validity + (slot >> 3))) >> (slot & 7)) & 1) === 0;
}

function mixRange(hash: u64, at: usize, length: u32): u64 {
  for (; length >= 8; at += 8, length -= 8) hash = inline.always(scramble(hash ^ load<u64>(at)));
  return length === 0 ? hash : inline.always(scramble(hash ^ shortValue(at, length)));
}

export function seedHashes(hashes: usize, count: u32, low: u32, high: u32): void {
  for (let slot: u32 = 0; slot < count; slot++) store<u64>(hashes + (slot << 3), (u64(high) << 32) | low);
}

function mixWords<T>(hashes: usize, count: u32, data: usize): void {
  for (const end = hashes + (count << 3); hashes < end; hashes += 8, data += sizeof<T>())
    store<u64>(hashes, inline.always(scramble(load<u64>(hashes) ^ u64(load<T>(data)))));
}

export function mixFixed(hashes: usize, count: u32, validity: usize, data: usize, width: u32): void {
  if (validity === 0 && width === 4) mixWords<u32>(hashes, count, data);
  else if (validity === 0 && width === 8) mixWords<u64>(hashes, count, data);
  else mixValues(hashes, count, validity, data, width);
}

function mixValues(hashes: usize, count: u32, validity: usize, data: usize, width: u32): void {
  for (let slot: u32 = 0; slot < count; slot++, hashes += 8, data += width) {
    const hash = load<u64>(hashes);
    // Twice, as a value of eight bytes may have any bits.
    if (isNull(validity, slot)) store<u64>(hashes, scramble(scramble(hash ^ NULL) + 1));
    else store<u64>(hashes, inline.always(mixRange(hash, data, width)));
  }
}

export function mixBytes(hashes: usize, count: u32, validity: usize, data: usize, offsets: usize): void {
  const base = data - wordAt(offsets, 0);
  for (let slot: u32 = 0; slot < count; slot++, hashes += 8) {
    const hash = load<u64>(hashes);
    const length = lengthAt(offsets, slot);
    if (isNull(validity, slot)) store<u64>(hashes, scramble(hash ^ NULL));
    else
      store<u64>(
        hashes,
        inline.always(mixRange(inline.always(scramble(hash ^ length)), base + wordAt(offsets, slot), length)),
      );
  }
}
