import { release } from '#platform/release';
import type { ByteRange, FileIO } from '../../storage/file-io.js';
import { isLocal } from '../../storage/locations.js';
import { readRanges } from '../../storage/read-ranges.js';
import { ByteReader } from '../../support/byte-reader.js';
import { compareBytes, concatBytes, decodeUtf8, viewOf } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import type { LeafField } from './file-schema.js';
import { type ColumnChunk, FILE_METADATA, type FileMetadata, MAGIC } from './metadata.js';
import { CHECKSUM_BYTES, checkSeal, SEAL_BYTES, withoutChecksum } from './seal.js';
import { readStruct } from './thrift.js';

/** One read at the end of a file usually holds its footer and page indexes, or all of a small file. */
const TAIL_BYTES = { local: 2 ** 16, remote: 2 ** 19 };

/** The footer of a Parquet file, and the way to its other bytes. */
export class ParquetSource {
  readonly footer: FileMetadata;
  /** Whether it is one of our own, with checksums on its footer and indexes. */
  readonly isSealed: boolean;
  readonly isLocal: boolean;
  readonly read: (ranges: readonly ByteRange[]) => Promise<Uint8Array[]>;
  readonly #tail: Uint8Array;

  private constructor(
    footer: FileMetadata,
    isSealed: boolean,
    isLocal: boolean,
    tail: Uint8Array,
    read: ParquetSource['read'],
  ) {
    this.#tail = tail;
    this.footer = footer;
    this.isSealed = isSealed;
    this.isLocal = isLocal;
    this.read = read;
  }

  static async open(io: FileIO, location: string, knownSize?: number): Promise<ParquetSource> {
    const size = knownSize ?? (await io.size(location));
    if (size < 12) throw new CorruptFileError('it is too short to be a Parquet file');
    const isOnDisk = io.isLocal?.(location) ?? isLocal(location);
    let start = Math.max(0, size - TAIL_BYTES[isOnDisk ? 'local' : 'remote']);
    let tail = await io.read(location, { offset: start, length: size - start });
    const magic = tail.subarray(-4);
    if (decodeUtf8(magic) === 'PARE')
      throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
    if (compareBytes(magic, MAGIC) !== 0) throw new CorruptFileError('it does not end as a Parquet file does');
    const footerStart = size - 8 - viewOf(tail).getUint32(tail.length - 8, true);
    if (footerStart < 4) throw new CorruptFileError('its footer is longer than the file');
    const sealStart = Math.max(0, footerStart - SEAL_BYTES);
    if (sealStart < start) {
      tail = concatBytes([await io.read(location, { offset: sealStart, length: start - sealStart }), tail]);
      start = sealStart;
    }
    const stored = tail.subarray(footerStart - start, -8);
    const isSealed = checkSeal(tail.subarray(sealStart - start, footerStart - start), stored);
    const footer = readStruct<FileMetadata>(new ByteReader(stored), FILE_METADATA);
    if (footer.encryptionAlgorithm)
      throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
    return new ParquetSource(footer, isSealed, isOnDisk, tail, async (ranges) => {
      if (ranges.some(({ offset, length }) => offset < 0 || length < 0 || offset + length > size)) {
        throw new CorruptFileError('its footer points outside the file');
      }
      const outside = ranges.filter(({ offset }) => offset < start);
      const fetched = (outside.length > 0 ? await readRanges(io, location, outside) : []).reverse();
      return ranges.map(({ offset, length }) =>
        offset < start ? (fetched.pop() as Uint8Array) : tail.subarray(offset - start, offset - start + length),
      );
    });
  }

  /** Frees all that some reads gave, as their parts may share buffers. The end of the file stays, for later reads. */
  release(parts: readonly Uint8Array[]): void {
    release(parts.filter((part) => part.buffer !== this.#tail.buffer));
  }

  chunk(rowGroup: number, field: LeafField): ColumnChunk {
    return this.footer.rowGroups[rowGroup].columns[field.leaf.index];
  }

  async readBytes(offset: number, length: number): Promise<Uint8Array> {
    return (await this.read([{ offset, length }]))[0];
  }

  /** A whole page index or bloom filter. */
  async readIndex(offset: number, length: number): Promise<Uint8Array> {
    if (!this.isSealed) return this.readBytes(offset, length);
    return withoutChecksum(await this.readBytes(offset, length + CHECKSUM_BYTES), 'an index');
  }
}
