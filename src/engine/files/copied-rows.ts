// A row group on its way into a new file, with some of its columns still as they were stored.
import { claim } from '../../columns/vector/claims.js';
import type { Batch, Vector } from '../../columns/vector/vector.js';
import type { EncodedChunk } from '../../formats/parquet/encode/column.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { rowGroupLimits } from './settings.js';

export interface Copies {
  /** Of top-level fields. Their vectors in the batch may be mere placeholders, unless a partition comes from one. */
  readonly ids: ReadonlySet<number>;
  /** The size of their chunks. */
  readonly bytes: number;
  /** Those of all the fields' leaves, in order. To be called once. */
  chunks(): Promise<EncodedChunk[]>;
  /** Every column's values, for a writer that cannot keep the rows together. */
  decoded(): Promise<Batch>;
}

export type CopiedBatch = Batch & {
  /** Set only by `claim`. */
  readonly copies?: Copies;
};

export function withCopies(length: number, columns: readonly Vector[], copies: Copies): Batch {
  return claim<CopiedBatch, 'copies'>({ length, columns }, 'copies', copies);
}

/** A rewritten row group under this share of the limit is joined with others. */
const SMALLEST_KEPT_SHARE = 0.25;

/** Stored columns can be copied only into a row group of their own. */
export function staysRowGroup(metadata: TableMetadata, rows: number, bytes: number): boolean {
  const limits = rowGroupLimits(metadata);
  const [rowShare, byteShare] = [rows / limits.rows, bytes / limits.bytes];
  // Row groups are cut by the average size of a row, so they may be a little over the limit.
  return rowShare <= 1 && byteShare <= 1.25 && Math.max(rowShare, byteShare) >= SMALLEST_KEPT_SHARE;
}
