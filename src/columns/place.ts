import { InvalidDataError } from '../support/errors.js';

/** Where the slots of a vector lie in the user's data, so that a refusal can name table, column and row. */
export interface Place {
  readonly table: string;
  readonly column: string;
  /** The index, in all of the data, of the row that holds a slot. */
  rowOf(slot: number): number;
  /** Words for a row and column of data that comes from a file, where table and index would not help. */
  describe?(row: number, column: string): string;
}

export function rowsPlace(table: string, firstRow = 0): Place {
  return { table, column: '', rowOf: (slot) => firstRow + slot };
}

export function childPlace(place: Place, name: string): Place {
  return { ...place, column: place.column ? `${place.column}.${name}` : name };
}

/** The place of the elements of lists with these offsets. */
export function elementsPlace(place: Place, offsets: Int32Array): Place {
  return { ...place, rowOf: (slot) => place.rowOf(offsets.findIndex((offset) => offset > slot) - 1) };
}

export function refuseAt(place: Place, slot: number, reason: string): never {
  const column = place.column ? `, column "${place.column}"` : '';
  const sentence = /[.?]$/.test(reason) ? reason : `${reason}.`;
  if (place.describe) throw new InvalidDataError(`${place.describe(place.rowOf(slot), place.column)}: ${sentence}`);
  throw new InvalidDataError(`Table ${place.table}${column}, row ${place.rowOf(slot)} (counting from 0): ${sentence}`);
}

export const NULL_IN_REQUIRED = 'the column is required, but has no value. Give one, or make the column optional';
