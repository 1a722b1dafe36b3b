// Dealing `count` rows out to the groups that `groups` names. It reads in order, which a gather for each group would not.
// Each row's slot is found once for all the columns, so that their loops load nothing that they have just stored.
import { copyValue, lengthAt, setWord, wordAt } from './words';

/** Stores in `slots` the word of `cursors` that belongs to each row's group, and adds one to that word. */
export function takeSlots(groups: usize, count: u32, cursors: usize, slots: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const group = wordAt(groups, row);
    const slot = wordAt(cursors, group);
    setWord(slots, row, slot);
    setWord(cursors, group, slot + 1);
  }
}

function scatterWords<T>(slots: usize, count: u32, data: usize, out: usize): void {
  for (let row: u32 = 0; row < count; row++)
    store<T>(out + wordAt(slots, row) * sizeof<T>(), load<T>(data + row * sizeof<T>()));
}

/** It may write 16 bytes after each group. */
export function scatterFixed(slots: usize, count: u32, data: usize, width: u32, out: usize): void {
  if (width === 4) scatterWords<u32>(slots, count, data, out);
  else if (width === 8) scatterWords<u64>(slots, count, data, out);
  else
    for (let row: u32 = 0; row < count; row++) copyValue(out + wordAt(slots, row) * width, data + row * width, width);
}

export function scatterLengths(slots: usize, count: u32, offsets: usize, out: usize): void {
  for (let row: u32 = 0; row < count; row++) setWord(out, wordAt(slots, row), lengthAt(offsets, row));
}

/** Turns `count` lengths into one more offsets, where they lie, and returns the last. */
export function lengthsToOffsets(lengths: usize, count: u32): u32 {
  let offset: u32 = 0;
  for (let slot: u32 = 0; slot < count; slot++) {
    const length = wordAt(lengths, slot);
    setWord(lengths, slot, offset);
    offset += length;
  }
  setWord(lengths, count, offset);
  return offset;
}

/** Stores the address for each row's bytes. `bases` holds each group's, and `starts` each slot's offset from there. */
export function findAddresses(groups: usize, slots: usize, count: u32, bases: usize, starts: usize, out: usize): void {
  for (let row: u32 = 0; row < count; row++)
    setWord(out, row, wordAt(bases, wordAt(groups, row)) + wordAt(starts, wordAt(slots, row)));
}

export function scatterBytes(addresses: usize, count: u32, offsets: usize, data: usize): void {
  for (let row: u32 = 0; row < count; row++)
    copyValue(wordAt(addresses, row), data + wordAt(offsets, row), lengthAt(offsets, row));
}
