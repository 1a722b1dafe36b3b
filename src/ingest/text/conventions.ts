// How a file spells numbers and dates. A column's own values decide, then the other columns; the rest is asked for.
import { type IcebergType, isTimestamp } from '../../spec/types.js';
import { InvalidDataError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { describePosition, type ReadContext } from '../file-reader.js';
import { DATE_ORDERS, type DateOrder, type DecimalMark } from '../options.js';
import { distinctReadings, type Moment, readMoment } from './dates.js';
import { readNumber } from './numbers.js';
import type { Tally, TextProfile } from './profile.js';
import type { Spelling } from './text-to-value.js';

const ORDER_NAMES = { dmy: 'day, month, year', mdy: 'month, day, year', ymd: 'year, month, day' };

export class Conventions {
  readonly #file: string;
  readonly #context: ReadContext;
  readonly #semicolons: boolean;
  readonly #marks = new Set<DecimalMark>();
  readonly #orders = new Set<DateOrder>();

  /** Spreadsheets separate cells by `semicolons` where the decimal mark is a comma. */
  constructor(file: string, profiles: readonly TextProfile[], context: ReadContext, semicolons = false) {
    this.#file = file;
    this.#context = context;
    this.#semicolons = semicolons;
    for (const profile of profiles) {
      const { numbers, dates, marks, total } = profile;
      const [point, comma] = [marks['.'].count > 0, marks[','].count > 0];
      if (numbers.count * 2 > total && point !== comma) this.#marks.add(point ? '.' : ',');
      const orders = bestOrders(profile);
      if (dates.count * 2 > total && orders.length === 1) this.#orders.add(orders[0]);
    }
  }

  get options() {
    return this.#context.options;
  }

  /** Says something of a column, by an example from it. */
  tell(column: string, example: Tally, what: string): void {
    this.#context.notice(this.#about(column, example, what));
  }

  spellingOf(profile: TextProfile | undefined, type: IcebergType, column: string): Spelling {
    const { decimalMark, dateOrder, timeZone } = this.options;
    const isNumber = ['int', 'long', 'float', 'double', 'decimal'].includes(type.kind);
    if (profile?.codes.count && isNumber) {
      this.tell(
        column,
        profile.codes,
        `was read as a number, as the column is one, and so loses its leading characters.`,
      );
    }
    if (profile?.accounting.count && isNumber)
      this.tell(column, profile.accounting, 'was read as negative, and the rest alike.');
    const mark = profile && isNumber ? this.markOf(profile, column) : decimalMark;
    const order = profile && (type.kind === 'date' || isTimestamp(type)) ? this.orderOf(profile, column) : dateOrder;
    const onRounded = () =>
      this.#context.notice(
        `${this.#file}: column ${describeValue(column)} has numbers with more digits than a double keeps. They were rounded.`,
      );
    return { mark, order, offset: timeZone?.replace(/^utc$/i, 'Z'), onRounded };
  }

  markOf(profile: TextProfile, column: string): DecimalMark {
    const { marks, eitherMark, grouped } = profile;
    if (this.options.decimalMark) return this.options.decimalMark;
    const unclear = eitherMark[','].count ? eitherMark[','] : eitherMark['.'];
    let mark: DecimalMark = marks[','].count > marks['.'].count ? ',' : '.';
    if (unclear.count && !marks[mark].count) mark = this.#markFromFile(unclear, column);
    const examples = [eitherMark[','], marks[','], ...(mark === ',' ? [unclear] : []), grouped];
    const example = examples.find((tally) => tally.count > 0);
    const number = example && readNumber(example.text, mark);
    if (example && number)
      this.tell(column, example, `was read as ${number}, and the rest alike (--decimal-mark "${mark}").`);
    return mark;
  }

  #markFromFile(unclear: Tally, column: string): DecimalMark {
    const [point, comma] = [this.#marks.has('.'), this.#marks.has(',')];
    const hasComma = unclear.text.includes(',');
    if (point && !comma) return '.';
    if (comma && !point && (hasComma || this.#semicolons)) return ',';
    if (!comma && !hasComma && !this.#semicolons) return '.';
    const [a, b] = [readNumber(unclear.text, '.'), readNumber(unclear.text, ',')];
    const what = `is ambiguous: its mark may separate thousands or decimals. Give --decimal-mark "." to read ${a}, or --decimal-mark "," to read ${b}.`;
    throw new InvalidDataError(this.#about(column, unclear, what));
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
      this.tell(column, eitherOrder, `was read as ${ORDER_NAMES[order]}, and the rest alike (--date-order ${order}).`);
      return order;
    }
    const dates = distinctReadings(readMoment(eitherOrder.text) as Moment).join(' or ');
    const flags = best.map((each) => `--date-order ${each} (${ORDER_NAMES[each]})`).join(' or ');
    throw new InvalidDataError(this.#about(column, eitherOrder, `is ambiguous: it may be ${dates}. Give ${flags}.`));
  }

  #about(column: string, { line, text }: Tally, what: string): string {
    return `${describePosition(this.#file, line, column)}: ${describeValue(text)} ${what}`;
  }
}

/** The orders that fit the most dates. */
export function bestOrders({ orders }: TextProfile): DateOrder[] {
  const most = Math.max(...DATE_ORDERS.map((order) => orders[order].count));
  return DATE_ORDERS.filter((order) => orders[order].count === most);
}
