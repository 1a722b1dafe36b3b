import type { DataFile } from '../../engine/metadata/model.js';
import { compareStrings, datumFromBytes } from '../../spec/datum.js';
import { type AnySchema, pathName } from '../../spec/schema.js';
import { ColumnType, fieldOf, t } from '../../spec/schema-builder.js';
import { type IcebergType, isPrimitive, type NestedField } from '../../spec/types.js';
import { count, plainValue, structOf } from './columns.js';

/** One column's metrics in one file, with its bounds as values. */
export interface ReadableMetrics {
  column_size: number | null;
  value_count: number | null;
  null_value_count: number | null;
  nan_value_count: number | null;
  lower_bound: unknown;
  upper_bound: unknown;
}

/** Every primitive column under its dotted name, in order of name, as in Spark. */
function leavesOf(schema: AnySchema): NestedField[] {
  const leaves = new Map<string, NestedField>();
  for (const id of schema.fieldIds()) {
    const path = schema.findPath(id) as NestedField[];
    const [field, name] = [path[path.length - 1], pathName(path)];
    if (isPrimitive(field.type)) leaves.set(name, { ...field, name });
  }
  return [...leaves.values()].sort((a, b) => compareStrings(a.name, b.name));
}

export function readableMetricsColumn(schema: AnySchema): ColumnType<Record<string, ReadableMetrics>> {
  const optionalCount = count.optional();
  return structOf(
    leavesOf(schema).map(({ name, type }) => {
      const bound = new ColumnType({ type, required: false });
      const metrics = t.struct({
        column_size: optionalCount,
        value_count: optionalCount,
        null_value_count: optionalCount,
        nan_value_count: optionalCount,
        lower_bound: bound,
        upper_bound: bound,
      });
      return fieldOf(name, metrics);
    }),
  );
}

export function readableMetricsReader(schema: AnySchema): (file: DataFile) => Record<string, ReadableMetrics> {
  const leaves = leavesOf(schema);
  return (file) =>
    Object.fromEntries(
      leaves.map(({ id, name, type }) => [
        name,
        {
          column_size: file.columnSizes?.get(id) ?? null,
          value_count: file.valueCounts?.get(id) ?? null,
          null_value_count: file.nullValueCounts?.get(id) ?? null,
          nan_value_count: file.nanValueCounts?.get(id) ?? null,
          lower_bound: boundOf(type, file.lowerBounds?.get(id)),
          upper_bound: boundOf(type, file.upperBounds?.get(id)),
        },
      ]),
    );
}

function boundOf(type: IcebergType, bytes: Uint8Array | undefined): unknown {
  return plainValue(type, bytes && datumFromBytes(type, bytes));
}
