import { release } from '#platform/release';
import { concat } from '../../columns/vector/select.js';
import { type Batch, buffersOf, byteSize } from '../../columns/vector/vector.js';
import type { NestedField } from '../../spec/types.js';
import type { OutputFile } from '../../storage/file-io.js';
import { ByteReader } from '../../support/byte-reader.js';
import { ByteWriter } from '../../support/byte-writer.js';
import { settleAll } from '../../support/concurrency.js';
import type { EncodedChunk, EncodeOptions } from './encode/column.js';
import { leafPathsOf, schemaElementsOf, storedFields } from './encode/schema.js';
import { fieldsOfSchema, type LeafField, leavesOf, type ParquetField } from './file-schema.js';
import {
  BLOOM_FILTER_HEADER,
  CODECS,
  COLUMN_INDEX,
  type ColumnChunk,
  ENCODING,
  FILE_METADATA,
  type FileMetadata,
  MAGIC,
  OFFSET_INDEX,
  PAGE,
  ROW_GROUP,
  type RowGroup,
  type SchemaElement,
} from './metadata.js';
import { checksumOf, sealOf } from './seal.js';
import { statisticsOf } from './statistics.js';
import { type ColumnSummary, mergeSummaries, NO_VALUES } from './summary.js';
import { readStruct, type ThriftStruct, writeStruct } from './thrift.js';
import { ENCODE } from './workers/encode-task.js';
import { runTask } from './workers/run-task.js';
import { shareOut } from './workers/shares.js';

export const DEFAULT_ENCODE_OPTIONS: EncodeOptions = {
  codec: 'zstd',
  pageBytes: 2 ** 20,
  pageRows: 20_000,
  dictionaryBytes: 2 * 2 ** 20,
  bloomFilterBytes: 2 ** 20,
  bloomFilters: new Map(),
};

export interface EncodedRowGroup {
  readonly rows: number;
  readonly chunks: readonly EncodedChunk[];
}

export interface WrittenParquet {
  readonly size: number;
  readonly rows: number;
  readonly rowGroupOffsets: readonly number[];
  /** By the field id of each leaf. */
  readonly summaries: ReadonlyMap<number, ColumnSummary>;
}

/** Encodes row groups of one schema. It knows no file, so groups can be encoded ahead of their turn to be written. */
export class ParquetEncoder {
  readonly fields: readonly NestedField[];
  readonly options: EncodeOptions;
  readonly elements: SchemaElement[];
  /** Those of each stored column. */
  readonly leaves: readonly LeafField[][];
  readonly columns: readonly ParquetField[];

  constructor(fields: readonly NestedField[], options: EncodeOptions = DEFAULT_ENCODE_OPTIONS) {
    this.fields = fields;
    this.options = options;
    this.elements = schemaElementsOf(fields);
    this.columns = fieldsOfSchema(this.elements);
    this.leaves = this.columns.map(leavesOf);
  }

  /** The batches, which hold at least one row, become one row group. `copies` stand in for the leaves of some columns. */
  async encode(
    batches: readonly Batch[],
    copies?: { readonly ids: ReadonlySet<number>; readonly chunks: Promise<readonly EncodedChunk[]> },
    isAmongMany = false,
  ): Promise<EncodedRowGroup> {
    const rows = batches.reduce((sum, batch) => sum + batch.length, 0);
    const { options } = this;
    const columns = storedFields(this.fields).map((field, index) => {
      const position = this.fields.indexOf(field);
      const parts = batches.map((batch) => batch.columns[position]);
      return {
        field,
        leaves: this.leaves[index],
        parts,
        chunks: undefined as EncodedChunk[] | undefined,
        values: rows,
        bytes: byteSize({ length: rows, columns: parts }),
      };
    });
    const fresh = columns.filter(({ field }) => !copies?.ids.has(field.id));
    const encoding = shareOut(fresh, isAmongMany).map(async (share) => {
      let joinedHere: ArrayBufferView[] = [];
      const encoded = await runTask(ENCODE, share, (forWorker) => {
        const isCopied = forWorker || batches.length > 1;
        const own = share.columns.map(({ field, leaves, parts }) => ({
          field,
          leaves,
          vector: isCopied ? concat(parts) : parts[0],
        }));
        const moved = isCopied ? own.flatMap(({ vector }) => buffersOf(vector)) : [];
        if (!forWorker) joinedHere = moved;
        return { input: { columns: own, options }, moved };
      });
      release(joinedHere);
      for (const [index, column] of share.columns.entries()) column.chunks = encoded[index];
    });
    await settleAll<unknown>(copies ? [...encoding, copies.chunks] : encoding);
    const copied = [...((await copies?.chunks) ?? [])];
    return { rows, chunks: columns.flatMap(({ chunks, leaves }) => chunks ?? copied.splice(0, leaves.length)) };
  }
}

/** Lays row groups out in a file. Calls must not overlap. The caller closes or aborts the output. */
export class ParquetWriter {
  size = 0;
  readonly #encoder: ParquetEncoder;
  readonly #output: Pick<OutputFile, 'write'>;
  readonly #leaves: readonly LeafField[];
  readonly #paths: string[][];
  #lastGroup: RowGroup | undefined;
  // These wait for the end of the file as bytes: as objects, those of many open files would fill the heap.
  readonly #earlierGroups = new ByteWriter(0);
  readonly #columnIndexes = new ByteWriter();
  readonly #offsetIndexes = new ByteWriter();
  readonly #summaries = new Map<number, ColumnSummary>();
  #parts: Uint8Array[] = [];

  constructor(encoder: ParquetEncoder, output: Pick<OutputFile, 'write'>) {
    this.#encoder = encoder;
    this.#output = output;
    this.#leaves = encoder.leaves.flat();
    this.#paths = leafPathsOf(encoder.elements);
    this.#add(MAGIC);
  }

  /** Whether the output has been given every byte so far. */
  get isFlushed(): boolean {
    return this.#parts.length === 0;
  }

  async append({ rows, chunks }: EncodedRowGroup): Promise<void> {
    const fileOffset = this.size;
    const columns = chunks.map((chunk, index) => this.#addChunk(chunk, index));
    const totalByteSize = chunks.reduce((sum, chunk) => sum + chunk.uncompressedSize, 0);
    if (this.#lastGroup) writeStruct(this.#earlierGroups, ROW_GROUP, this.#lastGroup);
    this.#lastGroup = {
      columns,
      totalByteSize,
      numRows: rows,
      fileOffset,
      totalCompressedSize: this.size - fileOffset,
    };
    chunks.forEach(({ bloomFilter }, index) => {
      if (bloomFilter) this.#addBloomFilter(columns[index], bloomFilter);
    });
    // A small file goes out in one write, with its footer.
    if (this.size > 2 ** 16) await this.#flush();
  }

  async finish(keyValues: Readonly<Record<string, string>> = {}): Promise<WrittenParquet> {
    const columnIndexesStart = this.#add(this.#columnIndexes.finish());
    const offsetIndexesStart = this.#add(this.#offsetIndexes.finish());
    const rowGroups = this.#rowGroups();
    for (const chunk of rowGroups.flatMap((group) => group.columns)) {
      if (chunk.columnIndexOffset !== undefined) chunk.columnIndexOffset += columnIndexesStart;
      if (chunk.offsetIndexOffset !== undefined) chunk.offsetIndexOffset += offsetIndexesStart;
    }
    const footer: FileMetadata = {
      version: 1,
      schema: this.#encoder.elements,
      numRows: rowGroups.reduce((sum, group) => sum + group.numRows, 0),
      rowGroups,
      keyValueMetadata: Object.entries(keyValues).map(([key, value]) => ({ key, value })),
      // Java ignores the statistics of a writer whose name and version it cannot parse.
      createdBy: 'icecore version 1.0.0 (build parquet)',
      columnOrders: this.#leaves.map(() => ({ typeOrder: {} })),
    };
    const end = new ByteWriter(2048);
    writeStruct(end, FILE_METADATA, footer);
    this.#add(sealOf(end.finish()));
    end.int32(end.length);
    end.raw(MAGIC);
    this.#add(end.finish());
    await this.#flush();
    const rowGroupOffsets = rowGroups.map((group) => group.fileOffset as number);
    return { size: this.size, rows: footer.numRows, rowGroupOffsets, summaries: this.#summaries };
  }

  #rowGroups(): RowGroup[] {
    const groups: RowGroup[] = [];
    const reader = new ByteReader(this.#earlierGroups.finish());
    while (reader.remaining > 0) groups.push(readStruct(reader, ROW_GROUP));
    return this.#lastGroup ? [...groups, this.#lastGroup] : groups;
  }

  #addChunk(
    { bytes, pages, summary, hasDictionary, uncompressedSize, columnIndex }: EncodedChunk,
    index: number,
  ): ColumnChunk {
    const field = this.#leaves[index];
    const start = this.#add(bytes);
    const dataPages = {
      pageType: PAGE.data,
      encoding: hasDictionary ? ENCODING.rleDictionary : ENCODING.plain,
      count: pages.length,
    };
    const chunk: ColumnChunk = {
      fileOffset: 0,
      metadata: {
        type: field.leaf.physical,
        encodings: [ENCODING.plain, ENCODING.rle, ...(hasDictionary ? [ENCODING.rleDictionary] : [])],
        pathInSchema: this.#paths[index],
        codec: CODECS.indexOf(this.#encoder.options.codec),
        numValues: summary.valueCount,
        totalUncompressedSize: uncompressedSize,
        totalCompressedSize: bytes.length,
        dataPageOffset: start + pages[0].offset,
        dictionaryPageOffset: hasDictionary ? start : undefined,
        statistics: statisticsOf(field, summary),
        encodingStats: hasDictionary
          ? [{ pageType: PAGE.dictionary, encoding: ENCODING.plain, count: 1 }, dataPages]
          : [dataPages],
      },
    };
    const pageLocations = pages.map((page) => ({ ...page, offset: start + page.offset }));
    if (columnIndex) {
      [chunk.columnIndexOffset, chunk.columnIndexLength] = writeIndex(this.#columnIndexes, COLUMN_INDEX, columnIndex);
    }
    [chunk.offsetIndexOffset, chunk.offsetIndexLength] = writeIndex(this.#offsetIndexes, OFFSET_INDEX, {
      pageLocations,
    });
    if (field.id >= 0)
      this.#summaries.set(field.id, mergeSummaries(this.#summaries.get(field.id) ?? NO_VALUES, summary));
    return chunk;
  }

  #addBloomFilter({ metadata }: ColumnChunk, bitset: Uint8Array): void {
    const header = new ByteWriter();
    const kinds = { algorithm: { block: {} }, hash: { xxHash: {} }, compression: { uncompressed: {} } };
    writeStruct(header, BLOOM_FILTER_HEADER, { numBytes: bitset.length, ...kinds });
    metadata.bloomFilterOffset = this.#add(header.finish());
    metadata.bloomFilterLength = header.length + bitset.length;
    this.#add(bitset);
    this.#add(checksumOf(header.finish(), bitset));
  }

  /** Returns where the bytes start. */
  #add(bytes: Uint8Array): number {
    this.#parts.push(bytes);
    this.size += bytes.length;
    return this.size - bytes.length;
  }

  #flush(): Promise<void> {
    const parts = this.#parts;
    this.#parts = [];
    return this.#output.write(parts);
  }
}

/** Writes a page index and its checksum. The offset counts from the start of `indexes`. */
function writeIndex(indexes: ByteWriter, struct: ThriftStruct, index: object): [offset: number, length: number] {
  const start = indexes.length;
  writeStruct(indexes, struct, index);
  const length = indexes.length - start;
  indexes.raw(checksumOf(indexes.finish().subarray(start)));
  return [start, length];
}
