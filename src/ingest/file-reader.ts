import type { NamedBatch } from '../columns/conform.js';
import type { Place } from '../columns/place.js';
import type { IcebergType, NestedField } from '../spec/types.js';
import { InvalidDataError } from '../support/errors.js';
import { describeValue } from '../support/options.js';
import type { ReadOptions } from './options.js';

export interface ReadContext {
  readonly options: ReadOptions;
  /** The columns of the table, if it exists. They help to find the header. */
  readonly tableColumns?: readonly string[];
  readonly overwrites?: boolean;
  /** Tells the user of something that was assumed or changed. Repeats are dropped. */
  notice(message: string): void;
}

/** A file that has been looked through, and can be read again into any columns. */
export interface FileReader {
  readonly file: string;
  readonly names: readonly string[];
  /** The type that holds all of a column's values; `unknown` where there are none. Only `narrow` infers an `int`. */
  inferType(column: number, narrow: boolean): IcebergType;
  /** Whether the file declares that the column has no nulls. */
  isRequired?(column: number): boolean;
  /** `targets` has the table's field for each of the file's columns. */
  read(targets: readonly NestedField[]): AsyncIterable<PlacedBatch>;
}

export interface PlacedBatch {
  readonly rows: NamedBatch;
  readonly place: Place;
}

export function describePosition(file: string, line: number, column = '', unit = 'line'): string {
  return `${file}, ${unit} ${line}${column ? `, column ${describeValue(column)}` : ''}`;
}

export function badLine(file: string, line: number, reason: string): InvalidDataError {
  return new InvalidDataError(`${describePosition(file, line)}: ${reason}`);
}

export function filePlace(file: string, lineOf: (row: number) => number, unit?: string): Place {
  const describe = (line: number, column: string) => describePosition(file, line, column, unit);
  return { table: file, column: '', rowOf: lineOf, describe };
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
