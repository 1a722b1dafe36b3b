import { compareValues, lengthAt, wordAt } from './words';

/** Stores a byte for each row: 0, 1 or 2 where its first `longest` bytes are below, the same as or above the literal. */
export function compareToLiteral(
  data: usize,
  offsets: usize,
  count: u32,
  longest: u32,
  literal: usize,
  length: u32,
  out: usize,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const order = compareValues(data + wordAt(offsets, row), min(lengthAt(offsets, row), longest), literal, length);
    store<u8>(out + row, u8(order >= 0) + u8(order > 0));
  }
}
