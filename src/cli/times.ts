// Times and durations as people type them. These are parsers for commander, so a bad one is wrong usage.
import { InvalidArgumentError } from 'commander';
import { MILLIS_PER_DAY, parseDate, parseTimestamp } from '../spec/temporal.js';

const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, MILLIS_PER_DAY],
  [/^(w|weeks?)$/, 7 * MILLIS_PER_DAY],
];
const AMOUNT = /(\d+(?:\.\d+)?|an? )\s*([a-z]+)\s*/g;

function durationOf(given: string): number | undefined {
  const text = given.trim().toLowerCase();
  if (text === '' || text.replace(AMOUNT, '') !== '') return undefined;
  let millis = 0;
  for (const [, amount, unit] of text.matchAll(AMOUNT)) {
    millis +=
      (amount.startsWith('a') ? 1 : Number(amount)) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
  }
  return Number.isFinite(millis) ? Math.round(millis) : undefined;
}

function millisOf(given: string): number | undefined {
  const text = given.trim();
  if (/^now$/i.test(text)) return Date.now();
  const ago = durationOf(/^yesterday$/i.test(text) ? '1d' : (/^(.*)\sago$/i.exec(text)?.[1] ?? ''));
  if (ago !== undefined) return Date.now() - ago;
  if (/^\d{12,}$/.test(text)) return Number(text);
  const days = parseDate(text);
  if (days !== undefined) return days * MILLIS_PER_DAY;
  const nanos = parseTimestamp(text.replace(/ UTC$/i, 'Z'))?.nanos;
  return nanos === undefined ? undefined : Number(nanos / 1_000_000n);
}

/** Milliseconds, from `90s`, `7d`, `1h30m` or `2 weeks`. */
export function parseDuration(text: string): number {
  const millis = durationOf(text);
  if (millis === undefined) throw new InvalidArgumentError('Write a duration such as 90s, 30m, 12h, 7d or 2w.');
  return millis;
}

/** From ISO text (UTC unless it has an offset), epoch milliseconds, `2h ago`, `yesterday` or `now`. */
export function parseTime(text: string): Date {
  const time = new Date(millisOf(text) ?? Number.NaN);
  if (!Number.isNaN(time.getTime())) return time;
  throw new InvalidArgumentError(
    'Write a time such as 2026-08-03, 2026-08-03T14:30:00Z, "2h ago", yesterday, or epoch milliseconds.',
  );
}

/** For `--older-than`: a time, or a duration back from now. */
export function parseTimeOrAge(text: string): Date {
  return parseTime(durationOf(text) === undefined ? text : `${text} ago`);
}
