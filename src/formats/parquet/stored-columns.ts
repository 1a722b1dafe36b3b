// A rewrite mostly writes columns that it has just read. Those of our own files are copied as they are stored.
import { claim } from '../../columns/vector/claims.js';
import type { Batch, Vector } from '../../columns/vector/vector.js';
import { typeToString } from '../../spec/types.js';
import { settleAll } from '../../support/concurrency.js';
import { pageFactsOf } from './decode/page-headers.js';
import type { EncodedChunk, EncodeOptions } from './encode/column.js';
import { type LeafField, leavesOf, type ParquetField } from './file-schema.js';
import { CODECS, type ColumnIndex, type ColumnMetadata, chunkStart, ENCODING, type PageLocation } from './metadata.js';
import type { PageIndexes } from './page-indexes.js';
import type { ParquetSource } from './source.js';
import { summaryOfChunk } from './statistics.js';

/** A whole column chunk, and all that its file says of it. */
export interface StoredChunk {
  readonly bytes: Uint8Array;
  readonly metadata: ColumnMetadata;
  readonly pages: readonly PageLocation[];
  readonly columnIndex: ColumnIndex | undefined;
}

interface StoredColumn {
  readonly field: ParquetField;
  readonly chunks: readonly StoredChunk[];
}

type StoredVector = Vector & {
  /** Set only by `claim`. */
  readonly stored?: StoredColumn;
};

/** `chunks` are the bytes of the field's leaves in a row group. */
export function describeChunks(
  source: ParquetSource,
  indexes: PageIndexes,
  rowGroup: number,
  field: ParquetField,
  chunks: readonly Uint8Array[],
): Promise<StoredChunk[]> {
  const described = leavesOf(field).map(async (leaf, index) => ({
    bytes: chunks[index],
    metadata: source.footer.chunk(rowGroup, leaf).metadata,
    pages: await indexes.pageLocations(rowGroup, leaf),
    columnIndex: await indexes.columnIndex(rowGroup, leaf),
  }));
  return settleAll(described);
}

/** Notes that the vector was decoded from these chunks, one for each leaf of the field. */
export function rememberStored(vector: StoredVector, field: ParquetField, chunks: readonly StoredChunk[]): void {
  claim(vector, 'stored', { field, chunks });
}

export function hasStoredColumns({ columns }: Batch): boolean {
  return columns.some((vector: StoredVector) => vector.stored !== undefined);
}

/** What encoding the vector as `field` would give, if that is already at hand. */
export function storedChunksOf(
  { stored }: StoredVector,
  field: ParquetField,
  options: EncodeOptions,
): EncodedChunk[] | undefined {
  return stored && asEncodedChunks(stored, field, options);
}

export function asEncodedChunks(
  found: StoredColumn,
  field: ParquetField,
  { codec, bloomFilters }: EncodeOptions,
): EncodedChunk[] | undefined {
  if (!isLaidOutAlike(found.field, field)) return undefined;
  const leaves = leavesOf(field);
  const fits = ({ metadata }: StoredChunk, index: number) =>
    CODECS[metadata.codec] === codec && !bloomFilters.has(leaves[index].id) && isFullyDescribed(metadata);
  return found.chunks.every(fits) ? found.chunks.map((chunk, index) => asEncoded(chunk, leaves[index])) : undefined;
}

/** Names may differ: they are only in the footer. */
function isLaidOutAlike(a: ParquetField, b: ParquetField): boolean {
  return (
    a.id === b.id &&
    a.required === b.required &&
    a.type.kind === b.type.kind &&
    a.leaf?.physical === b.leaf?.physical &&
    a.leaf?.width === b.leaf?.width &&
    (!a.leaf || typeToString(a.type) === typeToString(b.type)) &&
    a.children.length === b.children.length &&
    a.children.every((child, index) => isLaidOutAlike(child, b.children[index]))
  );
}

/** Whether the footer has the exact bounds, which the manifest needs, and the pages are of kinds that we write. */
function isFullyDescribed(metadata: ColumnMetadata): boolean {
  const { nanCount, isMinValueExact = true, isMaxValueExact = true } = metadata.statistics ?? {};
  const encoding = metadata.dictionaryPageOffset === undefined ? ENCODING.plain : ENCODING.rleDictionary;
  return !nanCount && isMinValueExact && isMaxValueExact && pageFactsOf(metadata).dataEncodings === 1 << encoding;
}

function asEncoded({ bytes, metadata, pages, columnIndex }: StoredChunk, leaf: LeafField): EncodedChunk {
  const start = chunkStart(metadata);
  return {
    bytes,
    uncompressedSize: metadata.totalUncompressedSize,
    hasDictionary: metadata.dictionaryPageOffset !== undefined,
    pages: pages.map((page) => ({ ...page, offset: page.offset - start })),
    columnIndex,
    bloomFilter: undefined,
    summary: summaryOfChunk(leaf, leaf.type, metadata, true),
  };
}
