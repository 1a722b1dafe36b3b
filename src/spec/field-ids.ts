import { ValidationError } from '../support/errors.js';
import { childFields, MAX_TYPE_DEPTH, type NestedField, withChildFields } from './types.js';

/** Gives every field a new id, siblings before their children, as Java and PyIceberg do. */
export function assignFieldIds(fields: readonly NestedField[], nextId: () => number, depth = 1): NestedField[] {
  if (depth > MAX_TYPE_DEPTH) throw new ValidationError(`Types can nest at most ${MAX_TYPE_DEPTH} levels deep.`);
  const ids = fields.map(() => nextId());
  return fields.map((field, index) => {
    const children = childFields(field.type);
    const type = children.length
      ? withChildFields(field.type, assignFieldIds(children, nextId, depth + 1))
      : field.type;
    return { ...field, id: ids[index], type };
  });
}

export function highestFieldId(fields: readonly NestedField[]): number {
  return fields.reduce((highest, field) => Math.max(highest, field.id, highestFieldId(childFields(field.type))), 0);
}
