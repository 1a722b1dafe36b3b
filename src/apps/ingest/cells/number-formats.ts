// What a cell's number format (ECMA-376, 18.8.30) says about its value.

export interface NumberFormat {
  readonly isDate: boolean;
  /** How many decimal places of the value it shows, if that is fixed. */
  readonly places?: number;
}

// biome-ignore format: a table
const BUILT_IN_PLACES = new Map([
  [1, 0], [2, 2], [3, 0], [4, 2], [5, 0], [6, 0], [7, 2], [8, 2], [9, 2], [10, 4],
  [37, 0], [38, 0], [39, 2], [40, 2], [41, 0], [42, 0], [43, 2], [44, 2],
]);
/** The later ranges are those of East Asian and Thai calendars. 46 and 79 are elapsed time. */
// biome-ignore format: a table
const BUILT_IN_DATES = [[14, 22], [27, 36], [45, 45], [47, 47], [50, 58], [71, 78], [80, 81]];

export function numberFormat(id: number, code: string | undefined): NumberFormat {
  if (code === undefined) {
    return { isDate: BUILT_IN_DATES.some(([from, to]) => id >= from && id <= to), places: BUILT_IN_PLACES.get(id) };
  }
  const unquoted = code.replace(/"[^"]*"|[\\_*]./g, '');
  // Elapsed time, as in `[h]:mm`, is no point in time and stays a number of days.
  if (/\[(h+|m+|s+)\]/i.test(unquoted)) return { isDate: false };
  const [positive] = unquoted.replace(/\[[^\]]*\]/g, '').split(';');
  if (/[dmyhs]/i.test(positive)) return { isDate: true };
  const digits = /[e/]/i.test(positive) ? null : /[0#?][0#?,]*(?:\.([0#?]*))?/.exec(positive);
  return { isDate: false, places: digits ? (digits[1]?.length ?? 0) + (positive.includes('%') ? 2 : 0) : undefined };
}

/** Whether a double differs from a number of so many places only as binary arithmetic leaves it, such as 100.1 - 100. */
export function isNearly(value: number, places: number): boolean {
  return places <= 15 && Math.abs(value - Number(value.toFixed(places))) < 10 ** -(places + 5);
}

/**
 * The same with no format to go by. A difference of two doubles keeps their coarse last bit, and is off by a few of
 * those. A number that somebody typed, such as 1e-9, is off by very many of its own.
 */
export function hasBinaryError(value: number, places: number): boolean {
  const error = Math.abs(value - Number(value.toFixed(places)));
  // Some programs save only 15 digits, which hides the bits of 0.1 + 0.2 - 0.3.
  if (error > 1e-19 && error < 1e-15) return true;
  let lastBit = 1;
  while (value % lastBit !== 0) lastBit /= 2;
  const mayBeTyped = Number(value.toPrecision(15)) === value;
  return error <= lastBit * (mayBeTyped ? 1 : 64);
}
