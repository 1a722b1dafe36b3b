import type { Vector } from '../../../columns/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../../support/errors.js';

/** Collects the non-null values of a column chunk, page by page, in the buffers of the vector that they become. */
export interface Values {
  read(reader: ByteReader, encoding: number, count: number): void;
  gather(dictionary: Vector, indices: Int32Array, count: number): void;
  /** The vector of `length` slots, with the values in those that are valid. */
  finish(length: number, validity: Uint8Array | null): Vector;
}

export function badIndex(): never {
  throw new CorruptFileError('a page points outside its dictionary');
}

export function unknownEncoding(encoding: number): never {
  throw new UnsupportedFeatureError(`a page has the encoding ${encoding}, which is not known for its type`);
}
