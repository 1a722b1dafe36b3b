export const COOKIE_WITHOUT_RUNS = 12346;
export const COOKIE_WITH_RUNS = 12347;
/** The positions that one container covers. */
export const CONTAINER_SPAN = 2 ** 16;
/** The positions that one 32-bit bitmap covers. */
export const BITMAP_SPAN = 2 ** 32;
export const BITSET_BYTES = CONTAINER_SPAN / 8;

const MAX_ARRAY_CARDINALITY = 4096;

export type ContainerKind = 'array' | 'bitset' | 'runs';

/** The kind of a container that is not flagged as runs. */
export function plainKind(cardinality: number): ContainerKind {
  return cardinality <= MAX_ARRAY_CARDINALITY ? 'array' : 'bitset';
}

export function hasOffsets(hasRuns: boolean, containerCount: number): boolean {
  return !hasRuns || containerCount >= 4;
}
