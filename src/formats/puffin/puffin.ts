import { ByteWriter } from '../../support/byte-writer.js';
import { encodeUtf8 } from '../../support/bytes.js';
import { stringifyJson } from '../../support/json.js';

/** "PFA1", little-endian. */
const MAGIC = 0x31414650;

export interface PuffinBlob {
  readonly type: string;
  readonly fields: readonly number[];
  readonly snapshotId: bigint;
  readonly sequenceNumber: bigint;
  readonly properties: Readonly<Record<string, string>>;
  readonly data: Uint8Array;
}

/** Nothing here reads the footer back: a manifest says where each blob lies. */
export function writePuffin(blobs: readonly PuffinBlob[]): {
  bytes: Uint8Array;
  blobs: { offset: number; length: number }[];
} {
  const out = new ByteWriter();
  out.int32(MAGIC);
  const entries = blobs.map((blob) => {
    const offset = out.length;
    out.raw(blob.data);
    return {
      type: blob.type,
      fields: blob.fields,
      'snapshot-id': blob.snapshotId,
      'sequence-number': blob.sequenceNumber,
      offset,
      length: blob.data.length,
      properties: blob.properties,
    };
  });
  const payload = encodeUtf8(stringifyJson({ blobs: entries, properties: { 'created-by': 'icecore' } }));
  out.int32(MAGIC);
  out.raw(payload);
  out.int32(payload.length);
  // No flags: the footer is not compressed.
  out.int32(0);
  out.int32(MAGIC);
  return { bytes: out.finish(), blobs: entries.map(({ offset, length }) => ({ offset, length })) };
}
