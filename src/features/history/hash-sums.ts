// Each row adds its hash to one of many sums, or takes it away. A sum of zero then has no changed row, and a sum that is
// itself a row's hash has only that one.

/** So many sums stay in the processor's cache. */
const MOST_SUMS_LOG = 18;

/** Which rows of a sum may have changed. `ONE` is only presumed until that row is `FOUND`. */
const [NONE, ALL, ONE, FOUND] = [0, 1, 2, 3];

/** Hashes are two words each. */
export class HashSums {
  readonly #shift: number;
  readonly #sums: Int32Array;
  #states: Uint8Array | undefined;

  constructor(rows: number) {
    this.#shift = 32 - Math.min(MOST_SUMS_LOG, Math.ceil(Math.log2(rows)));
    this.#sums = new Int32Array(2 * 2 ** (32 - this.#shift));
  }

  add(hashes: Int32Array, sign: number): void {
    const sums = this.#sums;
    const shift = this.#shift;
    for (let at = 0; at < hashes.length; at += 2) {
      const sum = placeOf(hashes, at, shift) << 1;
      sums[sum] += Math.imul(sign, hashes[at]);
      sums[sum + 1] += Math.imul(sign, hashes[at + 1]);
    }
  }

  /** Whether all the rows must go through `listChanged` (again). A second search is for sums that only looked like a hash. */
  beginSearch(): boolean {
    this.#states =
      this.#states?.map((state) => (state === ONE ? ALL : NONE)) ??
      new Uint8Array(this.#sums.length / 2).map((_, sum) => this.#settle(sum));
    return this.#states.includes(ONE) || this.#states.includes(ALL);
  }

  /** Appends to `rows` those that may have changed, numbered from `first`. No row is listed in two searches. */
  listChanged(hashes: Int32Array, first: number, rows: number[]): void {
    const states = this.#states as Uint8Array;
    const sums = this.#sums;
    const shift = this.#shift;
    for (let at = 0; at < hashes.length; at += 2) {
      const sum = placeOf(hashes, at, shift);
      if (states[sum] === NONE) continue;
      if (states[sum] !== ALL) {
        if (hashes[at] !== sums[2 * sum] || hashes[at + 1] !== sums[2 * sum + 1]) continue;
        states[sum] = FOUND;
      }
      rows.push(first + (at >>> 1));
    }
  }

  /** The sum of one row that went is made that row's hash. */
  #settle(sum: number): number {
    const sums = this.#sums;
    if ((sums[2 * sum] | sums[2 * sum + 1]) === 0) return NONE;
    if (placeOf(sums, 2 * sum, this.#shift) === sum) return ONE;
    sums[2 * sum] = -sums[2 * sum];
    sums[2 * sum + 1] = -sums[2 * sum + 1];
    return placeOf(sums, 2 * sum, this.#shift) === sum ? ONE : ALL;
  }
}

/** Neither a hash's negative nor `a + b - c` of hashes in one place may have that place, or it would pass for a lone row. */
function placeOf(hashes: Int32Array, at: number, shift: number): number {
  return (hashes[at] ^ Math.abs(hashes[at + 1])) >>> shift;
}
