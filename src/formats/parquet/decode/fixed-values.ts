import type { Kernels } from '../../../columns/vector/kernels.js';
import { type FixedVector, fixedVector, type Vector } from '../../../columns/vector/vector.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { allocate, bytesOf } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import { ENCODING, PHYSICAL } from '../metadata.js';
import { BytesValues } from './bytes-values.js';
import { readDeltas } from './delta.js';
import { spread } from './levels.js';
import { unknownEncoding, type Values } from './values.js';

/** Collects a chunk's values of one width. */
export class FixedValues implements Values {
  readonly #physical: number;
  readonly #width: number;
  readonly #data: Uint8Array;
  readonly #kernels: Kernels;
  #count = 0;
  #dictionary = 0;

  constructor(kernels: Kernels, physical: number, width: number, capacity: number) {
    this.#kernels = kernels;
    this.#physical = physical;
    this.#width = width;
    this.#data = allocate(capacity * width);
  }

  read(reader: ByteReader, encoding: number, count: number): void {
    const width = this.#width;
    const out = this.#data.subarray(this.#count * width, (this.#count + count) * width);
    this.#count += count;
    if (this.#physical === PHYSICAL.boolean) readBooleans(this.#kernels, reader, encoding, out);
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
      const values = new BytesValues(this.#kernels, count);
      values.read(reader, encoding, count);
      const { data } = values.finish(count, null);
      if (data.length !== out.length) throw new CorruptFileError('a page has values of the wrong length');
      out.set(data);
    } else unknownEncoding(encoding);
  }

  setDictionary(dictionary: Vector): void {
    this.#dictionary = this.#kernels.put((dictionary as FixedVector).data);
  }

  gather(indices: number, count: number): void {
    const [kernels, width] = [this.#kernels, this.#width];
    const out = kernels.reserve(count * width);
    kernels.run.gatherFixed(this.#dictionary, width, indices, indices + count * 4, out);
    this.#data.set(kernels.bytes(out, count * width), this.#count * width);
    this.#count += count;
  }

  finish(length: number, validity: Uint8Array | null): FixedVector {
    const width = this.#width;
    const data = this.#data.subarray(0, length * width);
    if (validity) spread(data, width, this.#count, validity);
    return fixedVector(width, length, data, validity);
  }
}

function readBooleans(kernels: Kernels, reader: ByteReader, encoding: number, out: Uint8Array): void {
  if (encoding === ENCODING.plain) {
    const bits = reader.raw(Math.ceil(out.length / 8));
    for (let i = 0; i < out.length; i++) out[i] = (bits[i >>> 3] >>> (i & 7)) & 1;
  } else if (encoding === ENCODING.rle) {
    reader.advance(4);
    out.set(kernels.words(kernels.hybrid(reader.raw(reader.remaining), 1, out.length, 1), out.length));
  } else unknownEncoding(encoding);
}
