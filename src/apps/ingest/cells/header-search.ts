// Which of a file's first rows holds the names. Rows above it are left out only on evidence that they are no data.
import { foldName } from '../match-names.js';
import { readMoment } from '../text/dates.js';
import { NULL_LIKE } from '../text/infer-type.js';
import { readNumber } from '../text/numbers.js';
import type { CellFile, SampleRow } from './cell-block.js';

export type HeaderSearch =
  | { readonly outcome: 'found'; readonly row: SampleRow }
  | { readonly outcome: 'names-or-data'; readonly row: SampleRow; readonly value: string }
  | { readonly outcome: 'two-candidates'; readonly row: SampleRow; readonly later: SampleRow };

type Rows = readonly SampleRow[];

const YEAR = /^(19|20)\d\d$/;
/** How far below a row its columns are looked at, and a second row of names is looked for. */
const NEARBY = 4;

const found = (row: SampleRow): HeaderSearch => ({ outcome: 'found', row });
const either = (row: SampleRow, later: SampleRow): HeaderSearch => ({ outcome: 'two-candidates', row, later });

/** `rows` are not blank. */
export function searchHeader(rows: Rows, tableColumns: readonly string[], file: CellFile): HeaderSearch {
  const named = namesTableColumns(rows, tableColumns);
  if (named === undefined) return byShape(rows, file);
  const likeData = rows.slice(0, named).some((row) => filled(row) >= filled(rows[named]));
  return likeData ? either(rows[0], rows[named]) : found(rows[named]);
}

/** The first row of which most cells name a column of the table, unless a later one names more. */
function namesTableColumns(rows: Rows, columns: readonly string[]): number | undefined {
  const known = new Set(columns.map(foldName));
  const matches = rows.map(({ cells }) => new Set(cells.map(foldName).filter((name) => known.has(name))).size);
  const best = matches.indexOf(Math.max(...matches));
  if (matches[0] === filled(rows[0]) && rows[0].cells.length === rows[best].cells.length && matches[0] > 1) return 0;
  return matches[best] * 2 > filled(rows[best]) ? best : undefined;
}

function byShape(rows: Rows, file: CellFile): HeaderSearch {
  const first = firstFullRow(rows);
  const rival = rows.findIndex((_, index) => index > first && isRival(rows, first, index));
  const index = rival < 0 ? first : rival;
  if (rival >= 0 && !isOnlyPreamble(rows, first, rival)) return either(rows[first], rows[rival]);
  const value = rows[index].cells.find(isValue);
  if (value && !namesPeriods(rows, index)) return { outcome: 'names-or-data', row: rows[index], value };
  return index === 0 || followsPreamble(rows, index, file) ? found(rows[index]) : either(rows[0], rows[index]);
}

/** The first row that is as full as most are, or else one above it that names most of the columns. */
function firstFullRow(rows: Rows): number {
  const sizes = rows.map(filled).sort((a, b) => a - b);
  // The fullest row may be a bad one, or have a note beside it.
  const usual = sizes[Math.floor((sizes.length - 1) * 0.75)];
  return rows.findIndex((row, index) => {
    const size = filled(row);
    // pandas does not name the index.
    const lacksOnlyIndex = size === usual - 1 && !row.cells[0] && row.cells[size] && rows[index + 1]?.cells[0];
    if (size >= usual || lacksOnlyIndex) return true;
    const next = rows[index + 1];
    return size > 1 && size * 2 >= usual && filled(next) >= usual && readsAsNames(row) && headsValues(rows, index);
  });
}

/** Whether a row below the first full one looks as much like a header. */
function isRival(rows: Rows, first: number, index: number): boolean {
  const row = rows[index];
  if (filled(row) < filled(rows[first])) return false;
  const isNear = index - first < NEARBY;
  if (isNear && row.cells.filter(isValue).length > 1 && namesPeriods(rows, index)) return true;
  if (!readsAsNames(row)) return false;
  // A gap below the very first row sets off a title more often than a header.
  const isSetOff = index === 1 && rows.length > 2 && followsGap(rows, index) && !headsValues(rows, first);
  if (!headsValues(rows, index)) return isSetOff;
  const isWider = filled(row) > filled(rows[first]) && filled(rows[index + 1]) > filled(rows[first]);
  if (headsValues(rows, first)) return isWider || followsGap(rows, index);
  const headsOnlyValues = row.cells.some((name, column) => {
    const cells = cellsBelow(rows, index, column, rows.length);
    return isName(name) && cells.length > index - first && cells.every(isValue);
  });
  return (
    isWider || followsGap(rows, index) || (isNear && headsOnlyValues) || row.cells.length > rows[first].cells.length
  );
}

/** Whether the rows above `index` are too short to be of its table, and are no table of their own. */
function isOnlyPreamble(rows: Rows, first: number, index: number): boolean {
  const width = filled(rows[index]);
  const isShort = (row: SampleRow) => row.cells.length < width || (filled(row) === 1 && width > 1);
  const startsTable = readsAsNames(rows[first]) && first + 1 < index && headsValues(rows.slice(0, index), first);
  return rows.slice(0, index).every(isShort) && !startsTable;
}

function followsPreamble(rows: Rows, index: number, { delimiter }: CellFile): boolean {
  const above = rows.slice(0, index);
  if (holdsTable(above)) return false;
  const isUnsplit = above.every(({ cells }) => cells.length === 1);
  // Lists such as red;blue need no quotes, so the whole file may be one column.
  const mayBeOneColumn = isUnsplit && (delimiter === ';' || delimiter === '|');
  const afterGap = followsGap(rows, index);
  if (headsValues(rows, index) || namesPeriods(rows, index)) {
    if (mayBeOneColumn) return afterGap || index < 3;
    const startsTable = filled(above[0]) > 1 && above[0].cells.length >= filled(rows[index]) && headsValues(above, 0);
    return afterGap || !startsTable;
  }
  // With only text below, the layout is all there is to go by.
  const areTitles = above.every((row) => filled(row) === 1 || row.cells.length < filled(rows[index]));
  if (mayBeOneColumn || !areTitles) return false;
  return afterGap || (index === 1 && filled(rows[index]) > 2 && (!isUnsplit || delimiter === '\t'));
}

/** Whether names are followed by more values than a detail such as a report's date. */
function holdsTable(rows: Rows): boolean {
  return rows.some((row, index) => {
    if (filled(row) < 2 || !readsAsNames(row) || !headsValues(rows, index)) return false;
    return rows.slice(index + 1).flatMap(({ cells }) => cells.filter(isValue)).length > 1;
  });
}

function filled({ cells }: SampleRow): number {
  return cells.filter(Boolean).length;
}

function isValue(text: string): boolean {
  return /\d/.test(text) && Boolean(readNumber(text, '.') ?? readNumber(text, ',') ?? readMoment(text));
}

function isName(text: string): boolean {
  return text !== '' && !isValue(text) && !NULL_LIKE.test(text);
}

function readsAsNames({ cells }: SampleRow): boolean {
  return !cells.some(isValue);
}

/** Some programs leave a blank line after every row, and then one says nothing. */
function followsGap(rows: Rows, index: number): boolean {
  const hasGap = (at: number) => {
    const { line, cells } = rows[at - 1];
    return rows[at].line > line + cells.join('').split(/\r\n|\r|\n/).length;
  };
  return hasGap(index) && !(index + 1 < rows.length && hasGap(index + 1));
}

function cellsBelow(rows: Rows, index: number, column: number, count = NEARBY): string[] {
  return rows
    .slice(index + 1, index + 1 + count)
    .map(({ cells }) => cells[column] ?? '')
    .filter((cell) => cell && !NULL_LIKE.test(cell));
}

/** Whether a word of the row stands directly over numbers or dates. */
function headsValues(rows: Rows, index: number): boolean {
  return rows[index].cells.some((name, column) => {
    const cells = isName(name) ? cellsBelow(rows, index, column) : [];
    return cells.length > 0 && isValue(cells[0]) && cells.filter(isValue).length * 2 >= cells.length;
  });
}

/** Whether the row's values are different years or dates, over cells that are not. */
function namesPeriods(rows: Rows, index: number): boolean {
  const periodOf = (text: string) => (YEAR.test(text) ? 'year' : readMoment(text) ? 'date' : undefined);
  const values = rows[index].cells.flatMap((text, column) => (isValue(text) ? [{ text, column }] : []));
  const headsOthers = ({ text, column }: (typeof values)[number]) => {
    const cells = cellsBelow(rows, index, column);
    return periodOf(text) && (cells.length === 0 || cells.some((cell) => periodOf(cell) !== periodOf(text)));
  };
  const areDistinct = new Set(values.map(({ text }) => text)).size === values.length;
  // One alone may be an amount that happens to be 2000.
  const areEnough = values.length > 1 || headsValues(rows, index);
  return values.length > 0 && index + 1 < rows.length && areDistinct && areEnough && values.every(headsOthers);
}
