// Where a file has no page index, the pages of a flat column are found by stepping from one header to the next.
import { ByteReader } from '../../support/byte-reader.js';
import { CorruptFileError } from '../../support/errors.js';
import {
  type ChunkPlace,
  chunkStart,
  ENCODING,
  PAGE,
  PAGE_HEADER,
  type PageHeader,
  type PageLocation,
} from './metadata.js';
import { readStruct } from './thrift.js';

export interface KnownPage extends PageLocation {
  /** Whether it is known to need no dictionary, which only its header tells. */
  readonly isPlain?: boolean;
}

/** Room for a header with the longest bounds that pyarrow writes. */
const HEADER_BYTES = 2 ** 14;

/** `undefined` for anything out of the ordinary, which is left to a read of the whole chunk to accept or report. */
export async function walkPages(
  chunk: ChunkPlace['metadata'],
  read: (offset: number, length: number) => Promise<Uint8Array>,
): Promise<KnownPage[] | undefined> {
  const start = chunkStart(chunk);
  const end = start + chunk.totalCompressedSize;
  const pages: KnownPage[] = [];
  let [offset, rows] = [start, 0];
  while (rows < chunk.numValues && offset < end) {
    const reader = new ByteReader(await read(offset, Math.min(HEADER_BYTES, end - offset)));
    const header = headerAt(reader);
    if (!header || header.compressedSize < 0) return undefined;
    const compressedSize = reader.position + header.compressedSize;
    if (header.type !== PAGE.dictionary || offset !== start) {
      const data = header.type === PAGE.data ? header.dataPage : header.type === PAGE.dataV2 && header.dataPageV2;
      if (!data || data.numValues <= 0) return undefined;
      pages.push({ offset, compressedSize, firstRowIndex: rows, isPlain: data.encoding === ENCODING.plain });
      rows += data.numValues;
    }
    offset += compressedSize;
  }
  return pages.length > 0 && rows === chunk.numValues && offset <= end ? pages : undefined;
}

function headerAt(reader: ByteReader): PageHeader | undefined {
  try {
    return readStruct<PageHeader>(reader, PAGE_HEADER);
  } catch (error) {
    if (error instanceof CorruptFileError) return undefined;
    throw error;
  }
}
