import { keepShapeOf } from '../../../support/keep-shape.js';

/** Positions in one data file, at one bit for each of its rows. */
export class PositionSet {
  #words = new Int32Array(0);
  #size = 0;

  get size(): number {
    return this.#size;
  }

  /** Returns whether the position is new. */
  add(position: number): boolean {
    const word = Math.floor(position / 32);
    const bit = 1 << (position % 32);
    if (word >= this.#words.length) {
      const larger = new Int32Array(Math.max(word + 1, this.#words.length * 2));
      larger.set(this.#words);
      this.#words = larger;
    }
    if (this.#words[word] & bit) return false;
    this.#words[word] |= bit;
    this.#size++;
    return true;
  }

  /** Ascending: those from `start` to `end`, and perhaps a few beside them. */
  toArray(start = 0, end = Number.POSITIVE_INFINITY): Float64Array {
    const first = Math.floor(start / 32);
    const words = this.#words.subarray(first, Math.ceil(end / 32));
    const positions = new Float64Array(Math.min(this.#size, words.length * 32));
    let count = 0;
    for (let word = 0; word < words.length; word++) {
      for (let bits = words[word]; bits !== 0; bits &= bits - 1)
        positions[count++] = (first + word) * 32 + 31 - Math.clz32(bits & -bits);
    }
    return positions.subarray(0, count);
  }
}

keepShapeOf(new PositionSet());

/** A set for each file, made when it is first asked for. */
export function positionsIn<File>(sets: Map<File, PositionSet>, file: File): PositionSet {
  const set = sets.get(file) ?? new PositionSet();
  sets.set(file, set);
  return set;
}
