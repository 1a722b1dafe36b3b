// A large row group is read in parts: cut by its page index or, where a local file has none and one column is most of the
// work, by its page headers.
import { MEMORY } from '#platform';
import { pageFactsOf } from './decode/page-headers.js';
import type { LeafField } from './file-schema.js';
import { ENCODING } from './metadata.js';
import type { PageIndexes } from './page-indexes.js';
import type { ParquetSource } from './source.js';

/** Some rows of one row group, counted from its start. */
export interface RowRange {
  readonly rowGroup: number;
  readonly start: number;
  readonly end: number;
}

/** Roughly the memory that these leaves take once decoded. */
export function decodedSize(
  source: ParquetSource,
  { rowGroup, start, end }: RowRange,
  leaves: readonly LeafField[],
): number {
  const bytes = leaves.reduce((sum, leaf) => {
    const { totalUncompressedSize, numValues, sizeStatistics } = source.footer.placeOf(rowGroup, leaf).metadata;
    const unencoded = sizeStatistics?.unencodedByteArrayDataBytes ?? 0;
    return sum + Math.max(totalUncompressedSize, numValues * (leaf.leaf.width ?? 8), unencoded);
  }, 0);
  return (bytes / source.footer.rowsIn(rowGroup)) * (end - start);
}

/** The most that a row group's byte arrays can take. Where the footer does not say, each may repeat one as long as its chunk. */
export function mostByteArrayBytes(source: ParquetSource, rowGroup: number, leaves: readonly LeafField[]): number {
  return leaves.reduce((sum, leaf) => {
    if (leaf.leaf.width !== undefined) return sum;
    const { metadata } = source.footer.placeOf(rowGroup, leaf);
    const repeats = pageFactsOf(metadata).dataEncodings === 1 << ENCODING.plain ? 1 : metadata.numValues;
    return sum + (metadata.sizeStatistics?.unencodedByteArrayDataBytes ?? repeats * metadata.totalUncompressedSize);
  }, 0);
}

/** The range in parts that are small enough to hold in memory, where it can be cut. */
export async function splitRange(
  source: ParquetSource,
  indexes: PageIndexes,
  range: RowRange,
  leaves: readonly LeafField[],
): Promise<RowRange[]> {
  const rows = range.end - range.start;
  const size = decodedSize(source, range, leaves);
  const parts = Math.min(Math.ceil(size / MEMORY.readRange), Math.ceil(rows / 1000), 4096);
  if (!(parts > 1)) return rows > 0 ? [range] : [];
  // A column that is most of the work would keep one core busy and the others idle.
  const dominant = leaves.find((leaf) => decodedSize(source, range, [leaf]) > size / 2);
  if (dominant && source.isLocal) await indexes.findPages(range.rowGroup, leaves);
  if (!indexes.hasOffsetIndexes(range.rowGroup, leaves)) return [range];
  const pages = dominant && (await indexes.pageLocations(range.rowGroup, dominant));
  const starts = Array.from({ length: parts }, (_, part) => {
    const row = range.start + Math.round((rows * part) / parts);
    // A page that two parts share is decoded twice.
    return Math.max(range.start, pages?.findLast((page) => page.firstRowIndex <= row)?.firstRowIndex ?? row);
  });
  return [...new Set(starts)].map((start, part, all) => ({ ...range, start, end: all[part + 1] ?? range.end }));
}
