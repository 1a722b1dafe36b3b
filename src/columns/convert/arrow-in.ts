// Arrow data is recognised by its structure, so any copy of `apache-arrow` works and none is loaded.
import { decimalType, fixedType } from '../../spec/schema-json.js';
import type { IcebergType, NestedField, SimpleKind } from '../../spec/types.js';
import { bytesOf } from '../../support/bytes.js';
import { InvalidDataError, UnsupportedFeatureError } from '../../support/errors.js';
import { vectorOfDatums } from '../vector/datums.js';
import { nullVector, widthOf } from '../vector/layout.js';
import { concat, indicesBy, rebasedOffsets, slice, sliceBits, take } from '../vector/select.js';
import {
  bytesVector,
  bytesVectorOf,
  evenOffsets,
  fixedVector,
  isValid,
  listVector,
  structVector,
  type Vector,
} from '../vector/vector.js';
import { NamedBatch } from './conform.js';
import { halfToNumber } from './half-float.js';

/** An `apache-arrow` `Schema`. */
export interface ArrowSchemaLike {
  readonly fields: readonly { readonly name: string; readonly nullable: boolean; readonly type: unknown }[];
}

/** An `apache-arrow` `RecordBatch`. */
export interface ArrowBatchLike {
  readonly schema: ArrowSchemaLike;
  readonly numRows: number;
  readonly data: unknown;
}

/** An `apache-arrow` `Table`. */
export interface ArrowTableLike {
  readonly schema: ArrowSchemaLike;
  readonly batches: readonly ArrowBatchLike[];
}

interface Field {
  readonly name: string;
  readonly nullable: boolean;
  readonly type: Type;
  readonly metadata?: Map<string, string>;
}

type Type = Record<'typeId' | 'bitWidth' | 'precision' | 'scale' | 'unit' | 'byteWidth' | 'listSize', number> & {
  readonly isSigned: boolean;
  readonly timezone?: string | null;
  readonly children: readonly Field[];
  readonly dictionary: Type;
};

/** In a slice, `values` and `valueOffsets` start at the slice; bitmaps start `offset` bits before it. */
interface Data {
  readonly type: Type;
  readonly length: number;
  readonly offset: number;
  readonly nullCount: number;
  readonly nullBitmap?: Uint8Array;
  readonly values: ArrayBufferView & ArrayLike<number | bigint>;
  readonly valueOffsets: Int32Array | BigInt64Array;
  readonly variadicBuffers: readonly Uint8Array[];
  readonly children: readonly Data[];
  readonly dictionary: { readonly data: readonly Data[] };
}

// biome-ignore format: a table of Arrow's type ids
const TYPE = {
  dictionary: -1, null: 1, int: 2, float: 3, binary: 4, utf8: 5, bool: 6, decimal: 7, date: 8, time: 9, timestamp: 10,
  list: 12, struct: 13, fixedSizeBinary: 15, fixedSizeList: 16, map: 17, largeBinary: 19, largeUtf8: 20, largeList: 21,
  binaryView: 23, utf8View: 24,
};
const [MICROSECOND, NANOSECOND] = [2, 3];

export function isArrowSchema(value: unknown): value is ArrowSchemaLike {
  const fields = (value as { fields?: Field[] } | null)?.fields;
  return Array.isArray(fields) && fields.every((field) => typeof field?.type?.typeId === 'number');
}

/** It is asked of every row object, and nearly all of those fail the first test. */
export function isArrowData(value: unknown): value is ArrowBatchLike | ArrowTableLike {
  return (value as { schema?: unknown } | null)?.schema !== undefined && (isArrowBatch(value) || isArrowTable(value));
}

export function isArrowTable(value: unknown): value is ArrowTableLike {
  return Array.isArray((value as ArrowTableLike | null)?.batches) && isArrowSchema((value as ArrowTableLike).schema);
}

function isArrowBatch(value: unknown): value is ArrowBatchLike {
  const batch = value as ArrowBatchLike | null;
  return (
    typeof batch?.numRows === 'number' && Array.isArray((batch.data as Data)?.children) && isArrowSchema(batch.schema)
  );
}

/** The nearest Iceberg fields, without ids. */
export function fieldsOfArrow(schema: ArrowSchemaLike): NestedField[] {
  return (schema.fields as Field[]).map((field) => fieldOf(field));
}

export function fromArrow(batch: ArrowBatchLike): NamedBatch {
  const fields = fieldsOfArrow(batch.schema);
  const columns = fields.map((field, index) => vectorOf((batch.data as Data).children[index], field));
  return new NamedBatch(fields, { length: batch.numRows, columns });
}

function fieldOf(field: Field, name: string = field.name): NestedField {
  const type = typeOf(field.type, field);
  return { id: 0, name, required: !field.nullable && type.kind !== 'unknown', type };
}

function typeOf(type: Type, field: Field): IcebergType {
  const extension = field.metadata?.get('ARROW:extension:name');
  const simple = (kind: string): IcebergType => ({ kind: kind as SimpleKind });
  switch (type.typeId) {
    case TYPE.dictionary:
      return typeOf(type.dictionary, field);
    case TYPE.null:
      return simple('unknown');
    case TYPE.bool:
      return simple('boolean');
    case TYPE.int: {
      const bits = type.bitWidth + (type.isSigned ? 0 : 1);
      return bits > 64 ? decimalType(20, 0) : simple(bits > 32 ? 'long' : 'int');
    }
    case TYPE.float:
      return simple(type.precision === 2 ? 'double' : 'float');
    case TYPE.decimal:
      return decimalType(type.precision, type.scale);
    case TYPE.date:
      return simple('date');
    case TYPE.time:
      return simple('time');
    case TYPE.timestamp:
      return simple(`timestamp${type.timezone ? 'tz' : ''}${type.unit === NANOSECOND ? '_ns' : ''}`);
    case TYPE.utf8:
    case TYPE.largeUtf8:
    case TYPE.utf8View:
      return simple('string');
    case TYPE.binary:
    case TYPE.largeBinary:
    case TYPE.binaryView:
      return simple('binary');
    case TYPE.fixedSizeBinary:
      return extension === 'arrow.uuid' ? simple('uuid') : fixedType(type.byteWidth);
    case TYPE.struct:
      if (extension === 'arrow.parquet.variant' && type.children.map(({ name }) => name).join() === 'metadata,value') {
        return simple('variant');
      }
      return { kind: 'struct', fields: type.children.map((child) => fieldOf(child)) };
    case TYPE.list:
    case TYPE.largeList:
    case TYPE.fixedSizeList:
      return { kind: 'list', element: fieldOf(type.children[0], 'element') };
    case TYPE.map: {
      const [key, value] = type.children[0].type.children;
      return { kind: 'map', key: { ...fieldOf(key, 'key'), required: true }, value: fieldOf(value, 'value') };
    }
    default:
      throw new UnsupportedFeatureError(
        `Column "${field.name}" has the Arrow type ${type}, for which Iceberg has none.`,
      );
  }
}

function vectorOf(data: Data, field: NestedField): Vector {
  const { type, length } = data;
  if (length === 0 || type.typeId === TYPE.null) return nullVector(field.type, length);
  const validity =
    data.nullCount > 0 && data.nullBitmap?.length ? sliceBits(data.nullBitmap, data.offset, length) : null;
  const childAt = (index: number) => vectorOf(data.children[index], fieldOf(type.children[index]));
  switch (type.typeId) {
    case TYPE.dictionary: {
      const entries = concat([...data.dictionary.data.map((part) => vectorOf(part, field)), nullVector(field.type, 1)]);
      const indices = indicesBy(length, (i) => (isValid(validity, i) ? Number(data.values[i]) : entries.length - 1));
      if (indices.some((index) => index < 0 || index >= entries.length))
        refuse(field, 'an index outside its dictionary');
      return take(entries, indices);
    }
    case TYPE.struct:
      return structVector(
        length,
        data.children.map((_, index) => slice(childAt(index), 0, length)),
        validity,
      );
    case TYPE.fixedSizeList:
      return listOf(evenOffsets(length, type.listSize), childAt(0), validity);
    case TYPE.list:
    case TYPE.largeList:
    case TYPE.map:
      return listOf(offsetsOf(data), childAt(0), validity);
    case TYPE.binaryView:
    case TYPE.utf8View:
      return bytesVectorOf(Array.from({ length }, (_, i) => (isValid(validity, i) ? viewedBytes(data, i) : null)));
    default: {
      if (widthOf(field.type) !== undefined) return { ...fixedOf(data, field, validity), validity };
      const offsets = offsetsOf(data);
      return bytesVector(
        rebasedOffsets(offsets, 0, length),
        bytesOf(data.values).subarray(offsets[0], offsets[length]),
        validity,
      );
    }
  }
}

function refuse(field: NestedField, what: string): never {
  throw new InvalidDataError(`The Arrow column "${field.name}" holds ${what}, which cannot be stored exactly.`);
}

function offsetsOf({ valueOffsets, length }: Data): Int32Array {
  const offsets = valueOffsets.subarray(0, length + 1);
  return offsets instanceof Int32Array ? offsets : indicesBy(offsets.length, (i) => Number(offsets[i]));
}

/** Arrow lets a null list have elements; here it has none. */
function listOf(offsets: Int32Array, elements: Vector, validity: Uint8Array | null): Vector {
  const length = offsets.length - 1;
  if (validity === null)
    return listVector(rebasedOffsets(offsets, 0, length), slice(elements, offsets[0], offsets[length]));
  const kept: number[] = [];
  const compact = new Int32Array(length + 1);
  for (let i = 0; i < length; i++) {
    for (let at = offsets[i]; isValid(validity, i) && at < offsets[i + 1]; at++) kept.push(at);
    compact[i + 1] = kept.length;
  }
  return listVector(compact, take(elements, Int32Array.from(kept)), validity);
}

function viewedBytes({ values, variadicBuffers }: Data, index: number): Uint8Array {
  const view = new DataView(values.buffer, values.byteOffset + index * 16, 16);
  const [size, start] = [view.getInt32(0, true), view.getInt32(12, true)];
  if (size <= 12) return bytesOf(view).subarray(4, 4 + size);
  return variadicBuffers[view.getInt32(8, true)].subarray(start, start + size);
}

function fixedOf(data: Data, field: NestedField, validity: Uint8Array | null): Vector {
  const { type, length, values } = data;
  const width = widthOf(field.type) as number;
  const convert = (datumAt: (index: number) => number | bigint | boolean) =>
    vectorOfDatums(
      field.type,
      Array.from({ length }, (_, i) => (isValid(validity, i) ? datumAt(i) : null)),
    );
  const longs = () => new BigInt64Array(values.buffer, values.byteOffset, length);
  const divide = (value: bigint, divisor: bigint, what: string) =>
    value % divisor === 0n ? value / divisor : refuse(field, what);
  if (type.typeId === TYPE.bool) return convert((i) => isValid(bytesOf(values), data.offset + i));
  if (type.typeId === TYPE.int && !(type.isSigned && type.bitWidth >= 32)) {
    return convert((i) => (width === 4 ? values[i] : BigInt(values[i])));
  }
  if (type.typeId === TYPE.float && type.precision === 0) return convert((i) => halfToNumber(values[i] as number));
  if (type.typeId === TYPE.date && type.unit === 1) {
    const millis = longs();
    return convert((i) => Number(divide(millis[i], 86_400_000n, 'a date with a time of day')));
  }
  if (type.typeId === TYPE.time && type.unit === NANOSECOND) {
    const nanos = longs();
    return convert((i) => divide(nanos[i], 1000n, 'a time with digits below the microsecond'));
  }
  if ((type.typeId === TYPE.time || type.typeId === TYPE.timestamp) && type.unit < MICROSECOND) {
    const [coarse, scale] = [type.typeId === TYPE.time ? values : longs(), type.unit === 0 ? 1_000_000n : 1000n];
    return convert((i) => {
      const micros = BigInt(coarse[i]) * scale;
      return BigInt.asIntN(64, micros) === micros ? micros : refuse(field, 'a timestamp too far from 1970');
    });
  }
  if (type.typeId === TYPE.decimal && type.bitWidth !== 128) refuse(field, `${type.bitWidth}-bit decimals`);
  return fixedVector(width, length, bytesOf(values).subarray(0, length * width));
}
