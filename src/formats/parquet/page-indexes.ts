import { ByteReader } from '../../support/byte-reader.js';
import { CorruptFileError } from '../../support/errors.js';
import type { LeafField } from './file-schema.js';
import { type ChunkPlace, COLUMN_INDEX, type ColumnIndex, OFFSET_INDEX, type PageLocation } from './metadata.js';
import { type KnownPage, walkPages } from './page-walk.js';
import type { ParquetSource } from './source.js';
import { readStruct } from './thrift.js';

/** Where the pages of a file's column chunks lie, and what they hold. */
export class PageIndexes {
  readonly #source: ParquetSource;
  readonly #offsetIndexes = new Map<ChunkPlace, Promise<KnownPage[]>>();

  constructor(source: ParquetSource) {
    this.#source = source;
  }

  /** Whether parts of a row group can be read without the rest. */
  hasOffsetIndexes(rowGroup: number, leaves: readonly LeafField[]): boolean {
    return leaves
      .map((leaf) => this.#source.footer.placeOf(rowGroup, leaf))
      .every((chunk) => chunk.offsetIndexLength || this.#offsetIndexes.has(chunk));
  }

  pageLocations(rowGroup: number, field: LeafField): Promise<KnownPage[]> {
    const chunk = this.#source.footer.placeOf(rowGroup, field);
    let pages = this.#offsetIndexes.get(chunk);
    if (!pages) {
      pages = this.#source.readIndex(chunk.offsetIndexOffset ?? 0, chunk.offsetIndexLength ?? 0).then((bytes) => {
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
    const { columnIndexOffset, columnIndexLength } = this.#source.footer.placeOf(rowGroup, field);
    if (!columnIndexLength) return undefined;
    const bytes = await this.#source.readIndex(columnIndexOffset ?? 0, columnIndexLength);
    return readStruct<ColumnIndex>(new ByteReader(bytes), COLUMN_INDEX);
  }

  /** Makes up for missing page indexes, if all the leaves are flat. */
  async findPages(rowGroup: number, leaves: readonly LeafField[]): Promise<void> {
    const numRows = this.#source.footer.rowsIn(rowGroup);
    const chunks = leaves.map((leaf) => this.#source.footer.placeOf(rowGroup, leaf));
    if (leaves.some((leaf, index) => leaf.repetitionLevel > 0 || chunks[index].metadata.numValues !== numRows)) return;
    for (const chunk of chunks.filter((each) => !each.offsetIndexLength && !this.#offsetIndexes.has(each))) {
      const pages = await walkPages(chunk.metadata, (offset, length) => this.#source.readBytes(offset, length));
      if (!pages) return;
      this.#offsetIndexes.set(chunk, Promise.resolve(pages));
    }
  }
}
