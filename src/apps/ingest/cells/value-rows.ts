// Whether a row with numbers or dates in it names columns, as years do, or is data.
import { readMoment } from '../text/dates.js';
import type { SampleRow } from './cell-block.js';
import {
  areDistinct,
  cellsBelow,
  filled,
  hasUsualName,
  headsValues,
  isValue,
  type Rows,
  readsAsNames,
} from './row-traits.js';

const YEAR = /^(19|20)\d\d$/;
/** A year of any age, or an amount of that size. */
const LIKE_YEAR = /^[12]\d{3}$/;
const MOST_YEARS_APART = 10;

interface PlacedValue {
  readonly text: string;
  readonly below: readonly string[];
}

function valuesOf(rows: Rows, index: number, depth?: number): PlacedValue[] {
  return rows[index].cells.flatMap((text, column) =>
    isValue(text) ? [{ text, below: cellsBelow(rows, index, column, depth) }] : [],
  );
}

function periodOf(text: string): 'year' | 'date' | undefined {
  return YEAR.test(text) ? 'year' : readMoment(text) ? 'date' : undefined;
}

function stepsOf(texts: readonly string[]): number[] {
  return texts.slice(1).map((text, i) => Number(text) - Number(texts[i]));
}

function risesEvenly(texts: readonly string[]): boolean {
  const steps = stepsOf(texts);
  return steps.length > 1 && steps.every((step) => step > 0 && step === steps[0]);
}

/** Whether the row's values are different years or dates, over cells that are not. */
export function namesPeriods(rows: Rows, index: number): boolean {
  const row = rows[index];
  const values = valuesOf(rows, index);
  const texts = values.map(({ text }) => text);
  if (values.length === 0 || index + 1 === rows.length || !areDistinct(texts) || !texts.every(periodOf)) return false;
  const headsOthers = ({ text, below }: PlacedValue) => {
    const others = below.filter((cell) => periodOf(cell) !== periodOf(text));
    return others.length === below.length || others.some(isValue);
  };
  const years = texts.filter((text) => YEAR.test(text));
  const areSeries = risesEvenly(years) || stepsOf(years).some(isShortSpan);
  if (hasUsualName(row) && areSeries) return true;
  if (!values.every(headsOthers)) return false;
  if (hasUsualName(row) || headsValues(rows, index)) return true;
  if (values.length > 1) return areSeries || years.length < 2;
  // One alone may be an amount that happens to be 2000.
  const [{ text, below }] = valuesOf(rows, index, rows.length);
  const isRound = Number(text) % 50 === 0;
  return filled(row) > 2 && years.length > 0 && !isRound && below.length > 0 && !below.some(isLikeYear);
}

/** Under a full row of names it takes more: years of birth and amounts are data there. */
export function standsOutAsPeriods(rows: Rows, index: number, names: SampleRow): boolean {
  if (!namesPeriods(rows, index)) return false;
  const values = valuesOf(rows, index);
  if (hasUsualName(rows[index]) && !hasUsualName(names)) return values.length > 1 || values[0].below.every(isValue);
  const hasItsLike = ({ text, below }: PlacedValue) => below.some(YEAR.test(text) ? isLikeYear : readMoment);
  const steps = stepsOf(values.map(({ text }) => text));
  const areConsecutive = steps.every((step) => Math.abs(step) === 1);
  const isAmongItsLike = values.every(({ below }) => below.every(isLikeYear)) || !areConsecutive;
  return values.length > 1 && !(values.some(hasItsLike) && isAmongItsLike);
}

function isLikeYear(text: string): boolean {
  return LIKE_YEAR.test(text);
}

function isShortSpan(years: number): boolean {
  return Math.abs(years) <= MOST_YEARS_APART;
}

/** Whether the first row has only numbers and dates, like those below it, and they do not count off the columns. */
export function startsWithData(rows: Rows): boolean {
  const values = valuesOf(rows, 0, rows.length);
  if (values.length < filled(rows[0])) return false;
  const startOf = ({ cells }: SampleRow) => cells.findIndex(Boolean);
  const next = rows.at(1);
  // The header of a matrix leaves its corner empty.
  if (next && (readsAsNames(next) || startOf(next) < startOf(rows[0]))) return false;
  const headsOthers = ({ text, below }: PlacedValue) => {
    const period = periodOf(text);
    if (below.length === 0) return false;
    return period ? !below.some((cell) => periodOf(cell) === period) : !below.some(isValue);
  };
  if (values.some(headsOthers)) return false;
  const texts = values.map(({ text }) => text);
  if (!areDistinct(texts)) return true;
  const runsOn = ({ text, below }: PlacedValue) => {
    const rest = below.filter(isValue);
    return rest.length > 1 && (risesEvenly([text, ...rest]) || rest.every((cell) => cell === text));
  };
  if (values.every(runsOn)) return true;
  // pandas numbers its columns from 0, and people from 1.
  const isNumbering = (texts.length > 1 ? [0, 1] : [0]).some((from) =>
    texts.every((text, i) => text === String(from + i)),
  );
  const areYears = texts.length > 1 && texts.every((text) => YEAR.test(text)) && stepsOf(texts).every(isShortSpan);
  if (isNumbering || areYears || risesEvenly(texts)) return false;
  return values.filter(({ text, below }) => below.map(shapeOf).includes(shapeOf(text))).length * 2 > values.length;
}

/** Whole numbers are alike if they have as many digits. */
function shapeOf(text: string): string | number {
  if (/^-?\d+$/.test(text)) return text.replace('-', '').length;
  return readMoment(text) ? 'date' : isValue(text) ? 'fraction' : 'text';
}
