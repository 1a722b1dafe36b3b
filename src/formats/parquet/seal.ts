// Parquet has checksums for the bodies of pages only. A sealed file also has one after each page index and bloom filter,
// and one for the footer just before it. Nothing points to those bytes, so other readers never see them, and a tool
// that copies the footer's properties to a new file cannot leave a stale checksum there.
import { compareBytes, crc32, encodeUtf8, viewOf } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';

const TAG = encodeUtf8('icecore1');
export const CHECKSUM_BYTES = 4;
/** The tag, the footer's length and its checksum. */
export const SEAL_BYTES = 16;

export function checksumOf(...parts: readonly Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(CHECKSUM_BYTES);
  const sum = parts.reduce((before, part) => crc32(part, before), 0);
  viewOf(bytes).setUint32(0, sum, true);
  return bytes;
}

/** The bytes before the checksum that ends `stored`. */
export function withoutChecksum(stored: Uint8Array, what: string): Uint8Array {
  const bytes = stored.subarray(0, -CHECKSUM_BYTES);
  if (crc32(bytes) !== viewOf(stored).getUint32(bytes.length, true))
    throw new CorruptFileError(`${what} fails its checksum`);
  return bytes;
}

export function sealOf(footer: Uint8Array): Uint8Array {
  const seal = new Uint8Array(SEAL_BYTES);
  seal.set(TAG);
  viewOf(seal).setUint32(TAG.length, footer.length, true);
  seal.set(checksumOf(footer), SEAL_BYTES - CHECKSUM_BYTES);
  return seal;
}

/** Whether the bytes before a footer are its seal. A footer of another length was put there by another tool. */
export function checkSeal(before: Uint8Array, footer: Uint8Array): boolean {
  if (before.length < SEAL_BYTES || compareBytes(before.subarray(0, TAG.length), TAG) !== 0) return false;
  if (viewOf(before).getUint32(TAG.length, true) !== footer.length) return false;
  if (viewOf(before).getUint32(SEAL_BYTES - CHECKSUM_BYTES, true) !== crc32(footer))
    throw new CorruptFileError('its footer fails its checksum');
  return true;
}
