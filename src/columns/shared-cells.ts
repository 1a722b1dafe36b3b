// Most of the time that rows take is the garbage collector's. So where strings or doubles repeat, rows share one of each.
import { isAscii } from 'node:buffer';
import { asBuffer } from '../support/bytes.js';
import { type Cells, cellAt, cells, cellsAmong } from './cells.js';
import { KeyTable } from './key-table.js';
import { type BytesVector, type FixedVector, floats, int32s } from './vector.js';

const FEWEST_ROWS = 4096;
const SAMPLE = 1024;

export function stringCells(vector: BytesVector): Cells {
  if (vector.length < FEWEST_ROWS) return ownStrings(vector);
  const [table, ids] = [new KeyTable(), new Int32Array(vector.length)];
  table.addInto(vector, 0, SAMPLE, ids);
  if (table.size > SAMPLE * 0.92) return ownStrings(vector);
  table.addInto(vector, SAMPLE, vector.length, ids);
  const own = ownStrings(table.keys());
  const distinct = Array.from({ length: table.size }, (_, id) => cellAt(own, id));
  return cellsAmong(distinct, ids);
}

/** Slicing one text is quicker than decoding each string. A slice keeps its text alive, so each covers only 256 rows. */
const TEXT_BITS = 8;

function ownStrings({ offsets, data, length }: BytesVector): Cells {
  const buffer = asBuffer(data);
  if (data.length >= 2 ** 28 || !isAscii(data)) return cells(decoded, buffer, offsets);
  const texts: string[] = [];
  for (let row = 0; row < length; row += 1 << TEXT_BITS)
    texts.push(buffer.toString('latin1', offsets[row], offsets[Math.min(row + (1 << TEXT_BITS), length)]));
  return cells(sliced, texts, offsets);
}

function sliced(texts: readonly string[], offsets: Int32Array, i: number): string {
  const base = offsets[(i >>> TEXT_BITS) << TEXT_BITS];
  return texts[i >>> TEXT_BITS].slice(offsets[i] - base, offsets[i + 1] - base);
}

const decoded = (bytes: Buffer, offsets: Int32Array, i: number) => bytes.toString('utf8', offsets[i], offsets[i + 1]);
const double = (values: ArrayLike<number>, _: null, i: number) => values[i];

const SLOT_BITS = 15;

export function doubleCells(vector: FixedVector): Cells {
  const values = floats(vector);
  if (vector.length < FEWEST_ROWS) return cells(double, values, null);
  const { ids, distinct } = mostlyDistinct(values, int32s(vector));
  return distinct.length > vector.length / 2 ? cells(double, values, null) : cellsAmong(distinct, ids);
}

/** A value is listed again if another has taken its slot since. */
function mostlyDistinct(values: ArrayLike<number>, words: Int32Array): { ids: Int32Array; distinct: unknown[] } {
  // With the null in it, V8 boxes each double once, instead of storing it bare and boxing it for each reader.
  const distinct: unknown[] = [null];
  const ids = new Int32Array(values.length);
  /** Triples of a value's two words and its id. */
  const slots = new Int32Array(3 << SLOT_BITS);
  for (let i = 0; i < ids.length; i++) {
    const low = words[i * 2];
    const high = words[i * 2 + 1];
    const slot = 3 * (Math.imul(low ^ Math.imul(high, 0x85ebca6b), 0x9e3779b1) >>> (32 - SLOT_BITS));
    if (slots[slot] !== low || slots[slot + 1] !== high || slots[slot + 2] === 0) {
      slots[slot] = low;
      slots[slot + 1] = high;
      slots[slot + 2] = distinct.push(values[i]) - 1;
    }
    ids[i] = slots[slot + 2];
  }
  return { ids, distinct };
}
