// Columns to JavaScript values and rows.
import { formatDecimal } from '../../spec/decimal.js';
import { PreciseDate } from '../../spec/precise-date.js';
import type { UntypedRow } from '../../spec/schema.js';
import { formatDate } from '../../spec/temporal.js';
import type { IcebergType, NestedField } from '../../spec/types.js';
import { fromDatum, type TimestampStyle } from '../../spec/values.js';
import { Variant } from '../../spec/variant/variant.js';
import { viewOf } from '../../support/bytes.js';
import { datumAt, decimalAt, longAt } from '../vector/datums.js';
import { isShareable } from '../vector/dictionaries.js';
import { dispose } from '../vector/disposable.js';
import { VARIANT_PARTS } from '../vector/layout.js';
import { splitBatch } from '../vector/select.js';
import {
  type Batch,
  type BytesVector,
  byteSize,
  type FixedVector,
  floats,
  int32s,
  int64s,
  isValid,
  type ListVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js';
import { type Cells, cellAt, cells, cellsAmong, cellsBy } from './cells.js';
import { rowMaker } from './row-shapes.js';
import { doubleCells, sharedValues, stringCells } from './shared-cells.js';

/** Rows are made in pieces of this size, which stay in the processor's cache and do not hold up the event loop. */
export const ROWS_PER_PIECE = 8192;
/** Without a dictionary, rows share repeated values within about this many bytes of columns. */
const SHARING_BYTES = 4 * 2 ** 20;

export function toRows(
  batch: Batch,
  fields: readonly NestedField[],
  timestamps: TimestampStyle = 'date',
): UntypedRow[] {
  return rowMaker(fields).range(cellsOfBatch(batch.columns, fields, timestamps), 0, batch.length);
}

/** The rows of a batch of any size, `ROWS_PER_PIECE` at a time. A `disposable` batch is freed after the last. */
export function* toRowPieces(
  batch: Batch,
  fields: readonly NestedField[],
  timestamps: TimestampStyle = 'date',
): Generator<UntypedRow[]> {
  const { range } = rowMaker(fields);
  const pieces = Math.floor((SHARING_BYTES / (byteSize(batch) + 1)) * (batch.length / ROWS_PER_PIECE));
  const sources = fields.map((field, index) => cellSource(batch.columns[index], field.type, timestamps));
  const whole = { length: batch.length, columns: sources.map((source) => source.vector) };
  for (const { columns, length } of splitBatch(whole, Math.max(1, pieces) * ROWS_PER_PIECE)) {
    const values = sources.map((source, index) => source.cellsOf(columns[index]));
    for (let start = 0; start < length; start += ROWS_PER_PIECE)
      yield range(values, start, Math.min(start + ROWS_PER_PIECE, length));
  }
  dispose([batch]);
}

interface CellSource {
  /** The column, or its indices into a dictionary. */
  readonly vector: Vector;
  cellsOf(slice: Vector): Cells;
}

function cellSource(vector: Vector, type: IcebergType, timestamps: TimestampStyle): CellSource {
  const dictionary = isShareable(type) ? vector.dictionary : undefined;
  if (!dictionary) return { vector, cellsOf: (slice) => cellsOf(slice, type, timestamps) };
  const values = sharedValues(cellsOf(dictionary.entries, type), dictionary.entries.length);
  return {
    vector: dictionary.indices,
    cellsOf: (slice) => withNulls(cellsAmong(values, int32s(slice as FixedVector)), slice),
  };
}

/** One value per slot, `null` included. */
export function toValues(vector: Vector, type: IcebergType, timestamps: TimestampStyle = 'date'): unknown[] {
  return valuesBetween(cellsOf(vector, type, timestamps), 0, vector.length);
}

function valuesBetween(column: Cells, start: number, end: number): unknown[] {
  const values = new Array<unknown>(end - start);
  for (let i = start; i < end; i++) values[i - start] = cellAt(column, i);
  return values;
}

function cellsOfBatch(columns: readonly Vector[], fields: readonly NestedField[], timestamps: TimestampStyle): Cells[] {
  return fields.map((field, index) => cellsOf(columns[index], field.type, timestamps));
}

/** Each read makes a new value, unless it is a primitive. */
export function cellsOf(vector: Vector, type: IcebergType, timestamps: TimestampStyle = 'date'): Cells {
  return withNulls(validCells(vector, type, timestamps), vector);
}

function withNulls(valid: Cells, { validity }: Vector): Cells {
  return validity === null ? valid : cells(orNull, valid, validity);
}

const orNull = (valid: Cells, validity: Uint8Array, i: number) => (isValid(validity, i) ? cellAt(valid, i) : null);
const boolean = (values: Uint8Array, _: null, i: number) => values[i] !== 0;
const int = (values: Int32Array, _: null, i: number) => values[i];
const long = (values: BigInt64Array, _: null, i: number) => values[i];
const float = (values: ArrayLike<number>, _: null, i: number) => values[i];
const decimal = (view: DataView, scale: number, i: number) => formatDecimal(decimalAt(view, i), scale);
const list = (items: Cells, offsets: Int32Array, i: number) => valuesBetween(items, offsets[i], offsets[i + 1]);

function validCells(vector: Vector, type: IcebergType, timestamps: TimestampStyle): Cells {
  const fixed = vector as FixedVector;
  switch (type.kind) {
    case 'boolean':
      return cells(boolean, fixed.data, null);
    case 'int':
      return cells(int, int32s(fixed), null);
    case 'long':
      return cells(long, int64s(fixed), null);
    case 'float':
      return cells(float, floats(fixed), null);
    case 'double':
      return doubleCells(fixed);
    case 'string':
      return stringCells(vector as BytesVector);
    case 'date':
      return cells(date, int32s(fixed), new Map());
    case 'decimal':
      return cells(decimal, viewOf(fixed.data), type.scale);
    case 'struct':
      return cellsBy(
        rowMaker(type.fields).single(cellsOfBatch((vector as StructVector).children, type.fields, timestamps)),
      );
    case 'variant': {
      const [metadata, value] = cellsOfBatch((vector as StructVector).children, VARIANT_PARTS.fields, timestamps);
      return cells(variant, metadata, value);
    }
    case 'list': {
      const { offsets, elements } = vector as ListVector;
      return cells(list, cellsOf(elements, type.element.type, timestamps), offsets);
    }
    case 'map': {
      const { offsets, elements } = vector as ListVector;
      return cells(map, cellsOfBatch((elements as StructVector).children, [type.key, type.value], timestamps), offsets);
    }
    default: {
      const anyValue = cellsBy((i) => {
        const datum = datumAt(vector, type, i);
        return datum === null ? null : fromDatum(type, datum, timestamps);
      });
      const isMicros = type.kind === 'timestamp' || type.kind === 'timestamptz';
      return isMicros && timestamps === 'date' ? cells(dateOfMicros, int32s(fixed), anyValue) : anyValue;
    }
  }
}

function variant(metadata: Cells, value: Cells, i: number): Variant | null {
  const keys = cellAt(metadata, i) as Uint8Array | null;
  return keys && new Variant(keys, cellAt(value, i) as Uint8Array);
}

function map([keys, values]: readonly Cells[], offsets: Int32Array, i: number): Map<unknown, unknown> {
  const entries = new Map<unknown, unknown>();
  for (let at = offsets[i]; at < offsets[i + 1]; at++) entries.set(cellAt(keys, at), cellAt(values, at));
  return entries;
}

function date(days: Int32Array, known: Map<number, string>, i: number): string {
  let text = known.get(days[i]);
  if (text === undefined) {
    text = formatDate(days[i]);
    known.set(days[i], text);
  }
  return text;
}

function dateOfMicros(words: Int32Array, far: Cells, i: number): unknown {
  const micros = longAt(words, i);
  if (Math.abs(micros) > 2 ** 52) return cellAt(far, i);
  const millis = Math.floor(micros / 1000);
  const rest = micros - millis * 1000;
  return rest === 0 ? new Date(millis) : new PreciseDate(millis, (rest * 1000) | 0);
}
