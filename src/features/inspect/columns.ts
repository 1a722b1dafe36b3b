// What the metadata tables have in common: columns that also type their rows, and values as users get them.
import type { DataFile } from '../../engine/metadata/model.js';
import { type Datum, fitsType } from '../../spec/datum.js';
import { type Columns, ColumnType, t } from '../../spec/schema-builder.js';
import { specById, type TableMetadata, unifiedPartitionFields } from '../../spec/table-metadata.js';
import { fractionDigits, type IcebergType, isTimestamp, type NestedField } from '../../spec/types.js';
import { fromDatum } from '../../spec/values.js';

export interface MetadataRows<Row> {
  readonly columns: Columns;
  /** The rows, in pieces. */
  pieces(): AsyncIterable<Row[]> | Iterable<Row[]>;
}

/** A count, size or sequence number: a `long` in columns, and a `number` in rows. */
export const count = t.long() as unknown as ColumnType<number, number, false>;

/** A struct whose fields depend on the table. */
export function structOf<Value = unknown>(fields: readonly NestedField[]): ColumnType<Record<string, Value>> {
  return new ColumnType({ required: true, type: { kind: 'struct', fields } });
}

const LAST_DATE_MICROS = 8_640_000_000_000_000_000n;

/**
 * Like `fromDatum`, but a timestamp that no `Date` can hold is text, and what is no value of the type is null,
 * so that one value cannot hide a whole table.
 */
export function plainValue(type: IcebergType, datum: Datum | null | undefined): unknown {
  if (datum == null || type.kind === 'unknown' || !fitsType(type, datum)) return null;
  const isBeyondDates =
    isTimestamp(type) &&
    fractionDigits(type) === 6 &&
    ((datum as bigint) > LAST_DATE_MICROS || (datum as bigint) < -LAST_DATE_MICROS);
  return fromDatum(type, datum, isBeyondDates ? 'string' : 'date');
}

/** The fields of `partition`. A truncated decimal can have more digits than its column. */
export function shownPartitionFields(metadata: TableMetadata): NestedField[] {
  const truncated = metadata.partitionSpecs.flatMap(({ fields }) =>
    fields.filter(({ transform }) => transform.kind === 'truncate').map(({ fieldId }) => fieldId),
  );
  return unifiedPartitionFields(metadata).map((field) =>
    field.type.kind === 'decimal' && truncated.includes(field.id)
      ? { ...field, type: { ...field.type, precision: 38 } }
      : field,
  );
}

/** Gives a file's partition with the fields of all specs, which are null where its own spec lacks them. */
export function partitionReader(metadata: TableMetadata): (file: DataFile) => Record<string, unknown> {
  const fields = shownPartitionFields(metadata);
  return ({ specId, partition }) => {
    const own = specById(metadata, specId).fields;
    return Object.fromEntries(
      fields.map(({ id, name, type }) => [
        name,
        plainValue(type, partition[own.findIndex(({ fieldId }) => fieldId === id)]),
      ]),
    );
  };
}
