import { ValidationError } from '../support/errors.js';
import { type Json, type JsonObject, withSpellings } from '../support/json.js';
import { describeValue, isPlainObject, ownValue } from '../support/options.js';

/** Reads one JSON object of the spec, checking each field's type. A field that is `null` counts as absent. */
export class WireObject {
  readonly json: JsonObject;
  readonly #what: string;
  readonly #read = new Set<string>();

  constructor(json: unknown, what: string) {
    if (!isPlainObject(json)) throw new ValidationError(`${what} must be an object, not ${describeValue(json)}`);
    this.json = json as JsonObject;
    this.#what = what;
  }

  has(key: string): boolean {
    return this.raw(key) !== undefined;
  }

  raw(key: string): Json | undefined {
    this.#read.add(key);
    return ownValue(this.json, key) ?? undefined;
  }

  string(key: string): string {
    const value = this.raw(key);
    return typeof value === 'string' ? value : this.#refuse(key, 'a string');
  }

  integer(key: string): number {
    const value = this.raw(key);
    // "For ever" is written as the greatest long.
    if (typeof value === 'bigint') return value > 0n ? Number.MAX_SAFE_INTEGER : this.#refuse(key, 'in range');
    return Number.isSafeInteger(value) ? (value as number) : this.#refuse(key, 'an integer');
  }

  id(key: string): bigint {
    return idFromJson(this.raw(key)) ?? this.#refuse(key, 'a 64-bit integer');
  }

  boolean(key: string): boolean {
    const value = this.raw(key);
    return typeof value === 'boolean' ? value : this.#refuse(key, 'true or false');
  }

  array(key: string): Json[] {
    const value = this.raw(key);
    return Array.isArray(value) ? value : this.#refuse(key, 'an array');
  }

  strings(key: string): string[] {
    return this.array(key).map((item) => (typeof item === 'string' ? item : this.#refuse(key, 'an array of strings')));
  }

  integers(key: string): number[] {
    const items = this.array(key);
    return items.every(Number.isSafeInteger) ? (items as number[]) : this.#refuse(key, 'an array of integers');
  }

  ids(key: string): bigint[] {
    return this.array(key).map((item) => idFromJson(item) ?? this.#refuse(key, 'an array of 64-bit integers'));
  }

  /** A map of strings. Some writers leave numbers and booleans in these unquoted. */
  stringMap(key: string): Record<string, string> {
    const entries = Object.entries(new WireObject(this.raw(key), `"${key}" of ${this.#what}`).json);
    return Object.fromEntries(
      entries
        .filter(([, value]) => value !== null)
        .map(([name, value]) => [name, typeof value === 'object' ? this.#refuse(key, 'a map of strings') : `${value}`]),
    );
  }

  /** `optional('doc', 'string')` reads the field if it is there. */
  optional<M extends Reader>(key: string, method: M): ReturnType<WireObject[M]> | undefined {
    return this.has(key) ? (this[method](key) as ReturnType<WireObject[M]>) : undefined;
  }

  /** The fields that nobody asked for, to be written back as they came. */
  unknownFields(): JsonObject | undefined {
    const rest = Object.entries(this.json).filter(([key]) => !this.#read.has(key));
    return rest.length > 0 ? withSpellings(Object.fromEntries(rest), this.json) : undefined;
  }

  #refuse(key: string, expected: string): never {
    const value = this.raw(key);
    if (value === undefined) throw new ValidationError(`${this.#what} has no "${key}"`);
    throw new ValidationError(`"${key}" of ${this.#what} must be ${expected}, not ${describeValue(value)}`);
  }
}

type Reader = 'string' | 'integer' | 'id' | 'boolean' | 'array' | 'strings' | 'integers' | 'stringMap';

function idFromJson(value: Json | undefined): bigint | undefined {
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? value : undefined;
  return Number.isSafeInteger(value) ? BigInt(value as number) : undefined;
}

/** `known`, and after it the fields that were kept as they came. */
export function withUnknownFields(known: JsonObject, unknown: JsonObject | undefined): JsonObject {
  return unknown ? withSpellings({ ...known, ...unknown }, unknown) : known;
}

/** The object without its `undefined` fields. */
export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
