import { ByteWriter } from '../../support/byte-writer.js';
import { utf8Length } from '../../support/bytes.js';
import { InvalidDataError } from '../../support/errors.js';
import { describeValue, isPlainObject } from '../../support/options.js';
import { compareNames, Dictionary, encodeDictionary } from './dictionary.js';
import { MAX_DEPTH, PrimitiveType, writeUnsigned } from './layout.js';
import { foldVariant } from './read-value.js';
import { finishContainer, startPrimitive, writePrimitive } from './write-value.js';

export interface VariantBytes {
  readonly metadata: Uint8Array;
  readonly value: Uint8Array;
}

const DECIMAL_LIMIT = 10n ** 38n;

/** A primitive of a nested variant, which keeps its type and bytes. */
class EncodedPrimitive {
  constructor(
    readonly type: number,
    readonly payload: Uint8Array,
  ) {}
}

/** Encodes one JavaScript value. `isVariant` tells which values within it are encoded already. */
export class VariantEncoder {
  readonly #out = new ByteWriter(64);
  readonly #dictionary = new Dictionary();
  readonly #ancestors = new Set<object>();
  readonly #path: (string | number)[] = [];
  readonly #isVariant: (value: object) => value is VariantBytes;

  constructor(isVariant: (value: object) => value is VariantBytes) {
    this.#isVariant = isVariant;
  }

  encode(value: unknown): VariantBytes {
    this.#write(value);
    return { metadata: encodeDictionary(this.#dictionary.names), value: this.#out.finish() };
  }

  #write(value: unknown): void {
    const out = this.#out;
    if (value === null) startPrimitive(out, PrimitiveType.null);
    else if (typeof value === 'boolean') startPrimitive(out, value ? PrimitiveType.true : PrimitiveType.false);
    else if (typeof value === 'number') this.#number(value);
    else if (typeof value === 'bigint') this.#bigint(value);
    else if (typeof value === 'string') this.#string(value);
    else if (typeof value !== 'object') throw this.#refuse(describeValue(value));
    else if (value instanceof Uint8Array) writePrimitive(out, PrimitiveType.binary, value);
    else if (value instanceof EncodedPrimitive) writePrimitive(out, value.type, value.payload);
    else if (value instanceof Date && !Number.isNaN(value.getTime())) {
      startPrimitive(out, PrimitiveType.timestamptz);
      this.#int64(BigInt(value.getTime()) * 1000n);
    } else if (this.#isVariant(value)) this.#write(unpack(value));
    else this.#container(value);
  }

  #container(value: object): void {
    if (this.#ancestors.has(value)) throw this.#refuse('a value that contains itself');
    if (this.#ancestors.size >= MAX_DEPTH) throw this.#refuse(`a value nested more than ${MAX_DEPTH} levels deep`);
    const fields = Array.isArray(value) ? undefined : this.#fieldsOf(value);
    const start = this.#out.length;
    const starts: number[] = [];
    this.#ancestors.add(value);
    for (const [key, item] of fields ?? (value as unknown[]).entries()) {
      starts.push(this.#out.length);
      this.#path.push(key);
      this.#write(item);
      this.#path.pop();
    }
    this.#ancestors.delete(value);
    const ids = fields?.map(([name]) => this.#dictionary.idOf(name));
    finishContainer(this.#out, start, starts, ids);
  }

  /** In the order of the encoding. As in JSON, a field that is `undefined` is absent. */
  #fieldsOf(value: object): [string, unknown][] {
    if (!(value instanceof Map || isPlainObject(value))) throw this.#refuse(describeValue(value));
    const fields: [string, unknown][] = value instanceof Map ? Array.from(value) : Object.entries(value);
    for (const [name] of fields) {
      if (typeof name !== 'string' || !name.isWellFormed()) throw this.#refuse(`the key ${describeValue(name)}`);
    }
    return fields.filter(([, item]) => item !== undefined).sort(([a], [b]) => compareNames(a, b));
  }

  #string(value: string): void {
    if (!value.isWellFormed()) throw this.#refuse(`the string ${describeValue(value)}, which has a lone surrogate`);
    const size = utf8Length(value);
    startPrimitive(this.#out, PrimitiveType.string, size);
    this.#out.utf8(value, size);
  }

  #number(value: number): void {
    const out = this.#out;
    if (!Number.isSafeInteger(value) || Object.is(value, -0)) {
      startPrimitive(out, PrimitiveType.double);
      out.float64(value);
    } else if (value !== (value | 0)) {
      startPrimitive(out, PrimitiveType.int64);
      this.#int64(BigInt(value));
    } else if (value === (value << 24) >> 24) this.#smallInteger(PrimitiveType.int8, 1, value);
    else if (value === (value << 16) >> 16) this.#smallInteger(PrimitiveType.int16, 2, value);
    else this.#smallInteger(PrimitiveType.int32, 4, value);
  }

  #bigint(value: bigint): void {
    if (value === BigInt.asIntN(32, value)) this.#number(Number(value));
    else if (value === BigInt.asIntN(64, value)) {
      startPrimitive(this.#out, PrimitiveType.int64);
      this.#int64(value);
    } else if (value > -DECIMAL_LIMIT && value < DECIMAL_LIMIT) {
      startPrimitive(this.#out, PrimitiveType.decimal16);
      this.#out.byte(0);
      this.#int64(value);
      this.#int64(value >> 64n);
    } else throw this.#refuse('an integer of more than 38 digits');
  }

  #smallInteger(type: number, size: number, value: number): void {
    const out = this.#out;
    startPrimitive(out, type);
    out.reserve(size);
    writeUnsigned(out.bytes, out.length, size, value);
    out.length += size;
  }

  #int64(value: bigint): void {
    const out = this.#out;
    out.reserve(8);
    out.view.setBigInt64(out.length, value, true);
    out.length += 8;
  }

  #refuse(what: string): InvalidDataError {
    const steps = this.#path.slice(0, 8).map((key) => `[${describeValue(key)}]`);
    const where = steps.length === 0 ? '' : ` (at $${steps.join('')}${this.#path.length > 8 ? '...' : ''})`;
    return new InvalidDataError(`A variant cannot hold ${what}${where}. Convert it, or leave it out.`);
  }
}

/** A nested variant has its own dictionary, so its objects must be written anew. */
function unpack({ metadata, value }: VariantBytes): unknown {
  return foldVariant<unknown>(metadata, value, {
    primitive: (type, start, end) => new EncodedPrimitive(type, value.subarray(start, end)),
    array: (elements) => elements,
    object: (fields) => fields,
  });
}
