// Most of the time that rows take is the garbage collector's. So where strings or doubles repeat, rows share one of each.
import { asciiBetween, isAscii, type TextBytes, textBytes, utf8Between } from '../../support/bytes.js';
import { entriesOf, numberDistinct } from '../compute/distinct.js';
import { freshKernels } from '../vector/kernels.js';
import { type BytesVector, byteSize, type FixedVector, floats } from '../vector/vector.js';
import { type Cells, cellAt, cells, cellsAmong } from './cells.js';

const FEWEST_ROWS = 4096;
/** A larger column is not worth the kernels' memory, which does not shrink. */
const MOST_BYTES = 2 ** 23;

export function stringCells(vector: BytesVector): Cells {
  return sharedCells(vector, ownStrings) ?? ownStrings(vector);
}

export function doubleCells(vector: FixedVector): Cells {
  return sharedCells(vector, ownDoubles) ?? ownDoubles(vector);
}

function sharedCells<Flat extends FixedVector | BytesVector>(
  vector: Flat,
  ownCells: (values: Flat) => Cells,
): Cells | undefined {
  if (vector.length < FEWEST_ROWS || byteSize({ length: vector.length, columns: [vector] }) > MOST_BYTES)
    return undefined;
  const kernels = freshKernels();
  const placed = kernels.place(vector);
  const distinct = numberDistinct(kernels, placed, MOST_BYTES);
  if (!distinct || distinct.size > vector.length / 2) return undefined;
  const ids = kernels.words(distinct.indices, vector.length).slice();
  return cellsAmong(sharedValues(ownCells(entriesOf(kernels, placed, distinct) as Flat), distinct.size), ids);
}

export function sharedValues(entries: Cells, count: number): unknown[] {
  // Once it has held a null, V8 boxes each double in it once, instead of storing it bare and boxing it for each reader.
  const values = new Array<unknown>(count).fill(null);
  for (let id = 0; id < count; id++) values[id] = cellAt(entries, id);
  return values;
}

function ownDoubles(vector: FixedVector): Cells {
  return cells(double, floats(vector), null);
}

/** Slicing one text is quicker than decoding each string. A slice keeps its text alive, so each covers only 256 rows. */
const TEXT_BITS = 8;

function ownStrings({ offsets, data, length }: BytesVector): Cells {
  const bytes = textBytes(data);
  if (data.length >= 2 ** 28 || !isAscii(data)) return cells(decoded, bytes, offsets);
  const texts: string[] = [];
  for (let row = 0; row < length; row += 1 << TEXT_BITS)
    texts.push(asciiBetween(bytes, offsets[row], offsets[Math.min(row + (1 << TEXT_BITS), length)]));
  return cells(sliced, texts, offsets);
}

function sliced(texts: readonly string[], offsets: Int32Array, i: number): string {
  const base = offsets[(i >>> TEXT_BITS) << TEXT_BITS];
  return texts[i >>> TEXT_BITS].slice(offsets[i] - base, offsets[i + 1] - base);
}

const decoded = (bytes: TextBytes, offsets: Int32Array, i: number) => utf8Between(bytes, offsets[i], offsets[i + 1]);
const double = (values: ArrayLike<number>, _: null, i: number) => values[i];
