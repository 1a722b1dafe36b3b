// Each kernel looks at rows `start` to `end`, of which there is at least one, and stores three words at `out`: a row with
// the least value, a row with the greatest, and the number of NaNs. The rows are -1 where there is nothing but NaN.
import { compareValues, lengthAt, setWord, wordAt } from './words';

function report(out: usize, least: i32, greatest: i32, nans: u32): void {
  setWord(out, 0, least);
  setWord(out, 1, greatest);
  setWord(out, 2, nans);
}

function isNumber<T extends number>(value: T): bool {
  return isFloat<T>() ? !Number.isNaN(value) : true;
}

function ofNumbers<T extends number>(data: usize, start: u32, end: u32, out: usize): void {
  let least = start;
  while (least < end && !isNumber(load<T>(data + least * sizeof<T>()))) least++;
  let nans = least - start;
  let greatest = least;
  let low = load<T>(data + least * sizeof<T>());
  let high = low;
  for (let row = least + 1; row < end; row++) {
    const value = load<T>(data + row * sizeof<T>());
    if (value >= low && value <= high) continue;
    if (value > high) {
      high = value;
      greatest = row;
    } else if (value < low) {
      low = value;
      least = row;
    } else nans++;
  }
  if (least === end) report(out, -1, -1, nans);
  else report(out, least, greatest, nans);
}

export function extremesOfIntegers(data: usize, width: u32, start: u32, end: u32, out: usize): void {
  if (width === 4) ofNumbers<i32>(data, start, end, out);
  else ofNumbers<i64>(data, start, end, out);
}

export function extremesOfFloats(data: usize, width: u32, start: u32, end: u32, out: usize): void {
  if (width === 4) ofNumbers<f32>(data, start, end, out);
  else ofNumbers<f64>(data, start, end, out);
}

function compareRows(data: usize, offsets: usize, a: u32, b: u32): i32 {
  return compareValues(
    data + wordAt(offsets, a),
    lengthAt(offsets, a),
    data + wordAt(offsets, b),
    lengthAt(offsets, b),
  );
}

export function extremesOfBytes(data: usize, offsets: usize, start: u32, end: u32, out: usize): void {
  let least = start;
  let greatest = start;
  for (let row = start + 1; row < end; row++) {
    if (compareRows(data, offsets, row, greatest) > 0) greatest = row;
    else if (compareRows(data, offsets, row, least) < 0) least = row;
  }
  report(out, least, greatest, 0);
}

/** For byte arrays with `indices` into a dictionary of `size`: each is compared once. `rows` has room for `size` words. */
export function extremesOfEntries(
  data: usize,
  offsets: usize,
  indices: usize,
  size: u32,
  rows: usize,
  start: u32,
  end: u32,
  out: usize,
): void {
  memory.fill(rows, 255, size << 2);
  for (let row = start; row < end; row++) setWord(rows, wordAt(indices, row), row);
  let least = start;
  let greatest = start;
  for (let entry: u32 = 0; entry < size; entry++) {
    const row = wordAt(rows, entry);
    if (row === u32.MAX_VALUE) continue;
    if (compareRows(data, offsets, row, greatest) > 0) greatest = row;
    else if (compareRows(data, offsets, row, least) < 0) least = row;
  }
  report(out, least, greatest, 0);
}
