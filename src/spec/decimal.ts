import { fromHex, toHex } from '../support/bytes.js';
import { InvalidDataError } from '../support/errors.js';
import { floorDivide } from './temporal.js';

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The greatest integer at or below some number, and whether it is that number. */
export interface Floored {
  readonly floor: bigint;
  readonly exact: boolean;
}

export function floorOfQuotient(value: bigint, divisor: bigint): Floored {
  const floor = floorDivide(value, divisor);
  return { floor, exact: floor * divisor === value };
}

/** The number that the text spells, times 10^scale; `undefined` if it spells none. */
export function parseDecimal(text: string, scale: number): Floored | undefined {
  const match = text.length > 1000 ? null : /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?$/.exec(text);
  if (!match) return undefined;
  const fraction = match[3] ?? '';
  const digits = BigInt(`${match[1] === '-' ? '-' : ''}0${match[2]}${fraction}`);
  const shift = scale + Number(match[4] ?? 0) - fraction.length;
  if (shift >= 0) return { floor: digits * 10n ** BigInt(shift), exact: true };
  return floorOfQuotient(digits, 10n ** BigInt(-shift));
}

/** The fewest bytes that hold every decimal of this precision. */
export function decimalByteWidth(precision: number): number {
  return Math.ceil((precision * Math.log2(10) + 1) / 8);
}

/** Big-endian two's complement, in `width` bytes or else the fewest. */
export function bigIntToBytes(value: bigint, width?: number): Uint8Array {
  let length = width ?? 1;
  while (width === undefined && BigInt.asIntN(length * 8, value) !== value) length++;
  if (BigInt.asIntN(length * 8, value) !== value)
    throw new InvalidDataError(`A decimal with the digits ${value} does not fit in ${length} bytes. Widen its column.`);
  const hex = BigInt.asUintN(length * 8, value).toString(16);
  return fromHex(hex.padStart(length * 2, '0'));
}

export function bigIntFromBytes(bytes: Uint8Array): bigint {
  return bytes.length === 0 ? 0n : BigInt.asIntN(bytes.length * 8, BigInt(`0x${toHex(bytes)}`));
}
