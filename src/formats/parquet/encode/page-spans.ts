import type { BytesVector, FixedVector } from '../../../columns/vector/vector.js';
import type { LeafLevels } from '../decode/levels.js';
import type { Levels } from '../file-schema.js';
import { plainSize } from './plain.js';

/** The part of a leaf that one page holds. Entries count nulls; values do not. */
export interface PageSpan {
  readonly firstRow: number;
  readonly firstEntry: number;
  readonly endEntry: number;
  readonly firstValue: number;
  readonly endValue: number;
}

/** Cuts a leaf into pages of whole rows. `plain` gives the values' sizes, unless they are stored as indices. */
export function pageSpans(
  { entries, definitions, repetitions }: LeafLevels,
  { definitionLevel }: Levels,
  plain: FixedVector | BytesVector | undefined,
  limits: { readonly pageRows: number; readonly pageBytes: number },
): PageSpan[] {
  const spanOf = (firstRow: number, firstEntry: number, firstValue: number, rows: number): PageSpan => {
    let endEntry = Math.min(firstEntry + rows, entries);
    if (repetitions) {
      endEntry = firstEntry;
      for (let seen = 0; endEntry < entries && (repetitions[endEntry] !== 0 || seen++ < rows); ) endEntry++;
    }
    let nulls = 0;
    for (let i = firstEntry; definitions && i < endEntry; i++) nulls += (definitions[i] - definitionLevel) >>> 31;
    return { firstRow, firstEntry, endEntry, firstValue, endValue: firstValue + endEntry - firstEntry - nulls };
  };
  const spans: PageSpan[] = [];
  for (let [row, entry, value] = [0, 0, 0]; entry < entries; ) {
    let rows = limits.pageRows;
    let span = spanOf(row, entry, value, rows);
    while (plain && rows > 1 && plainSize(plain, value, span.endValue) > limits.pageBytes) {
      rows = Math.max(1, Math.floor(rows * Math.min(0.9, limits.pageBytes / plainSize(plain, value, span.endValue))));
      span = spanOf(row, entry, value, rows);
    }
    spans.push(span);
    [row, entry, value] = [row + rows, span.endEntry, span.endValue];
  }
  return spans;
}
