import { parseDecimal } from '../../../spec/decimal.js';
import { hasZone, type IcebergType, isTimestamp } from '../../../spec/types.js';
import { refuseValue } from '../../../spec/values.js';
import type { OptionWords } from '../option-words.js';
import type { DateOrder, DecimalMark } from '../options.js';
import { readBoolean } from './booleans.js';
import { distinctReadings, readClock, readMoment } from './dates.js';
import { isFiniteText, readNumber, survivesAsDouble } from './numbers.js';

export interface Spelling {
  readonly mark?: DecimalMark;
  readonly order?: DateOrder;
  /** For times that have none, where the column has a zone. */
  readonly offset?: string;
  readonly onRounded?: () => void;
  /** Left out for text that is not from a file, where the options of an import are no help. */
  readonly option?: OptionWords;
}

const MAY_BE_GROUPED = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

/** A sentence to append, where options can be given. */
export function advice({ option }: Spelling, words: (option: OptionWords) => string): string {
  return option ? `. ${words(option)}` : '';
}

function mend(option: OptionWords): string {
  return `Mend it, or give ${option('nullValues')} if it stands for a missing value, or ${option('skipLines')} if the line holds no data`;
}

/** Text as a value that a write accepts for a primitive type. */
export function textToValue(given: string, type: IcebergType, spelling: Spelling): unknown {
  if (type.kind === 'string') return given;
  const text = given.trim();
  if (type.kind === 'date' || isTimestamp(type)) return toMoment(text, type, spelling);
  switch (type.kind) {
    case 'boolean':
      if (text === '0' || text === '1') return text === '1';
      return (
        readBoolean(text) ?? refuseValue(type, text, `write true or false, yes or no, 1 or 0${advice(spelling, mend)}`)
      );
    case 'int':
    case 'long':
    case 'float':
    case 'double':
    case 'decimal': {
      if (!spelling.mark && (type.kind === 'int' || type.kind === 'long') && MAY_BE_GROUPED.test(text)) {
        const settle = advice(spelling, (option) => `Give ${option('decimalMark')}`);
        return refuseValue(type, text, `its mark may separate thousands or decimals${settle}`);
      }
      const number = readNumber(text, spelling.mark);
      if (number !== undefined) return numberToValue(number, type, spelling);
      const mark = spelling.mark ?? '.';
      const hasOtherMark = readNumber(text, mark === '.' ? ',' : '.') !== undefined;
      const why = hasOtherMark
        ? `the column's decimal mark is "${mark}"${advice(spelling, (option) => `Give ${option('decimalMark')} for another`)}`
        : `it is not a number${advice(spelling, mend)}`;
      return refuseValue(type, text, why);
    }
    case 'time':
      return readClock(text) ?? refuseValue(type, text, `write a time such as 22:31:08${advice(spelling, mend)}`);
    case 'binary':
    case 'fixed':
    case 'geometry':
    case 'geography': {
      const hex = text.replace(/^[0\\]x/, '');
      if (hex.length % 2 === 0 && !/[^0-9a-f]/i.test(hex)) return Buffer.from(hex, 'hex');
      return refuseValue(type, text, 'write bytes in hexadecimal, such as 00ff');
    }
    default:
      return text;
  }
}

/** `number` is spelled as `readNumber` gives it. */
export function numberToValue(number: string, type: IcebergType, spelling: Spelling): unknown {
  if (type.kind === 'decimal') return number;
  if (type.kind === 'int' || type.kind === 'long') {
    const parsed = parseDecimal(number, 0);
    if (!parsed?.exact) return refuseValue(type, number, 'it is not a whole number');
    if (BigInt.asIntN(type.kind === 'int' ? 32 : 64, parsed.floor) === parsed.floor) return parsed.floor;
    return refuseValue(
      type,
      number,
      `it is too large${type.kind === 'int' ? advice(spelling, (option) => `Give ${option('evolveSchema', true)} to make the column a long`) : ''}`,
    );
  }
  const value = Number(number);
  if (isFiniteText(number) && !Number.isFinite(value)) return refuseValue(type, number, 'it is too large');
  if (type.kind === 'float' || survivesAsDouble(number)) return value;
  if (/^-?\d+$/.test(number)) {
    return BigInt(value) === BigInt(number)
      ? value
      : refuseValue(type, number, 'it would lose digits; use a long or decimal column');
  }
  spelling.onRounded?.();
  return value;
}

function toMoment(text: string, type: IcebergType, spelling: Spelling): string {
  const { order, offset } = spelling;
  const moment = readMoment(text);
  if (!moment) {
    const isSerial = /^\d{5}([.,]\d+)?$/.test(text);
    const why = isSerial
      ? "it seems to be a spreadsheet's serial number. Format the cells as dates, and save again"
      : `it is not a date of the calendar${advice(spelling, mend)}`;
    return refuseValue(type, text, why);
  }
  const readings = distinctReadings(moment);
  const date = moment.date ?? (order ? moment.readings?.[order] : readings.length === 1 ? readings[0] : undefined);
  if (!date) {
    const why = order ? `the column's dates are in the order ${order}` : 'it is ambiguous';
    return refuseValue(type, text, why + advice(spelling, (option) => `Give the order with ${option('dateOrder')}`));
  }
  if (type.kind === 'date') {
    return /[1-9]/.test(`${moment.clock}${moment.offset}`) ? refuseValue(type, text, 'it has a time of day') : date;
  }
  const zone = moment.offset ?? (hasZone(type) ? offset : '');
  if (zone === undefined) {
    const give = advice(spelling, (option) => `Give ${option('timeZone', 'UTC')}, or one such as +02:00`);
    return refuseValue(type, text, `it has no offset${give}`);
  }
  return `${date}T${moment.clock ?? '00:00:00'}${zone}`;
}
