// Looking values up by the indices from `at` to `end`, which have been checked.
import { copyValue, lengthAt, wordAt } from './words';

/** Four at a time, and then the rest. */
function gatherWords<T>(values: usize, at: usize, end: usize, out: usize): void {
  for (; at + 16 <= end; at += 16, out += 4 * sizeof<T>()) {
    store<T>(out, load<T>(values + load<u32>(at) * sizeof<T>()));
    store<T>(out, load<T>(values + load<u32>(at, 4) * sizeof<T>()), sizeof<T>());
    store<T>(out, load<T>(values + load<u32>(at, 8) * sizeof<T>()), 2 * sizeof<T>());
    store<T>(out, load<T>(values + load<u32>(at, 12) * sizeof<T>()), 3 * sizeof<T>());
  }
  for (; at < end; at += 4, out += sizeof<T>()) store<T>(out, load<T>(values + load<u32>(at) * sizeof<T>()));
}

export function gatherFixed(values: usize, width: u32, at: usize, end: usize, out: usize): void {
  if (width === 4) gatherWords<u32>(values, at, end, out);
  else if (width === 8) gatherWords<u64>(values, at, end, out);
  else for (; at < end; at += 4, out += width) copyValue(out, values + load<u32>(at) * width, width);
}

/** The bytes that `gatherBytes` would write. */
export function sumLengths(offsets: usize, at: usize, end: usize): f64 {
  let sum: u64 = 0;
  for (; at < end; at += 4) sum += lengthAt(offsets, load<u32>(at));
  return f64(sum);
}

/** Replaces each index by the offset at which its value ends, counted on from `offset`. Returns the bytes written. */
export function gatherBytes(offsets: usize, data: usize, at: usize, end: usize, out: usize, offset: u32): u32 {
  const base = out - offset;
  for (; at < end; at += 4) {
    const index = load<u32>(at);
    const length = lengthAt(offsets, index);
    copyValue(base + offset, data + wordAt(offsets, index), length);
    offset += length;
    store<u32>(at, offset);
  }
  return u32(base + offset - out);
}

/** As `gatherBytes`, where no value is longer than eight bytes. Four at a time, as then no load waits for a store. */
export function gatherShortBytes(offsets: usize, data: usize, at: usize, end: usize, out: usize, offset: u32): u32 {
  const base = out - offset;
  for (; at + 16 <= end; at += 16) {
    const pairs = v128.load64_lane(
      offsets + (load<u32>(at, 4) << 2),
      v128.load64_zero(offsets + (load<u32>(at) << 2)),
      1,
    );
    const more = v128.load64_lane(
      offsets + (load<u32>(at, 12) << 2),
      v128.load64_zero(offsets + (load<u32>(at, 8) << 2)),
      1,
    );
    const starts = i32x4.shuffle(pairs, more, 0, 2, 4, 6);
    const first = load<u64>(data + i32x4.extract_lane(starts, 0));
    const second = load<u64>(data + i32x4.extract_lane(starts, 1));
    const third = load<u64>(data + i32x4.extract_lane(starts, 2));
    const fourth = load<u64>(data + i32x4.extract_lane(starts, 3));
    const ends = runningSums(i32x4.sub(i32x4.shuffle(pairs, more, 1, 3, 5, 7), starts), offset);
    v128.store(at, ends);
    store<u64>(base + offset, first);
    store<u64>(base + i32x4.extract_lane(ends, 0), second);
    store<u64>(base + i32x4.extract_lane(ends, 1), third);
    store<u64>(base + i32x4.extract_lane(ends, 2), fourth);
    offset = i32x4.extract_lane(ends, 3);
  }
  return u32(base + offset - out) + gatherBytes(offsets, data, at, end, base + offset, offset);
}

function runningSums(lengths: v128, before: u32): v128 {
  const zero = i32x4.splat(0);
  const pairs = i32x4.add(lengths, i32x4.shuffle(zero, lengths, 3, 4, 5, 6));
  return i32x4.add(i32x4.add(pairs, i32x4.shuffle(zero, pairs, 2, 3, 4, 5)), i32x4.splat(before));
}

export function longestLength(offsets: usize, count: u32): u32 {
  let lanes = i32x4.splat(0);
  let index: u32 = 0;
  for (; index + 4 <= count; index += 4) {
    const at = offsets + (index << 2);
    lanes = i32x4.max_u(lanes, i32x4.sub(v128.load(at, 4), v128.load(at)));
  }
  lanes = i32x4.max_u(lanes, i32x4.shuffle(lanes, lanes, 2, 3, 0, 1));
  let longest = max(u32(i32x4.extract_lane(lanes, 0)), u32(i32x4.extract_lane(lanes, 1)));
  for (; index < count; index++) longest = max(longest, lengthAt(offsets, index));
  return longest;
}

/** Moves values of at most 16 bytes out to `count` slots. A null slot gets the value after it. */
export function spread(from: usize, width: u32, validity: usize, count: u32, out: usize): void {
  for (let slot: u32 = 0; slot < count; slot++, out += width) {
    v128.store(out, v128.load(from));
    from += width * ((u32(load<u8>(validity + (slot >> 3))) >> (slot & 7)) & 1);
  }
}
