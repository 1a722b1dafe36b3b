/** How much each stage of a read or a write may hold, in bytes unless its name says otherwise. */
export interface MemoryBudgets {
  /** Row objects that wait to become columns. */
  readonly rowObjects: number;
  /** A piece of columnar input. */
  readonly inputBatch: number;
  /** Small batches that are joined before they are split up by partition. */
  readonly partitionBatch: number;
  /** Rows of all partitions that wait to fill a row group. */
  readonly writeBuffers: number;
  /** A row group, unless the table says. */
  readonly rowGroup: number;
  /** Row groups that are being encoded and stored. */
  readonly writesInFlight: number;
  /** Rows that are sorted at once. */
  readonly sortRun: number;
  /** A row group larger than this is read in parts. Our own are a little smaller. */
  readonly readRange: number;
  /** What is decoded ahead of a scan's consumer. */
  readonly readAhead: number;
  /** The parsed manifests and footers that a store keeps for filtered scans. */
  readonly searchCache: number;
  /** A stream's indexes from keys to rows. */
  readonly keyIndexes: number;
  /** The versions that a point-in-time join holds. More are sorted on disk. */
  readonly heldVersions: number;
  /** The rows that an upsert or a merge is given. More are sorted on disk. */
  readonly mergeSource: number;
  readonly filesOpenedAtOnce: number;
  /** WebAssembly's memory cannot shrink, so an instance that a huge page has swollen beyond this is replaced. */
  readonly wasmInstance: number;
}
