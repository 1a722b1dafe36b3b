import { ByteReader } from '../../support/byte-reader.js';
import type { ColumnMetric } from './model.js';

type Value = number | Uint8Array;

/** Moves the reader past the pairs, or to the value of the one with `fieldId`, and says whether that was found. */
function seek(reader: ByteReader, holdsBytes: boolean, fieldId?: number): boolean {
  for (let count = reader.zigzag(); count !== 0; count = reader.zigzag()) {
    if (count < 0) reader.varint();
    for (let left = Math.abs(count); left > 0; left--) {
      if (reader.zigzag() === fieldId) return true;
      if (holdsBytes) reader.advance(reader.zigzag());
      else reader.varint();
    }
  }
  return false;
}

/** A metric that stays in its Avro form until asked: planning looks at few columns of few files. */
export class StoredMetric implements ColumnMetric<Value> {
  readonly #bytes: Uint8Array;
  readonly #start: number;
  readonly #holdsBytes: boolean;

  private constructor(bytes: Uint8Array, start: number, holdsBytes: boolean) {
    this.#bytes = bytes;
    this.#start = start;
    this.#holdsBytes = holdsBytes;
  }

  static skipOver(reader: ByteReader, holdsBytes: boolean): StoredMetric {
    const metric = new StoredMetric(reader.bytes, reader.position, holdsBytes);
    seek(reader, holdsBytes);
    return metric;
  }

  get(fieldId: number): Value | undefined {
    const reader = new ByteReader(this.#bytes, this.#start);
    return seek(reader, this.#holdsBytes, fieldId) ? this.#valueAt(reader) : undefined;
  }

  [Symbol.iterator](): Iterator<[number, Value]> {
    const reader = new ByteReader(this.#bytes, this.#start);
    const pairs: [number, Value][] = [];
    for (let count = reader.zigzag(); count !== 0; count = reader.zigzag()) {
      if (count < 0) reader.varint();
      for (let left = Math.abs(count); left > 0; left--) pairs.push([reader.zigzag(), this.#valueAt(reader)]);
    }
    return pairs.values();
  }

  #valueAt(reader: ByteReader): Value {
    return this.#holdsBytes ? reader.raw(reader.zigzag()) : reader.zigzag();
  }
}
