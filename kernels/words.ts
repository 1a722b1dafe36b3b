export function wordAt(words: usize, index: u32): u32 {
  return load<u32>(words + (index << 2));
}

export function setWord(words: usize, index: u32, value: u32): void {
  store<u32>(words + (index << 2), value);
}

/** The length of a byte array, from the offsets at which each starts. */
export function lengthAt(offsets: usize, index: u32): u32 {
  return load<u32>(offsets + (index << 2), 4) - wordAt(offsets, index);
}

/** Cheaper than `memory.copy` for the short values that most columns have. It may write 16 bytes too many. */
export function copyValue(to: usize, from: usize, length: u32): void {
  v128.store(to, v128.load(from));
  if (length > 16) for (let done: u32 = 16; done < length; done += 16) v128.store(to + done, v128.load(from + done));
}

/** Up to seven bytes, and zeros above them. */
export function shortValue(at: usize, length: u32): u64 {
  return load<u64>(at) & ((u64(1) << (length << 3)) - 1);
}

/** Negative, zero or positive, by unsigned byte order. */
export function compareValues(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
  const shared = min(aLength, bLength);
  for (let done: u32 = 0; done < shared; done += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + done), v128.load(b + done)));
    if (differing === 0) continue;
    const at = done + ctz(differing);
    if (at >= shared) break;
    return i32(load<u8>(a + at)) - i32(load<u8>(b + at));
  }
  return i32(aLength - bLength);
}

/** Adds to each word from `at` to `end`, and to up to three more. */
export function addToWords(at: usize, end: usize, amount: i32): void {
  for (; at < end; at += 16) v128.store(at, i32x4.add(v128.load(at), i32x4.splat(amount)));
}
