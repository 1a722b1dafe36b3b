import { NO_BYTES, type TextBytes, textBytes, utf8Between, viewOf } from './bytes.js';
import { CorruptFileError } from './errors.js';

/** A cursor over untrusted bytes: every read past the end is a `CorruptFileError`. */
export class ByteReader {
  /** With none alive, a garbage collection drops the hidden class, and with it every parser's optimised code. */
  static readonly sample: ByteReader = new ByteReader(NO_BYTES);
  readonly bytes: Uint8Array;
  position: number;
  #view: DataView | undefined;
  #text: TextBytes | undefined;

  constructor(bytes: Uint8Array, position = 0) {
    this.bytes = bytes;
    this.position = position;
  }

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  get view(): DataView {
    this.#view ??= viewOf(this.bytes);
    return this.#view;
  }

  /** Moves past `count` bytes and returns where they start. */
  advance(count: number): number {
    if (!(count >= 0 && count <= this.remaining)) throw new CorruptFileError('its data ends too early');
    this.position += count;
    return this.position - count;
  }

  byte(): number {
    if (this.position >= this.bytes.length) throw new CorruptFileError('its data ends too early');
    return this.bytes[this.position++];
  }

  raw(count: number): Uint8Array {
    return this.bytes.subarray(this.advance(count), this.position);
  }

  utf8(count: number): string {
    this.#text ??= textBytes(this.bytes);
    return utf8Between(this.#text, this.advance(count), this.position);
  }

  int32(): number {
    return this.view.getInt32(this.advance(4), true);
  }

  float32(): number {
    return this.view.getFloat32(this.advance(4), true);
  }

  float64(): number {
    return this.view.getFloat64(this.advance(8), true);
  }

  /** An unsigned LEB128 integer, exact up to 2^53. */
  varint(): number {
    let byte = this.byte();
    if (byte < 128) return byte;
    let value = byte & 127;
    for (let scale = 128; scale < 2 ** 70; scale *= 128) {
      byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new CorruptFileError('an integer is longer than 64 bits');
  }

  /** A signed integer as Avro and Thrift write it, exact up to 2^52. */
  zigzag(): number {
    const value = this.varint();
    if (value < 2 ** 31) return (value >>> 1) ^ -(value & 1);
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  zigzag64(): bigint {
    const start = this.position;
    const small = this.zigzag();
    if (this.position - start <= 7) return BigInt(small);
    let value = 0n;
    for (let at = this.position - 1; at >= start; at--) value = (value << 7n) | BigInt(this.bytes[at] & 127);
    return BigInt.asIntN(64, (value >> 1n) ^ -(value & 1n));
  }
}
