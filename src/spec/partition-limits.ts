// Two transforms can give a value that their result type cannot hold: `truncate` near the least number, and `hour` some
// 245,000 years from now. Java lets those wrap around, and so tables hold partition values that must be read with care.
import { decimalByteWidth } from './decimal.js';
import { floorDivide } from './temporal.js';
import type { IcebergType } from './types.js';

/** What is left of a value in the bytes that a manifest has for its type. */
export function wrapAround(type: IcebergType, exact: bigint): number | bigint {
  if (type.kind === 'int') return Number(BigInt.asIntN(32, exact));
  return BigInt.asIntN(type.kind === 'decimal' ? decimalByteWidth(type.precision) * 8 : 64, exact);
}

const INTEGERS = [32, 64].map((bits) => ({ bits, least: -(2n ** BigInt(bits - 1)) }));
/** Beyond nine digits, a decimal's bytes have room for any width. */
const DECIMALS = Array.from({ length: 9 }, (_, index) => ({
  bits: decimalByteWidth(index + 1) * 8,
  least: 1n - 10n ** BigInt(index + 1),
}));

export interface WrappedValue {
  readonly exact: bigint;
  readonly stored: bigint;
}

/** Only a type's lowest partition can wrap. Files may be from when the column had any narrower type. */
export function wrappedTruncations(source: IcebergType, width: number): WrappedValue[] {
  const ranges =
    source.kind === 'decimal' ? DECIMALS.slice(0, source.precision) : INTEGERS.slice(0, source.kind === 'int' ? 1 : 2);
  return ranges.flatMap(({ bits, least }) => {
    const exact = floorDivide(least, BigInt(width)) * BigInt(width);
    const stored = BigInt.asIntN(bits, exact);
    return stored === exact ? [] : [{ exact, stored }];
  });
}

/** A stored hour that is this far from 1970, or further, may have wrapped around from the other side. */
export const NEAREST_WRAPPED_HOUR = 2 ** 32 - Math.ceil(2 ** 63 / 3_600_000_000);

/** With a greater width, Java's remainder of an int overflows, for ordinary values too. */
export const WIDEST_SOUND_TRUNCATION = 2 ** 30;
