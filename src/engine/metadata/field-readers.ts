import {
  arrayOf,
  asBigInt,
  asBoolean,
  asBytes,
  asDatum,
  asNumber,
  asString,
  mismatch,
  type ReaderFor,
  recordReader,
  type WantedField,
} from '../../formats/avro/decode.js';
import type { NestedField } from '../../spec/types.js';
import { StoredMetric } from './stored-metric.js';

const PARTITION_FIELD_ID = 102;

/** Readers of the spec's fields. Ids stay `bigint`, and counts and sizes become numbers. */
export function wantedFields(fields: readonly NestedField[]): WantedField[] {
  // Early writers called the counts of a manifest list `added_data_files_count` and so on.
  return fields.map((field) => ({
    id: field.id,
    names: [field.name, field.name.replace('_files_', '_data_files_')],
    readerFor: readerFor(field),
  }));
}

function readerFor({ id, name, type }: NestedField): ReaderFor {
  switch (type.kind) {
    case 'struct': {
      const partition = () =>
        type.fields.map((field) => ({ id: field.id, names: [field.name], readerFor: asDatum(field.type) }));
      return (avro) => recordReader(avro, id === PARTITION_FIELD_ID ? partition() : wantedFields(type.fields));
    }
    case 'list':
      return arrayOf(readerFor(type.element));
    case 'map':
      return (avro) => {
        const pair = avro.kind === 'array' ? avro.items : mismatch(avro, 'a list of pairs');
        const holdsBytes = type.value.type.kind === 'binary';
        const kinds = pair.kind === 'record' ? pair.fields.map((field) => field.type.kind).join() : '';
        if (kinds === `int,${holdsBytes ? 'bytes' : 'long'}`)
          return (reader) => StoredMetric.skipOver(reader, holdsBytes);
        const read = arrayOf((item) => recordReader(item, wantedFields([type.key, type.value])))(avro);
        return (reader) => new Map(read(reader).filter((entry) => entry?.[1] !== undefined) as [number, unknown][]);
      };
    case 'long':
      return name.endsWith('_id') ? asBigInt : asNumber;
    default:
      return { int: asNumber, string: asString, boolean: asBoolean }[type.kind as string] ?? asBytes;
  }
}
