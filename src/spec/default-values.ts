// Defaults are stored in the spec's JSON single-value form.
import { fromHex, toHex } from '../support/bytes.js';
import { ValidationError } from '../support/errors.js';
import type { Json, JsonObject } from '../support/json.js';
import { isPlainObject, ownValue } from '../support/options.js';
import { type IcebergType, isOrdered, type NestedField, typeToString } from './types.js';
import { fromDatum, refuseValue, toDatum } from './values.js';

/** A stored default, as a value that a row could hold. */
export function defaultFromJson(
  type: IcebergType,
  json: Json | undefined,
  which: 'initialDefault' | 'writeDefault',
): unknown {
  if (json === undefined || json === null) return null;
  const convert = (field: NestedField, value: Json | undefined) => defaultFromJson(field.type, value, which);
  switch (type.kind) {
    case 'struct':
      return Object.fromEntries(
        type.fields.map((field) => [field.name, convert(field, (json as JsonObject)[field.id] ?? field[which])]),
      );
    case 'list':
      return (json as Json[]).map((element) => convert(type.element, element));
    case 'map': {
      const { keys, values } = json as { keys: Json[]; values: Json[] };
      return new Map(keys.map((key, index) => [convert(type.key, key), convert(type.value, values[index])]));
    }
    case 'binary':
    case 'fixed':
      return fromHex(json as string);
    case 'float':
    case 'double':
      return Number(json);
    default:
      return json;
  }
}

export function defaultToJson(type: IcebergType, value: unknown): Json {
  if (value === null) return null;
  const convert = (field: NestedField, item: unknown) =>
    item === null && field.required ? refuseValue(field.type, item, 'it is required') : defaultToJson(field.type, item);
  if (type.kind === 'struct') {
    if (isPlainObject(value) && type.fields.every((field) => ownValue(value, field.name) === undefined)) return {};
    throw new ValidationError('The default of a struct can only be {} or null. Give its fields their own defaults.');
  }
  if (type.kind === 'list') {
    if (!Array.isArray(value)) refuseValue(type, value, 'give an array');
    return value.map((element) => convert(type.element, element));
  }
  if (type.kind === 'map') {
    if (!(value instanceof Map || isPlainObject(value))) refuseValue(type, value, 'give a Map');
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return {
      keys: entries.map(([key]) => convert(type.key, key)),
      values: entries.map(([, item]) => convert(type.value, item)),
    };
  }
  if (!isOrdered(type)) throw new ValidationError(`A ${typeToString(type)} column can only default to null.`);
  const plain = fromDatum(type, toDatum(type, value), 'string');
  if (typeof plain === 'number' && !Number.isFinite(plain)) refuseValue(type, value, 'a default must be finite');
  return plain instanceof Uint8Array ? toHex(plain) : (plain as Json);
}
