// Where in a file the pages lie that hold some rows.
import { settleAll } from '../../support/concurrency.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import { pageFactsOf } from './decode/page-headers.js';
import type { LeafPages } from './decode/pages.js';
import type { LeafField } from './file-schema.js';
import { CODECS, chunkStart } from './metadata.js';
import type { PageIndexes } from './page-indexes.js';
import type { KnownPage } from './page-walk.js';
import type { RowRange } from './row-ranges.js';
import type { ParquetSource } from './source.js';

/** Some rows of an open file. */
export interface FileRange {
  readonly source: ParquetSource;
  readonly indexes: PageIndexes;
  readonly range: RowRange;
}

/** One plan for each leaf. */
export async function planPages(
  { source, indexes, range }: FileRange,
  leaves: readonly LeafField[],
): Promise<LeafPages[]> {
  const { rowGroup, start, end } = range;
  if (end - start === source.footer.rowsIn(rowGroup)) return leaves.map((leaf) => planLeaf(source, range, leaf));
  const located = async (leaf: LeafField) =>
    indexes.hasOffsetIndexes(rowGroup, [leaf]) ? indexes.pageLocations(rowGroup, leaf) : undefined;
  const pages = await settleAll(leaves.map(located));
  return leaves.map((leaf, index) => planLeaf(source, range, leaf, pages[index]));
}

function planLeaf(
  source: ParquetSource,
  { rowGroup, start, end }: RowRange,
  field: LeafField,
  pages?: readonly KnownPage[],
): LeafPages {
  const { metadata } = source.footer.placeOf(rowGroup, field);
  const codec = CODECS[metadata.codec];
  if (!codec)
    throw new UnsupportedFeatureError(`its codec, ${metadata.codec === 3 ? 'LZO' : metadata.codec}, is not supported`);
  const offset = chunkStart(metadata);
  const whole: LeafPages = {
    ranges: [{ offset, length: metadata.totalCompressedSize }],
    codec,
    rows: source.footer.rowsIn(rowGroup),
    skipRows: start,
    wantedRows: end - start,
    chunkEntries: metadata.numValues,
    isWholeChunk: true,
    facts: source.isSealed ? pageFactsOf(metadata) : undefined,
  };
  if (!pages) return whole;
  const first = pages[pages.findLastIndex((page) => page.firstRowIndex <= start)];
  const last = pages.findLastIndex((page) => page.firstRowIndex < end);
  const needsDictionary = pages.slice(pages.indexOf(first), last + 1).some((page) => !page.isPlain);
  return {
    ...whole,
    // Whatever precedes the first data page is the dictionary.
    ranges: [
      { offset, length: needsDictionary ? pages[0].offset - offset : 0 },
      { offset: first.offset, length: pages[last].offset + pages[last].compressedSize - first.offset },
    ],
    rows: (pages[last + 1]?.firstRowIndex ?? whole.rows) - first.firstRowIndex,
    skipRows: start - first.firstRowIndex,
    isWholeChunk: false,
  };
}
