// Some rows of a file that can be read on their own.
import type { Runs } from '../../columns/compute/compact.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { FileRange } from '../../formats/parquet/plan-pages.js';
import type { ParquetFile } from '../../formats/parquet/reader.js';
import type { Sieve, Sifted } from '../../formats/parquet/workers/sift-task.js';
import type { NestedField } from '../../spec/types.js';
import type { Expression } from '../expressions/expression.js';
import type { StoredLayout } from './stored-layout.js';

export interface Piece {
  /** The position in the file of its first row. */
  readonly position: number;
  readonly rows: number;
  readonly residual: Expression;
  /** Reads rows `start` to `end`, or their `runs`: whichever parts of `wanted` the file has, in the file's own types. */
  read(
    wanted: readonly NestedField[],
    start: number,
    end: number,
    runs?: Runs,
  ): Promise<{ batch: Batch; fields: readonly NestedField[] }>;
  /** Reads a flat top-level column through a sieve, if the file stores it with this very type. */
  sift?(field: NestedField, sieve: Sieve): Promise<Sifted> | undefined;
  /** The stored bytes that reading all of it would fetch. */
  storedBytes(): Promise<number>;
  /** Roughly what it takes in memory. */
  readonly weight: number;
  readonly rowGroup: number;
  /** The file, if it is Parquet and this is all of one row group. */
  readonly wholeRowGroupOf?: ParquetFile;
  /** For a file that can be read together with others. */
  readonly small?: SmallFile;
}

/** What joining needs of a piece that is a whole file. */
export interface SmallFile {
  readonly layout: StoredLayout;
  readonly part: FileRange;
  /** Its own size and that of its columns. */
  readonly bytes: number;
  /** The most that its strings can take, which a dictionary hides from `bytes`. */
  readonly mostBytes: number;
}
