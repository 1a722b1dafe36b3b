import { InvalidDataError } from '../../support/errors.js';
import { decodeVariant, jsonScalar, variantJsonText } from './decode.js';
import { VariantEncoder } from './encode.js';

/**
 * A semi-structured value in Parquet's variant encoding. It keeps its bytes, so writing it back loses nothing.
 *
 * @example
 * Variant.from({ id: 1n << 60n, tags: ['a'] }).toJsonText(); // {"id":1152921504606846976,"tags":["a"]}
 */
export class Variant {
  /** The dictionary of field names. */
  readonly metadata: Uint8Array;
  readonly value: Uint8Array;

  /** Wraps encoded bytes without copying them. They are checked when they are decoded. */
  constructor(metadata: Uint8Array, value: Uint8Array) {
    if (!(metadata instanceof Uint8Array && value instanceof Uint8Array)) {
      throw new InvalidDataError(
        'new Variant() takes encoded metadata and value bytes. For a value, use Variant.from().',
      );
    }
    this.metadata = metadata;
    this.value = value;
  }

  /**
   * Encodes a JSON-like value, which may also hold a `bigint`, `Date`, `Uint8Array`, `Variant` or a `Map` with string
   * keys. An `undefined` field is left out. Whatever cannot be stored exactly is an `InvalidDataError`.
   */
  static from(value: unknown): Variant {
    if (value instanceof Variant) return value;
    const encoded = new VariantEncoder((item) => item instanceof Variant).encode(value);
    return new Variant(encoded.metadata, encoded.value);
  }

  /**
   * Plain JavaScript values, with every digit. An integer beyond 2^53 is a `bigint`, binary is a `Uint8Array`, and
   * decimals, dates, times, timestamps and UUIDs are strings.
   */
  toJS(): unknown {
    return decodeVariant(this.metadata, this.value, (scalar) => scalar);
  }

  /** Like `toJS()`, for `JSON.stringify`: a `bigint`, NaN and the infinities become strings, and binary base64. */
  toJSON(): unknown {
    return decodeVariant(this.metadata, this.value, jsonScalar);
  }

  /** JSON text in which integers and decimals are numbers with all their digits. */
  toJsonText(): string {
    return variantJsonText(this.metadata, this.value);
  }
}
