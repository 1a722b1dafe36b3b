// Avro data files. They are rare, so they take the plain way: records to row objects to columns.
import { fromRows } from '../../columns/convert/from-values.js';
import { locatorOfRows } from '../../columns/convert/row-locator.js';
import type { Batch } from '../../columns/vector/vector.js';
import { findMappedField, type NameMapping } from '../../spec/name-mapping.js';
import { childFields, type IcebergType, type NestedField, withChildFields } from '../../spec/types.js';
import { fromDatum } from '../../spec/values.js';
import { Variant } from '../../spec/variant/variant.js';
import type { AvroBlock, AvroFile } from './container.js';
import { arrayOf, asBytes, asDatum, asString, forEachItem, nullable, type ReaderFor, recordReader } from './decode.js';
import type { AvroType } from './schema.js';

/** How to read those parts of some wanted fields that a file has. */
export interface AvroProjection {
  readonly fields: readonly NestedField[];
  read(blocks: readonly AvroBlock[]): Batch;
}

export function projectAvro(
  file: AvroFile,
  wanted: readonly NestedField[],
  mapping: NameMapping | undefined,
): AvroProjection {
  const { type, readerFor } = project(file.schema, { kind: 'struct', fields: wanted }, mapping);
  const [fields, read] = [childFields(type), readerFor(file.schema)];
  return {
    fields,
    read: (blocks) =>
      fromRows(
        blocks.flatMap((block) => file.records(block, read)),
        fields,
        locatorOfRows(''),
      ),
  };
}

function withoutNull(type: AvroType): AvroType {
  return (type.kind === 'union' && type.branches.find((branch) => branch.kind !== 'null')) || type;
}

function project(
  stored: AvroType,
  wanted: IcebergType,
  mapping: NameMapping | undefined,
): { type: IcebergType; readerFor: ReaderFor } {
  const avro = withoutNull(stored);
  const child = (field: NestedField, type: AvroType, name: string = field.name) => {
    const projected = project(type, field.type, findMappedField(mapping, name)?.fields);
    return { ...projected, field: { id: field.id, name: field.name, required: false, type: projected.type }, name };
  };
  if (wanted.kind === 'struct' && avro.kind === 'record') {
    const children = wanted.fields.flatMap((field) => {
      const found = avro.fields.find(
        ({ id, name }) => (id ?? findMappedField(mapping, name)?.['field-id']) === field.id,
      );
      return found ? [child(field, found.type, found.name)] : [];
    });
    const read = recordReader(
      avro,
      children.map(({ field, name, readerFor }) => ({ id: field.id, names: [name], readerFor })),
    );
    return {
      type: withChildFields(
        wanted,
        children.map(({ field }) => field),
      ),
      readerFor: () => (reader) =>
        Object.fromEntries(Array.from(read(reader), (value, i) => [children[i].field.name, value])),
    };
  }
  if (wanted.kind === 'list' && avro.kind === 'array') {
    const element = child(wanted.element, avro.items);
    return { type: withChildFields(wanted, [element.field]), readerFor: arrayOf(element.readerFor) };
  }
  const pair =
    avro.kind === 'array' && avro.items.kind === 'record' ? avro.items.fields.map((field) => field.type) : [];
  const [keyType, valueType] = avro.kind === 'map' ? [{ kind: 'string' } as const, avro.values] : pair;
  if (wanted.kind === 'map' && valueType) {
    const [key, value] = [child(wanted.key, keyType), child(wanted.value, valueType)];
    const readKey = avro.kind === 'map' ? asString(keyType) : nullable(keyType, key.readerFor);
    const readValue = nullable(valueType, value.readerFor);
    const readerFor: ReaderFor = () => (reader) => {
      const map = new Map<unknown, unknown>();
      forEachItem(reader, () => map.set(readKey(reader), readValue(reader)));
      return map;
    };
    return { type: withChildFields(wanted, [key.field, value.field]), readerFor };
  }
  if (wanted.kind === 'variant') {
    const read = recordReader(
      avro,
      ['metadata', 'value'].map((name) => ({ id: -1, names: [name], readerFor: asBytes })),
    );
    return { type: wanted, readerFor: () => (reader) => new Variant(...(read(reader) as [Uint8Array, Uint8Array])) };
  }
  const readerFor: ReaderFor = (type) => {
    const read = asDatum(wanted)(type);
    return (reader) => {
      const datum = read(reader);
      return datum === undefined ? null : fromDatum(wanted, datum, 'bigint');
    };
  };
  return { type: wanted, readerFor };
}
