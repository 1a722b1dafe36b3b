import type { Kernels } from '../../../columns/vector/kernels.js';
import { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError } from '../../../support/errors.js';

/** A cursor over part of a page that lies in the kernels' memory. It holds addresses, as growth detaches any view. */
export class PageBytes {
  readonly kernels: Kernels;
  at: number;
  readonly end: number;

  constructor(kernels: Kernels, at: number, length: number) {
    this.kernels = kernels;
    this.at = at;
    this.end = at + length;
  }

  get remaining(): number {
    return this.end - this.at;
  }

  /** Moves past `count` bytes and returns their address. */
  advance(count: number): number {
    if (!(count >= 0 && count <= this.remaining)) throw new CorruptFileError('its data ends too early');
    this.at += count;
    return this.at - count;
  }

  byte(): number {
    return this.kernels.memory[this.advance(1)];
  }

  /** The next `count` bytes. */
  part(count: number): PageBytes {
    return new PageBytes(this.kernels, this.advance(count), count);
  }

  /** The next bytes, after their length. */
  prefixed(): PageBytes {
    return this.part(this.byte() | (this.byte() << 8) | (this.byte() << 16) | (this.byte() << 24));
  }

  /** A reader of the rest. It is good until more of the kernels' memory is reserved. */
  reader(): ByteReader {
    return new ByteReader(this.kernels.bytes(this.at, this.remaining));
  }

  /** Decodes `count` values of the RLE and bit-packing hybrid, none above `greatest`, and returns their address. */
  hybrid(width: number, count: number, greatest: number): number {
    const { kernels } = this;
    if (width > 32 || count >= 2 ** 28) throw new CorruptFileError(`a page has ${count} values of ${width} bits`);
    const out = kernels.reserve(count * 4);
    if (kernels.run.readHybrid(this.at, this.end, width, out, count) < 0)
      throw new CorruptFileError('a page ends too early');
    if (kernels.run.greatest(out, out + count * 4) >>> 0 > greatest)
      throw new CorruptFileError('a page has an index or a level that its column cannot have');
    return out;
  }
}
