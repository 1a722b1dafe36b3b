import type { Kernels } from '../../../columns/vector/kernels.js';
import { type BytesVector, bytesVector, checkedOffset, type Vector } from '../../../columns/vector/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { ByteWriter } from '../../../support/byte-writer.js';
import { allocate, bytesOf, copyRange } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import { ENCODING } from '../metadata.js';
import { readDeltas } from './delta.js';
import { spread } from './levels.js';
import { unknownEncoding, type Values } from './values.js';

/** Collects a chunk's byte arrays. */
export class BytesValues implements Values {
  readonly #offsets: Int32Array;
  readonly #data = new ByteWriter(0);
  readonly #kernels: Kernels;
  #count = 0;
  #dictionary = { starts: 0, data: 0, longest: 0 };

  constructor(kernels: Kernels, capacity: number) {
    this.#kernels = kernels;
    this.#offsets = new Int32Array(allocate((capacity + 1) * 4).buffer);
    this.#offsets[0] = 0;
  }

  read(reader: ByteReader, encoding: number, count: number): void {
    if (encoding === ENCODING.plain) this.#readPlain(reader.raw(reader.remaining), count);
    else if (encoding === ENCODING.deltaLengthByteArray) this.#readDelta(reader, new Int32Array(count));
    else if (encoding === ENCODING.deltaByteArray) this.#readDelta(reader, readDeltas(reader, count, 1));
    else unknownEncoding(encoding);
  }

  setDictionary(dictionary: Vector): void {
    const { offsets, data } = dictionary as BytesVector;
    const longest = longestOf(offsets);
    this.#dictionary = { starts: this.#kernels.put(offsets), data: this.#kernels.put(data), longest };
  }

  gather(indices: number, count: number): void {
    const [kernels, { starts, data, longest }, end] = [this.#kernels, this.#dictionary, indices + count * 4];
    const out = kernels.reserve(longest <= 32 ? longest * count : kernels.run.sumLengths(starts, indices, end));
    this.#reserve(kernels.run.gatherBytes(starts, data, indices, end, out, this.#data.length), count);
    this.#takeOver(indices, out, count);
  }

  finish(length: number, validity: Uint8Array | null): BytesVector {
    const offsets = this.#offsets.subarray(0, length + 1);
    if (validity) {
      spread(bytesOf(offsets.subarray(0, length)), 4, this.#count + 1, validity);
      offsets[length] = this.#data.length;
    }
    return bytesVector(offsets, this.#data.finish(), validity);
  }

  /** Makes room for a page and, if it must grow, for the rest of the chunk at the same rate. */
  #reserve(size: number, count: number): void {
    const data = this.#data;
    checkedOffset(data.length + size);
    if (data.length + size <= data.bytes.length) return;
    const projected = Math.ceil((size / count) * (this.#offsets.length - 1 - this.#count) * 1.03);
    data.reserve(Math.max(size, Math.min(projected, 2 ** 27)));
  }

  #readPlain(page: Uint8Array, count: number): void {
    const [kernels, size] = [this.#kernels, page.length - count * 4];
    if (size < 0) badLength();
    this.#reserve(size, count);
    const [from, ends, out] = [kernels.put(page), kernels.reserve(count * 4), kernels.reserve(size)];
    if (!kernels.run.readPlainBytes(from, size, ends, ends + count * 4, out, this.#data.length)) badLength();
    this.#takeOver(ends, out, count);
  }

  /** Copies a page's end offsets and bytes out of the kernels' memory. */
  #takeOver(ends: number, bytes: number, count: number): void {
    this.#offsets.set(this.#kernels.words(ends, count), this.#count + 1);
    this.#count += count;
    this.#data.raw(this.#kernels.bytes(bytes, this.#offsets[this.#count] - this.#data.length));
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
    this.#count += prefixes.length;
    this.#data.length += size;
  }
}

function longestOf(offsets: Int32Array): number {
  let longest = 0;
  for (let i = 1; i < offsets.length; i++) longest = Math.max(longest, offsets[i] - offsets[i - 1]);
  return longest;
}

function badLength(): never {
  throw new CorruptFileError('a value is longer than its page');
}
