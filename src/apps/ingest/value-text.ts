import { valueToJson } from '../../columns/convert/row-json.js';
import type { IcebergType } from '../../spec/types.js';
import { toHex } from '../../support/bytes.js';

/** A value that is not null, as the text of a cell. Timestamps are given as strings. */
export function valueToText(value: unknown, type: IcebergType): string {
  if (typeof value === 'string') return value;
  if (value instanceof Uint8Array) return toHex(value);
  if (typeof value !== 'number' || Object.is(value, -0)) return valueToJson(value, type);
  for (let digits = 6; type.kind === 'float' && digits < 10; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}
