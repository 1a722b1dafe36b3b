import { ValidationError } from '../support/errors.js';
import { isMetadataColumn } from './metadata-columns.js';
import { type AnySchema, isSingleValued, pathName } from './schema.js';
import {
  childFields,
  isFloatingPoint,
  isOrdered,
  type NestedField,
  needsFormatVersion3,
  typeToString,
} from './types.js';

const UPGRADE = 'Create the table with formatVersion: 3, or call upgradeFormatVersion(3).';

/** Refuses a schema that a table of this format version cannot have. */
export function checkSchema(schema: AnySchema, formatVersion: number): void {
  checkSiblings(schema.fields, 'A table');
  for (const id of schema.fieldIds()) {
    const path = schema.findPath(id) as NestedField[];
    const field = path[path.length - 1];
    const column = `Column "${pathName(path)}"`;
    if (isMetadataColumn(id)) throw new ValidationError(`${column} has the reserved field id ${id}.`);
    if (field.type.kind === 'struct') checkSiblings(childFields(field.type), column);
    if (field.type.kind === 'unknown' && field.required) throw new ValidationError(`${column} must be optional.`);
    if (formatVersion >= 3) continue;
    if (needsFormatVersion3(field.type)) {
      throw new ValidationError(`${column} is a ${typeToString(field.type)}, which needs format version 3. ${UPGRADE}`);
    }
    if (field.initialDefault !== undefined || field.writeDefault !== undefined) {
      throw new ValidationError(`${column} has a default, which needs format version 3. ${UPGRADE}`);
    }
  }
  for (const id of schema.identifierFieldIds) checkIdentifierField(schema, id);
}

function checkSiblings(fields: readonly NestedField[], owner: string): void {
  if (fields.length === 0) throw new ValidationError(`${owner} needs at least one column.`);
  const names = new Set<string>();
  for (const { name } of fields) {
    if (name === '' || !name.isWellFormed()) throw new ValidationError(`${owner} has a column without a usable name.`);
    if (names.has(name)) throw new ValidationError(`${owner} cannot have two columns named "${name}".`);
    names.add(name);
  }
}

function checkIdentifierField(schema: AnySchema, id: number): void {
  const path = schema.findPath(id);
  if (!path)
    throw new ValidationError(`The identifier field ${id} is not in the schema. Change the identifier fields first.`);
  const { type } = path[path.length - 1];
  if (!isOrdered(type) || isFloatingPoint(type) || !isSingleValued(path) || path.some((field) => !field.required)) {
    throw new ValidationError(
      `"${pathName(path)}" cannot be an identifier field: it must be required and primitive, no float or double, and in no list, map or optional struct.`,
    );
  }
}
