import { ByteWriter } from '../../support/byte-writer.js';
import { viewOf } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { loadCodec } from '../codecs.js';
import { type BlobMetadata, decodeFooterPayload, encodeFooterPayload, type FileMetadata } from './footer.js';
import { compressLz4Frame, decompressLz4Frame } from './lz4-frame.js';

/** "PFA1", little-endian. */
const MAGIC = 0x31414650;
const MAGIC_BYTES = 4;
/** The payload's size, the flags and the magic. */
const TRAILER_BYTES = 12;
const FOOTER_COMPRESSED = 1;

/** A blob to write. `data` is stored as it is, so only `compressBlob` should set the codec. */
export interface PuffinBlob extends Omit<BlobMetadata, 'offset' | 'length'> {
  readonly data: Uint8Array;
}

export async function compressBlob(blob: PuffinBlob, compressionCodec: 'lz4' | 'zstd'): Promise<PuffinBlob> {
  const data = compressionCodec === 'lz4' ? compressLz4Frame(blob.data) : (await loadCodec('zstd')).compress(blob.data);
  return { ...blob, compressionCodec, data };
}

export function writePuffin(
  blobs: readonly PuffinBlob[],
  properties: Readonly<Record<string, string>> = { 'created-by': 'icecore' },
): { bytes: Uint8Array; blobs: BlobMetadata[] } {
  const out = new ByteWriter();
  out.int32(MAGIC);
  const written = blobs.map(({ data, ...blob }) => {
    const offset = out.length;
    out.raw(data);
    return { ...blob, offset, length: data.length };
  });
  const payload = encodeFooterPayload({ blobs: written, properties });
  out.int32(MAGIC);
  out.raw(payload);
  out.int32(payload.length);
  out.int32(0);
  out.int32(MAGIC);
  return { bytes: out.finish(), blobs: written };
}

/** The footer of a whole file. Every blob that it lists lies within the file. */
export function readPuffinFooter(file: Uint8Array): FileMetadata {
  const view = viewOf(file);
  const trailer = file.length - TRAILER_BYTES;
  const hasMagic = (at: number): boolean => view.getInt32(at, true) === MAGIC;
  if (trailer < 2 * MAGIC_BYTES || !hasMagic(0) || !hasMagic(file.length - MAGIC_BYTES)) {
    throw new CorruptFileError('it is not a Puffin file, or it is cut short');
  }
  const start = trailer - view.getUint32(trailer, true) - MAGIC_BYTES;
  if (start < MAGIC_BYTES || !hasMagic(start)) throw new CorruptFileError('its footer has the wrong size');
  const flags = view.getUint32(trailer + 4, true);
  if (flags > FOOTER_COMPRESSED) throw new UnsupportedFeatureError('its footer has unknown flags');

  const payload = file.subarray(start + MAGIC_BYTES, trailer);
  const footer = decodeFooterPayload(flags === FOOTER_COMPRESSED ? decompressLz4Frame(payload) : payload);
  if (footer.blobs.some(({ offset, length }) => offset < MAGIC_BYTES || length < 0 || offset + length > start)) {
    throw new CorruptFileError('a blob lies outside its data');
  }
  return footer;
}

/** The uncompressed bytes of a blob that `readPuffinFooter` listed for this file. */
export async function readPuffinBlob(file: Uint8Array, blob: BlobMetadata): Promise<Uint8Array> {
  const stored = file.subarray(blob.offset, blob.offset + blob.length);
  if (blob.compressionCodec === undefined) return stored;
  if (blob.compressionCodec === 'lz4') return decompressLz4Frame(stored);
  if (blob.compressionCodec === 'zstd') return (await loadCodec('zstd')).decompress(stored);
  throw new UnsupportedFeatureError(`the Puffin codec ${JSON.stringify(blob.compressionCodec)} is not supported`);
}
