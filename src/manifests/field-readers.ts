import {
  arrayOf,
  asBigInt,
  asBoolean,
  asBytes,
  asDatum,
  asNumber,
  asString,
  forEachItem,
  mismatch,
  type Reader,
  type ReaderFor,
  recordReader,
  skipper,
  type WantedField,
} from '../formats/avro/decode.js';
import type { NestedField } from '../spec/types.js';
import { ByteReader } from '../support/byte-reader.js';
import type { ColumnMetric } from './model.js';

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
        const entry = recordReader(
          avro.kind === 'array' ? avro.items : mismatch(avro, 'a list of pairs'),
          wantedFields([type.key, type.value]),
        );
        const skip = skipper(avro);
        return (reader) => {
          const start = reader.position;
          skip(reader);
          return new StoredMetric(reader.bytes, start, entry);
        };
      };
    case 'long':
      return name.endsWith('_id') ? asBigInt : asNumber;
    default:
      return { int: asNumber, string: asString, boolean: asBoolean }[type.kind as string] ?? asBytes;
  }
}

/** Stays in its Avro form until asked: planning looks at few columns of few files. */
class StoredMetric<Value> implements ColumnMetric<Value> {
  readonly #bytes: Uint8Array;
  readonly #start: number;
  readonly #entry: Reader<unknown[]>;

  constructor(bytes: Uint8Array, start: number, entry: Reader<unknown[]>) {
    this.#bytes = bytes;
    this.#start = start;
    this.#entry = entry;
  }

  get(fieldId: number): Value | undefined {
    return this.#entries().find(([id]) => id === fieldId)?.[1];
  }

  [Symbol.iterator](): Iterator<[number, Value]> {
    return this.#entries().values();
  }

  #entries(): [number, Value][] {
    const entries: [number, Value][] = [];
    forEachItem(new ByteReader(this.#bytes, this.#start), (reader) => {
      const entry = this.#entry(reader);
      if (entry[1] !== undefined) entries.push(entry as [number, Value]);
    });
    return entries;
  }
}
