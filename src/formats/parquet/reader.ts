import type { Runs } from '../../columns/compute/compact.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { FileIO } from '../../storage/file-io.js';
import { mapAhead } from '../../support/concurrency.js';
import { type LeafField, leavesOf, type ParquetField } from './file-schema.js';
import type { ColumnChunk, FileMetadata } from './metadata.js';
import { PageIndexes } from './page-indexes.js';
import { bytesToRead, type ReadHints, readRange, runOnColumns } from './read-range.js';
import { decodedSize, type RowRange, splitRange } from './row-ranges.js';
import { ParquetSource } from './source.js';
import { SIFT, type Sieve, type Sifted } from './workers/sift-task.js';

export type { ReadHints, RowRange };

/** An open Parquet file. Its errors do not name it: callers add that with `inFile`. */
export class ParquetFile {
  readonly fields: readonly ParquetField[];
  /** The position in the file of each row group's first row. */
  readonly firstRows: readonly number[];
  readonly rowCount: number;
  readonly source: ParquetSource;
  readonly indexes: PageIndexes;

  constructor(source: ParquetSource) {
    const { footer } = source;
    const firstRows: number[] = [];
    let rows = 0;
    for (let rowGroup = 0; rowGroup < footer.rowGroupCount; rows += footer.rowsIn(rowGroup++)) firstRows.push(rows);
    this.source = source;
    this.indexes = new PageIndexes(source);
    this.fields = footer.fields;
    this.firstRows = firstRows;
    this.rowCount = rows;
  }

  static async open(io: FileIO, location: string, knownSize?: number): Promise<ParquetFile> {
    return new ParquetFile(await ParquetSource.open(io, location, knownSize));
  }

  /** All of the footer, which a scan does without. */
  get footer(): FileMetadata {
    return this.source.footer.whole;
  }

  chunk(rowGroup: number, field: LeafField): ColumnChunk {
    return this.source.footer.chunk(rowGroup, field);
  }

  /** All the rows of a row group. */
  rangeOf(rowGroup: number): RowRange {
    return { rowGroup, start: 0, end: this.source.footer.rowsIn(rowGroup) };
  }

  decodedSize(range: RowRange, leaves: readonly LeafField[]): number {
    return decodedSize(this.source, range, leaves);
  }

  split(range: RowRange, leaves: readonly LeafField[]): Promise<RowRange[]> {
    return splitRange(this.source, this.indexes, range, leaves);
  }

  bytesToRead(range: RowRange, leaves: readonly LeafField[]): Promise<number> {
    return bytesToRead({ source: this.source, indexes: this.indexes, range }, leaves);
  }

  /** With `runs`, only those rows of the range. */
  read(range: RowRange, fields: readonly ParquetField[], hints: ReadHints = {}, runs?: Runs): Promise<Batch> {
    return readRange({ source: this.source, indexes: this.indexes, range }, fields, hints, runs);
  }

  /** Reads one flat column, but mostly just the rows that pass the sieve. */
  async sift(range: RowRange, field: ParquetField, sieve: Sieve): Promise<Sifted> {
    const part = { source: this.source, indexes: this.indexes, range };
    return (await runOnColumns(part, [field], { task: SIFT, extra: { sieve }, intake: 'at once' }))[0];
  }

  /** Every row, in the types of `fields`. */
  async *batches(fields: readonly ParquetField[] = this.fields): AsyncGenerator<Batch> {
    const leaves = fields.flatMap(leavesOf);
    const ranges: RowRange[] = [];
    for (const rowGroup of this.firstRows.keys()) ranges.push(...(await this.split(this.rangeOf(rowGroup), leaves)));
    yield* mapAhead(ranges, 2, (range) => this.read(range, fields));
  }
}
