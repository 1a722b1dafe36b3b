import { crc32, viewOf } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import { writePuffin } from './puffin.js';
import { decodeRoaring64, encodeRoaring64 } from './roaring.js';

const MAGIC = 0xd1d33964;
/** The length, the magic and the checksum, all big-endian. */
const FRAME_BYTES = 12;
const ROW_POSITION_FIELD_ID = 2147483645;
const INHERITED = -1n;

/** The ascending row positions in a `deletion-vector-v1` blob. */
export function decodeDeletionVector(blob: Uint8Array, expectedCardinality?: number): Float64Array {
  const view = viewOf(blob);
  const end = blob.length - 4;
  if (blob.length < FRAME_BYTES || view.getUint32(0) !== end - 4) {
    throw new CorruptFileError('a deletion vector has the wrong length');
  }
  if (view.getUint32(4) !== MAGIC) throw new CorruptFileError('a deletion vector has the wrong magic bytes');
  if (view.getUint32(end) !== crc32(blob.subarray(4, end))) {
    throw new CorruptFileError('a deletion vector fails its checksum');
  }
  return decodeRoaring64(blob.subarray(8, end), expectedCardinality);
}

/** A `deletion-vector-v1` blob of ascending, distinct row positions. */
export function encodeDeletionVector(positions: ArrayLike<number>): Uint8Array {
  const bitmap = encodeRoaring64(positions);
  const blob = new Uint8Array(bitmap.length + FRAME_BYTES);
  const view = viewOf(blob);
  const end = blob.length - 4;
  view.setUint32(0, end - 4);
  view.setUint32(4, MAGIC);
  blob.set(bitmap, 8);
  view.setUint32(end, crc32(blob.subarray(4, end)));
  return blob;
}

/** A Puffin file of deletion vectors, and where each one lies in it, for its manifest entry. */
export function writeDeletionVectors(
  vectors: readonly { referencedDataFile: string; positions: ArrayLike<number> }[],
): {
  bytes: Uint8Array;
  blobs: { offset: number; length: number }[];
} {
  return writePuffin(
    vectors.map(({ referencedDataFile, positions }) => ({
      type: 'deletion-vector-v1',
      fields: [ROW_POSITION_FIELD_ID],
      snapshotId: INHERITED,
      sequenceNumber: INHERITED,
      properties: { 'referenced-data-file': referencedDataFile, cardinality: String(positions.length) },
      data: encodeDeletionVector(positions),
    })),
  );
}
