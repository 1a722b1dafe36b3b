// Dates and times as people write them, to ISO 8601.
import { parseDate, parseTimeNanos } from '../../../spec/temporal.js';
import { DATE_ORDERS, type DateOrder } from '../options.js';

export interface Moment {
  /** The date, where the text can be read in only one order. */
  readonly date?: string;
  /** Otherwise, the date in each order that gives one. */
  readonly readings?: Partial<Record<DateOrder, string>>;
  /** Written as 31.12.2026, which nobody does with the month first. */
  readonly dotted?: boolean;
  readonly shortYear?: boolean;
  readonly clock?: string;
  readonly offset?: string;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const CLOCK = /^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?:\s?([ap])\.?m\.?)?$/i;
const MOMENT =
  /^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.{5,20}?)(?:(?:T|,? +| at )(\d\d?:[\d:.,]+(?:\s?[ap]\.?m\.?)?) ?(Z|UTC|GMT|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$/i;
const NUMERIC = /^(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)$/;
const DAY_FIRST = /^(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})\.?,?[-/ ]?(\d{4}|\d\d)$/i;
const MONTH_FIRST = /^([a-z]{3,9})\.?[-/ ](\d\d?)(?:st|nd|rd|th)?,?[-/ ](\d{4}|\d\d)$/i;

export function readClock(text: string): string | undefined {
  const match = CLOCK.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = '00', fraction, half] = match;
  if (half && (Number(hours) < 1 || Number(hours) > 12)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const clock = `${String(hour).padStart(2, '0')}:${minutes}:${seconds}${fraction ? `.${fraction}` : ''}`;
  return parseTimeNanos(clock) === undefined ? undefined : clock;
}

export function hasNanoseconds(clock: string): boolean {
  return /[1-9]/.test(clock.slice(15));
}

export function readMoment(text: string): Moment | undefined {
  const match = text.length <= 70 && MOMENT.exec(text);
  if (!match) return undefined;
  const day = readDay(match[1]);
  if (!day || match[2] === undefined) return day;
  const clock = readClock(match[2]);
  return clock ? { ...day, clock, offset: match[3]?.replace(/^[a-z]+$/i, 'Z') } : undefined;
}

function readDay(text: string): Moment | undefined {
  if (parseDate(text) !== undefined) return { date: text };
  const numeric = NUMERIC.exec(text);
  if (!numeric) return readNamedMonth(text);
  const [, a, separator, b, c] = numeric;
  if (a.length === 4) return only(isoDate(a, b, c));
  // 1.2.10 is more likely a version.
  if (c.length < 4 && separator === '.' && text.length < 8) return undefined;
  const readings = { dmy: isoDate(c, b, a), mdy: isoDate(c, a, b), ymd: isoDate(a, b, c) };
  if (!DATE_ORDERS.some((order) => readings[order])) return undefined;
  return { readings, dotted: separator === '.' && c.length === 4, shortYear: c.length < 4 };
}

function readNamedMonth(text: string): Moment | undefined {
  const dayFirst = DAY_FIRST.exec(text);
  const match = dayFirst ?? MONTH_FIRST.exec(text);
  if (!match) return undefined;
  const [day, name] = dayFirst ? [match[1], match[2]] : [match[2], match[1]];
  const month = MONTHS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1;
  const date = isoDate(match[3], String(month), day);
  return date ? { date, shortYear: match[3].length === 2 } : undefined;
}

function only(date: string | undefined): Moment | undefined {
  return date ? { date } : undefined;
}

/** Two-digit years turn as in POSIX: 69 is 1969, and 68 is 2068. */
function isoDate(year: string, month: string, day: string): string | undefined {
  const full = year.length === 2 ? `${Number(year) < 69 ? 20 : 19}${year}` : year;
  const date = `${full}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  return parseDate(date) === undefined ? undefined : date;
}

export function distinctReadings({ readings }: Moment): string[] {
  return [...new Set(Object.values(readings ?? {}))].filter((date) => date !== undefined);
}
