// Parquet's statistics and column indexes, to and from summaries.
import { vectorOfDatums } from '../../columns/vector/datums.js';
import {
  compareDatums,
  type Datum,
  datumFromBytes,
  datumToBytes,
  truncateUpperBound,
  truncateValue,
} from '../../spec/datum.js';
import { fractionDigits, type IcebergType, isFloatingPoint, isOrdered, isTimestamp } from '../../spec/types.js';
import { NO_BYTES } from '../../support/bytes.js';
import { toPhysical } from './encode/plain.js';
import type { LeafField } from './file-schema.js';
import { BOUNDARY_ORDER, type ColumnIndex, type ColumnMetadata, PHYSICAL, type Statistics } from './metadata.js';
import { type ColumnSummary, hasOrderedValues } from './summary.js';

const LONGEST_BOUND = 64;

/** A value in the column's plain encoding, without a length: the form of statistics and of bloom filter keys. */
export function plainBytesOf(field: LeafField, value: Datum): Uint8Array {
  if (field.type.kind !== 'decimal') return datumToBytes(field.type, value);
  return toPhysical(vectorOfDatums(field.type, [value]), field).data;
}

function shortened(field: LeafField, { lower, upper }: ColumnSummary): [Datum, Datum] | undefined {
  if (lower === undefined || upper === undefined) return undefined;
  if (field.leaf.physical !== PHYSICAL.byteArray) return [lower, upper];
  return [truncateValue(lower as string, LONGEST_BOUND), truncateUpperBound(upper as string, LONGEST_BOUND) ?? upper];
}

export function statisticsOf(field: LeafField, summary: ColumnSummary): Statistics {
  const counts = { nullCount: summary.nullCount, nanCount: isFloatingPoint(field.type) ? summary.nanCount : undefined };
  // Readers that know nothing of NaN counts would take bounds for a promise that there is no NaN.
  const bounds = summary.nanCount ? undefined : shortened(field, summary);
  if (!bounds) return counts;
  return {
    ...counts,
    minValue: plainBytesOf(field, bounds[0]),
    maxValue: plainBytesOf(field, bounds[1]),
    isMinValueExact: bounds[0] === summary.lower,
    isMaxValueExact: bounds[1] === summary.upper,
  };
}

export function columnIndexOf(field: LeafField, pages: readonly ColumnSummary[]): ColumnIndex | undefined {
  if (pages.some((page) => page.nanCount || (hasOrderedValues(page) && page.lower === undefined))) return undefined;
  const bounds = pages.map((page) => shortened(field, page));
  const filled = bounds.filter((pair) => pair !== undefined);
  const isMonotonic = (sign: number) =>
    filled.every(
      (pair, i) => i === 0 || pair.every((bound, side) => compareDatums(bound, filled[i - 1][side]) * sign >= 0),
    );
  return {
    nullPages: bounds.map((pair) => !pair),
    minValues: bounds.map((pair) => (pair ? plainBytesOf(field, pair[0]) : NO_BYTES)),
    maxValues: bounds.map((pair) => (pair ? plainBytesOf(field, pair[1]) : NO_BYTES)),
    boundaryOrder: BOUNDARY_ORDER[isMonotonic(1) ? 'ascending' : isMonotonic(-1) ? 'descending' : 'unordered'],
    nullCounts: pages.map((page) => page.nullCount as number),
    nanCounts: isFloatingPoint(field.type) ? pages.map(() => 0) : undefined,
  };
}

/** A statistic as a value of the table's type; `undefined` where it cannot be trusted as one. */
export function boundOf(field: LeafField, type: IcebergType, bytes: Uint8Array | undefined): Datum | undefined {
  const { conversion, physical, width } = field.leaf;
  if (!bytes || !isOrdered(type) || (width !== undefined && bytes.length !== width)) return undefined;
  if (isTimestamp(field.type) && fractionDigits(field.type) !== fractionDigits(type)) return undefined;
  if (conversion === 'decimal') {
    if (type.kind !== 'decimal') return undefined;
    return datumFromBytes(physical === PHYSICAL.int32 || physical === PHYSICAL.int64 ? { kind: 'long' } : type, bytes);
  }
  if (conversion === 'millis') {
    const millis = datumFromBytes({ kind: 'long' }, bytes);
    return millis === undefined ? undefined : (millis as bigint) * 1000n;
  }
  const bound = conversion ? undefined : datumFromBytes(type, bytes);
  return Number.isNaN(bound) ? undefined : bound;
}

/** `hasTypeOrder` says that the file defines the order of `minValue` and `maxValue`. */
export function summaryOfChunk(
  field: LeafField,
  type: IcebergType,
  chunk: ColumnMetadata,
  hasTypeOrder: boolean,
): ColumnSummary {
  const { min, max, minValue, maxValue, nullCount, nanCount } = chunk.statistics ?? {};
  // The deprecated bounds are in signed order, which is right only for numbers.
  const legacy = field.leaf.physical < PHYSICAL.byteArray ? [min, max] : [];
  const [lower, upper] = (hasTypeOrder && minValue ? [minValue, maxValue] : legacy).map((bytes) =>
    boundOf(field, type, bytes),
  );
  const isUsable = lower !== undefined && upper !== undefined;
  return {
    size: chunk.totalCompressedSize,
    valueCount: chunk.numValues,
    nullCount: nullCount !== undefined && nullCount >= 0 ? nullCount : undefined,
    nanCount: isFloatingPoint(type) ? nanCount : 0,
    lower: isUsable ? lower : undefined,
    upper: isUsable ? upper : undefined,
  };
}
