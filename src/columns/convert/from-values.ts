// JavaScript values and rows to columns. What cannot be stored exactly is refused.
import type { Datum } from '../../spec/datum.js';
import { defaultFromJson } from '../../spec/default-values.js';
import { subMillisecondsOf } from '../../spec/precise-date.js';
import type { IcebergType, ListType, MapType, NestedField } from '../../spec/types.js';
import { toDatum } from '../../spec/values.js';
import { Variant } from '../../spec/variant/variant.js';
import { allocate, utf8Length, writeUtf8 } from '../../support/bytes.js';
import { InvalidDataError } from '../../support/errors.js';
import { describeValue, isPlainObject, suggest } from '../../support/options.js';
import { repeat, setLong, vectorOfDatums } from '../vector/datums.js';
import { nullVector } from '../vector/layout.js';
import {
  type Batch,
  type BytesVector,
  bytesVector,
  bytesVectorOf,
  checkedOffset,
  fixedVector,
  isValid,
  listVector,
  structVector,
  type Vector,
  validityOf,
} from '../vector/vector.js';
import {
  locatorOfChild,
  locatorOfElements,
  locatorOfRows,
  NULL_IN_REQUIRED,
  type RowLocator,
  refuseAt,
} from './row-locator.js';
import { rowSplitter } from './row-shapes.js';

const NO_ROW = Object.freeze({});
/** Strings that are this short on average are copied faster than they are joined. */
const MOST_UNITS_COPIED = 16;

/** `present` marks the rows that exist, where these are the values of a struct that may be null. */
export function fromRows(
  rows: readonly unknown[],
  fields: readonly NestedField[],
  locator: RowLocator,
  present: Uint8Array | null = null,
): Batch {
  const objects = present ? rows.map((row) => row ?? NO_ROW) : rows;
  for (let i = 0; i < objects.length; i++) {
    const row = objects[i];
    if (
      typeof row !== 'object' ||
      row === null ||
      Symbol.iterator in row ||
      row instanceof Date ||
      row instanceof Promise
    ) {
      refuseAt(locator, i, `expected an object with a value for each column, but found ${describeValue(row)}`);
    }
  }
  const values = fields.map(() => new Array<unknown>(rows.length));
  const odd = rowSplitter(fields)(objects as object[], values);
  if (odd >= 0) {
    const names = fields.map((field) => field.name);
    const key = Object.keys(objects[odd] as object).find((name) => !names.includes(name)) ?? '';
    refuseAt(locator, odd, `there is no column "${key}". ${suggest(key, names, 'The columns are')}`);
  }
  const columns = fields.map((field, index) => {
    const column = values[index];
    if (field.writeDefault !== undefined) {
      const fallback = defaultFromJson(field.type, field.writeDefault, 'writeDefault');
      for (let i = 0; i < column.length; i++) if (column[i] === undefined) column[i] = fallback;
    }
    return fromValues(column, field, locatorOfChild(locator, field.name), present);
  });
  return { length: rows.length, columns };
}

export function fromValues(
  values: readonly unknown[],
  field: NestedField,
  locator: RowLocator,
  present: Uint8Array | null = null,
): Vector {
  const validity = hasNulls(values) ? validityOf(values.length, (i) => values[i] != null) : null;
  for (let i = 0; validity && field.required && i < values.length; i++) {
    if (values[i] == null && isValid(present, i)) refuseAt(locator, i, NULL_IN_REQUIRED);
  }
  const { type } = field;
  if (type.kind === 'struct')
    return structVector(values.length, fromRows(values, type.fields, locator, validity).columns, validity);
  if (type.kind === 'list' || type.kind === 'map') return { ...collections(values, type, locator), validity };
  const quick = quickVector(values, type);
  if (quick) return { ...quick, validity };
  if (type.kind !== 'variant')
    return vectorOfDatums(
      type,
      convertEach<Datum>(values, locator, (value) => toDatum(type, value)),
    );
  const variants = convertEach(values, locator, (value) => Variant.from(value));
  const parts = (['metadata', 'value'] as const).map((part) =>
    bytesVectorOf(variants.map((variant) => variant?.[part] ?? null)),
  );
  return structVector(values.length, parts, validity);
}

/** A field's default, or null, `length` times. */
export function defaultVector(field: NestedField, which: 'initialDefault' | 'writeDefault', length: number): Vector {
  if (field[which] === undefined) return nullVector(field.type, length);
  const value = defaultFromJson(field.type, field[which], which);
  return repeat(fromValues([value], field, locatorOfChild(locatorOfRows('default'), field.name)), length);
}

function hasNulls(values: readonly unknown[]): boolean {
  // Unlike `== null`, this fetches no value from memory.
  for (let i = 0; i < values.length; i++) if (values[i] === null || values[i] === undefined) return true;
  return false;
}

export function convertEach<T, Value = unknown>(
  values: readonly Value[],
  locator: RowLocator,
  convert: (value: Value) => T,
): (T | null)[] {
  const converted = new Array<T | null>(values.length);
  let i = 0;
  try {
    for (; i < values.length; i++) converted[i] = values[i] == null ? null : convert(values[i]);
  } catch (error) {
    if (error instanceof InvalidDataError) refuseAt(locator, i, error.message);
    throw error;
  }
  return converted;
}

function collections(values: readonly unknown[], type: ListType | MapType, locator: RowLocator): Vector {
  const offsets = new Int32Array(values.length + 1);
  const keys: unknown[] = [];
  const items: unknown[] = [];
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (type.kind === 'list' && Array.isArray(value)) for (const item of value) items.push(item);
    else if (
      type.kind === 'map' &&
      (value instanceof Map || (type.key.type.kind === 'string' && isPlainObject(value)))
    ) {
      for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
        keys.push(key);
        items.push(item);
      }
    } else if (value != null) {
      refuseAt(
        locator,
        i,
        `expected ${type.kind === 'list' ? 'an array' : 'a Map'}, but found ${describeValue(value)}`,
      );
    }
    offsets[i + 1] = items.length;
  }
  const build = (all: unknown[], field: NestedField) =>
    fromValues(all, field, locatorOfChild(locatorOfElements(locator, offsets), field.name));
  if (type.kind === 'list') return listVector(offsets, build(items, type.element));
  return listVector(offsets, structVector(items.length, [build(keys, type.key), build(items, type.value)]));
}

/** The common types in their common forms. It gives up at any other value, which `toDatum` then converts or refuses. */
function quickVector(values: readonly unknown[], type: IcebergType): Vector | undefined {
  if (type.kind === 'string') return quickStrings(values);
  if (type.kind === 'int') return quickInts(values);
  if (type.kind === 'double') return quickDoubles(values);
  if (type.kind === 'long') return quickLongs(values);
  return type.kind === 'timestamp' || type.kind === 'timestamptz' ? quickTimestamps(values) : undefined;
}

function quickInts(values: readonly unknown[]): Vector | undefined {
  const data = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i] ?? 0;
    if (typeof value !== 'number' || (value | 0) !== value) return undefined;
    data[i] = value;
  }
  return fixedVector(4, values.length, data);
}

function quickDoubles(values: readonly unknown[]): Vector | undefined {
  const data = new Float64Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const value = values[i] ?? 0;
    if (typeof value !== 'number') return undefined;
    data[i] = value;
  }
  return fixedVector(8, values.length, data);
}

function quickLongs(values: readonly unknown[]): Vector | undefined {
  const data = new BigInt64Array(values.length);
  const words = new Int32Array(data.buffer);
  for (let i = 0; i < values.length; i++) {
    const value = values[i] ?? 0;
    if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) data[i] = value;
    else if (Number.isSafeInteger(value)) setLong(words, i, value as number);
    else return undefined;
  }
  return fixedVector(8, values.length, data);
}

function quickTimestamps(values: readonly unknown[]): Vector | undefined {
  const words = new Int32Array(values.length * 2);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value == null) continue;
    if (!(value instanceof Date)) return undefined;
    const nanos = subMillisecondsOf(value);
    const micros = value.getTime() * 1000 + nanos / 1000;
    if (nanos % 1000 !== 0 || !(Math.abs(micros) < 2 ** 52)) return undefined;
    setLong(words, i, micros);
  }
  return fixedVector(8, values.length, words);
}

/** Validity is left to the caller. `undefined` if a value is neither null nor a string that UTF-8 can hold. */
export function quickStrings(values: readonly unknown[]): BytesVector | undefined {
  const offsets = new Int32Array(values.length + 1);
  let units = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i] ?? '';
    if (typeof value !== 'string') return undefined;
    units += value.length;
    offsets[i + 1] = units;
  }
  if (units > 2 ** 28) return undefined;
  const ascii = units <= values.length * MOST_UNITS_COPIED ? asciiBytes(values, units) : undefined;
  if (ascii) return bytesVector(offsets, ascii);
  // One call encodes the whole column; `join` writes null as nothing.
  const joined = values.join('');
  const data = allocate(checkedOffset(utf8Length(joined)));
  writeUtf8(joined, data, 0, data.length);
  for (let i = 0; data.length !== units && i < values.length; i++) {
    const value = (values[i] ?? '') as string;
    if (!value.isWellFormed()) return undefined;
    offsets[i + 1] = offsets[i] + utf8Length(value);
  }
  return bytesVector(offsets, data);
}

/** Of strings and nulls, `units` long in all. Gives up at the first that is not ASCII. */
function asciiBytes(values: readonly unknown[], units: number): Uint8Array | undefined {
  const data = allocate(units);
  for (let i = 0, at = 0; i < values.length; i++) {
    const value = (values[i] ?? '') as string;
    for (let index = 0; index < value.length; index++) {
      const unit = value.charCodeAt(index);
      if (unit > 0x7f) return undefined;
      data[at++] = unit;
    }
  }
  return data;
}
