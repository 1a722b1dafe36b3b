// Page headers lie outside every checksum. In a sealed file, all that they say can be held against the footer.
import { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError } from '../../../support/errors.js';
import { type ColumnMetadata, ENCODING, PAGE, type PageHeader } from '../metadata.js';

/** What a sealed footer says of a chunk's pages. */
export interface PageFacts {
  readonly dataEncodings: readonly number[];
  readonly uncompressedSize: number;
}

export function pageFactsOf({ encodingStats = [], totalUncompressedSize }: ColumnMetadata): PageFacts {
  const dataEncodings = encodingStats.filter(({ pageType }) => pageType === PAGE.data).map(({ encoding }) => encoding);
  return { dataEncodings, uncompressedSize: totalUncompressedSize };
}

export function checkPageHeader({ type, dataPage, uncompressedSize }: PageHeader, facts: PageFacts): void {
  const fits =
    type === PAGE.dictionary ||
    (type === PAGE.data &&
      dataPage?.definitionEncoding === ENCODING.rle &&
      dataPage.repetitionEncoding === ENCODING.rle &&
      facts.dataEncodings.includes(dataPage.encoding));
  if (!fits || uncompressedSize > facts.uncompressedSize)
    throw new CorruptFileError('a page header contradicts the footer');
}

/** Checks that runs of levels hold nothing but zeros after the first `count`. Only the runs' headers are read. */
export function checkLevelsEnd(runs: Uint8Array, width: number, count: number): void {
  const reader = new ByteReader(runs);
  let [left, hasMore] = [count, false];
  while (left > 0) {
    const header = reader.varint();
    const length = Math.floor(header / 2);
    if (header % 2 === 0) {
      reader.advance(Math.ceil(width / 8));
      hasMore = length > left;
      left -= length;
    } else {
      const packed = reader.raw(length * width);
      const used = left * width;
      hasMore = packed.subarray(used >>> 3).some((byte, at) => (at === 0 ? byte >>> (used & 7) : byte) !== 0);
      left -= length * 8;
    }
  }
  if (hasMore || reader.remaining > 0) throw new CorruptFileError('a page holds more values than its header says');
}
