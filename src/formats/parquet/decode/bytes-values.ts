import { checkedOffset } from '../../../columns/select.js';
import { type BytesVector, bytesVector, type Vector } from '../../../columns/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { ByteWriter } from '../../../support/byte-writer.js';
import { copyRange } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import { ENCODING } from '../metadata.js';
import { readDeltas } from './delta.js';
import { badIndex, unknownEncoding, type Values } from './values.js';

/** Spare bytes after the data, so that short values can be copied in whole words. */
const SLACK = 8;

/** Collects a chunk's byte arrays. */
export class BytesValues implements Values {
  readonly #offsets: Int32Array;
  readonly #data = new ByteWriter(0);
  #count = 0;

  constructor(capacity: number) {
    this.#offsets = new Int32Array(capacity + 1);
  }

  read(reader: ByteReader, encoding: number, count: number): void {
    if (encoding === ENCODING.plain) {
      if (reader.remaining < count * 4) badLength();
      this.#reserve(reader.remaining - count * 4, count);
      const data = this.#data;
      reader.position = copyPlain(reader.view, reader.position, count, data.view, this.#offsets, this.#count);
    } else if (encoding === ENCODING.deltaLengthByteArray) this.#readDelta(reader, new Int32Array(count));
    else if (encoding === ENCODING.deltaByteArray) this.#readDelta(reader, readDeltas(reader, count, 1));
    else unknownEncoding(encoding);
    this.#advance(count);
  }

  gather(dictionary: Vector, indices: Int32Array, count: number): void {
    const { offsets: starts, data } = dictionary as BytesVector;
    const size = sumLengths(starts, indices, count, this.#offsets, this.#count);
    this.#reserve(size, count);
    const from = new DataView(data.buffer, data.byteOffset, data.length + SLACK);
    (size > count * 64 ? copyLong : copyWords)(
      from,
      starts,
      indices,
      count,
      this.#data.view,
      this.#offsets,
      this.#count,
    );
    this.#advance(count);
  }

  finish(length: number, validity: Uint8Array | null): BytesVector {
    const offsets = this.#offsets;
    // From the back, each null slot takes the offset of the value after it.
    for (let slot = length, value = this.#count; validity && slot > value; slot--) {
      offsets[slot] = offsets[value];
      value -= (validity[(slot - 1) >>> 3] >>> ((slot - 1) & 7)) & 1;
    }
    this.#data.reserve(SLACK);
    return bytesVector(offsets.subarray(0, length + 1), this.#data.finish(), validity);
  }

  /** Makes room for a page and, if it must grow, for the rest of the chunk at the same rate. */
  #reserve(size: number, count: number): void {
    const data = this.#data;
    checkedOffset(data.length + size + SLACK);
    if (data.length + size + SLACK <= data.bytes.length) return;
    const projected = Math.ceil((size / count) * (this.#offsets.length - 1 - this.#count) * 1.03);
    data.reserve(Math.max(size, Math.min(projected, 2 ** 27)) + SLACK);
  }

  #advance(count: number): void {
    this.#count += count;
    this.#data.length = this.#offsets[this.#count];
  }

  /** Each value is a prefix of the one before it, and a suffix of its own. */
  #readDelta(reader: ByteReader, prefixes: Int32Array): void {
    const suffixes = readDeltas(reader, prefixes.length, 1);
    let [size, previous] = [0, 0];
    for (let i = 0; i < prefixes.length; i++) {
      if (prefixes[i] < 0 || prefixes[i] > previous || suffixes[i] >>> 0 > reader.remaining) badLength();
      previous = prefixes[i] + suffixes[i];
      size += previous;
    }
    this.#reserve(size, prefixes.length);
    const [offsets, to] = [this.#offsets, this.#data.view];
    for (let i = 0, slot = this.#count; i < prefixes.length; i++, slot++) {
      if (prefixes[i] > 0) copyRange(to, offsets[slot - 1], prefixes[i], to, offsets[slot]);
      copyRange(reader.view, reader.advance(suffixes[i]), suffixes[i], to, offsets[slot] + prefixes[i]);
      offsets[slot + 1] = offsets[slot] + prefixes[i] + suffixes[i];
    }
  }
}

function badLength(): never {
  throw new CorruptFileError('a value is longer than its page');
}

function copyPlain(
  from: DataView,
  start: number,
  count: number,
  to: DataView,
  offsets: Int32Array,
  first: number,
): number {
  let source = start;
  let at = offsets[first];
  let left = from.byteLength - start - count * 4;
  for (let i = 1; i <= count; i++) {
    const length = from.getInt32(source, true);
    if (length >>> 0 > left) badLength();
    copyRange(from, source + 4, length, to, at);
    left -= length;
    source += length + 4;
    at += length;
    offsets[first + i] = at;
  }
  return source;
}

function sumLengths(
  starts: Int32Array,
  indices: Int32Array,
  count: number,
  offsets: Int32Array,
  first: number,
): number {
  const size = starts.length - 1;
  let at = offsets[first];
  for (let i = 0; i < count; i++) {
    const index = indices[i];
    if (index >>> 0 >= size) badIndex();
    at += starts[index + 1] - starts[index];
    offsets[first + i + 1] = at;
  }
  return at - offsets[first];
}

/** Overruns each value by up to a word, which the next value overwrites. */
function copyWords(
  from: DataView,
  starts: Int32Array,
  indices: Int32Array,
  count: number,
  to: DataView,
  offsets: Int32Array,
  first: number,
): void {
  let at = offsets[first];
  for (let i = 0; i < count; i++) {
    const end = offsets[first + i + 1];
    for (let source = starts[indices[i]]; at < end; at += 4, source += 4)
      to.setInt32(at, from.getInt32(source, true), true);
    at = end;
  }
}

function copyLong(
  from: DataView,
  starts: Int32Array,
  indices: Int32Array,
  count: number,
  to: DataView,
  offsets: Int32Array,
  first: number,
): void {
  for (let i = 0; i < count; i++) {
    copyRange(from, starts[indices[i]], offsets[first + i + 1] - offsets[first + i], to, offsets[first + i]);
  }
}
