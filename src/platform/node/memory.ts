import type { MemoryBudgets } from '../shared/memory-budgets.js';

const MIB = 2 ** 20;

export const MEMORY: MemoryBudgets = {
  rowObjects: 4 * MIB,
  inputBatch: 32 * MIB,
  partitionBatch: 8 * MIB,
  writeBuffers: 64 * MIB,
  rowGroup: 32 * MIB,
  writesInFlight: 48 * MIB,
  sortRun: 16 * MIB,
  readRange: 36 * MIB,
  readAhead: 64 * MIB,
  searchCache: 32 * MIB,
  keyIndexes: 256 * MIB,
  heldVersions: 64 * MIB,
  mergeSource: 64 * MIB,
  filesOpenedAtOnce: 32,
  wasmInstance: 64 * MIB,
};
