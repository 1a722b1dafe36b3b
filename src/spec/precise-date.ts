import { ValidationError } from '../support/errors.js';
import { floorDivide } from './temporal.js';

/**
 * A `Date` with digits below the millisecond. Scans return one wherever a plain `Date` would lose them.
 *
 * @example
 * new PreciseDate(Date.UTC(2026, 7, 3), 456_000).toISOString(); // '2026-08-03T00:00:00.000456Z'
 */
export class PreciseDate extends Date {
  /** Nanoseconds past the millisecond, from 0 to 999,999. */
  declare readonly subMillisecondNanoseconds: number;

  constructor(epochMilliseconds: number, subMillisecondNanoseconds = 0) {
    super(epochMilliseconds);
    if (subMillisecondNanoseconds >>> 0 !== subMillisecondNanoseconds || subMillisecondNanoseconds > 999_999) {
      throw new ValidationError('The nanoseconds of a PreciseDate must be an integer from 0 to 999999.');
    }
    this.subMillisecondNanoseconds = subMillisecondNanoseconds;
  }

  static fromEpochNanoseconds(nanoseconds: bigint): PreciseDate {
    const milliseconds = floorDivide(nanoseconds, 1_000_000n);
    return new PreciseDate(Number(milliseconds), Number(nanoseconds - milliseconds * 1_000_000n));
  }

  get epochNanoseconds(): bigint {
    return epochNanosOf(this);
  }

  override toISOString(): string {
    const digits = String(this.subMillisecondNanoseconds).padStart(6, '0');
    return `${super.toISOString().slice(0, -1)}${digits.endsWith('000') ? digits.slice(0, 3) : digits}Z`;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toISOString();
  }
}

/** Read by its field, so that a `PreciseDate` from another copy of this package keeps its digits. */
export function subMillisecondsOf(date: Date): number {
  return (date as Partial<PreciseDate>).subMillisecondNanoseconds ?? 0;
}

export function epochNanosOf(date: Date): bigint {
  return BigInt(date.getTime()) * 1_000_000n + BigInt(subMillisecondsOf(date));
}
