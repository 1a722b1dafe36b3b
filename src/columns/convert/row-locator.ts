import { InvalidDataError } from '../../support/errors.js';

/** Where the slots of a vector lie in the user's data, so that a refusal can name table, column and row. */
export interface RowLocator {
  readonly table: string;
  readonly column: string;
  /** The index, in all of the data, of the row that holds a slot. */
  rowOf(slot: number): number;
  /** Words for a row and column of data that comes from a file, where table and index would not help. */
  describe?(row: number, column: string): string;
}

export function locatorOfRows(table: string, firstRow = 0): RowLocator {
  return { table, column: '', rowOf: (slot) => firstRow + slot };
}

export function locatorOfChild(locator: RowLocator, name: string): RowLocator {
  return { ...locator, column: locator.column ? `${locator.column}.${name}` : name };
}

/** For the elements of lists with these offsets. */
export function locatorOfElements(locator: RowLocator, offsets: Int32Array): RowLocator {
  return { ...locator, rowOf: (slot) => locator.rowOf(offsets.findIndex((offset) => offset > slot) - 1) };
}

export function refuseAt(locator: RowLocator, slot: number, reason: string): never {
  const column = locator.column ? `, column "${locator.column}"` : '';
  const sentence = /[.?]$/.test(reason) ? reason : `${reason}.`;
  if (locator.describe)
    throw new InvalidDataError(`${locator.describe(locator.rowOf(slot), locator.column)}: ${sentence}`);
  throw new InvalidDataError(
    `Table ${locator.table}${column}, row ${locator.rowOf(slot)} (counting from 0): ${sentence}`,
  );
}

export const NULL_IN_REQUIRED = 'the column is required, but has no value. Give one, or make the column optional';
