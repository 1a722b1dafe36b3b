import { release } from '#platform/release';
import type { ByteRange, FileIO } from '../../storage/file-io.js';
import { isLocal } from '../../storage/locations.js';
import { isPlainStore } from '../../storage/open-file-io.js';
import { readRanges } from '../../storage/read-ranges.js';
import { compareRanges, concatBytes, decodeUtf8, viewOf } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { Footer } from './footer.js';
import { MAGIC } from './metadata.js';
import { CHECKSUM_BYTES, checkSeal, SEAL_BYTES, withoutChecksum } from './seal.js';

/** One read at the end of a file usually holds its footer and page indexes, or all of a small file. */
const TAIL_BYTES = { local: 2 ** 16, remote: 2 ** 19 };

interface Opened {
  readonly io: FileIO;
  readonly location: string;
  readonly size: number;
  readonly isLocal: boolean;
  /** The end of the file, from before its seal. */
  readonly tail: Uint8Array;
}

/** The footer of a Parquet file, and the way to its other bytes. */
export class ParquetSource {
  readonly footer: Footer;
  /** Whether it is one of our own, with checksums on its footer and indexes. */
  readonly isSealed: boolean;
  readonly isLocal: boolean;
  /** Roughly the most that it takes in memory, once its footer is parsed. */
  readonly heldBytes: number;
  isKept = false;
  readonly #file: Opened;

  private constructor(file: Opened, footerLength: number) {
    const footerStart = file.tail.length - 8 - footerLength;
    const stored = file.tail.subarray(footerStart, -8);
    this.isSealed = checkSeal(file.tail.subarray(Math.max(0, footerStart - SEAL_BYTES), footerStart), stored);
    this.footer = new Footer(stored);
    this.isLocal = file.isLocal;
    this.heldBytes = file.tail.length + footerLength * 10;
    this.#file = file;
  }

  static async open(io: FileIO, location: string, knownSize?: number): Promise<ParquetSource> {
    const size = knownSize ?? (await io.size(location));
    if (size < 12) throw new CorruptFileError('it is too short to be a Parquet file');
    const isOnDisk = io.isLocal?.(location) ?? isLocal(location);
    const start = Math.max(0, size - TAIL_BYTES[isOnDisk ? 'local' : 'remote']);
    let tail = await io.read(location, { offset: start, length: size - start });
    if (compareRanges(tail, tail.length - 4, tail.length, MAGIC, 0, 4) !== 0) {
      if (decodeUtf8(tail.subarray(-4)) === 'PARE')
        throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
      throw new CorruptFileError('it does not end as a Parquet file does');
    }
    const footerLength = viewOf(tail).getUint32(tail.length - 8, true);
    if (size - 8 - footerLength < 4) throw new CorruptFileError('its footer is longer than the file');
    const sealStart = Math.max(0, size - 8 - footerLength - SEAL_BYTES);
    if (sealStart < start)
      tail = concatBytes([await io.read(location, { offset: sealStart, length: start - sealStart }), tail]);
    return new ParquetSource({ io, location, size, isLocal: isOnDisk, tail }, footerLength);
  }

  /** For later reads. Rows must not outlive their file, so from now on only indexes are taken from the tail. */
  keep(): this {
    this.isKept = true;
    return this;
  }

  async read(ranges: readonly ByteRange[], usesTail: boolean = !this.isKept): Promise<Uint8Array[]> {
    const { io, location, size, tail } = this.#file;
    const start = usesTail ? size - tail.length : size;
    this.#checkRanges(ranges);
    const outside = ranges.filter(({ offset }) => offset < start);
    const fetched = outside.length > 0 ? (await readRanges(io, location, outside)).reverse() : [];
    return ranges.map(({ offset, length }) =>
      offset < start ? (fetched.pop() as Uint8Array) : tail.subarray(offset - start, offset - start + length),
    );
  }

  /** Where any thread can read these ranges from the local disk, unless the store must see each read. */
  directLocation(ranges: readonly ByteRange[]): string | undefined {
    this.#checkRanges(ranges);
    return this.isLocal && isPlainStore(this.#file.io) ? this.#file.location : undefined;
  }

  /** Whether bytes that were read lie in the end of the file, which stays for later reads. */
  keeps(part: Uint8Array): boolean {
    return part.buffer === this.#file.tail.buffer;
  }

  /** Frees all that some reads gave, as their parts may share buffers. */
  release(parts: readonly Uint8Array[]): void {
    release(parts.filter((part) => !this.keeps(part)));
  }

  async readBytes(offset: number, length: number): Promise<Uint8Array> {
    return (await this.read([{ offset, length }]))[0];
  }

  /** A whole page index or bloom filter. */
  async readIndex(offset: number, length: number): Promise<Uint8Array> {
    const [bytes] = await this.read([{ offset, length: this.isSealed ? length + CHECKSUM_BYTES : length }], true);
    return this.isSealed ? withoutChecksum(bytes, 'an index') : bytes;
  }

  #checkRanges(ranges: readonly ByteRange[]): void {
    if (ranges.some(({ offset, length }) => offset < 0 || length < 0 || offset + length > this.#file.size))
      throw new CorruptFileError('its footer points outside the file');
  }
}
