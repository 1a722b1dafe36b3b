// Parquet's PLAIN encoding, where it differs from Arrow's layout.
import { compareValues, copyValue, lengthAt, wordAt } from './words';

/**
 * Takes the lengths out from between byte arrays of `left` bytes in all, and stores from `at` to `end` where each ends,
 * counted on from `offset`. Returns false if one is too long.
 */
export function readPlainBytes(from: usize, left: u32, at: usize, end: usize, out: usize, offset: u32): bool {
  for (; at < end; at += 4) {
    const length = load<u32>(from);
    if (length > left) return false;
    copyValue(out, from + 4, length);
    left -= length;
    from += length + 4;
    out += length;
    offset += length;
    store<u32>(at, offset);
  }
  return true;
}

/** As `readPlainBytes`, but it stores a byte for each: 1 if it is the `length` bytes at `sought`. */
export function matchPlainBytes(from: usize, left: u32, sought: usize, length: u32, at: usize, end: usize): bool {
  for (; at < end; at++) {
    const own = load<u32>(from);
    if (own > left) return false;
    store<u8>(at, own === length && compareValues(from + 4, own, sought, length) === 0 ? 1 : 0);
    left -= own;
    from += own + 4;
  }
  return true;
}

/** How many of `left` bytes the first `count` byte arrays take, or -1 if that is more. */
export function skipPlainBytes(from: usize, left: u32, count: u32): i32 {
  let taken: u64 = 0;
  for (; count > 0 && taken <= left; count--) taken += u64(load<u32>(from + usize(taken))) + 4;
  return taken <= left ? i32(taken) : -1;
}

/** Puts each byte array of rows `start` to `end` after its length. */
export function writePlainBytes(data: usize, offsets: usize, start: u32, end: u32, out: usize): void {
  for (let row = start; row < end; row++) {
    const length = lengthAt(offsets, row);
    store<u32>(out, length);
    copyValue(out + 4, data + wordAt(offsets, row), length);
    out += length + 4;
  }
}

/** Widens integers of `width` bytes to 16. At `lanes` lie two patterns: the source of each byte, and of each sign. */
export function widenIntegers(at: usize, end: usize, width: u32, lanes: usize, out: usize): void {
  const bytes = v128.load(lanes);
  const signs = v128.load(lanes, 16);
  for (; at < end; at += width, out += 16) {
    const value = v128.load(at);
    v128.store(out, v128.or(i8x16.swizzle(value, bytes), i8x16.shr_s(i8x16.swizzle(value, signs), 7)));
  }
}
