// A local Parquet file without its compression. Columns are added when queries need them, and the others are holes.
import { loadDecompressor } from '../../../formats/codecs.js';
import { splitPages } from '../../../formats/parquet/decode/pages.js';
import { CODECS, type ColumnMetadata, chunkStart, MAGIC, PAGE_HEADER } from '../../../formats/parquet/metadata.js';
import type { ParquetFile } from '../../../formats/parquet/reader.js';
import { writeStruct } from '../../../formats/parquet/thrift.js';
import { ByteWriter } from '../../../support/byte-writer.js';
import { mapConcurrently } from '../../../support/concurrency.js';
import { CorruptFileError, throwIfAborted } from '../../../support/errors.js';
import { footerOfCopy } from './copy-footer.js';
import type { TempFile } from './temp-file.js';

/** The event loop gets a turn after so many bytes. */
const WRITE_BYTES = 2 ** 20;
const CHUNKS_AT_ONCE = 3;

interface Slot {
  readonly stored: ColumnMetadata;
  readonly offset: number;
  readonly length: number;
  filling?: Promise<void>;
  isFilled?: boolean;
}

export class UnpackedCopy {
  readonly file: TempFile;
  /** Of the chunks that are there or on their way. */
  bytes = 0;
  readonly #parquet: ParquetFile;
  /** By row group and column. */
  readonly #slots: readonly Slot[][];
  #end = MAGIC.length;
  #framing: Promise<void> | undefined;

  constructor(file: TempFile, parquet: ParquetFile) {
    this.file = file;
    this.#parquet = parquet;
    this.#slots = parquet.footer.rowGroups.map(({ columns }) =>
      columns.map(({ metadata: stored }) => {
        // A page's header grows with the size that it states.
        const length = Math.ceil(Math.max(0, stored.totalUncompressedSize) * (1 + 1 / 32)) + 64;
        this.#end += length;
        return { stored, offset: this.#end - length, length };
      }),
    );
  }

  has(columns: readonly number[]): boolean {
    return this.#slotsOf(columns).every(({ isFilled }) => isFilled);
  }

  /** Adds chunks of these columns for as long as `allow` grants their bytes. Queries that want one at once share it. */
  async fill(
    columns: readonly number[],
    allow: (bytes: number) => boolean,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    this.#framing ??= this.#frame();
    await this.#framing;
    await mapConcurrently(this.#slotsOf(columns), CHUNKS_AT_ONCE, async (slot) => {
      throwIfAborted(signal);
      if (!slot.filling && allow(slot.length)) slot.filling = this.#unpack(slot);
      await slot.filling;
    });
  }

  #slotsOf(columns: readonly number[]): Slot[] {
    return this.#slots.flatMap((group) => columns.map((column) => group[column]));
  }

  async #frame(): Promise<void> {
    const { footer } = this.#parquet;
    const groups = this.#slots.map((slots, index) => ({
      index,
      chunks: slots.map(({ offset, length }) => ({
        codec: CODECS.indexOf('uncompressed'),
        dataPageOffset: offset,
        dictionaryPageOffset: undefined,
        totalCompressedSize: length,
        totalUncompressedSize: length,
      })),
    }));
    await this.file.write(MAGIC, 0);
    await this.file.write(footerOfCopy(footer, groups), this.#end);
  }

  async #unpack(slot: Slot): Promise<void> {
    const { stored, offset, length } = slot;
    const { source } = this.#parquet;
    this.bytes += length;
    const codec = await loadDecompressor(CODECS[stored.codec] ?? 'uncompressed');
    const bytes = await source.readBytes(chunkStart(stored), stored.totalCompressedSize);
    const pages = splitPages(bytes, stored.numValues);
    const writer = new ByteWriter(Math.min(length, 2 * WRITE_BYTES));
    let written = 0;
    for (const [index, { header, body }] of pages.entries()) {
      const { dataPageV2: v2, uncompressedSize } = header;
      const plain = v2?.isCompressed === false ? body.length : v2 ? v2.repetitionLength + v2.definitionLength : 0;
      writeStruct(writer, PAGE_HEADER, { ...header, compressedSize: uncompressedSize, crc: undefined });
      writer.raw(body.subarray(0, plain));
      writer.raw(codec.decompressBriefly(body.subarray(plain), uncompressedSize - plain));
      if (written + writer.length > length) throw new CorruptFileError('a column is larger than its footer says');
      if (writer.length < WRITE_BYTES && index < pages.length - 1) continue;
      await this.file.write(writer.finish(), offset + written);
      written += writer.length;
      writer.length = 0;
    }
    source.release([bytes, writer.bytes]);
    slot.isFilled = true;
  }
}
