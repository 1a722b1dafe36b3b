// A search for one string compares it with the values where they lie in their pages, and copies none of them.
import type { Kernels } from '../../../columns/vector/kernels.js';
import { type FixedVector, fixedVector } from '../../../columns/vector/vector.js';
import { badLength } from './bytes-values.js';
import { spread } from './levels.js';
import type { PageBytes } from './page-bytes.js';
import type { Values } from './values.js';

/** Collects a byte for each of a leaf's byte arrays: 1 where it is the sought one. Pages must be PLAIN or hold indices. */
export class SoughtValues implements Values {
  readonly #kernels: Kernels;
  readonly #sought: Uint8Array;
  readonly #flags: Uint8Array;
  #count = 0;
  #dictionary = 0;

  constructor(kernels: Kernels, sought: Uint8Array, capacity: number) {
    this.#kernels = kernels;
    this.#sought = sought;
    this.#flags = new Uint8Array(capacity);
  }

  read(page: PageBytes, _encoding: number, skip: number, count: number): void {
    this.#takeOver(this.#compare(page, skip + count) + skip, count);
  }

  pick(page: PageBytes, total: number, indices: number, count: number): void {
    this.gather(indices, count, this.#compare(page, total));
  }

  setDictionary(page: PageBytes, count: number): void {
    this.#dictionary = this.#compare(page, count);
  }

  dictionary(count: number): FixedVector {
    return fixedVector(1, count, this.#kernels.bytes(this.#dictionary, count).slice());
  }

  gather(indices: number, count: number, flags: number = this.#dictionary): void {
    const out = this.#kernels.reserve(count);
    this.#kernels.run.gatherFixed(flags, 1, indices, indices + count * 4, out);
    this.#takeOver(out, count);
  }

  finish(length: number, validity: Uint8Array | null): FixedVector {
    const flags = this.#flags.subarray(0, length);
    if (validity) spread(flags, 1, this.#count, validity);
    return fixedVector(1, length, flags, validity);
  }

  /** Returns the address of the flags of a page's first `count` values. */
  #compare({ at, remaining }: PageBytes, count: number): number {
    const kernels = this.#kernels;
    const size = remaining - count * 4;
    if (size < 0) badLength();
    const [sought, out] = [kernels.put(this.#sought), kernels.reserve(count)];
    if (!kernels.run.matchPlainBytes(at, size, sought, this.#sought.length, out, out + count)) badLength();
    return out;
  }

  #takeOver(flags: number, count: number): void {
    this.#flags.set(this.#kernels.bytes(flags, count), this.#count);
    this.#count += count;
  }
}
