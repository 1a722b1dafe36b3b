// Parquet's RLE and bit-packing hybrid, to and from 32-bit slots.
import { wordAt } from './words';

/** A value of this width fits in four bytes wherever it starts. */
const WIDEST_IN_LANE: u32 = 25;

/** For four values from bit `first`: the bytes that hold each. */
function lanesOf(first: u32, width: u32): v128 {
  const bits = i32x4(first, first + width, first + 2 * width, first + 3 * width);
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** The factors that move those values up to bit 7, as there is no shift by lane. */
function factorsOf(first: u32, width: u32): v128 {
  return i32x4(
    128 >> (first & 7),
    128 >> ((first + width) & 7),
    128 >> ((first + 2 * width) & 7),
    128 >> ((first + 3 * width) & 7),
  );
}

/** Decodes `count` values, and may write seven more. Returns where the input ended, or -1 if that was too early. */
export function readHybrid(at: usize, end: usize, width: u32, out: usize, count: u32): i32 {
  const mask = (u64(1) << width) - 1;
  const masks = i32x4.splat(i32(mask));
  const half = width >> 1;
  const firstLanes = lanesOf(0, width);
  const firstFactors = factorsOf(0, width);
  const secondLanes = lanesOf((width << 2) & 7, width);
  const secondFactors = factorsOf((width << 2) & 7, width);
  while (count > 0) {
    let header: u32 = 0;
    for (let shift: u32 = 0, byte: u32 = 128; byte >= 128; shift += 7) {
      if (at >= end || shift > 28) return -1;
      byte = load<u8>(at++);
      header |= (byte & 127) << shift;
    }
    // A packed run counts groups of eight. No run is taken further than the values that are wanted.
    const isPacked = (header & 1) === 1;
    const run = isPacked ? min(min(header >> 1, count) << 3, count) : min(header >> 1, count);
    const size = (u64(width) * (isPacked ? run : 1) + 7) >> 3;
    if (size > u64(end - at)) return -1;
    const stop = out + (run << 2);
    if (!isPacked) {
      const values = i32x4.splat(i32(load<u64>(at) & mask));
      for (; out < stop; out += 16) v128.store(out, values);
    } else if (width <= WIDEST_IN_LANE) {
      for (let from = at; out < stop; from += width, out += 32) {
        const first = i32x4.mul(i8x16.swizzle(v128.load(from), firstLanes), firstFactors);
        const second = i32x4.mul(i8x16.swizzle(v128.load(from + half), secondLanes), secondFactors);
        v128.store(out, v128.and(i32x4.shr_u(first, 7), masks));
        v128.store(out, v128.and(i32x4.shr_u(second, 7), masks), 16);
      }
    } else {
      for (let bit = u64(at) << 3; out < stop; bit += width, out += 4)
        store<u32>(out, u32((load<u64>(usize(bit >> 3)) >> (bit & 7)) & mask));
    }
    out = stop;
    at += usize(size);
    count -= run;
  }
  return i32(at);
}

/** The greatest of the slots from `at` to `end`, unsigned. The eight slots after `end` are cleared. */
export function greatest(at: usize, end: usize): u32 {
  let lanes = i32x4.splat(0);
  v128.store(end, lanes);
  v128.store(end, lanes, 16);
  for (; at < end; at += 32) lanes = i32x4.max_u(lanes, i32x4.max_u(v128.load(at), v128.load(at, 16)));
  const low = max<u32>(i32x4.extract_lane(lanes, 0), i32x4.extract_lane(lanes, 1));
  return max(low, max<u32>(i32x4.extract_lane(lanes, 2), i32x4.extract_lane(lanes, 3)));
}

function writeVarint(out: usize, value: u32): usize {
  for (; value >= 128; value >>= 7) store<u8>(out++, u8(value | 128));
  store<u8>(out, u8(value));
  return out + 1;
}

/** Two values at a time. The last group of eight is filled up with zeros. */
function writePacked(values: usize, start: u32, end: u32, width: u32, out: usize): usize {
  if (start === end) return out;
  const groups = (end - start + 7) >> 3;
  out = writeVarint(out, (groups << 1) | 1);
  const stop = out + groups * width;
  let pending: u64 = 0;
  let bits: u32 = 0;
  for (; start + 2 <= end; start += 2) {
    pending |= (u64(wordAt(values, start)) | (u64(wordAt(values, start + 1)) << width)) << bits;
    bits += width << 1;
    store<u64>(out, pending);
    out += bits >> 3;
    pending >>= bits & 56;
    bits &= 7;
  }
  store<u64>(out, start < end ? pending | (u64(wordAt(values, start)) << bits) : pending);
  v128.store(out, i32x4.splat(0), 8);
  return stop;
}

/** Encodes values of up to 24 bits in at most four bytes each, and returns where the output ended. */
export function writeHybrid(values: usize, count: u32, width: u32, out: usize): usize {
  // A run pays only where it saves more than the two headers that it costs.
  const shortestRun: u32 = width >= 4 ? 8 : 32;
  let packedFrom: u32 = 0;
  // Values are looked at in eights, as packed runs must be whole eights.
  for (let at: u32 = 0; at + shortestRun <= count; ) {
    const value = wordAt(values, at);
    let stop = at;
    if (i32x4.all_true(i32x4.eq(v128.load(values + (at << 2), 16), i32x4.splat(value)))) {
      while (stop < count && wordAt(values, stop) === value) stop++;
    }
    if (stop - at < shortestRun) {
      at += 8;
      continue;
    }
    out = writeVarint(writePacked(values, packedFrom, at, width, out), (stop - at) << 1);
    store<u32>(out, value);
    out += (width + 7) >> 3;
    at = stop;
    packedFrom = stop;
  }
  return writePacked(values, packedFrom, count, width, out);
}
