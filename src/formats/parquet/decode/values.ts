import type { Vector } from '../../../columns/vector/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { UnsupportedFeatureError } from '../../../support/errors.js';

/** Collects the non-null values of a column chunk, page by page, in the buffers of the vector that they become. */
export interface Values {
  read(reader: ByteReader, encoding: number, count: number): void;
  /** Puts a dictionary into the kernels' memory, where it stays for the rest of the chunk. */
  setDictionary(dictionary: Vector): void;
  /** `indices` is the address of `count` checked indices into it. */
  gather(indices: number, count: number): void;
  /** The vector of `length` slots, with the values in those that are valid. */
  finish(length: number, validity: Uint8Array | null): Vector;
}

export function unknownEncoding(encoding: number): never {
  throw new UnsupportedFeatureError(`a page has the encoding ${encoding}, which is not known for its type`);
}
