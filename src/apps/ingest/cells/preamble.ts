// Whether the rows above a header are a title and details. They are left out only on evidence that they are no data.
import type { CellFile, SampleRow } from './cell-block.js';
import { isLabel, isMarkedLabel, isUsualName } from './header-words.js';
import {
  areDistinct,
  filled,
  followsGap,
  hasStrayWords,
  hasUsualName,
  headedColumns,
  headsValues,
  isValue,
  type Rows,
  readsAsNames,
} from './row-traits.js';
import { namesPeriods } from './value-rows.js';

const MOST_TITLES = 3;
const MOST_DETAILS = 8;

const firstText = ({ cells }: SampleRow) => cells.find(Boolean) ?? '';
const isPhrase = (row: SampleRow) => /\s/.test(firstText(row));

/** `date,note` starts like a detail, but goes on like a header. */
function isDetail(row: SampleRow): boolean {
  const [label = '', ...rest] = row.cells.filter(Boolean);
  return isMarkedLabel(label) || (isLabel(label) && !rest.some(isUsualName));
}

export function followsPreamble(rows: Rows, index: number, { delimiter }: CellFile): boolean {
  const row = rows[index];
  const above = rows.slice(0, index);
  if (
    holdsValues(above) ||
    (holdsRecords(above) && !areDetails(above)) ||
    holdsList(above) ||
    mayBeNamedAbove(rows, index)
  )
    return false;
  const isNamed = hasUsualName(row);
  // Lists such as red;blue need no quotes, and people leave them off Smith, John. So the file may be one column.
  const isUnsplit = above.every(({ cells }) => cells.length === 1);
  const mayBeLists = (delimiter === ';' || delimiter === '|') && !startsEvenTable(rows, index);
  const mayBeOneColumn = isUnsplit && !isNamed && (mayBeLists || row.isSpaced);
  const afterGap = followsGap(rows, index);
  if (headsValues(rows, index) || namesPeriods(rows, index)) {
    if (mayBeOneColumn) return afterGap || index < MOST_TITLES;
    const startsTable = filled(above[0]) > 1 && above[0].cells.length >= filled(row) && headsValues(above, 0);
    return afterGap || !startsTable;
  }
  const areTitles = above.every((each) => filled(each) === 1 || each.cells.length < filled(row));
  if (mayBeOneColumn || !areTitles) return false;
  if (afterGap) return true;
  if (index > MOST_TITLES || !areDistinct(row.cells.filter(Boolean))) return false;
  if (isNamed) return !above.some((each) => hasUsualName(each) && !isPhrase(each) && !isDetail(each));
  return filled(row) > 2 && (above.every(isPhrase) || index === 1);
}

/** Lists vary in length and repeat their items, as a header and its rows do not. */
function startsEvenTable(rows: Rows, index: number): boolean {
  const { cells } = rows[index];
  const below = rows.slice(index + 1);
  const isRecord = (row: SampleRow) =>
    row.cells.length === cells.length && !row.cells.some((cell) => cell && cells.includes(cell));
  return index === 1 && cells.length > 2 && below.length > 1 && below.every(isRecord);
}

/** Whether the rows are a few pairs whose values are numbers and words by turns, as no column's are. */
function areDetails(rows: Rows): boolean {
  const pairs = rows.filter((row) => filled(row) > 1);
  if (pairs.length > MOST_DETAILS || pairs.some((row) => filled(row) > 2) || hasUsualName(pairs[0])) return false;
  // The first may be a header, whose words say nothing about its columns.
  const kinds = pairs.slice(readsAsNames(pairs[0]) ? 1 : 0).map(readsAsNames);
  return new Set(kinds).size > 1;
}

/** Whether a row above may be the header, with some columns unnamed, and this one its data. */
function mayBeNamedAbove(rows: Rows, index: number): boolean {
  const row = rows[index];
  const names = rows.slice(0, index).filter((each) => readsAsNames(each) && !isDetail(each));
  if (names.some((each) => !isPhrase(each) && hasStrayWords(rows, index, each))) return true;
  if (followsGap(rows, index) || !readsAsNames(row)) return false;
  return names.some((each) => {
    const isLikeTitle = filled(each) === 1 && each.cells[0] !== '';
    if (isLikeTitle) return hasUsualName(each) && !hasUsualName(row);
    if (filled(each) * 2 < filled(row)) return false;
    if (hasUsualName(each)) return !(isPhrase(each) && hasUsualName(row));
    return (
      !hasUsualName(row) &&
      !((isPhrase(each) || /\d/.test(each.cells.join(''))) && headedColumns(rows, index).length > 1)
    );
  });
}

/** Whether names are followed by more values than a detail such as a report's date. */
function holdsValues(rows: Rows): boolean {
  return rows.some((row, index) => {
    if (filled(row) < 2 || !readsAsNames(row) || !headsValues(rows, index)) return false;
    return rows.slice(index + 1).flatMap(({ cells }) => cells.filter(isValue)).length > 1;
  });
}

/** Whether rows that have no labels fill the same columns, as those of a table do. */
function holdsRecords(rows: Rows): boolean {
  return rows.some((row, index) => {
    if (filled(row) < 2 || isMarkedLabel(firstText(row))) return false;
    const records = rows
      .slice(index + 1)
      .filter((each) => filled(each) > 1 && !isDetail(each) && each.cells.every((cell, i) => !cell || row.cells[i]));
    return records.length > 1 || (readsAsNames(row) && records.some((each) => filled(each) === filled(row)));
  });
}

/** Whether short lines follow one another as the values of one column do. */
function holdsList(rows: Rows): boolean {
  const items = rows.filter((row) => filled(row) === 1 && !isDetail(row) && firstText(row).split(/\s+/).length <= 2);
  const count = new Set(items.map(firstText)).size;
  const wordCount = new Set(items.filter((row) => !isPhrase(row)).map(firstText)).size;
  return (
    wordCount > MOST_TITLES ||
    count > MOST_DETAILS ||
    (count > 1 && items[0] === rows[0] && hasUsualName(rows[0]) && !isPhrase(rows[0]))
  );
}
