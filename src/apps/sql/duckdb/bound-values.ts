import type * as Api from '@duckdb/node-api';
import { toEpochNanos } from '../../../spec/values.js';
import { ValidationError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';

interface Typed {
  readonly value: Api.DuckDBValue;
  readonly type: Api.DuckDBType;
}

/** A parameter's value, in a type that holds it exactly. */
export function typedValue(api: typeof Api, value: unknown): Typed {
  if (value === null) return { value, type: api.SQLNULL };
  if (typeof value === 'boolean') return { value, type: api.BOOLEAN };
  if (typeof value === 'string' && value.isWellFormed()) return { value, type: api.VARCHAR };
  if (typeof value === 'number') {
    if (Object.is(value, value | 0)) return { value, type: api.INTEGER };
    return value !== 0 && Number.isSafeInteger(value) ? typedValue(api, BigInt(value)) : { value, type: api.DOUBLE };
  }
  if (typeof value === 'bigint' && BigInt.asIntN(128, value) === value)
    return { value, type: BigInt.asIntN(64, value) === value ? api.BIGINT : api.HUGEINT };
  if (value instanceof Uint8Array) return { value: api.blobValue(value), type: api.BLOB };
  if (value instanceof Date && !Number.isNaN(value.getTime())) {
    const nanos = toEpochNanos({ kind: 'timestamptz_ns' }, value);
    if (nanos % 1000n === 0n) return { value: api.timestampTZValue(nanos / 1000n), type: api.TIMESTAMPTZ };
    if (BigInt.asIntN(64, nanos) === nanos)
      return {
        value: new api.DuckDBTimestampTZNanosecondsValue(nanos),
        type: api.DuckDBTimestampTZNanosecondsType.instance,
      };
  }
  if (Array.isArray(value)) return typedList(api, value);
  throw new ValidationError(
    `A parameter cannot be ${describeValue(value)}. Give null, a boolean, number, bigint, string, Date or Uint8Array, or an array of one of those.`,
  );
}

function typedList(api: typeof Api, values: readonly unknown[]): Typed {
  const items = Array.from(values, (value) => typedValue(api, value));
  const types = new Map(items.flatMap(({ value, type }) => (value === null ? [] : [[String(type), type] as const])));
  const hasFractions = types.has('DOUBLE') && !values.some((value) => typeof value === 'bigint');
  const numeric = hasFractions ? ['DOUBLE', 'BIGINT', 'INTEGER'] : ['HUGEINT', 'BIGINT', 'INTEGER'];
  const names = [...types.keys()];
  const isNumeric = names.length > 1 && names.every((name) => numeric.includes(name));
  if (names.length > 1 && !isNumeric)
    throw new ValidationError(`An array parameter mixes ${names.join(' and ')}. Give values of one kind.`);
  const type = types.get(isNumeric ? (numeric.find((name) => types.has(name)) as string) : names[0]) ?? api.SQLNULL;
  const widen = hasFractions ? Number : BigInt;
  const list = items.map(({ value }) => (isNumeric && value !== null ? widen(value as number | bigint) : value));
  return { value: api.listValue(list), type: api.LIST(type) };
}
