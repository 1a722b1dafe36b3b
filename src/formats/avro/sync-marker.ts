// Avro has no checksum for its header or a deflated block, so ours is part of the sync marker, which may be any bytes.
// A tool that rewrites a file makes a marker of its own, so it cannot leave a stale checksum behind.

import { randomFill } from '#platform';
import { compareBytes, crc32, encodeUtf8, viewOf } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';

export const SYNC_BYTES = 16;
const TAG = encodeUtf8('icecore1');

function checksumOf(head: Uint8Array, block: Uint8Array): number {
  return (crc32(head) ^ crc32(block)) >>> 0;
}

/** A tag, the checksum of everything but the markers, and random bytes. */
export function syncMarkerFor(head: Uint8Array, block: Uint8Array): Uint8Array {
  const marker = randomFill(new Uint8Array(SYNC_BYTES));
  marker.set(TAG);
  viewOf(marker).setUint32(TAG.length, checksumOf(head, block), true);
  return marker;
}

/** The markers of other writers pass. */
export function checkSyncMarker(marker: Uint8Array, head: Uint8Array, block: Uint8Array): void {
  if (compareBytes(marker.subarray(0, TAG.length), TAG) !== 0) return;
  if (viewOf(marker).getUint32(TAG.length, true) !== checksumOf(head, block))
    throw new CorruptFileError('it is cut short, or fails its checksum');
}
