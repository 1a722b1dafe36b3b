import { KeyTable } from '../../columns/compute/key-table.js';
import { groupRows } from '../../columns/compute/sort.js';
import { longAt } from '../../columns/vector/datums.js';
import { type BytesVector, type FixedVector, int32s, isValid, type Vector } from '../../columns/vector/vector.js';

/** Microseconds, with `open` for a null. */
export function microsOf(times: Vector, open: number): Float64Array {
  const [words, micros] = [int32s(times as FixedVector), new Float64Array(times.length)];
  for (let i = 0; i < micros.length; i++) micros[i] = isValid(times.validity, i) ? longAt(words, i) : open;
  return micros;
}

/** Finds the version of a key that was in force at a time: a hash look-up, and a binary search of its intervals. */
export class VersionIndex {
  /** When the history begins. */
  readonly earliest: number;
  /** A row whose interval overlaps another of the same key, if there is one. */
  readonly overlapping: number | undefined;
  readonly #keys = new KeyTable();
  readonly #starts: Int32Array;
  readonly #rows: Int32Array;
  readonly #from: Float64Array;
  readonly #to: Float64Array;

  constructor(keys: BytesVector, validFrom: Vector, validTo: Vector) {
    const [from, to] = [microsOf(validFrom, -Number.MAX_VALUE), microsOf(validTo, Number.MAX_VALUE)];
    const ids = this.#keys.add(keys);
    const { order, starts } = groupRows(ids, this.#keys.size);
    for (let id = 0; id < this.#keys.size; id++)
      if (starts[id + 1] - starts[id] > 1) order.subarray(starts[id], starts[id + 1]).sort((a, b) => from[a] - from[b]);
    this.#starts = starts;
    this.#rows = order;
    this.#from = Float64Array.from(order, (row) => from[row]);
    this.#to = Float64Array.from(order, (row) => to[row]);
    this.earliest = from.reduce((least, time) => Math.min(least, time), Number.MAX_VALUE);
    this.overlapping = order.find((row, i) => i > 0 && ids[row] === ids[order[i - 1]] && from[row] < to[order[i - 1]]);
  }

  /** The row of each fact's version, or -1. Times before `floor` count as `floor`; NaN matches nothing. */
  find(keys: BytesVector, times: Float64Array, floor: number): Int32Array {
    const found = this.#keys.find(keys);
    const [starts, rows, from, to] = [this.#starts, this.#rows, this.#from, this.#to];
    for (let i = 0; i < found.length; i++) {
      const id = found[i];
      if (id < 0) continue;
      const time = Math.max(times[i], floor);
      let low = starts[id];
      let high = starts[id + 1] - 1;
      while (low < high) {
        const middle = (low + high + 1) >>> 1;
        if (from[middle] <= time) low = middle;
        else high = middle - 1;
      }
      found[i] = from[low] <= time && time < to[low] ? rows[low] : -1;
    }
    return found;
  }
}
