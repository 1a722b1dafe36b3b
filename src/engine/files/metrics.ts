import type { ColumnSummary } from '../../formats/parquet/summary.js';
import { datumToBytes, truncateUpperBound, truncateValue } from '../../spec/datum.js';
import { type AnySchema, isSingleValued } from '../../spec/schema.js';
import type { MetricsMode } from '../../spec/table-properties.js';
import { isFloatingPoint } from '../../spec/types.js';
import type { DataFile } from '../metadata/model.js';

type Metrics = Pick<
  DataFile,
  'columnSizes' | 'valueCounts' | 'nullValueCounts' | 'nanValueCounts' | 'lowerBounds' | 'upperBounds'
>;

/** A file's column metrics for its manifest entry. */
export function metricsOf(
  summaries: ReadonlyMap<number, ColumnSummary>,
  schema: AnySchema,
  modeOf: (fieldId: number) => MetricsMode,
): Metrics {
  const [columnSizes, valueCounts, nullValueCounts, nanValueCounts] = [0, 0, 0, 0].map(() => new Map<number, number>());
  const [lowerBounds, upperBounds] = [0, 0].map(() => new Map<number, Uint8Array>());
  for (const [id, { size, valueCount, nullCount, nanCount, lower, upper }] of summaries) {
    const path = schema.findPath(id);
    const mode = modeOf(id);
    if (!path || mode.kind === 'none') continue;
    const { type } = path[path.length - 1];
    columnSizes.set(id, size);
    // Inside lists and maps, Parquet counts an empty one as a null, and readers disagree on what bounds would mean.
    if (!isSingleValued(path)) continue;
    valueCounts.set(id, valueCount);
    if (nullCount !== undefined) nullValueCounts.set(id, nullCount);
    if (nanCount !== undefined && isFloatingPoint(type)) nanValueCounts.set(id, nanCount);
    if (mode.kind !== 'bounds' || lower === undefined || upper === undefined) continue;
    const isCut = type.kind === 'string' || type.kind === 'binary';
    const highest = isCut ? truncateUpperBound(upper as string, mode.length) : upper;
    lowerBounds.set(id, datumToBytes(type, isCut ? truncateValue(lower as string, mode.length) : lower));
    if (highest !== undefined) upperBounds.set(id, datumToBytes(type, highest));
  }
  return { columnSizes, valueCounts, nullValueCounts, nanValueCounts, lowerBounds, upperBounds };
}
