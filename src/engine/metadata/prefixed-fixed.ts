// Iceberg's Java library, as of 1.12, writes a `fixed` partition value with a length before it, against its own Avro
// schema. Read as the schema says, such an entry can give a wrong partition and row count without any error.
import type { AvroFile } from '../../formats/avro/container.js';
import { recordReader } from '../../formats/avro/decode.js';
import type { AvroType } from '../../formats/avro/schema.js';
import type { NestedField } from '../../spec/types.js';
import { CorruptFileError } from '../../support/errors.js';
import { wantedFields } from './field-readers.js';

/** The schema that a manifest's entries were really written with. */
export function writtenSchema(avro: AvroFile, partition: readonly NestedField[]): AvroType {
  // Only Java writes this header, and its older releases keep to the schema.
  const isSuspect = partition.some(({ type }) => type.kind === 'fixed') && avro.header('iceberg.schema') !== undefined;
  if (!isSuspect) return avro.schema;
  const prefixed = withPrefixes(avro.schema);
  const read = recordReader(
    prefixed,
    wantedFields([structOf(2, 'data_file', [structOf(102, 'partition', partition)])]),
  );
  const hasRightLengths = (values: unknown[]) =>
    partition.every(
      ({ type }, i) => type.kind !== 'fixed' || !values[i] || (values[i] as Uint8Array).length === type.length,
    );
  try {
    const entries = avro.blocks.flatMap((block) => avro.records(block, read)) as unknown[][][][];
    return entries.every(([[values]]) => hasRightLengths(values)) ? prefixed : avro.schema;
  } catch (error) {
    if (error instanceof CorruptFileError) return avro.schema;
    throw error;
  }
}

function structOf(id: number, name: string, fields: readonly NestedField[]): NestedField {
  return { id, name, required: true, type: { kind: 'struct', fields } };
}

function withPrefixes(type: AvroType): AvroType {
  if (type.kind === 'fixed' && type.logicalType === undefined) return { kind: 'bytes' };
  if (type.kind === 'union') return { ...type, branches: type.branches.map(withPrefixes) };
  if (type.kind !== 'record') return type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: withPrefixes(field.type) })) };
}
