import { copyOf, toBase64, viewOf } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import { formatDecimal } from '../decimal.js';
import { formatDate, formatTime, formatTimestamp, MICROS_PER_DAY } from '../temporal.js';
import { formatUuid } from '../uuid.js';
import { decodeString } from './dictionary.js';
import { PrimitiveType } from './layout.js';
import { foldVariant } from './read-value.js';

type Scalar = null | boolean | number | bigint | string | Uint8Array;

const MAX_SCALE = 38;

/** Plain arrays and objects, with each scalar passed through `convert`. */
export function decodeVariant(metadata: Uint8Array, value: Uint8Array, convert: (scalar: Scalar) => unknown): unknown {
  const view = viewOf(value);
  return foldVariant<unknown>(metadata, value, {
    primitive: (type, start, end) => convert(decodeScalar(value, view, type, start, end)),
    array: (elements) => elements,
    // Unlike assignment, this makes `__proto__` an ordinary key.
    object: (fields) => Object.fromEntries(fields),
  });
}

export function variantJsonText(metadata: Uint8Array, value: Uint8Array): string {
  const view = viewOf(value);
  return foldVariant<string>(metadata, value, {
    primitive(type, start, end) {
      const scalar = decodeScalar(value, view, type, start, end);
      const isDecimal = type >= PrimitiveType.decimal4 && type <= PrimitiveType.decimal16;
      if (isDecimal || typeof scalar === 'bigint') return String(scalar);
      return Object.is(scalar, -0) ? '-0.0' : JSON.stringify(jsonScalar(scalar));
    },
    array: (elements) => `[${elements.join(',')}]`,
    object: (fields) => `{${Array.from(fields, ([name, text]) => `${JSON.stringify(name)}:${text}`).join(',')}}`,
  });
}

/** Turns what `JSON.stringify` would refuse or lose into a string. */
export function jsonScalar(scalar: Scalar): unknown {
  if (scalar instanceof Uint8Array) return toBase64(scalar);
  if (typeof scalar === 'bigint' || (typeof scalar === 'number' && !Number.isFinite(scalar))) return String(scalar);
  return scalar;
}

function decodeScalar(bytes: Uint8Array, view: DataView, type: number, start: number, end: number): Scalar {
  switch (type) {
    case PrimitiveType.null:
      return null;
    case PrimitiveType.true:
    case PrimitiveType.false:
      return type === PrimitiveType.true;
    case PrimitiveType.int8:
      return view.getInt8(start);
    case PrimitiveType.int16:
      return view.getInt16(start, true);
    case PrimitiveType.int32:
      return view.getInt32(start, true);
    case PrimitiveType.int64: {
      const long = view.getBigInt64(start, true);
      return Number.isSafeInteger(Number(long)) ? Number(long) : long;
    }
    case PrimitiveType.float:
      return view.getFloat32(start, true);
    case PrimitiveType.double:
      return view.getFloat64(start, true);
    case PrimitiveType.decimal4:
    case PrimitiveType.decimal8:
    case PrimitiveType.decimal16:
      if (bytes[start] > MAX_SCALE) throw new CorruptFileError(`a variant decimal has a scale over ${MAX_SCALE}`);
      return formatDecimal(readUnscaled(view, start + 1, end), bytes[start]);
    case PrimitiveType.date:
      return formatDate(view.getInt32(start, true));
    case PrimitiveType.time: {
      const micros = view.getBigInt64(start, true);
      if (micros < 0n || micros >= MICROS_PER_DAY) throw new CorruptFileError('a variant time is outside the day');
      return formatTime(micros);
    }
    case PrimitiveType.timestamp:
    case PrimitiveType.timestamptz:
      return formatTimestamp(view.getBigInt64(start, true), 6, type === PrimitiveType.timestamptz);
    case PrimitiveType.timestamp_ns:
    case PrimitiveType.timestamptz_ns:
      return formatTimestamp(view.getBigInt64(start, true), 9, type === PrimitiveType.timestamptz_ns);
    case PrimitiveType.uuid:
      return formatUuid(bytes.subarray(start, end));
    case PrimitiveType.binary:
      return copyOf(bytes.subarray(start, end));
    default:
      return decodeString(bytes.subarray(start, end));
  }
}

function readUnscaled(view: DataView, start: number, end: number): bigint {
  if (end - start === 4) return BigInt(view.getInt32(start, true));
  if (end - start === 8) return view.getBigInt64(start, true);
  return (view.getBigInt64(start + 8, true) << 64n) | view.getBigUint64(start, true);
}
