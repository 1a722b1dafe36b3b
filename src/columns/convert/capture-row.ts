// A streamed row is converted later, with others, by when its source may have refilled the objects in it.
import { PreciseDate, subMillisecondsOf } from '../../spec/precise-date.js';
import type { IcebergType, NestedField } from '../../spec/types.js';
import { Variant } from '../../spec/variant/variant.js';
import { InvalidDataError } from '../../support/errors.js';
import { isPlainObject } from '../../support/options.js';

/** A guess at what a value takes besides its text or bytes. */
const SLOT_BYTES = 8;

/** Copies rows, and adds up their size. What is no value of its column stays as it is, for the conversion to refuse. */
export class RowCapture {
  bytes = 0;

  row(row: unknown, fields: readonly NestedField[]): unknown {
    if (typeof row !== 'object' || row === null) return row;
    if (Symbol.iterator in row || row instanceof Date || row instanceof Promise) return row;
    const given = row as Record<string, unknown>;
    const isPlain = isPlainObject(row);
    // A class may have getters for columns, and one of those may be called `__proto__`.
    const copy: Record<string, unknown> = isPlain ? { ...given } : Object.assign(Object.create(null), given);
    for (const { name, type } of fields) {
      const value = isPlain || name in copy || name in Object.prototype ? copy[name] : given[name];
      if (typeof value === 'string') this.bytes += value.length;
      if (typeof value === 'object' && value !== null) {
        if (Object.hasOwn(copy, name) || !isPlain) copy[name] = this.#value(value, type);
      } else if (!isPlain && value !== undefined) copy[name] = value;
    }
    this.bytes += fields.length * SLOT_BYTES;
    return copy;
  }

  #value(value: unknown, type: IcebergType): unknown {
    this.bytes += SLOT_BYTES + (typeof value === 'string' ? value.length : 0);
    if (typeof value !== 'object' || value === null) return value;
    if (type.kind === 'variant') return this.#variant(value);
    if (value instanceof Uint8Array) return this.#bytes(value);
    if (value instanceof Date) {
      const nanoseconds = subMillisecondsOf(value);
      return nanoseconds === 0 ? new Date(value.getTime()) : new PreciseDate(value.getTime(), nanoseconds);
    }
    if (type.kind === 'struct') return this.row(value, type.fields);
    if (type.kind === 'list' && Array.isArray(value)) return value.map((item) => this.#value(item, type.element.type));
    if (type.kind !== 'map') return value;
    const isObject = type.key.type.kind === 'string' && isPlainObject(value);
    const entries = value instanceof Map ? value : isObject ? Object.entries(value) : undefined;
    if (!entries) return value;
    const copy = new Map<unknown, unknown>();
    for (const [key, item] of entries) copy.set(this.#value(key, type.key.type), this.#value(item, type.value.type));
    return copy;
  }

  #bytes(bytes: Uint8Array): Uint8Array {
    this.bytes += bytes.length;
    return new Uint8Array(bytes);
  }

  #variant(given: object): unknown {
    try {
      const { metadata, value } = Variant.from(given);
      return new Variant(this.#bytes(metadata), this.#bytes(value));
    } catch (error) {
      if (error instanceof InvalidDataError) return given;
      throw error;
    }
  }
}
