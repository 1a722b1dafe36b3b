import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { decodeDictionary, nameOf } from './dictionary.js';
import { BasicType, MAX_DEPTH, PrimitiveType, readUnsigned, truncated } from './layout.js';

const SIZED = -1;
/** The bytes after the header, by primitive type. */
const PAYLOAD_SIZES = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, SIZED, SIZED, 8, 8, 8, 16];

/** The header of an object or an array. Positions count from the start of the whole value. */
export class Container {
  readonly count: number;
  readonly valuesStart: number;
  readonly end: number;
  readonly #bytes: Uint8Array;
  readonly #idsStart: number;
  readonly #idSize: number;
  readonly #offsetsStart: number;
  readonly #offsetSize: number;

  constructor(bytes: Uint8Array, start: number, limit: number) {
    const header = bytes[start] >>> 2;
    const isObject = (bytes[start] & 3) === BasicType.object;
    const countSize = header & (isObject ? 16 : 4) ? 4 : 1;
    this.#bytes = bytes;
    this.count = readUnsigned(bytes, start + 1, countSize, limit);
    this.#idsStart = start + 1 + countSize;
    this.#idSize = isObject ? ((header >>> 2) & 3) + 1 : 0;
    this.#offsetsStart = this.#idsStart + this.count * this.#idSize;
    this.#offsetSize = (header & 3) + 1;
    this.valuesStart = this.#offsetsStart + (this.count + 1) * this.#offsetSize;
    this.end = this.startOf(this.count);
    if (this.end > limit) throw truncated();
  }

  idOf(index: number): number {
    return readUnsigned(this.#bytes, this.#idsStart + index * this.#idSize, this.#idSize, this.#offsetsStart);
  }

  startOf(index: number): number {
    const at = this.#offsetsStart + index * this.#offsetSize;
    return this.valuesStart + readUnsigned(this.#bytes, at, this.#offsetSize, this.#bytes.length);
  }
}

/** Where the value at `start` ends, which must be by `limit`. */
export function endOfValue(bytes: Uint8Array, start: number, limit: number): number {
  const first = readUnsigned(bytes, start, 1, limit);
  if ((first & 3) >= BasicType.object) return new Container(bytes, start, limit).end;
  const size = (first & 3) === BasicType.shortString ? first >>> 2 : PAYLOAD_SIZES[first >>> 2];
  if (size === undefined) throw new UnsupportedFeatureError(`variant primitive type ${first >>> 2} is not supported`);
  const end = start + 1 + (size === SIZED ? 4 + readUnsigned(bytes, start + 1, 4, limit) : size);
  if (end > limit) throw truncated();
  return end;
}

export interface VariantVisitor<T> {
  /** The payload lies between `start` and `end`. A short string arrives as a string. */
  primitive(type: number, start: number, end: number): T;
  array(elements: T[]): T;
  object(fields: Map<string, T>): T;
}

/** Checks a variant and builds a result from its leaves up. */
export function foldVariant<T>(metadata: Uint8Array, bytes: Uint8Array, visitor: VariantVisitor<T>): T {
  const names = decodeDictionary(metadata);
  // Offsets that share bytes could make a few hundred of them unfold into billions of values.
  let unread = bytes.length;
  const consume = (count: number): void => {
    unread -= count;
    if (unread < 0) throw new CorruptFileError('the values in a variant overlap');
  };

  function visit(start: number, limit: number, depth: number): T {
    const first = readUnsigned(bytes, start, 1, limit);
    const basicType = first & 3;
    if (basicType < BasicType.object) {
      const end = endOfValue(bytes, start, limit);
      consume(end - start);
      if (basicType === BasicType.shortString) return visitor.primitive(PrimitiveType.string, start + 1, end);
      return visitor.primitive(first >>> 2, start + (PAYLOAD_SIZES[first >>> 2] === SIZED ? 5 : 1), end);
    }
    if (depth >= MAX_DEPTH) throw new CorruptFileError(`a variant is nested more than ${MAX_DEPTH} levels deep`);
    const container = new Container(bytes, start, limit);
    consume(container.valuesStart - start);
    if (basicType === BasicType.array) {
      const elements: T[] = [];
      for (let i = 0; i < container.count; i++) elements.push(visit(container.startOf(i), container.end, depth + 1));
      return visitor.array(elements);
    }
    const fields = new Map<string, T>();
    for (let i = 0; i < container.count; i++) {
      fields.set(nameOf(names, container.idOf(i)), visit(container.startOf(i), container.end, depth + 1));
    }
    if (fields.size < container.count) throw new CorruptFileError('a variant object repeats a field');
    return visitor.object(fields);
  }

  return visit(0, bytes.length, 0);
}
