// Rows whose partition value lies outside its type. No manifest can hold it, and other engines misread a wrapped one.

import { fitsType } from '../../spec/datum.js';
import { formatDecimal } from '../../spec/decimal.js';
import type { PartitionField } from '../../spec/partition-spec.js';
import type { AnySchema } from '../../spec/schema.js';
import { formatTimestamp } from '../../spec/temporal.js';
import { termToString } from '../../spec/terms.js';
import { type IcebergType, type NestedField, typeToString } from '../../spec/types.js';
import { InvalidDataError } from '../../support/errors.js';
import { allOf, type Expression } from '../expressions/expression.js';
import type { TableState } from '../metadata/model.js';

const MICROS_PER_HOUR = 3_600_000_000n;

export interface Overflow {
  readonly field: PartitionField;
  readonly schema: AnySchema;
  /** The transform's result. */
  readonly exact: bigint;
}

function sourceType({ field, schema }: Overflow): IcebergType {
  return (schema.findField(field.sourceId) as NestedField).type;
}

export function refuseOverflow(overflow: Overflow): never {
  const { field, schema, exact } = overflow;
  const type = sourceType(overflow);
  const start = `A row cannot be partitioned by ${termToString(schema, field)}`;
  if (field.transform.kind === 'hour') {
    const hour = formatTimestamp(exact * MICROS_PER_HOUR, 6, false);
    throw new InvalidDataError(
      `${start}: ${hour} is more hours from 1970 than an int holds. Leave out such rows, or partition by day.`,
    );
  }
  const scale = type.kind === 'decimal' ? type.scale : 0;
  const canWiden = type.kind === 'int' || (type.kind === 'decimal' && type.precision < 38);
  throw new InvalidDataError(
    `${start}: a value below ${formatDecimal(rangeOf(overflow).end, scale)} gives ${formatDecimal(exact, scale)}, which no ${typeToString(type)} holds. ` +
      `Leave out such rows, ${canWiden ? 'widen the column, ' : ''}or change the partitioning.`,
  );
}

/** Rows that a table already has must stay rewritable, by deletes, upserts and compaction. */
export async function checkAlreadyHeld(table: TableState, overflow: Overflow): Promise<void> {
  const { resolveScan, scanBatches } = await import('../read/scan-request.js');
  const { planFiles } = await import('../read/plan-files.js');
  const filter = filterOf(overflow);
  for (const ref of table.metadata.refs.keys()) {
    const request = resolveScan(table, { ref, schema: 'current', selectedFields: ['_pos'], limit: 1 });
    const plan = () => planFiles(table, request.snapshot, filter, {});
    for await (const _ of scanBatches({ ...request, filter, plan })) return;
  }
  refuseOverflow(overflow);
}

/** The values of the source column that lie in the partition, without `end`. */
function rangeOf({ field: { transform }, exact }: Overflow): { start: bigint; end: bigint } {
  if (transform.kind === 'truncate') return { start: exact, end: exact + BigInt(transform.width) };
  return { start: exact * MICROS_PER_HOUR, end: (exact + 1n) * MICROS_PER_HOUR };
}

function filterOf(overflow: Overflow): Expression {
  const type = sourceType(overflow);
  const { start, end } = rangeOf(overflow);
  const limit = (op: 'gt-eq' | 'lt', value: bigint): Expression[] => {
    const datum = type.kind === 'int' ? Number(value) : value;
    return fitsType(type, datum) ? [{ op, fieldId: overflow.field.sourceId, type, values: [datum] }] : [];
  };
  return allOf([...limit('gt-eq', start), ...limit('lt', end)]);
}
