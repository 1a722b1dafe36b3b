import { compareDatums, type Datum } from '../../spec/datum.js';

/** What is known about the values of a leaf column in a page, a chunk or a file. What is `undefined` is not known. */
export interface ColumnSummary {
  /** Bytes in the file. */
  readonly size: number;
  /** Nulls and NaNs included. */
  readonly valueCount: number;
  readonly nullCount?: number;
  readonly nanCount?: number;
  /** Of the values that are neither null nor NaN. */
  readonly lower?: Datum;
  readonly upper?: Datum;
}

export const NO_VALUES: ColumnSummary = { size: 0, valueCount: 0, nullCount: 0, nanCount: 0 };

export function hasOrderedValues({ valueCount, nullCount = 0, nanCount = 0 }: ColumnSummary): boolean {
  return valueCount > nullCount + nanCount;
}

/** A bound survives only if it covers both parts. */
export function mergeSummaries(a: ColumnSummary, b: ColumnSummary): ColumnSummary {
  const sum = (x?: number, y?: number) => (x === undefined || y === undefined ? undefined : x + y);
  const bound = (side: 'lower' | 'upper') => {
    const [x, y] = [a[side], b[side]];
    if (!hasOrderedValues(a) || !hasOrderedValues(b)) return hasOrderedValues(a) ? x : y;
    if (x === undefined || y === undefined) return undefined;
    return compareDatums(x, y) <= 0 === (side === 'lower') ? x : y;
  };
  return {
    size: a.size + b.size,
    valueCount: a.valueCount + b.valueCount,
    nullCount: sum(a.nullCount, b.nullCount),
    nanCount: sum(a.nanCount, b.nanCount),
    lower: bound('lower'),
    upper: bound('upper'),
  };
}
