// What one of a file's first rows looks like, beside the rows around it.
import { readMoment } from '../text/dates.js';
import { readNumber } from '../text/numbers.js';
import { NULL_LIKE } from '../text/profile.js';
import type { SampleRow } from './cell-block.js';
import { isLabel, isStandIn, isUsualName } from './header-words.js';

export type Rows = readonly SampleRow[];

/** How far below a row its columns are looked at, and a second row of names is looked for. */
export const NEARBY = 4;

export function filled({ cells }: SampleRow): number {
  return cells.filter(Boolean).length;
}

export function isValue(text: string): boolean {
  return /\d/.test(text) && Boolean(readNumber(text, '.') ?? readNumber(text, ',') ?? readMoment(text));
}

export function isName(text: string): boolean {
  return text !== '' && !isValue(text) && !NULL_LIKE.test(text);
}

export function readsAsNames({ cells }: SampleRow): boolean {
  return !cells.some(isValue);
}

export function hasUsualName({ cells }: SampleRow): boolean {
  return cells.some(isUsualName);
}

export function areDistinct(texts: readonly string[]): boolean {
  return new Set(texts).size === texts.length;
}

/** Some programs leave a blank line after every row, and then one says nothing. */
export function followsGap(rows: Rows, index: number): boolean {
  const hasGap = (at: number) => {
    const { line, cells } = rows[at - 1];
    return rows[at].line > line + cells.join('').split(/\r\n|\r|\n/).length;
  };
  return hasGap(index) && !(index + 1 < rows.length && hasGap(index + 1));
}

export function cellsBelow(rows: Rows, index: number, column: number, count = NEARBY): string[] {
  return rows
    .slice(index + 1, index + 1 + count)
    .map(({ cells }) => cells[column] ?? '')
    .filter((cell) => cell && !NULL_LIKE.test(cell));
}

/** The columns in which a word of the row stands directly over numbers or dates. */
export function headedColumns(rows: Rows, index: number): number[] {
  return rows[index].cells.flatMap((name, column) => {
    const cells = isName(name) ? cellsBelow(rows, index, column) : [];
    return cells.length > 0 && isValue(cells[0]) && cells.filter(isValue).length * 2 >= cells.length ? [column] : [];
  });
}

export function headsValues(rows: Rows, index: number): boolean {
  return headedColumns(rows, index).length > 0;
}

/** Whether the words over numbers only take a number's place, as in `Ann,absent`. `above` would then be the header. */
export function hasStrayWords(rows: Rows, index: number, above: SampleRow): boolean {
  const { cells } = rows[index];
  const columns = headedColumns(rows, index);
  if (columns.length === 0 || hasUsualName(rows[index])) return false;
  const isOneWord = new Set(columns.map((column) => cells[column])).size === 1;
  const hasProperNoun = cells.some(
    (cell, column) => isCapitalized(cell) && cellsBelow(rows, index, column).some(isCapitalized),
  );
  const mayBeTitle = above.cells.some((cell) => /\d/.test(cell) || (isLabel(cell) && !isUsualName(cell)));
  // With a name missing, the row above may only group the columns.
  const isNamedAbove =
    filled(above) >= filled(rows[index]) && columns.some((column) => isUsualName(above.cells[column] ?? ''));
  return columns.every((column) => {
    const word = cells[column];
    if (isStandIn(word) || cellsBelow(rows, index, column, rows.length).includes(word)) return true;
    return isOneWord && !mayBeTitle && (isNamedAbove || (hasProperNoun && /^\p{Ll}/u.test(word)));
  });
}

function isCapitalized(text: string): boolean {
  return /^\p{Lu}\p{Ll}/u.test(text);
}
