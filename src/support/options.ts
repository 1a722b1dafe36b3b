import { ValidationError } from './errors.js';

/** A failed look-up must never quietly mean "today" or "everything", so these may be left out but not empty. */
const NEVER_EMPTY = ['snapshotId', 'asOf', 'ref', 'branch', 'from', 'to'] as const;

/** Refuses unknown options, and `undefined` or `null` written out for those that choose a point in history. */
export function checkOptions(
  call: string,
  options: object,
  known: readonly string[],
  alsoNeverEmpty: readonly string[] = [],
): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new ValidationError(`The options of ${call} must be an object, not ${describeValue(options)}.`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name)) {
      throw new ValidationError(`${call} has no option "${name}". ${suggest(name, known, 'Its options are')}`);
    }
    if (value == null && [...NEVER_EMPTY, ...alsoNeverEmpty].includes(name)) {
      throw new ValidationError(`The option "${name}" of ${call} is ${value}. Give it a value, or leave it out.`);
    }
  }
}

export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw new ValidationError(
    `${name} is ${describeValue(value)}. It takes one of ${choices.map(describeValue).join(', ')}.`,
  );
}

/** A sentence that names the closest of `known`, or lists them. */
export function suggest(name: string, known: readonly string[], listing: string): string {
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.ceil(name.length / 2));
  for (const candidate of name.length > 200 ? [] : known) {
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  if (best !== undefined) return `Did you mean "${best}"?`;
  if (known.length === 0) return 'There are none.';
  return `${listing}: ${known.slice(0, 20).join(', ')}${known.length > 20 ? ', ...' : '.'}`;
}

function editDistance(a: string, b: string): number {
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min(previous[j + 1] + 1, row[j] + 1, previous[j] + (a[i] === b[j] ? 0 : 1)));
    }
    previous = row;
  }
  return previous[b.length];
}

/** A short description of any value, for a message. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}...` : value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Date)
    return Number.isNaN(value.getTime()) ? 'an invalid Date' : `the Date ${value.toISOString()}`;
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  if (Array.isArray(value)) return 'an array';
  return isPlainObject(value) ? 'an object' : `a ${value.constructor?.name ?? 'value'}`;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Reads a key that may be called `constructor` or `__proto__`. */
export function ownValue<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/**
 * Options as a call takes them. `Given` is inferred from the keys that the caller wrote, so that `undefined` is a
 * compile error for those that may be left out but not empty, whatever the caller's compiler settings.
 */
export type Strict<Options, Given, AlsoNeverEmpty = never> = Options &
  ([Given] extends [never] ? Given : NoInfer<NotEmpty<Given, AlsoNeverEmpty>>);

type NotEmpty<Given, Also> = {
  [Name in keyof Given as Name extends (typeof NEVER_EMPTY)[number] | Also ? Name : never]: NonNullable<unknown>;
};
