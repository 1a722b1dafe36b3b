import { toHex } from '../../support/bytes.js';

const DAYS_PER_400_YEARS = 146_097;

export function formatDate(days: number): string {
  const cycles = Math.floor(days / DAYS_PER_400_YEARS);
  const date = new Date((days - cycles * DAYS_PER_400_YEARS) * 86_400_000);
  const year = date.getUTCFullYear() + cycles * 400;
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return sign + String(Math.abs(year)).padStart(4, '0') + date.toISOString().slice(4, 10);
}

export function formatTime(value: bigint, digits = 6): string {
  const unit = 10n ** BigInt(digits);
  const clock = new Date(Number(value / unit) * 1000).toISOString().slice(11, 19);
  return `${clock}.${String(value % unit).padStart(digits, '0')}`;
}

export function formatTimestamp(value: bigint, digits: 6 | 9, zoned: boolean): string {
  const day = 86_400n * 10n ** BigInt(digits);
  const time = ((value % day) + day) % day;
  return `${formatDate(Number((value - time) / day))}T${formatTime(time, digits)}${zoned ? '+00:00' : ''}`;
}

export function formatDecimal(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return (unscaled < 0n ? '-' : '') + (scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
}

export function formatUuid(bytes: Uint8Array): string {
  return toHex(bytes).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
