import { allocate, utf8Length, viewOf, writeUtf8 } from './bytes.js';

/** A growing buffer. Hot loops call `reserve` once and then write to `bytes` or `view` at `length` themselves. */
export class ByteWriter {
  bytes: Uint8Array;
  view: DataView;
  length = 0;

  constructor(capacity = 256) {
    this.bytes = allocate(capacity);
    this.view = viewOf(this.bytes);
  }

  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const grown = allocate(Math.max(this.length + count, this.bytes.length * 2));
    grown.set(this.finish());
    this.bytes = grown;
    this.view = viewOf(grown);
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  utf8(text: string, byteLength: number = utf8Length(text)): void {
    this.reserve(byteLength);
    writeUtf8(text, this.bytes, this.length, byteLength);
    this.length += byteLength;
  }

  int32(value: number): void {
    this.reserve(4);
    this.view.setInt32(this.length, value, true);
    this.length += 4;
  }

  float32(value: number): void {
    this.reserve(4);
    this.view.setFloat32(this.length, value, true);
    this.length += 4;
  }

  float64(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.length, value, true);
    this.length += 8;
  }

  /** An unsigned LEB128 integer, up to 2^53. */
  varint(value: number): void {
    this.reserve(8);
    let rest = value;
    while (rest >= 128) {
      this.bytes[this.length++] = (rest & 127) | 128;
      rest = Math.floor(rest / 128);
    }
    this.bytes[this.length++] = rest;
  }

  /** A signed integer as Avro and Thrift write it. */
  zigzag(value: number | bigint): void {
    if (typeof value === 'number' && Math.abs(value) < 2 ** 52) {
      this.varint(value < 0 ? -2 * value - 1 : 2 * value);
      return;
    }
    const wide = BigInt(value);
    let rest = BigInt.asUintN(64, (wide << 1n) ^ (wide >> 63n));
    for (; rest >= 128n; rest >>= 7n) this.byte(Number(rest & 127n) | 128);
    this.byte(Number(rest));
  }

  /** What has been written so far, as a view. */
  finish(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }
}
