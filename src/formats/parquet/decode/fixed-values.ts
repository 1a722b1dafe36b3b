import type { Kernels } from '../../../columns/vector/kernels.js';
import { type FixedVector, fixedVector } from '../../../columns/vector/vector.js';
import { allocate, copyOf } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import type { LeafField } from '../file-schema.js';
import { ENCODING, PHYSICAL } from '../metadata.js';
import { BytesValues } from './bytes-values.js';
import { decimalLanesOf } from './conversions.js';
import { readDeltas } from './delta.js';
import { spread } from './levels.js';
import type { PageBytes } from './page-bytes.js';
import { unknownEncoding, type Values } from './values.js';

/** Collects a leaf's values of one width. */
export class FixedValues implements Values {
  readonly #physical: number;
  readonly #storedWidth: number;
  readonly #decimalLanes: Uint8Array | undefined;
  readonly #width: number;
  readonly #data: Uint8Array;
  readonly #kernels: Kernels;
  #count = 0;
  #dictionary = 0;

  constructor(kernels: Kernels, field: LeafField, capacity: number) {
    this.#kernels = kernels;
    this.#physical = field.leaf.physical;
    this.#storedWidth = field.leaf.width as number;
    this.#decimalLanes = decimalLanesOf(field);
    this.#width = this.#decimalLanes ? 16 : this.#storedWidth;
    this.#data = allocate(capacity * this.#width);
  }

  read(page: PageBytes, encoding: number, skip: number, count: number): void {
    if (skip > 0) page.advance(skip * this.#storedWidth);
    this.#takeOver(this.#plain(page, encoding, count), count);
  }

  pick(page: PageBytes, total: number, indices: number, count: number): void {
    const dictionary = this.#dictionary;
    this.setDictionary(page, total);
    this.gather(indices, count);
    this.#dictionary = dictionary;
  }

  setDictionary(page: PageBytes, count: number): void {
    this.#dictionary = this.#plain(page, ENCODING.plain, count);
  }

  dictionary(count: number): FixedVector {
    return fixedVector(this.#width, count, copyOf(this.#widened(this.#dictionary, count)));
  }

  gather(indices: number, count: number): void {
    const out = this.#kernels.reserve(count * this.#storedWidth);
    this.#kernels.run.gatherFixed(this.#dictionary, this.#storedWidth, indices, indices + count * 4, out);
    this.#takeOver(out, count);
  }

  finish(length: number, validity: Uint8Array | null): FixedVector {
    const width = this.#width;
    const data = this.#data.subarray(0, length * width);
    if (validity) spread(data, width, this.#count, validity);
    return fixedVector(width, length, data, validity);
  }

  /** The address of the page's next values, one after another. */
  #plain(page: PageBytes, encoding: number, count: number): number {
    if (this.#physical === PHYSICAL.boolean) return this.#kernels.put(readBooleans(page, encoding, count));
    if (encoding === ENCODING.plain) return page.advance(count * this.#storedWidth);
    return this.#kernels.put(readEncoded(page, encoding, count, this.#physical, this.#storedWidth));
  }

  #takeOver(values: number, count: number): void {
    this.#data.set(this.#widened(values, count), this.#count * this.#width);
    this.#count += count;
  }

  #widened(values: number, count: number): Uint8Array {
    const kernels = this.#kernels;
    const width = this.#storedWidth;
    if (!this.#decimalLanes) return kernels.bytes(values, count * width);
    const out = kernels.reserve(count * 16);
    kernels.run.widenIntegers(values, values + count * width, width, kernels.put(this.#decimalLanes), out);
    return kernels.bytes(out, count * 16);
  }
}

function readEncoded(
  page: PageBytes,
  encoding: number,
  count: number,
  physical: number,
  width: number,
): ArrayBufferView {
  if (encoding === ENCODING.deltaBinaryPacked && (physical === PHYSICAL.int32 || physical === PHYSICAL.int64))
    return readDeltas(page.reader(), count, width === 4 ? 1 : 2);
  if (encoding === ENCODING.byteStreamSplit) {
    const [streams, out] = [page.reader().raw(count * width), allocate(count * width)];
    for (let byte = 0; byte < width; byte++)
      for (let i = 0; i < count; i++) out[i * width + byte] = streams[byte * count + i];
    return out;
  }
  if (encoding !== ENCODING.deltaByteArray || physical !== PHYSICAL.fixedLenByteArray) unknownEncoding(encoding);
  const values = new BytesValues(page.kernels, count);
  values.read(page, encoding, 0, count);
  const { data } = values.finish(count, null);
  if (data.length !== count * width) throw new CorruptFileError('a page has values of the wrong length');
  return data;
}

function readBooleans(page: PageBytes, encoding: number, count: number): Uint8Array {
  const out = new Uint8Array(count);
  if (encoding === ENCODING.plain) {
    const bits = page.reader().raw(Math.ceil(count / 8));
    for (let i = 0; i < count; i++) out[i] = (bits[i >>> 3] >>> (i & 7)) & 1;
  } else if (encoding === ENCODING.rle) {
    page.advance(4);
    out.set(page.kernels.words(page.hybrid(1, count, 1), count));
  } else unknownEncoding(encoding);
  return out;
}
