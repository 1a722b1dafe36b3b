// Java parses the default of every field of every schema as it loads a table, and is strict about their form.
import { IcebergError } from '../../support/errors.js';
import { type Json, type JsonObject, spellNumber } from '../../support/json.js';
import { defaultFromJson, defaultToJson } from '../default-values.js';
import { type IcebergType, isFloatingPoint, isOrdered, isTimestamp } from '../types.js';

const CLOCK = /^\d\d:\d\d(:\d\d(\.\d+)?)?$/;
const UTC_TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?$/;
const HEX = /^([0-9a-f]{2})*$/i;

/** The same value in a form that Java reads, which is the given one if it can be; `undefined` if there is none. */
export function loadableDefault(type: IcebergType, json: Json): Json | undefined {
  const isBytes = type.kind === 'binary' || type.kind === 'fixed';
  if (!isOrdered(type) || (isBytes && !(typeof json === 'string' && HEX.test(json)))) return undefined;
  if (isFloatingPoint(type) && typeof json !== 'number' && typeof json !== 'bigint') return undefined;
  let canonical: Json;
  try {
    canonical = defaultToJson(type, defaultFromJson(type, json, 'writeDefault'));
  } catch (error) {
    if (error instanceof IcebergError) return undefined;
    throw error;
  }
  if (isFloatingPoint(type)) return Number(json);
  if (typeof json !== 'string') return canonical;
  if (type.kind === 'time') return CLOCK.test(json) ? json : canonical;
  if (isTimestamp(type)) return UTC_TIMESTAMP.test(json) ? json : canonical;
  return isBytes || type.kind === 'uuid' ? json : canonical;
}

/** Sets a default in the JSON of a field. One that has no form that Java reads stays as it is. */
export function putDefault(field: JsonObject, key: string, type: IcebergType, json: Json | undefined): void {
  if (json === undefined || json === null) return;
  const value = loadableDefault(type, json) ?? json;
  field[key] = value;
  if (isFloatingPoint(type) && typeof value === 'number' && Number.isFinite(value)) {
    spellNumber(field, key, floatText(value));
  }
}

/** As Java prints it, and so never without a point: `0.0`, `-0.0`, `1.0E7`. */
function floatText(value: number): string {
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e7);
  const [digits, exponent] = (isPlain ? String(value) : value.toExponential()).split('e');
  return `${digits}${digits.includes('.') ? '' : '.0'}${isPlain ? '' : `E${Number(exponent)}`}`;
}
