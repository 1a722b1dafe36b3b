import {
  type BytesVector,
  bytesAt,
  bytesVector,
  isValid,
  type ListVector,
  type StructVector,
  structVector,
  type Vector,
} from '../../columns/vector/vector.js';
import type { IcebergType, StructType } from '../../spec/types.js';
import { compareNames, Dictionary, decodeDictionary, encodeDictionary, nameOf } from '../../spec/variant/dictionary.js';
import { BasicType, MAX_DEPTH, PrimitiveType } from '../../spec/variant/layout.js';
import { Container, endOfValue } from '../../spec/variant/read-value.js';
import { finishContainer, startPrimitive, writePrimitive } from '../../spec/variant/write-value.js';
import { ByteWriter } from '../../support/byte-writer.js';
import { compareBytes } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';

interface Column {
  readonly vector: Vector;
  readonly type: IcebergType;
}

/** Where values go, and the dictionary of the current row. */
interface Output {
  readonly values: ByteWriter;
  dictionary: Dictionary;
}

/** Writes one slot of a `value` and `typed_value` group, or returns false if it is missing. */
type GroupWriter = (index: number) => boolean;
/** Writes one slot of a `typed_value`. `rest` is the `value` beside it. */
type TypedWriter = (index: number, rest: Uint8Array | undefined) => void;

/** Rebuilds the variants of a Parquet group that was read as a struct, as two vectors: metadata and value. */
export function unshredVariant(vector: StructVector, type: StructType): StructVector {
  const group = { vector, type };
  const { length, validity } = vector;
  const metadata = binaryChild(group, 'metadata');
  if (!metadata || !fills(metadata, vector)) throw new CorruptFileError('a variant has no metadata');
  const value = binaryChild(group, 'value');
  if (value && !child(group, 'typed_value') && fills(value, vector)) {
    return structVector(length, [metadata, value], validity);
  }

  const output: Output = { values: new ByteWriter(), dictionary: new Dictionary() };
  const write = groupWriter(group, output, 0);
  const metadatas = new ByteWriter(metadata.data.length);
  const metadataOffsets = new Int32Array(length + 1);
  const valueOffsets = new Int32Array(length + 1);
  let current: Uint8Array | undefined;
  let storedNames = 0;
  for (let row = 0; row < length; row++) {
    if (isValid(validity, row)) {
      const stored = bytesAt(metadata, row);
      if (!current || compareBytes(current, stored) !== 0 || output.dictionary.names.length > storedNames) {
        current = stored;
        output.dictionary = new Dictionary(decodeDictionary(stored));
        storedNames = output.dictionary.names.length;
      }
      if (!write(row)) startPrimitive(output.values, PrimitiveType.null);
      // A writer should list the shredded names too. Adding those it left out keeps every other id as it is.
      const { names } = output.dictionary;
      metadatas.raw(names.length > storedNames ? encodeDictionary(names) : stored);
    }
    if (Math.max(metadatas.length, output.values.length) >= 2 ** 31) {
      throw new UnsupportedFeatureError('a batch of variants is larger than 2 GiB');
    }
    metadataOffsets[row + 1] = metadatas.length;
    valueOffsets[row + 1] = output.values.length;
  }
  const children = [
    bytesVector(metadataOffsets, metadatas.finish()),
    bytesVector(valueOffsets, output.values.finish()),
  ];
  return structVector(length, children, validity);
}

function groupWriter(group: Column, output: Output, depth: number): GroupWriter {
  if (depth > MAX_DEPTH) throw new CorruptFileError(`a variant is nested more than ${MAX_DEPTH} levels deep`);
  const value = binaryChild(group, 'value');
  const typed = child(group, 'typed_value');
  if (!value && !typed) throw new CorruptFileError('a variant group has neither value nor typed_value');
  const writeTyped = typed && typedWriter(typed, output, depth);
  return (index) => {
    if (!isValid(group.vector.validity, index)) return false;
    const rest = value && isValid(value.validity, index) ? bytesAt(value, index) : undefined;
    if (writeTyped && isValid(typed.vector.validity, index)) {
      if (rest && typed.type.kind !== 'struct') throw new CorruptFileError('a variant has both value and typed_value');
      writeTyped(index, rest);
      return true;
    }
    // A value that is cut short would otherwise borrow the bytes of the next one.
    if (rest) output.values.raw(rest.subarray(0, endOfValue(rest, 0, rest.length)));
    return rest !== undefined;
  };
}

function typedWriter({ vector, type }: Column, output: Output, depth: number): TypedWriter {
  const { values } = output;
  if (type.kind === 'struct' && vector.kind === 'struct') return objectWriter(vector, type, output, depth);
  if (type.kind === 'list' && vector.kind === 'list') {
    const element = { vector: vector.elements, type: type.element.type };
    return arrayWriter(vector, groupWriter(element, output, depth + 1), values);
  }
  if (vector.kind === 'fixed' || vector.kind === 'bytes') {
    if (type.kind === 'boolean') {
      return (index) => startPrimitive(values, vector.data[index] ? PrimitiveType.true : PrimitiveType.false);
    }
    if (type.kind === 'decimal') {
      const step = (type.precision > 9 ? 1 : 0) + (type.precision > 18 ? 1 : 0);
      return (index) => {
        startPrimitive(values, PrimitiveType.decimal4 + step);
        values.byte(type.scale);
        values.raw(vector.data.subarray(16 * index, 16 * index + (4 << step)));
      };
    }
    const primitive = SAME_BYTES[type.kind];
    if (primitive !== undefined) return (index) => writePrimitive(values, primitive, bytesAt(vector, index));
  }
  throw new CorruptFileError(`a variant cannot be shredded as ${type.kind}`);
}

/** The types whose bytes in a vector are their variant payload. */
const SAME_BYTES: Partial<Record<IcebergType['kind'], number>> = {
  int: PrimitiveType.int32,
  long: PrimitiveType.int64,
  float: PrimitiveType.float,
  double: PrimitiveType.double,
  date: PrimitiveType.date,
  time: PrimitiveType.time,
  timestamp: PrimitiveType.timestamp,
  timestamptz: PrimitiveType.timestamptz,
  timestamp_ns: PrimitiveType.timestamp_ns,
  timestamptz_ns: PrimitiveType.timestamptz_ns,
  string: PrimitiveType.string,
  binary: PrimitiveType.binary,
  uuid: PrimitiveType.uuid,
};

function arrayWriter({ offsets }: ListVector, writeElement: GroupWriter, values: ByteWriter): TypedWriter {
  return (index) => {
    const start = values.length;
    const starts: number[] = [];
    for (let element = offsets[index]; element < offsets[index + 1]; element++) {
      starts.push(values.length);
      if (!writeElement(element)) startPrimitive(values, PrimitiveType.null);
    }
    finishContainer(values, start, starts);
  };
}

function objectWriter(vector: StructVector, type: StructType, output: Output, depth: number): TypedWriter {
  const { values } = output;
  const shredded = type.fields
    .map(({ name, type }, i) => ({ name, write: groupWriter({ vector: vector.children[i], type }, output, depth + 1) }))
    .sort((a, b) => compareNames(a.name, b.name));
  const shreddedNames = new Set(shredded.map(({ name }) => name));

  return (index, rest) => {
    // Where both have a field, the shredded one decides, even when it says that the field is missing.
    const others = rest ? fieldsOf(rest, output).filter(({ name }) => !shreddedNames.has(name)) : [];
    const fields = others.length ? shredded.concat(others).sort((a, b) => compareNames(a.name, b.name)) : shredded;
    const start = values.length;
    const starts: number[] = [];
    const ids: number[] = [];
    for (const { name, write } of fields) {
      const at = values.length;
      if (!write(index)) continue;
      starts.push(at);
      ids.push(output.dictionary.idOf(name));
    }
    finishContainer(values, start, starts, ids);
  };
}

/** The fields of the unshredded part of an object. */
function fieldsOf(bytes: Uint8Array, { values, dictionary }: Output): { name: string; write: GroupWriter }[] {
  if ((bytes[0] & 3) !== BasicType.object)
    throw new CorruptFileError('a variant with shredded fields is not an object');
  const object = new Container(bytes, 0, bytes.length);
  let unread = object.end - object.valuesStart;
  return Array.from({ length: object.count }, (_, i) => {
    const start = object.startOf(i);
    const end = endOfValue(bytes, start, object.end);
    unread -= end - start;
    if (unread < 0) throw new CorruptFileError('the values in a variant overlap');
    const write = (): boolean => {
      values.raw(bytes.subarray(start, end));
      return true;
    };
    return { name: nameOf(dictionary.names, object.idOf(i)), write };
  });
}

function child({ vector, type }: Column, name: string): Column | undefined {
  if (type.kind !== 'struct' || vector.kind !== 'struct')
    throw new CorruptFileError('a shredded variant is not a group');
  const index = type.fields.findIndex((field) => field.name === name);
  return index < 0 ? undefined : { vector: vector.children[index], type: type.fields[index].type };
}

function binaryChild(group: Column, name: string): BytesVector | undefined {
  const vector = child(group, name)?.vector;
  if (vector === undefined || vector.kind === 'bytes') return vector;
  throw new CorruptFileError(`the ${name} of a variant is not binary`);
}

/** Whether a child has a value wherever its parent has one. */
function fills({ validity }: Vector, parent: Vector): boolean {
  if (validity === null) return true;
  for (let i = 0; i < parent.length; i++) if (!isValid(validity, i) && isValid(parent.validity, i)) return false;
  return true;
}
