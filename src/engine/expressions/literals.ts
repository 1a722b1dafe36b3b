// A filter's literals as values of their column's type. A literal that the type cannot hold still has a place in its order.
import { type Datum, unitsPerDay } from '../../spec/datum.js';
import { type Floored, floorOfQuotient, parseDecimal } from '../../spec/decimal.js';
import { NANOS_PER_DAY, parseTimeNanos, parseTimestamp } from '../../spec/temporal.js';
import { type IcebergType, isFloatingPoint, isTimestamp } from '../../spec/types.js';
import { refuseValue, toDatum, toEpochNanos } from '../../spec/values.js';
import { fromHex } from '../../support/bytes.js';
import { NumberText } from './parse.js';

/** A literal is a value of the type, lies just above one, or lies below them all. */
export type Position = { readonly at: Datum } | { readonly above: Datum } | 'below-all';

export function positionOf(type: IcebergType, literal: unknown): Position {
  if (isFloatingPoint(type)) return floatPosition(type, literal);
  const floored = integerOf(type, literal);
  if (!floored) return { at: toDatum(type, plainValue(type, literal)) };
  const isNarrow = type.kind === 'int' || type.kind === 'date';
  const limit = type.kind === 'decimal' ? 10n ** 38n : 2n ** (isNarrow ? 31n : 63n);
  if (floored.floor < -limit) return 'below-all';
  const floor = floored.floor < limit ? floored.floor : limit - 1n;
  const datum = isNarrow ? Number(floor) : floor;
  return floored.exact && floor === floored.floor ? { at: datum } : { above: datum };
}

function numberText(literal: unknown): string | undefined {
  if (literal instanceof NumberText) return literal.text;
  if (typeof literal === 'number' && Math.abs(literal) === Number.POSITIVE_INFINITY)
    return literal > 0 ? '1e99' : '-1e99';
  return ['number', 'bigint', 'string'].includes(typeof literal) ? String(literal) : undefined;
}

function floatPosition(type: IcebergType, literal: unknown): Position {
  const text = numberText(literal);
  const isNumeric =
    typeof literal === 'number' || (text !== undefined && (parseDecimal(text, 0) || /^[+-]?Infinity$/.test(text)));
  const value = typeof literal === 'number' ? literal : Number(text);
  if (!isNumeric) return refuseValue(type, literal, 'give a number');
  if (Number.isNaN(value)) return refuseValue(type, literal, 'to find NaN, use isNan() or IS NAN');
  const rounded = type.kind === 'float' ? Math.fround(value) : value;
  if (Number.isFinite(rounded) || !Number.isFinite(value)) return { at: rounded };
  return { above: value > 0 ? Math.fround(3.4028234e38) : Number.NEGATIVE_INFINITY };
}

/** For the types that are stored as integers. */
function integerOf(type: IcebergType, literal: unknown): Floored | undefined {
  const isTemporal = type.kind === 'date' || type.kind === 'time' || isTimestamp(type);
  const isNumeric = type.kind === 'int' || type.kind === 'long' || type.kind === 'decimal';
  // As in PyIceberg, a bare number stands for a date's days or a timestamp's own units.
  if (isNumeric || (isTemporal && (literal instanceof NumberText || typeof literal === 'bigint'))) {
    if (type.kind === 'long' && Number.isInteger(literal) && !Number.isSafeInteger(literal)) {
      refuseValue(type, literal, 'a number this large has lost digits; give a bigint');
    }
    return (
      parseDecimal(numberText(literal) ?? '', type.kind === 'decimal' ? type.scale : 0) ??
      refuseValue(type, literal, 'give a number')
    );
  }
  if (!isTemporal) return undefined;
  if (type.kind === 'time') {
    const nanos = typeof literal === 'string' ? parseTimeNanos(literal) : undefined;
    return floorOfQuotient(BigInt(nanos ?? refuseValue(type, literal, "give text such as '22:31:08'")), 1000n);
  }
  const parsed = typeof literal === 'string' ? parseTimestamp(literal) : undefined;
  if (type.kind === 'date' && !parsed && !(literal instanceof Date))
    refuseValue(type, literal, "give text such as '2026-08-03'");
  // A day alone means its midnight in UTC.
  const nanos = parsed && !parsed.hasTime ? parsed.nanos : toEpochNanos(type, literal);
  return floorOfQuotient(nanos, type.kind === 'date' ? NANOS_PER_DAY : NANOS_PER_DAY / unitsPerDay(type));
}

function plainValue(type: IcebergType, literal: unknown): unknown {
  if (literal instanceof NumberText) return Number(literal.text);
  if (typeof literal !== 'string') return literal;
  if (type.kind === 'boolean' && /^(true|false)$/i.test(literal)) return literal.toLowerCase() === 'true';
  const isHex =
    (type.kind === 'binary' || type.kind === 'fixed') && /^[0-9a-f]*$/i.test(literal) && literal.length % 2 === 0;
  return isHex ? fromHex(literal) : literal;
}
