// Page headers lie outside every checksum. In a sealed file, all that they say can be held against the footer.
import type { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError } from '../../../support/errors.js';
import { type ChunkPlace, ENCODING, PAGE, type PageHeader } from '../metadata.js';

/** What a sealed footer says of a chunk's pages. */
export interface PageFacts {
  /** A bit for each. */
  readonly dataEncodings: number;
  readonly uncompressedSize: number;
}

export function pageFactsOf({ encodingStats = [], totalUncompressedSize }: ChunkPlace['metadata']): PageFacts {
  let dataEncodings = 0;
  for (let i = 0; i < encodingStats.length; i++)
    if (encodingStats[i].pageType === PAGE.data) dataEncodings |= 1 << encodingStats[i].encoding;
  return { dataEncodings, uncompressedSize: totalUncompressedSize };
}

export function checkPageHeader({ type, dataPage, uncompressedSize }: PageHeader, facts: PageFacts): void {
  const fits =
    type === PAGE.dictionary ||
    (type === PAGE.data &&
      dataPage?.definitionEncoding === ENCODING.rle &&
      dataPage.repetitionEncoding === ENCODING.rle &&
      dataPage.encoding >>> 0 < 32 &&
      (facts.dataEncodings & (1 << dataPage.encoding)) !== 0);
  if (!fits || uncompressedSize > facts.uncompressedSize)
    throw new CorruptFileError('a page header contradicts the footer');
}

/** Checks that runs of levels hold nothing but zeros after the first `count`. Only the runs' headers are read. */
export function checkLevelsEnd(reader: ByteReader, width: number, count: number): void {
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
