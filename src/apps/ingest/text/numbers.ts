import { parseDecimal } from '../../../spec/decimal.js';
import type { IcebergType } from '../../../spec/types.js';
import type { DecimalMark } from '../options.js';

export const POWERS_OF_TEN = Array.from({ length: 16 }, (_, exponent) => Number(`1e${exponent}`));

const PLAIN = /^-?(?=\.?\d)\d*(?:\.\d*)?(?:[eE][+-]?\d{1,3})?$/;
const NOT_FINITE = /^([+-]?)(?:(nan)|inf(?:inity)?)$/i;

/** Digits in groups of three, or in India's twos before the last three. */
function spelledWith(mark: string, separators: string): RegExp {
  const grouped = `[1-9]\\d{0,2}([${separators} \u00a0\u202f\u2009'\u2019])(?:(?:\\d{3}\\3)*|(?:\\d\\d\\3)+)\\d{3}`;
  return new RegExp(`^([+\u2212-]?)(?=[${mark}]?\\d)(\\d*|${grouped})(?:[${mark}](\\d*))?([eE][+-]?\\d{1,3})?$`);
}

const SPELLED = { '.': spelledWith('.', ','), ',': spelledWith(',', '.') };

/** The number as JavaScript spells it, with every digit. Without a mark, only that spelling is read. */
export function readNumber(text: string, mark?: DecimalMark): string | undefined {
  if (text.length > 900) return undefined;
  if (mark !== ',' && PLAIN.test(text)) return text;
  const special = NOT_FINITE.exec(text);
  if (special) return special[2] ? 'NaN' : `${special[1] === '-' ? '-' : ''}Infinity`;
  const match = mark && SPELLED[mark].exec(withPlainSigns(text));
  if (!match) return undefined;
  const [, sign, whole, separator, fraction, exponent = ''] = match;
  const digits = separator ? whole.replaceAll(separator, '') : whole;
  return `${sign && sign !== '+' ? '-' : ''}${digits}${fraction === undefined ? '' : `.${fraction}`}${exponent}`;
}

/** Accounts write a negative as (12.50) or 12.50-, and East Asian keyboards type full-width digits. */
function withPlainSigns(text: string): string {
  const narrow = /[\uff0b-\uff19]/.test(text) ? text.normalize('NFKC') : text;
  return hasAccountingSign(narrow) ? `-${narrow.slice(narrow[0] === '(' ? 1 : 0, -1)}` : narrow;
}

export function hasAccountingSign(text: string): boolean {
  return text[0] === '(' ? text.endsWith(')') : text.length > 1 && text.endsWith('-');
}

export function isFiniteText(number: string): boolean {
  return number !== 'NaN' && !number.endsWith('Infinity');
}

function significantDigits(number: string): string {
  return number.replace(/[eE].*|[-.]/g, '').replace(/^0+|0+$/g, '');
}

/** Whether the nearest double prints as the same number. */
export function survivesAsDouble(number: string): boolean {
  if (!isFiniteText(number) || (number.length <= 15 && !/[eE]/.test(number))) return true;
  const printed = String(Number(number));
  return printed === number || significantDigits(printed) === significantDigits(number);
}

/** What a type needs to hold a set of numbers. */
export class NumberRange {
  /** Whether any is written as a fraction, as 1.0 is, and whether any is one. */
  fractional = false;
  hasFraction = false;
  notFinite = false;
  beyondInt = false;
  beyondLong = false;
  beyondDouble = false;
  wholeDigits = 1;
  scale = 0;

  /** A number of at most 15 digits. */
  addShort(wholeDigits: number, scale: number, unscaled: number): void {
    if (wholeDigits > this.wholeDigits) this.wholeDigits = wholeDigits;
    if (scale > this.scale) this.scale = scale;
    if (scale > 0 && !this.hasFraction) this.hasFraction = unscaled % POWERS_OF_TEN[scale] !== 0;
    if (scale > 0) this.fractional = true;
    else if (unscaled > 2147483647 || unscaled < -2147483648) this.beyondInt = true;
  }

  /** A number as `readNumber` gives it. */
  add(number: string): void {
    const parts = /^-?0*(\d*)(?:\.(\d*))?(?:[eE](.+))?$/.exec(number);
    if (!parts) {
      this.fractional = this.notFinite = true;
      return;
    }
    const exponent = Number(parts[3] ?? 0);
    this.wholeDigits = Math.max(this.wholeDigits, parts[1].length + exponent);
    this.scale = Math.max(this.scale, (parts[2]?.length ?? 0) - exponent);
    this.hasFraction ||= !Number.isInteger(Number(number));
    this.beyondDouble ||= !survivesAsDouble(number);
    if (parts[2] !== undefined || parts[3] !== undefined) this.fractional = true;
    else if (parts[1].length > 9) {
      const value = parseDecimal(number, 0)?.floor ?? 0n;
      this.beyondInt ||= BigInt.asIntN(32, value) !== value;
      this.beyondLong ||= BigInt.asIntN(64, value) !== value;
    }
  }

  /** `undefined` if no number type keeps every digit. */
  type(narrow: boolean): IcebergType | undefined {
    if (!this.fractional && !this.beyondLong) return { kind: narrow && !this.beyondInt ? 'int' : 'long' };
    if (this.fractional && !this.beyondDouble) return { kind: 'double' };
    if (this.notFinite || this.wholeDigits + this.scale > 38) return undefined;
    return { kind: 'decimal', precision: 38, scale: this.scale };
  }
}
