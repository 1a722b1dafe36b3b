import { allocate, decodeUtf8, isUtf8 } from '#platform';

export {
  allocate,
  asciiBetween,
  crc32,
  decodeUtf8,
  encodeUtf8,
  fromBase64,
  fromHex,
  isAscii,
  isUtf8,
  type TextBytes,
  textBytes,
  toBase64,
  toHex,
  utf8Between,
  utf8Length,
  writeUtf8,
} from '#platform';

export const NO_BYTES: Uint8Array = new Uint8Array(0);

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The bytes of any typed array, as a plain `Uint8Array` over the same memory. */
export function bytesOf(array: ArrayBufferView): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/** `undefined` where the bytes are not UTF-8. Only text with a replacement character needs the check. */
export function decodeValidUtf8(bytes: Uint8Array): string | undefined {
  const text = decodeUtf8(bytes);
  return text.includes('\ufffd') && !isUtf8(bytes) ? undefined : text;
}

export function copyOf(bytes: Uint8Array): Uint8Array {
  const copy = allocate(bytes.length);
  copy.set(bytes);
  return copy;
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = allocate(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** Unsigned byte order of two ranges, without making views of them. */
export function compareRanges(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  const shared = Math.min(aEnd - aStart, bEnd - bStart);
  for (let i = 0; i < shared; i++) {
    const difference = a[aStart + i] - b[bStart + i];
    if (difference !== 0) return difference;
  }
  return aEnd - aStart - (bEnd - bStart);
}

export function compareBytes(a: Uint8Array, b: Uint8Array): number {
  return compareRanges(a, 0, a.length, b, 0, b.length);
}

/** Copies a short range in words: `set` and `subarray` cost more than the copy below about 100 bytes. */
export function copyRange(from: DataView, start: number, length: number, to: DataView, at: number): void {
  if (length < 4) for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
  else if (length > 96) copyLong(from, start, length, to, at);
  else {
    const last = length - 4;
    for (let i = 0; i < last; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
    to.setInt32(at + last, from.getInt32(start + last, true), true);
  }
}

function copyLong(from: DataView, start: number, length: number, to: DataView, at: number): void {
  bytesOf(to).set(new Uint8Array(from.buffer, from.byteOffset + start, length), at);
}

/** For the web's APIs, whose types rule out shared memory. */
export function unshared(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  return bytes as Uint8Array<ArrayBuffer>;
}
