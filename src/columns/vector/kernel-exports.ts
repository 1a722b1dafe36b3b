/** What `kernels/index.ts` exports, where each is described. Arrays are given by their addresses. */
export interface KernelExports {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): void };
  readHybrid(at: number, end: number, width: number, out: number, count: number): number;
  writeHybrid(values: number, count: number, width: number, out: number): number;
  greatest(at: number, end: number): number;
  gatherFixed(values: number, width: number, at: number, end: number, out: number): void;
  sumLengths(offsets: number, at: number, end: number): number;
  gatherBytes(offsets: number, data: number, at: number, end: number, out: number, offset: number): number;
  gatherShortBytes: KernelExports['gatherBytes'];
  longestLength(offsets: number, count: number): number;
  spread(from: number, width: number, validity: number, count: number, out: number): void;
  takeSlots(groups: number, count: number, cursors: number, slots: number): void;
  scatterFixed(slots: number, count: number, data: number, width: number, out: number): void;
  scatterLengths(slots: number, count: number, offsets: number, out: number): void;
  lengthsToOffsets(lengths: number, count: number): number;
  findAddresses(groups: number, slots: number, count: number, bases: number, starts: number, out: number): void;
  scatterBytes(addresses: number, count: number, offsets: number, data: number): void;
  readPlainBytes(from: number, left: number, at: number, end: number, out: number, offset: number): number;
  matchPlainBytes(from: number, left: number, sought: number, length: number, at: number, end: number): number;
  skipPlainBytes(from: number, left: number, count: number): number;
  writePlainBytes(data: number, offsets: number, start: number, end: number, out: number): void;
  widenIntegers(at: number, end: number, width: number, lanes: number, out: number): void;
  narrowLevels(at: number, end: number, greatest: number): number;
  levelsToBits(at: number, end: number, least: number): number;
  keepSlots(at: number, end: number, repetitions: number, slotLevel: number, repetitionLevel: number): number;
  listOffsets(
    at: number,
    end: number,
    repetitions: number,
    slotLevel: number,
    repetitionLevel: number,
    definitionLevel: number,
    out: number,
  ): void;
  compareToLiteral(
    data: number,
    offsets: number,
    count: number,
    longest: number,
    literal: number,
    length: number,
    out: number,
  ): void;
  hashKeys(offsets: number, count: number, data: number, out: number): void;
  siftHashes(hashes: number, count: number, sieve: number, words: number, first: number, out: number): number;
  seedHashes(hashes: number, count: number, low: number, high: number): void;
  mixFixed(hashes: number, count: number, validity: number, data: number, width: number): void;
  mixBytes(hashes: number, count: number, validity: number, data: number, offsets: number): void;
  addWords: AddToDictionary;
  addBytes: AddToDictionary;
  isConstant(data: number, width: number, bytes: number): number;
  addToWords(at: number, end: number, amount: number): void;
  rehash(slots: number, bits: number, keys: number, size: number): void;
  extremesOfIntegers(data: number, width: number, start: number, end: number, out: number): void;
  extremesOfFloats(data: number, width: number, start: number, end: number, out: number): void;
  extremesOfBytes(data: number, offsets: number, start: number, end: number, out: number): void;
  extremesOfEntries(
    data: number,
    offsets: number,
    indices: number,
    size: number,
    rows: number,
    start: number,
    end: number,
    out: number,
  ): void;
}

type AddToDictionary = (
  data: number,
  widthOrOffsets: number,
  from: number,
  to: number,
  indices: number,
  slots: number,
  bits: number,
  keys: number,
  firsts: number,
  size: number,
) => number;
