import type { MemoryBudgets } from '../shared/memory-budgets.js';

const MIB = 2 ** 20;

/** A Worker has 128 MB for everything, and six connections. */
export const MEMORY: MemoryBudgets = {
  rowObjects: MIB,
  inputBatch: 4 * MIB,
  partitionBatch: 2 * MIB,
  writeBuffers: 16 * MIB,
  rowGroup: 8 * MIB,
  writesInFlight: 8 * MIB,
  sortRun: 8 * MIB,
  readRange: 9 * MIB,
  readAhead: 8 * MIB,
  searchCache: 4 * MIB,
  keyIndexes: 16 * MIB,
  // Sorting would only hold the facts too, as there is no disk.
  heldVersions: Number.POSITIVE_INFINITY,
  mergeSource: Number.POSITIVE_INFINITY,
  filesOpenedAtOnce: 6,
  wasmInstance: 16 * MIB,
};
