// Which of a file's first rows holds the names.
import { foldName } from '../match-names.js';
import type { CellFile, SampleRow } from './cell-block.js';
import { isUsualName } from './header-words.js';
import { followsPreamble } from './preamble.js';
import {
  areDistinct,
  cellsBelow,
  filled,
  followsGap,
  hasStrayWords,
  hasUsualName,
  headsValues,
  isName,
  isValue,
  NEARBY,
  type Rows,
  readsAsNames,
} from './row-traits.js';
import { namesPeriods, standsOutAsPeriods, startsWithData } from './value-rows.js';

export type HeaderSearch =
  | { readonly outcome: 'found'; readonly row: SampleRow }
  | { readonly outcome: 'names-or-data' | 'data'; readonly row: SampleRow; readonly value: string }
  | { readonly outcome: 'two-candidates'; readonly row: SampleRow; readonly later: SampleRow };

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
  const first = startsWithData(rows) ? 0 : firstFullRow(rows);
  const rival = rows.findIndex((_, index) => index > first && isRival(rows, first, index));
  const index = rival < 0 ? first : rival;
  if (rival >= 0 && !isOnlyPreamble(rows, first, rival)) return either(rows[first], rows[rival]);
  const value = rows[index].cells.find(isValue);
  if (value && !namesPeriods(rows, index)) {
    return { outcome: index === 0 && startsWithData(rows) ? 'data' : 'names-or-data', row: rows[index], value };
  }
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
    if (size < 2 || size * 2 < usual || filled(next) < usual || !readsAsNames(row)) return false;
    return headsValues(rows, index) || !readsAsNames(next) || hasStrayWords(rows, index + 1, row);
  });
}

/** Whether a row below the first full one looks as much like a header. */
function isRival(rows: Rows, first: number, index: number): boolean {
  const row = rows[index];
  if (filled(row) < filled(rows[first])) return false;
  const isNear = index - first < NEARBY;
  if (!readsAsNames(row)) return isNear && isRivalWithValues(rows, first, index);
  if (hasStrayWords(rows, index, rows[first]) && filled(row) <= filled(rows[first]) + 1) return false;
  // A gap below the very first row sets off a title more often than a header.
  const isSetOff =
    index === 1 &&
    rows.length > 2 &&
    followsGap(rows, index) &&
    !headsValues(rows, first) &&
    !isPlainlyHeader(rows[first], row);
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

function isRivalWithValues(rows: Rows, first: number, index: number): boolean {
  const row = rows[index];
  const names = rows[first].cells.filter(Boolean);
  if (names.length < filled(row) && index === first + 1 && hasUsualName(row) && !hasUsualName(rows[first])) return true;
  const followsData = rows.slice(first + 1, index).some((each) => filled(each) >= filled(row) && !readsAsNames(each));
  if (followsData && !followsGap(rows, index)) return false;
  if (names.length >= filled(row) && areDistinct(names)) return standsOutAsPeriods(rows, index, rows[first]);
  return row.cells.filter(isValue).length > 1 && namesPeriods(rows, index);
}

/** Whether a row is too wide for a title, or is mostly usual names, and the text below it is neither wider nor such. */
function isPlainlyHeader(row: SampleRow, below: SampleRow): boolean {
  if (hasUsualName(below) || filled(below) > filled(row)) return false;
  return filled(row) > 3 || row.cells.filter(isUsualName).length * 2 > filled(row);
}

/** Whether the rows above `index` are too short to be of its table, and are no table of their own. */
function isOnlyPreamble(rows: Rows, first: number, index: number): boolean {
  const width = filled(rows[index]);
  const isShort = (row: SampleRow) => row.cells.length < width || (filled(row) === 1 && width > 1);
  const startsTable = readsAsNames(rows[first]) && first + 1 < index && headsValues(rows.slice(0, index), first);
  return rows.slice(0, index).every(isShort) && !startsTable;
}
