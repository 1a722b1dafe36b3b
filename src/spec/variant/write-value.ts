import type { ByteWriter } from '../../support/byte-writer.js';
import { BasicType, PrimitiveType, unsignedSize, writeUnsigned } from './layout.js';

const MAX_SHORT_STRING = 63;

/** Starts a primitive whose payload of `size` bytes the caller writes next. */
export function startPrimitive(out: ByteWriter, type: number, size = 0): void {
  if (type === PrimitiveType.string && size <= MAX_SHORT_STRING) {
    out.byte((size << 2) | BasicType.shortString);
    return;
  }
  out.byte(type << 2);
  if (type === PrimitiveType.string || type === PrimitiveType.binary) out.int32(size);
}

export function writePrimitive(out: ByteWriter, type: number, payload: Uint8Array): void {
  startPrimitive(out, type, payload.length);
  out.raw(payload);
}

/**
 * Turns the values written since `start` into an array or, given field `ids` in name order, into an object,
 * by putting a header before them. `starts` has the position of each value in `out`.
 */
export function finishContainer(
  out: ByteWriter,
  start: number,
  starts: readonly number[],
  ids?: readonly number[],
): void {
  const count = starts.length;
  const total = out.length - start;
  const large = count > 255 ? 1 : 0;
  const countSize = large ? 4 : 1;
  const offsetSize = unsignedSize(total);
  const idSize = ids ? unsignedSize(ids.reduce((a, b) => Math.max(a, b), 0)) : 0;
  const headerSize = 1 + countSize + count * idSize + (count + 1) * offsetSize;
  out.reserve(headerSize);
  const { bytes } = out;
  bytes.copyWithin(start + headerSize, start, out.length);
  out.length += headerSize;

  const flags = ids ? (large << 4) | ((idSize - 1) << 2) : large << 2;
  bytes[start] = ((flags | (offsetSize - 1)) << 2) | (ids ? BasicType.object : BasicType.array);
  writeUnsigned(bytes, start + 1, countSize, count);
  let at = start + 1 + countSize;
  if (ids) for (let i = 0; i < count; i++, at += idSize) writeUnsigned(bytes, at, idSize, ids[i]);
  for (let i = 0; i < count; i++, at += offsetSize) writeUnsigned(bytes, at, offsetSize, starts[i] - start);
  writeUnsigned(bytes, at, offsetSize, total);
}
