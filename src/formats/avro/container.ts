// Avro's object container file: a header, then blocks of records.
import { ByteReader } from '../../support/byte-reader.js';
import { ByteWriter } from '../../support/byte-writer.js';
import { compareBytes, concatBytes, crc32, decodeUtf8, utf8Length, viewOf } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { type CodecName, loadCompressor, loadDecompressor } from '../codecs.js';
import type { Reader } from './decode.js';
import { type AvroType, parseAvroSchema } from './schema.js';
import { checkSyncMarker, SYNC_BYTES, syncMarkerFor } from './sync-marker.js';

const MAGIC = Uint8Array.of(0x4f, 0x62, 0x6a, 1);
const CODECS = { null: 'uncompressed', deflate: 'deflate', snappy: 'snappy', zstandard: 'zstd' } as const;

export type AvroCodec = keyof typeof CODECS;

export interface AvroBlock {
  readonly count: number;
  readonly stored: Uint8Array;
}

export interface AvroFile {
  readonly schema: AvroType;
  readonly blocks: readonly AvroBlock[];
  header(key: string): string | undefined;
  /** Decodes each record of a block. */
  records<T>(block: AvroBlock, read: Reader<T>): T[];
}

export async function openAvro(bytes: Uint8Array): Promise<AvroFile> {
  const reader = new ByteReader(bytes);
  if (compareBytes(bytes.subarray(0, 4), MAGIC) !== 0)
    throw new CorruptFileError('it does not begin as an Avro file does');
  reader.advance(4);
  const header = new Map<string, Uint8Array>();
  for (let count = reader.zigzag(); count !== 0; count = reader.zigzag()) {
    if (count < 0) reader.zigzag();
    for (let i = Math.abs(count); i > 0; i--) header.set(reader.utf8(reader.zigzag()), reader.raw(reader.zigzag()));
  }
  const head = bytes.subarray(0, reader.position);
  const sync = reader.raw(SYNC_BYTES);
  checkSyncMarker(sync, head, bytes.subarray(reader.position, -SYNC_BYTES));
  const text = (key: string) => (header.has(key) ? decodeUtf8(header.get(key) as Uint8Array) : undefined);
  const codecName = text('avro.codec') ?? 'null';
  if (!Object.hasOwn(CODECS, codecName))
    throw new UnsupportedFeatureError(`its Avro codec, ${codecName}, is not supported`);
  const codec = await loadDecompressor(CODECS[codecName as AvroCodec] satisfies CodecName);
  const blocks: AvroBlock[] = [];
  while (reader.remaining > 0) {
    blocks.push({ count: reader.zigzag(), stored: reader.raw(reader.zigzag()) });
    if (compareBytes(reader.raw(SYNC_BYTES), sync) !== 0)
      throw new CorruptFileError('a block does not end with the sync marker');
  }
  const inflate = (stored: Uint8Array) => {
    if (codecName !== 'snappy') return codec.decompress(stored);
    const data = codec.decompress(stored.subarray(0, -4));
    if (crc32(data) !== viewOf(stored).getUint32(stored.length - 4))
      throw new CorruptFileError('a block fails its checksum');
    return data;
  };
  return {
    schema: parseAvroSchema(text('avro.schema') ?? ''),
    blocks,
    header: text,
    records({ count, stored }, read) {
      const block = new ByteReader(inflate(stored));
      if (count < 0 || count > block.remaining) throw new CorruptFileError(`a block claims ${count} records`);
      const records = [];
      for (let i = 0; i < count; i++) records.push(read(block));
      if (block.remaining > 0) throw new CorruptFileError('a block holds more than its records');
      return records;
    },
  };
}

/** A file of one block, so that no truncation of it can look like a shorter file with some of the records. */
export async function writeAvro(
  header: Readonly<Record<string, string>>,
  codecName: AvroCodec,
  count: number,
  records: Uint8Array,
): Promise<Uint8Array> {
  const codec = await loadCompressor(CODECS[codecName]);
  const writer = new ByteWriter(8192);
  const entries = Object.entries({ ...header, 'avro.codec': codecName });
  writer.raw(MAGIC);
  writer.zigzag(entries.length);
  for (const text of entries.flat()) {
    writer.zigzag(utf8Length(text));
    writer.utf8(text);
  }
  writer.byte(0);
  const head = writer.finish();
  if (count === 0) return concatBytes([head, syncMarkerFor(head, new Uint8Array(0))]);
  let stored = codec.compressBriefly(records, codecName === 'deflate' ? deflateLevelFor(records) : undefined);
  if (codecName === 'snappy') {
    stored = concatBytes([stored, new Uint8Array(4)]);
    viewOf(stored).setUint32(stored.length - 4, crc32(records));
  }
  const block = new ByteWriter(stored.length + 32);
  block.zigzag(count);
  block.zigzag(stored.length);
  block.raw(stored);
  const sync = syncMarkerFor(head, block.finish());
  return concatBytes([head, sync, block.finish(), sync]);
}

/** A small commit's files fill a few blocks of the disk either way, so its time counts for more than their size. */
function deflateLevelFor({ length }: Uint8Array): number | undefined {
  if (length <= 2 ** 11) return 0;
  return length <= 2 ** 14 ? 1 : undefined;
}
