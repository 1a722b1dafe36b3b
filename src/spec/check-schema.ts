import { ValidationError } from '../support/errors.js';
import { checkLoadableSchema } from './java/check-schema.js';
import { isMetadataColumn } from './metadata-columns.js';
import { type AnySchema, pathName } from './schema.js';
import { childFields, type NestedField, needsFormatVersion3, typeToString } from './types.js';

const UPGRADE = 'Create the table with formatVersion: 3, or call upgradeFormatVersion(3).';

/** Refuses a schema that a table of this format version cannot have. `before` is the one that it replaces. */
export function checkSchema(schema: AnySchema, formatVersion: number, before?: AnySchema): void {
  checkSiblings(schema.fields, 'A table');
  for (const id of schema.fieldIds()) {
    const path = schema.findPath(id) as NestedField[];
    const field = path[path.length - 1];
    const column = `Column "${pathName(path)}"`;
    if (isMetadataColumn(id)) throw new ValidationError(`${column} has the reserved field id ${id}.`);
    if (field.type.kind === 'struct') checkSiblings(childFields(field.type), column);
    if (formatVersion >= 3) continue;
    if (needsFormatVersion3(field.type)) {
      throw new ValidationError(`${column} is a ${typeToString(field.type)}, which needs format version 3. ${UPGRADE}`);
    }
    if (field.initialDefault !== undefined || field.writeDefault !== undefined) {
      throw new ValidationError(`${column} has a default, which needs format version 3. ${UPGRADE}`);
    }
  }
  checkLoadableSchema(schema, before);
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
