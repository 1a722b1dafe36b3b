// Columns to JavaScript values and rows.
import { isAscii } from 'node:buffer';
import { formatDecimal } from '../spec/decimal.js';
import { PreciseDate } from '../spec/precise-date.js';
import type { UntypedRow } from '../spec/schema.js';
import { formatDate } from '../spec/temporal.js';
import type { IcebergType, NestedField } from '../spec/types.js';
import { fromDatum, type TimestampStyle } from '../spec/values.js';
import { Variant } from '../spec/variant/variant.js';
import { asBuffer, viewOf } from '../support/bytes.js';
import { datumAt, decimalAt, longAt } from './datums.js';
import { KeyTable } from './key-table.js';
import { bothValid, VARIANT_PARTS } from './layout.js';
import { rowMaker } from './row-shapes.js';
import {
  type Batch,
  type BytesVector,
  type FixedVector,
  floats,
  int32s,
  int64s,
  isValid,
  type ListVector,
  type StructVector,
  type Vector,
} from './vector.js';

/** Rows are made in pieces of this size, which stay in the processor's cache and do not hold up the event loop. */
export const ROWS_PER_PIECE = 8192;

export function toRows(
  batch: Batch,
  fields: readonly NestedField[],
  timestamps: TimestampStyle = 'date',
): UntypedRow[] {
  const columns = fields.map((field, index) => toValues(batch.columns[index], field.type, timestamps));
  return rowMaker(fields)(columns, batch.length);
}

/** One value per slot, `null` included. It may be a typed array over the vector's own memory. */
export function toValues(vector: Vector, type: IcebergType, timestamps: TimestampStyle = 'date'): ArrayLike<unknown> {
  const values = slotValues(vector, type, timestamps);
  const { validity, length } = vector;
  if (validity === null) return values;
  const withNulls = new Array<unknown>(length);
  for (let i = 0; i < length; i++) withNulls[i] = isValid(validity, i) ? values[i] : null;
  return withNulls;
}

function fill<T>(length: number, valueAt: (index: number) => T): T[] {
  const values = new Array<T>(length);
  for (let i = 0; i < length; i++) values[i] = valueAt(i);
  return values;
}

/** What a null slot yields does not matter here. */
function slotValues(vector: Vector, type: IcebergType, timestamps: TimestampStyle): ArrayLike<unknown> {
  const fixed = vector as FixedVector;
  const { length } = vector;
  switch (type.kind) {
    case 'boolean':
      return fill(length, (i) => fixed.data[i] !== 0);
    case 'int':
      return int32s(fixed);
    case 'long':
      return int64s(fixed);
    case 'float':
    case 'double':
      return floats(fixed);
    case 'string':
      return sharedStrings(vector as BytesVector) ?? strings(vector as BytesVector);
    case 'date':
      return dates(int32s(fixed));
    case 'decimal': {
      const view = viewOf(fixed.data);
      return fill(length, (i) => formatDecimal(decimalAt(view, i), type.scale));
    }
    case 'struct':
    case 'variant': {
      const { fields } = type.kind === 'struct' ? type : VARIANT_PARTS;
      // What lies under a null struct may be no value at all.
      const columns = (vector as StructVector).children.map((child) => ({
        ...child,
        validity: bothValid(vector.validity, child.validity, length),
      }));
      const rows = toRows({ length, columns }, fields, timestamps);
      if (type.kind === 'struct') return rows;
      return rows.map(({ metadata, value }) => metadata && new Variant(metadata as Uint8Array, value as Uint8Array));
    }
    case 'list': {
      const { offsets, elements } = vector as ListVector;
      const items = toValues(elements, type.element.type, timestamps);
      return fill(length, (i) => fill(offsets[i + 1] - offsets[i], (j) => items[offsets[i] + j]));
    }
    case 'map': {
      const { offsets, elements } = vector as ListVector;
      const keys = toValues((elements as StructVector).children[0], type.key.type, timestamps);
      const items = toValues((elements as StructVector).children[1], type.value.type, timestamps);
      return fill(length, (i) => {
        const map = new Map<unknown, unknown>();
        for (let at = offsets[i]; at < offsets[i + 1]; at++) map.set(keys[at], items[at]);
        return map;
      });
    }
    default: {
      const valueAt = (i: number) => {
        const datum = datumAt(vector, type, i);
        return datum === null ? null : fromDatum(type, datum, timestamps);
      };
      const isMicros = type.kind === 'timestamp' || type.kind === 'timestamptz';
      return isMicros && timestamps === 'date' ? datesOfMicros(int32s(fixed), valueAt) : fill(length, valueAt);
    }
  }
}

const SAMPLE = 512;

/** Where values repeat, rows share one string for each, which leaves the garbage collector less to move. */
function sharedStrings(vector: BytesVector): string[] | undefined {
  if (vector.length < SAMPLE * 4) return undefined;
  const [table, ids] = [new KeyTable(), new Int32Array(vector.length)];
  table.addInto(vector, 0, SAMPLE, ids);
  if (table.size > SAMPLE * 0.92) return undefined;
  table.addInto(vector, SAMPLE, vector.length, ids);
  const distinct = strings(table.keys());
  const values = new Array<string>(vector.length);
  for (let i = 0; i < values.length; i++) values[i] = distinct[ids[i]];
  return values;
}

function strings({ offsets, data, length }: BytesVector): string[] {
  const values = new Array<string>(length);
  const buffer = asBuffer(data);
  if (data.length < 2 ** 28 && isAscii(data)) {
    const text = buffer.toString('latin1');
    for (let i = 0; i < length; i++) values[i] = text.slice(offsets[i], offsets[i + 1]);
  } else {
    for (let i = 0; i < length; i++) values[i] = buffer.toString('utf8', offsets[i], offsets[i + 1]);
  }
  return values;
}

function dates(days: Int32Array): string[] {
  const known = new Map<number, string>();
  return fill(days.length, (i) => {
    let text = known.get(days[i]);
    if (text === undefined) {
      text = formatDate(days[i]);
      known.set(days[i], text);
    }
    return text;
  });
}

function datesOfMicros(words: Int32Array, farValueAt: (index: number) => unknown): unknown[] {
  const values = new Array<unknown>(words.length / 2);
  for (let i = 0; i < values.length; i++) {
    const micros = longAt(words, i);
    if (Math.abs(micros) > 2 ** 52) values[i] = farValueAt(i);
    else {
      const millis = Math.floor(micros / 1000);
      const rest = micros - millis * 1000;
      values[i] = rest === 0 ? new Date(millis) : new PreciseDate(millis, (rest * 1000) | 0);
    }
  }
  return values;
}
