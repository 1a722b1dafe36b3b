import { type Omission, omissionsOfRows } from '../../../columns/convert/omissions.js';
import { type IcebergType, isPrimitive, type MapType, type NestedField } from '../../../spec/types.js';
import { refuseValue } from '../../../spec/values.js';
import { Variant } from '../../../spec/variant/variant.js';
import { InvalidDataError } from '../../../support/errors.js';
import {
  type ExactJson,
  type ExactObject,
  isExactObject,
  NumberText,
  parseExactJson,
  stringifyExact,
} from '../../../support/json.js';
import { describeValue, suggest } from '../../../support/options.js';
import { isFiniteText, survivesAsDouble } from '../text/numbers.js';
import { advice, numberToValue, type Spelling, textToValue } from '../text/text-to-value.js';

/** Turns JSON into a value that a write accepts. */
export type Converter = (value: ExactJson) => unknown;
/** The spelling of the strings at a path below the column. */
export type SpellingAt = (path: readonly string[], type: IcebergType) => Spelling;

/** A cell of a nested or variant column holds JSON. */
export function cellToValue(text: string, type: IcebergType, spelling: Spelling): unknown {
  if (isPrimitive(type) && type.kind !== 'variant') return textToValue(text, type, spelling);
  let json: ExactJson;
  try {
    json = parseExactJson(text);
  } catch {
    return refuseValue(type, text, 'it is not valid JSON');
  }
  return json === null && type.kind === 'variant' ? Variant.from(null) : converterOf(type, () => spelling)(json);
}

/** The fields of a struct column that its cells' objects leave out. The cells have been converted, so they are valid. */
export function omissionsOfCells(cells: readonly (string | null)[], field: NestedField): Omission[] {
  const rows = cells.map((text) => ({ [field.name]: text === null ? null : parseExactJson(text) }));
  return omissionsOfRows(rows, [field]);
}

export function converterOf(type: IcebergType, spellingAt: SpellingAt, path: readonly string[] = []): Converter {
  const convert = presentConverter(type, spellingAt, path);
  return (value) => (value === null ? null : convert(value));
}

function presentConverter(type: IcebergType, spellingAt: SpellingAt, path: readonly string[]): Converter {
  const child = (name: string, inner: IcebergType) => converterOf(inner, spellingAt, [...path, name]);
  const refuse = (value: ExactJson, give: string) => refuseValue(type, stringifyExact(value), `give ${give}`);
  switch (type.kind) {
    case 'struct': {
      const names = type.fields.map(({ name }) => name);
      const indices = new Map(names.map((name, index) => [name, index]));
      const converters = type.fields.map((field) => child(field.name, field.type));
      const member = ([key, item]: [string, ExactJson]) => {
        const index = indices.get(key);
        if (index !== undefined) return [names[index], converters[index](item)];
        const add = advice(spellingAt(path, type), (option) => `Give ${option('evolveSchema', true)} to add it`);
        throw new InvalidDataError(
          `there is no field ${describeValue(key)}${add}. ${suggest(key, names, 'The fields are')}`,
        );
      };
      return (value) =>
        isExactObject(value) ? Object.fromEntries(Object.entries(value).map(member)) : refuse(value, 'an object');
    }
    case 'list': {
      const element = child('element', type.element.type);
      return (value) => (Array.isArray(value) ? value.map(element) : refuse(value, 'an array'));
    }
    case 'map': {
      const [key, item] = [child('key', type.key.type), child('value', type.value.type)];
      return (value) =>
        isExactObject(value)
          ? new Map(entriesOf(value, type).map((entry) => [key(entry[0]), item(entry[1])]))
          : refuse(value, 'an object, or { "keys": [], "values": [] }');
    }
    case 'string':
      return (value) => (typeof value === 'string' ? value : stringifyExact(value));
    case 'variant': {
      const spelling = spellingAt(path, type);
      return (value) => Variant.from(variantValue(value, spelling));
    }
    default: {
      const spelling = spellingAt(path, type);
      const isNumber = ['int', 'long', 'float', 'double', 'decimal'].includes(type.kind);
      return (value) => {
        if (typeof value === 'string') return textToValue(value, type, spelling);
        if (isNumber && value instanceof NumberText) return numberToValue(value.text, type, spelling);
        if (isNumber ? typeof value === 'number' : typeof value === type.kind) return value;
        const isFlag = type.kind === 'boolean' && typeof value === 'number';
        return isFlag ? textToValue(String(value), type, spelling) : refuse(value, isNumber ? 'a number' : 'a string');
      };
    }
  }
}

function entriesOf(object: ExactObject, type: MapType): [ExactJson, ExactJson][] {
  const { keys, values } = object;
  if (!Array.isArray(keys) || !Array.isArray(values) || Object.keys(object).length > 2) return Object.entries(object);
  if (keys.length !== values.length) refuseValue(type, stringifyExact(object), 'give as many keys as values');
  if (new Set(keys.map(stringifyExact)).size < keys.length)
    refuseValue(type, stringifyExact(object), 'it repeats a key');
  return keys.map((key, index) => [key, values[index]]);
}

function variantValue(value: ExactJson, spelling: Spelling): unknown {
  if (Array.isArray(value)) return value.map((item) => variantValue(item, spelling));
  if (isExactObject(value))
    return new Map(Object.entries(value).map(([key, item]) => [key, variantValue(item, spelling)]));
  if (!(value instanceof NumberText)) return value;
  const { text } = value;
  if (/^-?\d+$/.test(text)) return BigInt(text);
  if (isFiniteText(text) && !survivesAsDouble(text)) spelling.onRounded?.();
  return Number(text);
}
