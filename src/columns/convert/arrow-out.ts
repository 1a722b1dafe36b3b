// Columns as `apache-arrow` objects over the same memory. Load this module on first use: the package is large.
import * as arrow from 'apache-arrow';
import { fractionDigits, hasZone, type IcebergType, type NestedField } from '../../spec/types.js';
import { elementOf, VARIANT_PARTS } from '../vector/layout.js';
import { type Batch, nullCount, type Vector, validityOf } from '../vector/vector.js';

export function toArrowSchema(fields: readonly NestedField[]): arrow.Schema {
  return new arrow.Schema(fields.map(toArrowField));
}

export function toArrowBatch(batch: Batch, schema: arrow.Schema): arrow.RecordBatch {
  const children = batch.columns.map((column, index) => toArrowData(column, schema.fields[index].type));
  const type = new arrow.Struct(schema.fields);
  return new arrow.RecordBatch(schema, arrow.makeData({ type, length: batch.length, nullCount: 0, children }));
}

export function toArrowTable(batches: readonly Batch[], fields: readonly NestedField[]): arrow.Table {
  const schema = toArrowSchema(fields);
  return new arrow.Table(
    schema,
    batches.map((batch) => toArrowBatch(batch, schema)),
  );
}

function toArrowField({ id, name, type, required, doc }: NestedField): arrow.Field {
  const metadata = new Map<string, string>();
  if (id >= 0) metadata.set('PARQUET:field_id', String(id));
  if (doc) metadata.set('doc', doc);
  if (type.kind === 'uuid') metadata.set('ARROW:extension:name', 'arrow.uuid');
  if (type.kind === 'variant') metadata.set('ARROW:extension:name', 'arrow.parquet.variant');
  return new arrow.Field(name, toArrowType(type), !required, metadata);
}

function toArrowType(type: IcebergType): arrow.DataType {
  switch (type.kind) {
    case 'unknown':
      return new arrow.Null();
    case 'boolean':
      return new arrow.Bool();
    case 'int':
      return new arrow.Int32();
    case 'long':
      return new arrow.Int64();
    case 'float':
      return new arrow.Float32();
    case 'double':
      return new arrow.Float64();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'date':
      return new arrow.DateDay();
    case 'time':
      return new arrow.TimeMicrosecond();
    case 'string':
      return new arrow.Utf8();
    case 'uuid':
      return new arrow.FixedSizeBinary(16);
    case 'fixed':
      return new arrow.FixedSizeBinary(type.length);
    case 'binary':
    case 'geometry':
    case 'geography':
      return new arrow.Binary();
    case 'struct':
      return new arrow.Struct(type.fields.map(toArrowField));
    case 'variant':
      return toArrowType(VARIANT_PARTS);
    case 'list':
      return new arrow.List(toArrowField(type.element));
    case 'map':
      return new arrow.Map_(toArrowField(elementOf(type)));
    default: {
      const unit = fractionDigits(type) === 6 ? arrow.TimeUnit.MICROSECOND : arrow.TimeUnit.NANOSECOND;
      return new arrow.Timestamp(unit, hasZone(type) ? 'UTC' : null);
    }
  }
}

function toArrowData(vector: Vector, type: arrow.DataType): arrow.Data {
  const { length } = vector;
  if (arrow.DataType.isNull(type)) return arrow.makeData({ type, length });
  const nulls = nullCount(vector);
  const make = (offsets?: Int32Array, values?: ArrayBufferView, children?: arrow.Data[]) =>
    new arrow.Data(
      type,
      0,
      length,
      nulls,
      [offsets, values, nulls > 0 ? vector.validity : undefined] as never,
      children,
    );
  switch (vector.kind) {
    case 'bytes':
      return make(vector.offsets, vector.data);
    case 'struct':
      return make(
        undefined,
        undefined,
        vector.children.map((child, index) => toArrowData(child, type.children[index].type)),
      );
    case 'list':
      return make(vector.offsets, undefined, [toArrowData(vector.elements, type.children[0].type)]);
    default: {
      const { data } = vector;
      if (arrow.DataType.isBool(type)) {
        return make(
          undefined,
          validityOf(length, (i) => data[i] !== 0) ?? new Uint8Array((length + 7) >>> 3).fill(255),
        );
      }
      const Values = type.ArrayType as Int32ArrayConstructor;
      return make(undefined, new Values(data.buffer, data.byteOffset, data.length / Values.BYTES_PER_ELEMENT));
    }
  }
}
