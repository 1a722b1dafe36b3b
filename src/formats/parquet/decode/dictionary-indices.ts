import type { Kernels } from '../../../columns/vector/kernels.js';
import { type Dictionary, fixedVector, type Vector } from '../../../columns/vector/vector.js';
import { allocate } from '../../../support/bytes.js';
import { spread } from './levels.js';

/** The values of all the entries are made at once, which must not hold up the event loop. */
const MOST_ENTRIES = 2 ** 16;

/** Collects the indices of a chunk's dictionary-encoded pages. */
export class DictionaryIndices {
  readonly #entries: Vector;
  readonly #data: Uint8Array;
  #count = 0;

  constructor(entries: Vector, capacity: number) {
    this.#entries = entries;
    this.#data = allocate(capacity * 4);
  }

  /** Whether `capacity` values repeat those of a dictionary often enough. */
  static isWorthwhile(size: number, capacity: number): boolean {
    return size <= Math.min(capacity / 2, MOST_ENTRIES);
  }

  add(kernels: Kernels, indices: number, count: number): void {
    this.#data.set(kernels.bytes(indices, count * 4), this.#count * 4);
    this.#count += count;
  }

  /** `undefined` unless the indices cover all `count` values: a writer may give up on a dictionary midway. */
  finish(count: number, length: number, validity: Uint8Array | null): Dictionary | undefined {
    if (this.#count !== count) return undefined;
    const data = this.#data.subarray(0, length * 4);
    if (validity) spread(data, 4, count, validity);
    return { entries: this.#entries, indices: fixedVector(4, length, data, validity) };
  }
}
