import type { IcebergType } from '../../../spec/types.js';
import { describeValue } from '../../../support/options.js';
import { areBooleans } from './booleans.js';
import { bestOrders, type Conventions } from './conventions.js';
import { NULL_LIKE, type Tally, type TextProfile } from './profile.js';

export const STRING: IcebergType = { kind: 'string' };
export const UNKNOWN: IcebergType = { kind: 'unknown' };

const DATE_NAME = /date|datum|fecha|timestamp|(^|[_ ])(day|ts|at|on)$/i;
const WITH_UNIT = /^[(-]?\p{Sc} ?-?\d[\d.,]*\)?$|^-?\d[\d.,]*\s?[%\p{Sc}]$|^-?\d[\d.,]*\s\p{L}{1,3}$/u;

/** The narrowest type that changes no value. Where that is text though it seems otherwise, a notice says why. */
export function inferType(
  profile: TextProfile,
  conventions: Conventions,
  column: string,
  narrow: boolean,
): IcebergType {
  const { numbers, booleans, dates, times, others, total } = profile;
  const { option } = conventions;
  const textBecause = (example: Tally, why: string, mend = '') => {
    conventions.tell(column, example, `${why}, so the column is text.${mend && ` ${mend}`}`);
    return STRING;
  };
  if (total === 0) return UNKNOWN;
  const kinds = Object.entries({ number: numbers, date: dates, time: times, boolean: booleans });
  const [kind, most] = kinds.sort(([, a], [, b]) => b.count - a.count)[0];
  if (most.count < total) {
    const odd = [others, ...kinds.map(([, tally]) => tally)].find((tally) => tally !== most && tally.count) as Tally;
    if (most === booleans && !areBooleans(profile.words)) return STRING;
    if (most.count && NULL_LIKE.test(odd.text)) {
      return textBecause(
        odd,
        `is no ${kind}`,
        `If it stands for a missing value, give ${option('nullValues', [odd.text])}.`,
      );
    }
    if (most.count * 2 >= total) {
      return textBecause(
        odd,
        `is no ${kind}`,
        odd.line ? `If the line holds no data, give ${option('skipLines', [odd.line])}.` : '',
      );
    }
    return WITH_UNIT.test(others.text) ? textBecause(others, 'has a unit beside its digits') : STRING;
  }
  if (most === times) return { kind: 'time' };
  if (most === booleans) {
    if (!areBooleans(profile.words)) return STRING;
    if (!/^(true|false)$/i.test(most.text))
      conventions.tell(column, most, 'was read as a boolean, and the rest alike.');
    return { kind: 'boolean' };
  }
  if (most === dates) {
    const { zoned, zoneless, ordered, orders } = profile;
    if (!conventions.options.dateOrder && orders[bestOrders(profile)[0]].count < ordered.count) {
      return textBecause(ordered, 'and the other dates fit no one order of day and month');
    }
    if (zoned.count && zoneless.count && !conventions.options.timeZone) {
      return textBecause(
        zoneless,
        'has no offset though other times have one',
        `Give it one with ${option('timeZone')}.`,
      );
    }
    // An ambiguous order stops the import here, before a table is made for it.
    conventions.orderOf(profile, column);
    if (!profile.hasClock) return { kind: 'date' };
    return { kind: `timestamp${zoned.count ? 'tz' : ''}${profile.hasNanoseconds ? '_ns' : ''}` };
  }
  const { codes, marks, exponents } = profile;
  // With no plain number beside them, (1) and (2) are more likely labels.
  if (profile.accounting.count === total) return STRING;
  if (profile.addresses.count === total && !conventions.options.decimalMark) {
    return textBecause(
      numbers,
      'looks like an address or a phone number',
      `If it is an amount, give ${option('decimalMark')}.`,
    );
  }
  if (codes.count) return textBecause(codes, 'would lose its leading characters as a number');
  if (marks['.'].count && marks[','].count && !conventions.options.decimalMark) {
    return textBecause(
      marks[','],
      `and ${describeValue(marks['.'].text)} (line ${marks['.'].line}) differ in their decimal mark`,
    );
  }
  const range = profile.ranges[conventions.markOf(profile, column)];
  const type = range.type(narrow);
  if (type && /^[2-5]\d{4}([.,]\d+)?$/.test(numbers.text) && DATE_NAME.test(column)) {
    const mend = 'If the column holds dates, format its cells as dates and save again.';
    conventions.tell(
      column,
      numbers,
      `was read as a number, but may be a spreadsheet's serial number for a date. ${mend}`,
    );
  }
  if (type?.kind === 'double' && !range.hasFraction && /[.,]0$/.test(numbers.text)) {
    conventions.tell(
      column,
      numbers,
      `has a decimal mark, so the column is a double though all its numbers are whole. Give ${option('types')} to make it a long.`,
    );
  }
  if (type && exponents.count) conventions.tell(column, exponents, 'was read as a number with an exponent.');
  return type ?? textBecause(numbers, 'and the other numbers fit no number type with all their digits');
}
