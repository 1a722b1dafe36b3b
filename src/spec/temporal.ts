// Dates and times as integers and as ISO 8601 text. `Date` is avoided: it has a zone, and too few digits and years.

export const MICROS_PER_DAY = 86_400_000_000n;
export const NANOS_PER_DAY = 86_400_000_000_000n;
export const MILLIS_PER_DAY = 86_400_000;

export function floorDivide(value: bigint, divisor: bigint): bigint {
  const quotient = value / divisor;
  return quotient * divisor > value ? quotient - 1n : quotient;
}

const DAYS_PER_ERA = 146_097;
/** Days from 0000-03-01 to 1970-01-01. Years that start in March end with the leap day. */
const EPOCH_SHIFT = 719_468;

export function daysFromCivil(year: number, month: number, day: number): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const era = Math.floor(marchYear / 400);
  const yearOfEra = marchYear - era * 400;
  const dayOfYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1;
  const leapDays = Math.floor(yearOfEra / 4) - Math.floor(yearOfEra / 100);
  return era * DAYS_PER_ERA + yearOfEra * 365 + leapDays + dayOfYear - EPOCH_SHIFT;
}

export function civilFromDays(days: number): [year: number, month: number, day: number] {
  const era = Math.floor((days + EPOCH_SHIFT) / DAYS_PER_ERA);
  const dayOfEra = days + EPOCH_SHIFT - era * DAYS_PER_ERA;
  const leapDays = Math.floor(dayOfEra / 1460) - Math.floor(dayOfEra / 36_524) + Math.floor(dayOfEra / 146_096);
  const yearOfEra = Math.floor((dayOfEra - leapDays) / 365);
  const dayOfYear = dayOfEra - (365 * yearOfEra + Math.floor(yearOfEra / 4) - Math.floor(yearOfEra / 100));
  const marchMonth = Math.floor((5 * dayOfYear + 2) / 153);
  const month = ((marchMonth + 2) % 12) + 1;
  return [era * 400 + yearOfEra + (month <= 2 ? 1 : 0), month, dayOfYear - Math.floor((153 * marchMonth + 2) / 5) + 1];
}

function pad(value: number, width: number): string {
  return String(value).padStart(width, '0');
}

export function formatDate(days: number): string {
  const [year, month, day] = civilFromDays(days);
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${pad(Math.abs(year), 4)}-${pad(month, 2)}-${pad(day, 2)}`;
}

function formatClock(units: number, digits: number): string {
  const seconds = Math.floor(units / 10 ** digits);
  const clock = `${pad(Math.floor(seconds / 3600), 2)}:${pad(Math.floor(seconds / 60) % 60, 2)}:${pad(seconds % 60, 2)}`;
  return `${clock}.${pad(units % 10 ** digits, digits)}`;
}

export function formatTime(micros: bigint): string {
  return formatClock(Number(micros), 6);
}

export function formatTimestamp(value: bigint, digits: 6 | 9, zoned: boolean): string {
  const perDay = digits === 6 ? MICROS_PER_DAY : NANOS_PER_DAY;
  const days = floorDivide(value, perDay);
  return `${formatDate(Number(days))}T${formatClock(Number(value - days * perDay), digits)}${zoned ? '+00:00' : ''}`;
}

/** Days since 1970, or `undefined` if the text is no `YYYY-MM-DD` of the calendar. */
export function parseDate(text: string): number | undefined {
  const match = /^(\d{4}|[+-]\d{4,7})-(\d\d)-(\d\d)$/.exec(text);
  if (!match) return undefined;
  const [year, month, day] = [Number(match[1]), Number(match[2]), Number(match[3])];
  if (month < 1 || month > 12 || day < 1) return undefined;
  const days = daysFromCivil(year, month, day);
  return day <= 28 || civilFromDays(days)[2] === day ? days : undefined;
}

/** Nanoseconds since midnight, or `undefined` if the text is no `HH:MM[:SS[.fraction]]`. */
export function parseTimeNanos(text: string): number | undefined {
  const match = /^([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?$/.exec(text);
  if (!match) return undefined;
  const seconds = Number(match[1]) * 3600 + Number(match[2]) * 60 + Number(match[3] ?? 0);
  return seconds * 1e9 + Number((match[4] ?? '').padEnd(9, '0'));
}

export interface ParsedTimestamp {
  /** Since 1970; in UTC if the text had an offset. */
  readonly nanos: bigint;
  readonly hasOffset: boolean;
  readonly hasTime: boolean;
}

/** Reads a date, optionally followed by `T` or a space, a time, and an offset. */
export function parseTimestamp(text: string): ParsedTimestamp | undefined {
  const match = /^([+-]?\d+-\d\d-\d\d)(?:[Tt ]([\d:.,]+) ?([Zz]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/.exec(text);
  if (!match) return undefined;
  const days = parseDate(match[1]);
  const time = match[2] === undefined ? 0 : parseTimeNanos(match[2]);
  if (days === undefined || time === undefined) return undefined;
  const offsetMinutes = (match[4] === '-' ? -1 : 1) * (Number(match[5] ?? 0) * 60 + Number(match[6] ?? 0));
  return {
    nanos: BigInt(days) * NANOS_PER_DAY + BigInt(time - offsetMinutes * 60e9),
    hasOffset: match[3] !== undefined,
    hasTime: match[2] !== undefined,
  };
}
