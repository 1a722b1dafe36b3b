// Spark's rows as the driver script writes them: structs as arrays, maps as pairs, and text where JSON would round.
import { fromRows } from '../../columns/convert/from-values.js';
import { locatorOfRows } from '../../columns/convert/row-locator.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { IcebergType, NestedField } from '../../spec/types.js';

export function toBatch(rows: readonly unknown[][], fields: readonly NestedField[]): Batch {
  const objects = rows.map((row) => toObject(row, fields));
  return fromRows(objects, fields, locatorOfRows("of Spark's result"));
}

function toObject(values: readonly unknown[], fields: readonly NestedField[]): Record<string, unknown> {
  return Object.fromEntries(fields.map(({ name, type }, index) => [name, toValue(values[index], type)]));
}

function toValue(json: unknown, type: IcebergType): unknown {
  if (json === null) return null;
  switch (type.kind) {
    case 'long':
      return BigInt(json as string);
    case 'float':
    case 'double':
      return Number(json);
    case 'binary':
      return Buffer.from(json as string, 'hex');
    case 'struct':
      return toObject(json as unknown[], type.fields);
    case 'list':
      return (json as unknown[]).map((item) => toValue(item, type.element.type));
    case 'map':
      return new Map(
        (json as unknown[][]).map(([key, value]) => [toValue(key, type.key.type), toValue(value, type.value.type)]),
      );
    default:
      return json;
  }
}
