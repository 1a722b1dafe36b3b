import type { Kernels } from '../../../columns/vector/kernels.js';
import { type BytesVector, bytesVector, checkedOffset } from '../../../columns/vector/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { ByteWriter } from '../../../support/byte-writer.js';
import { allocate, bytesOf, copyOf, copyRange } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import { ENCODING } from '../metadata.js';
import { readDeltas } from './delta.js';
import { spread } from './levels.js';
import type { PageBytes } from './page-bytes.js';
import { unknownEncoding, type Values } from './values.js';

/** Collects a leaf's byte arrays. */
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

  read(page: PageBytes, encoding: number, skip: number, count: number): void {
    if (encoding === ENCODING.plain) this.#readPlain(page, skip, count);
    else if (encoding === ENCODING.deltaLengthByteArray) this.#readDelta(page.reader(), new Int32Array(count));
    else if (encoding === ENCODING.deltaByteArray) {
      const reader = page.reader();
      this.#readDelta(reader, readDeltas(reader, count, 1));
    } else unknownEncoding(encoding);
  }

  pick(page: PageBytes, total: number, indices: number, count: number): void {
    const dictionary = this.#dictionary;
    this.setDictionary(page, total);
    this.gather(indices, count);
    this.#dictionary = dictionary;
  }

  setDictionary(page: PageBytes, count: number): void {
    const kernels = this.#kernels;
    const starts = kernels.reserve((count + 1) * 4);
    kernels.memory.fill(0, starts, starts + 4);
    const data = splitPlain(page, starts + 4, count, 0);
    this.#dictionary = { starts, data, longest: kernels.run.longestLength(starts, count) };
  }

  dictionary(count: number): BytesVector {
    const { starts, data } = this.#dictionary;
    const offsets = this.#kernels.words(starts, count + 1).slice();
    return bytesVector(offsets, copyOf(this.#kernels.bytes(data, offsets[count])));
  }

  gather(indices: number, count: number): void {
    const kernels = this.#kernels;
    const { starts, data, longest } = this.#dictionary;
    const end = indices + count * 4;
    const out = kernels.reserve(longest <= 32 ? longest * count : kernels.run.sumLengths(starts, indices, end));
    const gather = longest <= 8 ? kernels.run.gatherShortBytes : kernels.run.gatherBytes;
    this.#takeOver(indices, out, gather(starts, data, indices, end, out, this.#data.length), count);
  }

  finish(length: number, validity: Uint8Array | null): BytesVector {
    const offsets = this.#offsets.subarray(0, length + 1);
    if (validity) {
      spread(bytesOf(offsets.subarray(0, length)), 4, this.#count + 1, validity);
      offsets[length] = this.#data.length;
    }
    return bytesVector(offsets, this.#data.finish(), validity);
  }

  /** Makes room for a page and, if it must grow, for the rest of the leaf at the same rate. */
  #reserve(size: number, count: number): void {
    const data = this.#data;
    checkedOffset(data.length + size);
    if (data.length + size <= data.bytes.length) return;
    const projected = Math.ceil((size / count) * (this.#offsets.length - 1 - this.#count) * 1.03);
    data.reserve(Math.max(size, Math.min(projected, 2 ** 27)));
  }

  #readPlain(page: PageBytes, skip: number, count: number): void {
    const kernels = this.#kernels;
    if (skip > 0) page.advance(kernels.run.skipPlainBytes(page.at, page.remaining, skip));
    const [ends, before] = [kernels.reserve(count * 4), this.#data.length];
    const bytes = splitPlain(page, ends, count, before);
    this.#takeOver(ends, bytes, (kernels.words(ends, count)[count - 1] - before) >>> 0, count);
  }

  /** Copies a page's end offsets and `size` bytes out of the kernels' memory. */
  #takeOver(ends: number, bytes: number, size: number, count: number): void {
    this.#reserve(size, count);
    this.#offsets.set(this.#kernels.words(ends, count), this.#count + 1);
    this.#count += count;
    this.#data.raw(this.#kernels.bytes(bytes, size));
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

/** Stores at `ends` where each of `count` PLAIN values ends, counted on from `offset`. Returns the address of their bytes. */
function splitPlain({ kernels, at, remaining }: PageBytes, ends: number, count: number, offset: number): number {
  const size = remaining - count * 4;
  if (size < 0) badLength();
  const out = kernels.reserve(size);
  if (!kernels.run.readPlainBytes(at, size, ends, ends + count * 4, out, offset)) badLength();
  return out;
}

export function badLength(): never {
  throw new CorruptFileError('a value is longer than its page');
}
