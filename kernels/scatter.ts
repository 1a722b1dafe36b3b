// Dealing `count` rows out to the groups that `groups` names. It reads in order, which a gather for each group would not.
import { copyValue, lengthAt, setWord, wordAt } from './words';

/** Adds one to a word of `counts` for each row. */
export function countGroups(groups: usize, count: u32, counts: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = wordAt(groups, row);
    setWord(counts, group, wordAt(counts, group) + 1);
  }
}

/** Adds the length of each byte array to a word of `sizes`. */
export function sumGroupLengths(groups: usize, count: u32, offsets: usize, sizes: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = wordAt(groups, row);
    setWord(sizes, group, wordAt(sizes, group) + lengthAt(offsets, row));
  }
}

/** `cursors` holds the address at which each group goes on. */
export function scatterFixed(groups: usize, count: u32, data: usize, width: u32, cursors: usize): void {
  for (let row: u32 = 0; row < count; row++, data += width) {
    const group = wordAt(groups, row);
    const to = wordAt(cursors, group);
    setWord(cursors, group, to + width);
    if (width <= 8) store<u64>(to, load<u64>(data));
    else copyValue(to, data, width);
  }
}

/** `cursors` holds two addresses for each group: of its bytes, and of its last offset so far. */
export function scatterBytes(groups: usize, count: u32, offsets: usize, data: usize, cursors: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const cursor = cursors + (wordAt(groups, row) << 3);
    const bytes = load<u32>(cursor);
    const lastOffset = load<u32>(cursor, 4);
    const size = load<u32>(lastOffset);
    const length = lengthAt(offsets, row);
    copyValue(bytes + size, data + wordAt(offsets, row), length);
    store<u32>(lastOffset, size + length, 4);
    store<u32>(cursor, lastOffset + 4, 4);
  }
}
