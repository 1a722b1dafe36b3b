// A rewrite mostly writes columns that are stored already. Those of our own files are copied, and never decoded.

import { concat } from '../../columns/vector/select.js';
import { typeToString } from '../../spec/types.js';
import { copyOf } from '../../support/bytes.js';
import { settleAll } from '../../support/concurrency.js';
import { CorruptFileError } from '../../support/errors.js';
import { pageFactsOf } from './decode/page-headers.js';
import { checkChecksum, splitPages } from './decode/pages.js';
import type { EncodedChunk } from './encode/column.js';
import { storedFields } from './encode/schema.js';
import { type LeafField, leavesOf, type ParquetField, selectFields } from './file-schema.js';
import { CODECS, type ColumnMetadata, chunkStart, ENCODING } from './metadata.js';
import { runOnColumns } from './read-range.js';
import type { ParquetFile } from './reader.js';
import { summaryOfChunk } from './statistics.js';
import { PATCH, type Patch } from './workers/patch-task.js';
import type { ParquetEncoder } from './writer.js';

/** For each of the encoder's columns, the file's own, if a row group has it as the encoder would make it. */
export function copyableColumns(
  file: ParquetFile,
  rowGroup: number,
  { fields, columns, options }: ParquetEncoder,
): (ParquetField | undefined)[] {
  const selected = new Map(
    selectFields(file.source.isSealed ? file.fields : [], fields).map((field) => [field.id, field]),
  );
  const fits = (leaf: LeafField) => {
    const { metadata } = file.chunk(rowGroup, leaf);
    return CODECS[metadata.codec] === options.codec && !options.bloomFilters.has(leaf.id) && isFullyDescribed(metadata);
  };
  return columns.map((column) => {
    const stored = selected.get(column.id);
    return stored && isLaidOutAlike(stored, column) && leavesOf(stored).every(fits) ? stored : undefined;
  });
}

/** Those of all the columns' leaves, in order. */
export async function copyChunks(
  file: ParquetFile,
  rowGroup: number,
  columns: readonly ParquetField[],
): Promise<EncodedChunk[]> {
  const leaves = columns.flatMap(leavesOf);
  const bytes = await file.source.read(
    leaves.map((leaf) => {
      const { metadata } = file.source.footer.placeOf(rowGroup, leaf);
      return { offset: chunkStart(metadata), length: metadata.totalCompressedSize };
    }),
  );
  // The writer frees them.
  const own = (part: Uint8Array) => (file.source.keeps(part) ? copyOf(part) : part);
  return settleAll(leaves.map((leaf, index) => asEncoded(file, rowGroup, leaf, own(bytes[index]))));
}

/** The chunks of a copyable column, with new values in some rows. */
export async function patchedChunks(
  file: ParquetFile,
  rowGroup: number,
  column: ParquetField,
  encoder: ParquetEncoder,
  { rows, values }: Pick<Patch, 'rows' | 'values'>,
): Promise<EncodedChunk[]> {
  const part = { source: file.source, indexes: file.indexes, range: file.rangeOf(rowGroup) };
  const index = encoder.columns.findIndex(({ id }) => id === column.id);
  const target = { field: storedFields(encoder.fields)[index], leaves: encoder.leaves[index] };
  // A view would take all of its buffer along to a worker.
  const extra = { rows, values: concat([values]), target, options: encoder.options };
  return (await runOnColumns(part, [column], { task: PATCH, extra, intake: 'at once' }))[0];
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

async function asEncoded(
  file: ParquetFile,
  rowGroup: number,
  leaf: LeafField,
  bytes: Uint8Array,
): Promise<EncodedChunk> {
  const { metadata } = file.chunk(rowGroup, leaf);
  // Damage must not pass into a new file unseen.
  const pages = splitPages(bytes);
  for (const page of pages) checkChecksum(page);
  if (pages.reduce((sum, { entries }) => sum + entries, 0) !== metadata.numValues)
    throw new CorruptFileError('a page header contradicts the footer');
  const start = chunkStart(metadata);
  return {
    bytes,
    uncompressedSize: metadata.totalUncompressedSize,
    hasDictionary: metadata.dictionaryPageOffset !== undefined,
    pages: (await file.indexes.pageLocations(rowGroup, leaf)).map((page) => ({ ...page, offset: page.offset - start })),
    columnIndex: await file.indexes.columnIndex(rowGroup, leaf),
    bloomFilter: undefined,
    summary: summaryOfChunk(leaf, leaf.type, metadata, true),
  };
}
