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

/** Moves values of at most 16 bytes out to `count` slots. A null slot gets the value after it. */
export function spread(from: usize, width: u32, validity: usize, count: u32, out: usize): void {
  for (let slot: u32 = 0; slot < count; slot++, out += width) {
    v128.store(out, v128.load(from));
    from += width * ((u32(load<u8>(validity + (slot >> 3))) >> (slot & 7)) & 1);
  }
}
