// A filter is projected onto partitions by turning partition values back into what they say about their source column.
import { type Datum, truncateValue, unitsPerDay, valueAbovePrefix } from '../../spec/datum.js';
import { NEAREST_WRAPPED_HOUR, WIDEST_SOUND_TRUNCATION, wrappedTruncations } from '../../spec/partition-limits.js';
import type { PartitionSpec, PartitionTuple } from '../../spec/partition-spec.js';
import { daysFromCivil } from '../../spec/temporal.js';
import { applyTransform, canTransform, type TimeUnit, type Transform } from '../../spec/transforms.js';
import type { IcebergType } from '../../spec/types.js';
import type { Expression } from './expression.js';
import { type Knowledge, residual } from './residual.js';

/** The residual for rows of which `knowledgeOf` describes each partition field's values. */
export function residualOfPartitions(
  filter: Expression,
  spec: PartitionSpec,
  knowledgeOf: (index: number) => Knowledge | undefined,
): Expression {
  return spec.fields.reduce(
    (rest, { sourceId, transform }, index) =>
      residual(rest, ({ fieldId, type }) => {
        const known =
          fieldId === sourceId && transform.kind !== 'void' && canTransform(transform, type) && knowledgeOf(index);
        return known ? aboutSource(transform, type, known) : undefined;
      }),
    filter,
  );
}

export function residualOfPartition(filter: Expression, spec: PartitionSpec, partition: PartitionTuple): Expression {
  return residualOfPartitions(filter, spec, (index) => {
    const value = partition[index];
    const isValue = value !== null && !Number.isNaN(value);
    const bound = isValue ? value : undefined;
    return {
      mayHaveNull: value === null,
      mayHaveNan: Number.isNaN(value),
      mayHaveValue: isValue,
      lower: bound,
      upper: bound,
    };
  });
}

function aboutSource(transform: Transform, source: IcebergType, known: Knowledge): Knowledge {
  const { lower, upper } = known;
  if (transform.kind === 'identity') return known;
  const unbounded = { ...known, lower: undefined, upper: undefined };
  if (lower === undefined || upper === undefined) return unbounded;
  if (transform.kind === 'bucket') {
    const mayContain = (value: Datum) => {
      const bucket = applyTransform(transform, source, value) as number;
      return bucket >= (lower as number) && bucket <= (upper as number);
    };
    return { ...unbounded, mayContain };
  }
  if (transform.kind === 'truncate') return { ...unbounded, ...truncatedRange(source, transform.width, lower, upper) };
  const unit = transform.kind as TimeUnit;
  if (unit === 'hour' && Math.max(-(lower as number), upper as number) >= NEAREST_WRAPPED_HOUR) return unbounded;
  // Java up to 0.10 rounded times before 1970 toward zero, so those may lie one unit lower.
  const first = (lower as number) <= 0 ? (lower as number) - 1 : (lower as number);
  const [start, end] = [first, (upper as number) + 1].map((ordinal) => startOf(unit, ordinal, source));
  return { ...unbounded, lower: start, upper: typeof end === 'number' ? end - 1 : end - 1n };
}

function startOf(unit: TimeUnit, ordinal: number, source: IcebergType): number | bigint {
  if (unit === 'hour') return (BigInt(ordinal) * unitsPerDay(source)) / 24n;
  const months = unit === 'year' ? ordinal * 12 : ordinal;
  const years = Math.floor(months / 12);
  const days = unit === 'day' ? ordinal : daysFromCivil(1970 + years, months - years * 12 + 1, 1);
  return source.kind === 'date' ? days : BigInt(days) * unitsPerDay(source);
}

function truncatedRange(
  source: IcebergType,
  width: number,
  lower: Datum,
  upper: Datum,
): { lower?: Datum; upper?: Datum } {
  if (typeof upper === 'string' || typeof upper === 'object') {
    const isWhole = truncateValue(upper, width - 1).length === upper.length;
    return { lower, upper: isWhole ? upper : valueAbovePrefix(upper) };
  }
  if (width > WIDEST_SOUND_TRUNCATION && source.kind !== 'decimal') return {};
  let first = BigInt(lower as number | bigint);
  for (const { exact, stored } of wrappedTruncations(source, width)) {
    if (stored < (lower as number | bigint) || stored > (upper as number | bigint)) continue;
    if (exact < first) first = exact;
  }
  const end = BigInt(upper) + BigInt(width) - 1n;
  return typeof upper === 'number' ? { lower: Number(first), upper: Number(end) } : { lower: first, upper: end };
}
