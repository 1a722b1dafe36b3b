// Values as text, so that the page has nothing to parse and no digit to lose.

import { valueToJson } from '../../../columns/convert/row-json.js';
import { toValues } from '../../../columns/convert/to-values.js';
import { sliceBatch } from '../../../columns/vector/select.js';
import type { Batch } from '../../../columns/vector/vector.js';
import { type IcebergType, type NestedField, typeToString } from '../../../spec/types.js';

export type Cell = string | null;

const LONGEST_CELL = 2000;
const NUMERIC = ['int', 'long', 'float', 'double', 'decimal'];

export function cellOf(value: unknown, type: IcebergType): Cell {
  if (value === null || value === undefined) return null;
  if (typeof value === 'string') return value;
  const json = valueToJson(value, type);
  return json.startsWith('"') && type.kind !== 'variant' ? json.slice(1, -1) : json;
}

export function cellsAt(batch: Batch, fields: readonly NestedField[], row: number): Cell[] {
  const { columns } = sliceBatch(batch, row, row + 1);
  return fields.map(({ type }, index) => cellOf(toValues(columns[index], type, 'string')[0], type));
}

export function shortened(cell: Cell): Cell {
  if (cell === null || cell.length <= LONGEST_CELL) return cell;
  return `${cell.slice(0, LONGEST_CELL).toWellFormed()}… (${cell.length - LONGEST_CELL} more characters)`;
}

/** Compares whole cells, as two may differ only beyond the part that is shown. */
export function changedColumns(before: readonly Cell[], after: readonly Cell[]): number[] {
  return after.flatMap((cell, index) => (cell === before[index] ? [] : [index]));
}

export function columnOf({ id, name, type }: NestedField) {
  return { id, name, type: typeToString(type), isNumeric: NUMERIC.includes(type.kind) };
}
