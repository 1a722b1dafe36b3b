import { MEMORY } from '#platform';
import { claim } from '../../columns/claims.js';
import { isShareable } from '../../columns/dictionaries.js';
import type { Batch } from '../../columns/vector.js';
import type { ByteRange, FileIO } from '../../storage/file-io.js';
import { isLocal } from '../../storage/locations.js';
import { readRanges } from '../../storage/read-ranges.js';
import { ByteReader } from '../../support/byte-reader.js';
import { compareBytes, concatBytes, copyOf, decodeUtf8, viewOf } from '../../support/bytes.js';
import { handledLater, mapAhead, Queue, settleAll } from '../../support/concurrency.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import type { LeafPages } from './decode/column.js';
import { pageFactsOf } from './decode/page-headers.js';
import { fieldsOfSchema, type LeafField, leavesOf, type ParquetField } from './file-schema.js';
import {
  CODECS,
  COLUMN_INDEX,
  type ColumnChunk,
  type ColumnIndex,
  chunkStart,
  FILE_METADATA,
  type FileMetadata,
  MAGIC,
  OFFSET_INDEX,
  type PageLocation,
} from './metadata.js';
import { type KnownPage, walkPages } from './page-walk.js';
import { CHECKSUM_BYTES, checkSeal, SEAL_BYTES, withoutChecksum } from './seal.js';
import { rememberStored, type StoredChunk } from './stored-columns.js';
import { readStruct } from './thrift.js';
import { runTask } from './workers/tasks.js';

/** Some rows of one row group, counted from its start. */
export interface RowRange {
  readonly rowGroup: number;
  readonly start: number;
  readonly end: number;
}

/** What columns keep beside their values: stored bytes, for a writer to copy, or dictionaries, for rows to share. */
export type Kept = 'stored' | 'dictionaries';

/** One read at the end of a file usually holds its footer and page indexes, or all of a small file. */
const TAIL_BYTES = { local: 2 ** 16, remote: 2 ** 19 };
/** Local columns of this average size are each worth a read of their own. */
const LARGE_COLUMN_BYTES = 2 ** 17;

function bytesIn(ranges: readonly ByteRange[]): number {
  return ranges.reduce((sum, { length }) => sum + length, 0);
}

/** An open Parquet file. Its errors do not name it: callers add that with `inFile`. */
export class ParquetFile {
  readonly footer: FileMetadata;
  readonly fields: readonly ParquetField[];
  /** The position in the file of each row group's first row. */
  readonly firstRows: readonly number[];
  readonly #isSealed: boolean;
  readonly #isLocal: boolean;
  readonly #read: (ranges: readonly ByteRange[]) => Promise<Uint8Array[]>;
  readonly #offsetIndexes = new Map<ColumnChunk, Promise<KnownPage[]>>();

  private constructor(
    footer: FileMetadata,
    isSealed: boolean,
    isLocal: boolean,
    read: (ranges: readonly ByteRange[]) => Promise<Uint8Array[]>,
  ) {
    this.footer = footer;
    this.fields = fieldsOfSchema(footer.schema);
    this.#isSealed = isSealed;
    this.#isLocal = isLocal;
    this.#read = read;
    const leaves = this.fields.flatMap(leavesOf);
    let rows = 0;
    this.firstRows = footer.rowGroups.map(({ numRows, columns }) => {
      if (
        numRows < 0 ||
        columns.length !== leaves.length ||
        leaves.some(({ leaf }) => columns[leaf.index].metadata.type !== leaf.physical)
      ) {
        throw new CorruptFileError('a row group does not fit its schema');
      }
      rows += numRows;
      return rows - numRows;
    });
  }

  static async open(io: FileIO, location: string, knownSize?: number): Promise<ParquetFile> {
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
    return new ParquetFile(footer, isSealed, isOnDisk, async (ranges) => {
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

  get rowCount(): number {
    return this.footer.rowGroups.reduce((sum, group) => sum + group.numRows, 0);
  }

  chunk(rowGroup: number, field: LeafField): ColumnChunk {
    return this.footer.rowGroups[rowGroup].columns[field.leaf.index];
  }

  async readBytes(offset: number, length: number): Promise<Uint8Array> {
    return (await this.#read([{ offset, length }]))[0];
  }

  /** A whole page index or bloom filter. */
  async readIndex(offset: number, length: number): Promise<Uint8Array> {
    if (!this.#isSealed) return this.readBytes(offset, length);
    return withoutChecksum(await this.readBytes(offset, length + CHECKSUM_BYTES), 'an index');
  }

  /** Whether parts of a row group can be read without the rest. */
  hasOffsetIndexes(rowGroup: number, leaves: readonly LeafField[]): boolean {
    return leaves
      .map((leaf) => this.chunk(rowGroup, leaf))
      .every((chunk) => chunk.offsetIndexLength || this.#offsetIndexes.has(chunk));
  }

  pageLocations(rowGroup: number, field: LeafField): Promise<KnownPage[]> {
    const chunk = this.chunk(rowGroup, field);
    let pages = this.#offsetIndexes.get(chunk);
    if (!pages) {
      pages = this.readIndex(chunk.offsetIndexOffset ?? 0, chunk.offsetIndexLength ?? 0).then((bytes) => {
        const { pageLocations } = readStruct<{ pageLocations: PageLocation[] }>(new ByteReader(bytes), OFFSET_INDEX);
        const isOrdered = pageLocations.every(
          (page, i) => i === 0 || page.firstRowIndex >= pageLocations[i - 1].firstRowIndex,
        );
        if (pageLocations[0]?.firstRowIndex !== 0 || !isOrdered)
          throw new CorruptFileError('a page index is out of order');
        return pageLocations;
      });
      this.#offsetIndexes.set(chunk, pages);
    }
    return pages;
  }

  async columnIndex(rowGroup: number, field: LeafField): Promise<ColumnIndex | undefined> {
    const { columnIndexOffset, columnIndexLength } = this.chunk(rowGroup, field);
    if (!columnIndexLength) return undefined;
    const bytes = await this.readIndex(columnIndexOffset ?? 0, columnIndexLength);
    return readStruct<ColumnIndex>(new ByteReader(bytes), COLUMN_INDEX);
  }

  /** Roughly the memory that these leaves take once decoded. */
  decodedSize({ rowGroup, start, end }: RowRange, leaves: readonly LeafField[]): number {
    const bytes = leaves.reduce((sum, leaf) => {
      const { totalUncompressedSize, numValues } = this.chunk(rowGroup, leaf).metadata;
      return sum + Math.max(totalUncompressedSize, numValues * (leaf.leaf.width ?? 8));
    }, 0);
    return (bytes / this.footer.rowGroups[rowGroup].numRows) * (end - start);
  }

  /** The range in parts that are small enough to hold in memory, where it can be cut. */
  async split(range: RowRange, leaves: readonly LeafField[]): Promise<RowRange[]> {
    const rows = range.end - range.start;
    const size = this.decodedSize(range, leaves);
    const parts = Math.min(Math.ceil(size / MEMORY.readRange), Math.ceil(rows / 1000), 4096);
    if (!(parts > 1)) return rows > 0 ? [range] : [];
    // A column that is most of the work would keep one core busy and the others idle.
    const dominant = leaves.find((leaf) => this.decodedSize(range, [leaf]) > size / 2);
    if (dominant && this.#isLocal) await this.#findPages(range.rowGroup, leaves);
    if (!this.hasOffsetIndexes(range.rowGroup, leaves)) return [range];
    const pages = dominant && (await this.pageLocations(range.rowGroup, dominant));
    const starts = Array.from({ length: parts }, (_, part) => {
      const row = range.start + Math.round((rows * part) / parts);
      // A page that two parts share is decoded twice.
      return Math.max(range.start, pages?.findLast((page) => page.firstRowIndex <= row)?.firstRowIndex ?? row);
    });
    return [...new Set(starts)].map((start, part, all) => ({ ...range, start, end: all[part + 1] ?? range.end }));
  }

  /** The compressed bytes that reading these leaves would fetch. */
  async bytesToRead(range: RowRange, leaves: readonly LeafField[]): Promise<number> {
    const plans = await settleAll(leaves.map((leaf) => this.#planLeaf(range, leaf)));
    return bytesIn(plans.flatMap((plan) => plan.ranges));
  }

  /** Reads fields of this file, or pruned copies of them. */
  async read(range: RowRange, fields: readonly ParquetField[], keeps?: Kept): Promise<Batch> {
    const rows = range.end - range.start;
    const keepsStored = keeps === 'stored' && this.#isSealed && rows === this.footer.rowGroups[range.rowGroup].numRows;
    const plans = await settleAll(
      fields.map((field) => settleAll(leavesOf(field).map((leaf) => this.#planLeaf(range, leaf)))),
    );
    const ranges = plans.map((leaves) => leaves.flatMap((plan) => plan.ranges));
    const isApart = this.#isLocal && bytesIn(ranges.flat()) >= fields.length * LARGE_COLUMN_BYTES;
    const fetched = isApart ? this.#readApart(ranges) : this.#readTogether(ranges);
    const columns = fields.map(async (field, index) => {
      const parts = await fetched[index];
      const leaves = plans[index].map(({ ranges, ...pages }) => ({ ...pages, parts: parts.splice(0, ranges.length) }));
      const keepsDictionary = keeps === 'dictionaries' && isShareable(field.type);
      const prepare = (forWorker: boolean) => {
        // A worker gets a copy of what shares its buffer.
        const movable = (part: Uint8Array) => (isApart && part.length === part.buffer.byteLength ? part : copyOf(part));
        const own = forWorker ? leaves.map((leaf) => ({ ...leaf, parts: leaf.parts.map(movable) })) : leaves;
        return { input: { field, leaves: own, rows, keepsDictionary }, moved: own.flatMap((leaf) => leaf.parts) };
      };
      const copies = keepsStored ? leaves.map((leaf) => copyOf(leaf.parts[0])) : undefined;
      const size = this.decodedSize(range, leavesOf(field));
      const { vector, dictionary } = await runTask('decode', rows * leaves.length, prepare, size);
      if (dictionary) claim(vector, 'dictionary', dictionary);
      if (copies) rememberStored(vector, field, await this.#describe(range.rowGroup, field, copies));
      return vector;
    });
    return { length: rows, columns: await settleAll(columns) };
  }

  /** Every row, in the types of `fields`. */
  async *batches(fields: readonly ParquetField[] = this.fields): AsyncGenerator<Batch> {
    const leaves = fields.flatMap(leavesOf);
    const ranges: RowRange[] = [];
    for (const [rowGroup, { numRows }] of this.footer.rowGroups.entries())
      ranges.push(...(await this.split({ rowGroup, start: 0, end: numRows }, leaves)));
    yield* mapAhead(ranges, 2, (range) => this.read(range, fields));
  }

  /** Makes up for missing page indexes, if all the leaves are flat. */
  async #findPages(rowGroup: number, leaves: readonly LeafField[]): Promise<void> {
    const { numRows } = this.footer.rowGroups[rowGroup];
    const chunks = leaves.map((leaf) => this.chunk(rowGroup, leaf));
    if (leaves.some((leaf, index) => leaf.repetitionLevel > 0 || chunks[index].metadata.numValues !== numRows)) return;
    for (const chunk of chunks.filter((each) => !each.offsetIndexLength && !this.#offsetIndexes.has(each))) {
      const pages = await walkPages(chunk.metadata, (offset, length) => this.readBytes(offset, length));
      if (!pages) return;
      this.#offsetIndexes.set(chunk, Promise.resolve(pages));
    }
  }

  #describe(rowGroup: number, field: ParquetField, chunks: readonly Uint8Array[]): Promise<StoredChunk[]> {
    const described = leavesOf(field).map(async (leaf, index) => ({
      bytes: chunks[index],
      metadata: this.chunk(rowGroup, leaf).metadata,
      pages: await this.pageLocations(rowGroup, leaf),
      columnIndex: await this.columnIndex(rowGroup, leaf),
    }));
    return settleAll(described);
  }

  /** One by one, the largest first, so that decoding starts early and nothing is copied. */
  #readApart(columns: readonly ByteRange[][]): Promise<Uint8Array[]>[] {
    const [queue, reads] = [new Queue(), new Array<Promise<Uint8Array[]>>(columns.length)];
    for (const index of [...columns.keys()].sort((a, b) => bytesIn(columns[b]) - bytesIn(columns[a])))
      reads[index] = queue.run(() => this.#read(columns[index]));
    return reads;
  }

  #readTogether(columns: readonly ByteRange[][]): Promise<Uint8Array[]>[] {
    const all = handledLater(this.#read(columns.flat()));
    let end = 0;
    return columns.map(async ({ length }) => {
      const start = end;
      end += length;
      return (await all).slice(start, start + length);
    });
  }

  async #planLeaf(
    { rowGroup, start, end }: RowRange,
    field: LeafField,
  ): Promise<Omit<LeafPages, 'parts'> & { ranges: ByteRange[] }> {
    const { metadata } = this.chunk(rowGroup, field);
    const { numRows } = this.footer.rowGroups[rowGroup];
    const codec = CODECS[metadata.codec];
    if (!codec)
      throw new UnsupportedFeatureError(
        `its codec, ${metadata.codec === 3 ? 'LZO' : metadata.codec}, is not supported`,
      );
    const facts = this.#isSealed ? pageFactsOf(metadata) : undefined;
    const common = { codec, chunkEntries: metadata.numValues, facts };
    const offset = chunkStart(metadata);
    if (end - start === numRows || !this.hasOffsetIndexes(rowGroup, [field])) {
      return {
        ...common,
        rows: numRows,
        skipRows: start,
        isWholeChunk: true,
        ranges: [{ offset, length: metadata.totalCompressedSize }],
      };
    }
    const pages = await this.pageLocations(rowGroup, field);
    const first = pages[pages.findLastIndex((page) => page.firstRowIndex <= start)];
    const last = pages.findLastIndex((page) => page.firstRowIndex < end);
    const needsDictionary = pages.slice(pages.indexOf(first), last + 1).some((page) => !page.isPlain);
    return {
      ...common,
      rows: (pages[last + 1]?.firstRowIndex ?? numRows) - first.firstRowIndex,
      skipRows: start - first.firstRowIndex,
      isWholeChunk: false,
      // Whatever precedes the first data page is the dictionary.
      ranges: [
        { offset, length: needsDictionary ? pages[0].offset - offset : 0 },
        { offset: first.offset, length: pages[last].offset + pages[last].compressedSize - first.offset },
      ],
    };
  }
}
