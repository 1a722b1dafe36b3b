import type { PartitionTuple } from '../../spec/partition-spec.js';
import type { Snapshot } from '../../spec/snapshot.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import type { FileIO } from '../../storage/file-io.js';
import type { Expression } from '../expressions/expression.js';

/** A table at one metadata file, with the store that its files are in. */
export interface TableState {
  /** For messages. */
  readonly name: string;
  readonly metadata: TableMetadata;
  readonly metadataLocation: string;
  readonly io: FileIO;
  /** Set where the catalog plans the table's scans. Its manifests must then not be read. */
  readonly planner?: ScanPlanner;
}

/** The files of a snapshot that may hold matching rows. The table's `io` can read them afterwards. */
export type ScanPlanner = (
  metadata: TableMetadata,
  snapshot: Snapshot,
  filter: Expression,
  signal: AbortSignal | undefined,
) => Promise<readonly PlannedFile[]>;

export interface PlannedFile {
  readonly file: DataFile;
  readonly deleteFiles: readonly DataFile[];
  /** What the planner wants the rows to pass, besides the filter. */
  readonly residual: Expression;
}

/** In the order of their numbers in the spec. */
export const FILE_CONTENTS = ['data', 'position-deletes', 'equality-deletes'] as const;
export const ENTRY_STATUSES = ['existing', 'added', 'deleted'] as const;

/** One metric of each column, by field id. A `Map` is one. */
export interface ColumnMetric<Value> extends Iterable<readonly [number, Value]> {
  get(fieldId: number): Value | undefined;
}

/** A data file or delete file, as a manifest describes it. */
export interface DataFile {
  readonly content: (typeof FILE_CONTENTS)[number];
  readonly filePath: string;
  /** In upper case: `PARQUET`, `AVRO`, `ORC` or `PUFFIN`. */
  readonly fileFormat: string;
  readonly specId: number;
  readonly partition: PartitionTuple;
  readonly recordCount: number;
  readonly fileSizeInBytes: number;
  readonly columnSizes?: ColumnMetric<number>;
  readonly valueCounts?: ColumnMetric<number>;
  readonly nullValueCounts?: ColumnMetric<number>;
  readonly nanValueCounts?: ColumnMetric<number>;
  readonly lowerBounds?: ColumnMetric<Uint8Array>;
  readonly upperBounds?: ColumnMetric<Uint8Array>;
  readonly keyMetadata?: Uint8Array;
  readonly splitOffsets?: readonly number[];
  readonly equalityIds?: readonly number[];
  readonly sortOrderId?: number;
  readonly firstRowId?: bigint;
  readonly referencedDataFile?: string;
  readonly contentOffset?: number;
  readonly contentSizeInBytes?: number;
}

/** With all that it inherits from its manifest filled in. */
export interface ManifestEntry {
  readonly status: (typeof ENTRY_STATUSES)[number];
  readonly snapshotId: bigint;
  /** The data sequence number, which decides the deletes that apply. NaN in a plan that the catalog made. */
  readonly sequenceNumber: number;
  readonly fileSequenceNumber: number | undefined;
  readonly file: DataFile;
  readonly manifestPath: string;
}

export interface PartitionSummary {
  readonly containsNull: boolean;
  readonly containsNan?: boolean;
  readonly lowerBound?: Uint8Array;
  readonly upperBound?: Uint8Array;
}

/** An entry of a manifest list. Only a v1 list may lack the counts, which then are unknown rather than zero. */
export interface ManifestFile {
  readonly manifestPath: string;
  readonly manifestLength: number;
  readonly partitionSpecId: number;
  readonly content: 'data' | 'deletes';
  readonly sequenceNumber: number;
  readonly minSequenceNumber: number;
  readonly addedSnapshotId: bigint;
  readonly addedFilesCount?: number;
  readonly existingFilesCount?: number;
  readonly deletedFilesCount?: number;
  readonly addedRowsCount?: number;
  readonly existingRowsCount?: number;
  readonly deletedRowsCount?: number;
  readonly partitions?: readonly PartitionSummary[];
  readonly keyMetadata?: Uint8Array;
  readonly firstRowId?: bigint;
}

export function mayHaveLiveFiles({ addedFilesCount, existingFilesCount }: ManifestFile): boolean {
  return addedFilesCount !== 0 || existingFilesCount !== 0;
}

export function isDeletionVector(file: DataFile): boolean {
  return file.content === 'position-deletes' && file.fileFormat === 'PUFFIN';
}

/** What tells a table's files apart: deletion vectors share a path. */
export function fileIdentity(file: DataFile): string {
  return file.contentOffset === undefined ? file.filePath : `${file.filePath}\0${file.contentOffset}`;
}
