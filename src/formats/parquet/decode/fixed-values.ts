import { type FixedVector, fixedVector, type Vector } from '../../../columns/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { allocate, bytesOf, copyRange, viewOf } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import { ENCODING, PHYSICAL } from '../metadata.js';
import { readHybrid, scratchFor } from './bit-packing.js';
import { BytesValues } from './bytes-values.js';
import { readDeltas } from './delta.js';
import { badIndex, unknownEncoding, type Values } from './values.js';

/** Collects a chunk's values of one width. */
export class FixedValues implements Values {
  readonly #physical: number;
  readonly #width: number;
  readonly #data: Uint8Array;
  #count = 0;

  constructor(physical: number, width: number, capacity: number) {
    this.#physical = physical;
    this.#width = width;
    this.#data = allocate(capacity * width);
  }

  read(reader: ByteReader, encoding: number, count: number): void {
    const width = this.#width;
    const out = this.#data.subarray(this.#count * width, (this.#count + count) * width);
    this.#count += count;
    if (this.#physical === PHYSICAL.boolean) readBooleans(reader, encoding, out);
    else if (encoding === ENCODING.plain) out.set(reader.raw(out.length));
    else if (
      encoding === ENCODING.deltaBinaryPacked &&
      (this.#physical === PHYSICAL.int32 || this.#physical === PHYSICAL.int64)
    ) {
      out.set(bytesOf(readDeltas(reader, count, width === 4 ? 1 : 2)));
    } else if (encoding === ENCODING.byteStreamSplit) {
      const streams = reader.raw(out.length);
      for (let byte = 0; byte < width; byte++)
        for (let i = 0; i < count; i++) out[i * width + byte] = streams[byte * count + i];
    } else if (encoding === ENCODING.deltaByteArray && this.#physical === PHYSICAL.fixedLenByteArray) {
      const values = new BytesValues(count);
      values.read(reader, encoding, count);
      const { data } = values.finish(count, null);
      if (data.length !== out.length) throw new CorruptFileError('a page has values of the wrong length');
      out.set(data);
    } else unknownEncoding(encoding);
  }

  gather(dictionary: Vector, indices: Int32Array, count: number): void {
    const { width, data, length: size } = dictionary as FixedVector;
    const at = this.#count * width;
    this.#count += count;
    if (width === 4 || width === 8) {
      const to = new Int32Array(this.#data.buffer, at, (count * width) / 4);
      (width === 4 ? gatherWords : gatherWordPairs)(new Int32Array(data.buffer), size, indices, count, to);
      return;
    }
    const [from, to] = [viewOf(data), viewOf(this.#data)];
    for (let i = 0; i < count; i++) {
      if (indices[i] >>> 0 >= size) badIndex();
      copyRange(from, indices[i] * width, width, to, at + i * width);
    }
  }

  finish(length: number, validity: Uint8Array | null): FixedVector {
    const width = this.#width;
    const data = this.#data.subarray(0, length * width);
    if (validity && width % 4 === 0)
      spread(new Int32Array(data.buffer, 0, data.length / 4), width / 4, this.#count, validity);
    else if (validity) spread(data, width, this.#count, validity);
    return fixedVector(width, length, data, validity);
  }
}

function readBooleans(reader: ByteReader, encoding: number, out: Uint8Array): void {
  if (encoding === ENCODING.plain) {
    const bits = reader.raw(Math.ceil(out.length / 8));
    for (let i = 0; i < out.length; i++) out[i] = (bits[i >>> 3] >>> (i & 7)) & 1;
  } else if (encoding === ENCODING.rle) {
    const values = scratchFor(out.length);
    reader.advance(4);
    readHybrid(reader, 1, values, out.length);
    out.set(values.subarray(0, out.length));
  } else unknownEncoding(encoding);
}

function gatherWords(from: Int32Array, size: number, indices: Int32Array, count: number, to: Int32Array): void {
  for (let i = 0; i < count; i++) {
    const index = indices[i];
    if (index >>> 0 >= size) badIndex();
    to[i] = from[index];
  }
}

function gatherWordPairs(from: Int32Array, size: number, indices: Int32Array, count: number, to: Int32Array): void {
  for (let i = 0; i < count; i++) {
    const index = indices[i];
    if (index >>> 0 >= size) badIndex();
    to[i * 2] = from[index * 2];
    to[i * 2 + 1] = from[index * 2 + 1];
  }
}

/** Moves the first `count` values out to their slots, from the back, and zeroes the null slots. */
function spread(units: Int32Array | Uint8Array, perValue: number, count: number, validity: Uint8Array): void {
  let from = count * perValue;
  for (let slot = units.length / perValue - 1, to = units.length; to > from; slot--) {
    if ((validity[slot >>> 3] >>> (slot & 7)) & 1) for (let i = 0; i < perValue; i++) units[--to] = units[--from];
    else for (let i = 0; i < perValue; i++) units[--to] = 0;
  }
}
