// How a file spells numbers and dates. A column's own values decide, then the other columns; the rest is asked for.
import { type IcebergType, isFloatingPoint, isTimestamp } from '../../../spec/types.js';
import { InvalidDataError, located } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import { describePosition, type ReadContext } from '../file-reader.js';
import { DATE_ORDERS, type DateOrder, type DecimalMark } from '../options.js';
import { distinctReadings, type Moment, readMoment } from './dates.js';
import { readNumber } from './numbers.js';
import { NULL_LIKE, type Tally, type TextProfile } from './profile.js';
import type { Spelling } from './text-to-value.js';

const ORDER_NAMES = { dmy: 'day, month, year', mdy: 'month, day, year', ymd: 'year, month, day' };

export interface ProfiledColumn {
  readonly profile: TextProfile;
  /** What the column is read as, once that is known. */
  readonly type?: IcebergType;
}

export class Conventions {
  readonly #file: string;
  readonly #context: ReadContext;
  readonly #mayBeExported: boolean;
  /** Whether every column that is not text is spelled as programs do: no grouped digits, and no 25.04.2026. */
  readonly #isPlain: boolean;
  readonly #marks = new Set<DecimalMark>();
  /** Of columns that are read as text. There 1.1 may be an item or a day, but 1.234,50 is still an amount. */
  readonly #marksInText = new Set<DecimalMark>();
  readonly #orders = new Set<DateOrder>();

  /** `mayBeExported` is for the formats in which icecore itself writes numbers as text. */
  constructor(file: string, columns: readonly ProfiledColumn[], context: ReadContext, mayBeExported = false) {
    this.#file = file;
    this.#context = context;
    this.#mayBeExported = mayBeExported;
    this.#isPlain = columns.every(
      ({ profile: { grouped, ordered, marks, eitherMark }, type }) =>
        type?.kind === 'string' || [grouped, ordered, marks[','], eitherMark[',']].every(({ count }) => count === 0),
    );
    for (const column of columns) {
      const { numbers, dates, marks, bothMarks, addresses, total } = column.profile;
      const [point, comma] = [marks['.'].count > 0, marks[','].count > 0];
      if ((numbers.count - addresses.count) * 2 > total && point !== comma) {
        if (holdsAmounts(column, context)) this.#marks.add(point ? '.' : ',');
        else if (bothMarks.count > 0) this.#marksInText.add(point ? '.' : ',');
      }
      const orders = bestOrders(column.profile);
      if (dates.count * 2 > total && orders.length === 1) this.#orders.add(orders[0]);
    }
  }

  get options() {
    return this.#context.options;
  }

  get option() {
    return this.#context.option;
  }

  /** Says something of a column, by an example from it. */
  tell(column: string, example: Tally, what: string): void {
    this.#context.notice(this.#about(column, example, what));
  }

  spellingOf(profile: TextProfile | undefined, type: IcebergType, column: string): Spelling {
    const { decimalMark, dateOrder, timeZone } = this.options;
    const isNumber = isNumeric(type);
    if (profile?.codes.count && isNumber) {
      this.tell(
        column,
        profile.codes,
        `was read as a number, as the column is one, and so loses its leading characters.`,
      );
    }
    if (profile?.accounting.count && isNumber)
      this.tell(column, profile.accounting, 'was read as negative, and the rest alike.');
    const mark = profile && isNumber ? this.markOf(profile, column, type) : decimalMark;
    const order = profile && (type.kind === 'date' || isTimestamp(type)) ? this.orderOf(profile, column) : dateOrder;
    const onRounded = () =>
      this.#context.notice(
        `${this.#file}: column ${describeValue(column)} has numbers with more digits than a double keeps. They were rounded.`,
      );
    return { mark, order, offset: timeZone?.replace(/^utc$/i, 'Z'), onRounded, option: this.option };
  }

  /** `type` is that of the column, where it has one already. */
  markOf(profile: TextProfile, column: string, type?: IcebergType): DecimalMark {
    const { marks, eitherMark, grouped } = profile;
    if (this.options.decimalMark) return this.options.decimalMark;
    const unclear = eitherMark[','].count ? eitherMark[','] : eitherMark['.'];
    let mark: DecimalMark = marks[','].count > marks['.'].count ? ',' : '.';
    const isUnsettled = unclear.count > 0 && !marks[mark].count;
    if (isUnsettled) {
      const fitsType = type !== undefined && this.#isPlain && isAsExported(profile, type);
      // An export's text says nothing about its numbers.
      const ignoresText = this.#marks.size > 0 || (fitsType && this.#mayBeExported);
      const evidence = ignoresText ? this.#marks : this.#marksInText;
      if (evidence.size === 1) [mark] = evidence;
      else if (evidence.size === 0 && fitsType) {
        this.tell(column, unclear, `was read as a fraction, as the column is a ${type.kind}, and the rest alike.`);
        return mark;
      } else throw this.#unclearMark(unclear, column);
    }
    if (isUnsettled && mark === '.' && unclear === eitherMark['.'] && profile.hasPaddedFraction) {
      const mend = `Give ${this.option('decimalMark', ',')} if it separates thousands.`;
      this.tell(column, unclear, `was read with a decimal point, as another column has one. ${mend}`);
    }
    const examples = [eitherMark[','], marks[','], ...(mark === ',' ? [unclear] : []), grouped];
    const example = examples.find((tally) => tally.count > 0);
    const number = example && readNumber(example.text, mark);
    if (example && number)
      this.tell(column, example, `was read as ${number}, and the rest alike (${this.option('decimalMark', mark)}).`);
    return mark;
  }

  #unclearMark(unclear: Tally, column: string): Error {
    const choice = (mark: DecimalMark) =>
      `${this.option('decimalMark', mark)} to read ${readNumber(unclear.text, mark)}`;
    const what = `is ambiguous: its mark may separate thousands or decimals. Give ${choice('.')}, or ${choice(',')}.`;
    return this.#refusal(column, unclear, what);
  }

  orderOf(profile: TextProfile, column: string): DateOrder | undefined {
    const { ordered, eitherOrder, shortYears } = profile;
    if (shortYears.count) this.tell(column, shortYears, 'has a two-digit year. Those were read as 1969 to 2068.');
    if (this.options.dateOrder || !ordered.count) return this.options.dateOrder;
    const best = bestOrders(profile);
    if (!eitherOrder.count) return best[0];
    const fromFile = this.#orders.size === 1 ? best.find((order) => this.#orders.has(order)) : undefined;
    const order = best.length === 1 ? best[0] : (fromFile ?? (profile.allDotted ? 'dmy' : undefined));
    if (order) {
      this.tell(
        column,
        eitherOrder,
        `was read as ${ORDER_NAMES[order]}, and the rest alike (${this.option('dateOrder', order)}).`,
      );
      return order;
    }
    const dates = distinctReadings(readMoment(eitherOrder.text) as Moment).join(' or ');
    const choices = best.map((each) => `${this.option('dateOrder', each)} (${ORDER_NAMES[each]})`).join(' or ');
    throw this.#refusal(column, eitherOrder, `is ambiguous: it may be ${dates}. Give ${choices}.`);
  }

  #refusal(column: string, example: Tally, what: string): Error {
    const position = { file: this.#file, line: example.line, column };
    return located(new InvalidDataError(this.#about(column, example, what)), position);
  }

  #about(column: string, { line, text }: Tally, what: string): string {
    return `${describePosition(this.#file, line, column)}: ${describeValue(text)} ${what}`;
  }
}

function isNumeric({ kind }: IcebergType): boolean {
  return ['int', 'long', 'float', 'double', 'decimal'].includes(kind);
}

/** Whether the column is read as numbers, or in a new table would be but for an `n/a`. */
function holdsAmounts({ profile, type }: ProfiledColumn, { tableColumns }: ReadContext): boolean {
  if (type && isNumeric(type)) return true;
  const { numbers, others, codes, total } = profile;
  if (codes.count > 0) return false;
  if (numbers.count === total) return !type;
  return (!type || !tableColumns) && NULL_LIKE.test(others.text);
}

/** What is exported must import again: a double with no zero at its end, or a decimal with all its three places. */
function isAsExported({ numbers, eitherMark, hasPaddedFraction }: TextProfile, type: IcebergType): boolean {
  if (eitherMark[','].count > 0) return false;
  if (type.kind === 'decimal') return type.scale === 3 && eitherMark['.'].count === numbers.count;
  return isFloatingPoint(type) && !hasPaddedFraction;
}

/** The orders that fit the most dates. */
export function bestOrders({ orders }: TextProfile): DateOrder[] {
  const most = Math.max(...DATE_ORDERS.map((order) => orders[order].count));
  return DATE_ORDERS.filter((order) => orders[order].count === most);
}
