import { ValidationError } from '../support/errors.js';
import { type Json, parseJson } from '../support/json.js';
import { describeValue } from '../support/options.js';
import { childFields, type NestedField } from './types.js';
import { WireObject } from './wire.js';

export const NAME_MAPPING_PROPERTY = 'schema.name-mapping.default';

/** Field ids for the columns of files that were written without any. */
export type NameMapping = readonly MappedField[];

export interface MappedField {
  readonly 'field-id'?: number;
  readonly names: readonly string[];
  readonly fields?: NameMapping;
}

export function parseNameMapping(text: string): NameMapping {
  const fromJson = (json: Json): MappedField => {
    const wire = new WireObject(json, 'a name mapping');
    return {
      'field-id': wire.optional('field-id', 'integer'),
      names: wire.optional('names', 'strings') ?? [],
      fields: wire.optional('fields', 'array')?.map(fromJson),
    };
  };
  return nameMappingEntries(text).map(fromJson);
}

export function nameMappingEntries(text: string): Json[] {
  try {
    const json = parseJson(text);
    if (Array.isArray(json)) return json;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new ValidationError(
    `The property ${NAME_MAPPING_PROPERTY} must be a JSON array, not ${describeValue(text)}. Set it anew, or remove it.`,
  );
}

export function findMappedField(mapping: NameMapping | undefined, name: string): MappedField | undefined {
  return mapping?.find((field) => field.names.includes(name));
}

/**
 * A mapping of the fields' names. A name stays with the field that had it first, even after a rename or a drop:
 * were it handed on, the files that use it would show one column's values in another.
 */
export function nameMappingOf(fields: readonly NestedField[], earlier: NameMapping = []): NameMapping {
  const current = fields.map((field): MappedField => {
    const before = earlier.find((mapped) => mapped['field-id'] === field.id);
    const children = childFields(field.type);
    return {
      'field-id': field.id,
      names: [...(before?.names ?? []), ...(findMappedField(earlier, field.name) ? [] : [field.name])],
      fields: children.length > 0 ? nameMappingOf(children, before?.fields) : undefined,
    };
  });
  const dropped = earlier.filter((mapped) => !fields.some((field) => field.id === mapped['field-id']));
  return [...current, ...dropped].filter((mapped) => mapped.names.length > 0);
}

/** A field whose name stands for another field in the mapping. */
export function shadowedField(fields: readonly NestedField[], mapping: NameMapping = []): NestedField | undefined {
  for (const field of fields) {
    const mapped = findMappedField(mapping, field.name);
    const found = mapped?.['field-id'] === field.id ? shadowedField(childFields(field.type), mapped.fields) : field;
    if (found) return found;
  }
  return undefined;
}
