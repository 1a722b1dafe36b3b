// What Java's JSON parser and its 32-bit fields can hold.
import { ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';

export const MAX_INT = 2 ** 31 - 1;
/** In UTF-8 bytes. */
const MAX_KEY_LENGTH = 50_000;
const MAX_STRING_LENGTH = 20_000_000;
/** Java's parser stops at 1000, of which the metadata around a value takes a few. */
const MAX_DEPTH = 990;

export function refuseForJava(fault: string, remedy: string): never {
  throw new ValidationError(`${fault}, so Spark and other Java engines could not load it. ${remedy}`);
}

export function checkRange(what: string, value: number | bigint | undefined, least: number, most = MAX_INT): void {
  if (value === undefined || (value >= least && value <= most)) return;
  throw new ValidationError(`${what} must be from ${least} to ${most}, not ${value}.`);
}

export function checkJsonKey(key: string): void {
  if (!key.isWellFormed()) {
    refuseForJava(`The name ${describeValue(key)} has a lone surrogate`, 'Give well-formed text.');
  }
  if (key.length > MAX_KEY_LENGTH / 3 && new TextEncoder().encode(key).length > MAX_KEY_LENGTH) {
    refuseForJava(`The name ${describeValue(key)} is longer than ${MAX_KEY_LENGTH} bytes`, 'Shorten it.');
  }
}

export function checkJsonLimits(json: unknown, depth = 0): void {
  if (typeof json === 'string' && json.length > MAX_STRING_LENGTH) {
    refuseForJava(`The text ${describeValue(json)} is longer than ${MAX_STRING_LENGTH} characters`, 'Shorten it.');
  }
  if (typeof json !== 'object' || json === null) return;
  if (depth > MAX_DEPTH) refuseForJava(`A value nests more than ${MAX_DEPTH} levels deep`, 'Flatten it.');
  for (const key of Object.keys(json)) {
    checkJsonKey(key);
    checkJsonLimits((json as Record<string, unknown>)[key], depth + 1);
  }
}
