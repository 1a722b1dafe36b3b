import type { Vector } from '../../../columns/vector/vector.js';
import { UnsupportedFeatureError } from '../../../support/errors.js';
import type { PageBytes } from './page-bytes.js';

/** Collects the non-null values of a leaf, page by page, in the buffers of the vector that they become. */
export interface Values {
  /** Only PLAIN, and not of booleans, can skip values or stop before the last. */
  read(page: PageBytes, encoding: number, skip: number, count: number): void;
  /** Takes, of the first `total` PLAIN values, those at `count` indices. */
  pick(page: PageBytes, total: number, indices: number, count: number): void;
  /** The dictionary stays in the kernels' memory for the rest of the chunk. */
  setDictionary(page: PageBytes, count: number): void;
  /** A copy of it. */
  dictionary(count: number): Vector;
  /** `indices` is the address of `count` checked indices into it. */
  gather(indices: number, count: number): void;
  /** The vector of `length` slots, with the values in those that are valid. */
  finish(length: number, validity: Uint8Array | null): Vector;
}

export function unknownEncoding(encoding: number): never {
  throw new UnsupportedFeatureError(`a page has the encoding ${encoding}, which is not known for its type`);
}
