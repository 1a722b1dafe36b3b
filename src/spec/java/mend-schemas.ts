// Java parses earlier schemas too, so what the user has put right in the current one must be put right there.
import { Schema } from '../schema.js';
import { currentSchema, type TableMetadata } from '../table-metadata.js';
import { childFields, isPrimitive, type NestedField, withChildFields } from '../types.js';
import { defined } from '../wire.js';
import { loadableDefault } from './defaults.js';
import { hasLoadableAlgorithm, hasLoadableCrs } from './geo-types.js';
import { mapChanged } from './map-changed.js';
import { homonyms } from './names.js';

/** An append must stay quick, so only a commit that changes the schema or expires snapshots parses every default. */
export function mendedSchemas(metadata: TableMetadata, base: TableMetadata): readonly Schema[] {
  const current = currentSchema(metadata);
  const isThorough =
    metadata.currentSchemaId !== base.currentSchemaId || metadata.snapshots.length < base.snapshots.length;
  return mapChanged(metadata.schemas, (schema) => {
    if (schema === current || !(isThorough || schema.fields.some(isSuspect))) return schema;
    // A snapshot's older rows read its schema's initial defaults.
    const isRead = () => metadata.snapshots.some(({ schemaId }) => schemaId === schema.schemaId);
    return editFields(withoutHomonyms(schema, current), (field) =>
      withoutBadDefaults(current.findField(field.id) ? field : withoutBadParameters(field), isRead),
    );
  });
}

/** Nothing is stored by a view's schema, so its defaults mean nothing. */
export function mendedViewSchemas(schemas: readonly Schema[], current: Schema): readonly Schema[] {
  const withoutDefaults = (field: NestedField) => withoutBadDefaults(field, () => false);
  return mapChanged(schemas, (schema) =>
    schema === current
      ? editFields(schema, withoutDefaults)
      : editFields(withoutHomonyms(schema), (field) => withoutDefaults(withoutBadParameters(field))),
  );
}

function isSuspect({ name, type, initialDefault, writeDefault }: NestedField): boolean {
  if (name.includes('.') || type.kind === 'geometry' || type.kind === 'geography') return true;
  if (isPrimitive(type)) return false;
  return initialDefault !== undefined || writeDefault !== undefined || childFields(type).some(isSuspect);
}

function withoutBadDefaults(field: NestedField, isRead: () => boolean): NestedField {
  const isBad = (json: NestedField['writeDefault']) =>
    json !== undefined && loadableDefault(field.type, json) === undefined;
  const writeDefault = isBad(field.writeDefault) ? undefined : field.writeDefault;
  const initialDefault = isBad(field.initialDefault) && !isRead() ? undefined : field.initialDefault;
  const isSame = writeDefault === field.writeDefault && initialDefault === field.initialDefault;
  return isSame ? field : defined({ ...field, initialDefault, writeDefault });
}

function withoutBadParameters(field: NestedField): NestedField {
  const { type } = field;
  if (type.kind !== 'geometry' && type.kind !== 'geography') return field;
  if (hasLoadableCrs(type) && hasLoadableAlgorithm(type)) return field;
  return { ...field, type: defined({ kind: type.kind, crs: hasLoadableCrs(type) ? type.crs : undefined }) };
}

/** They take their names of today, and deleted ones a suffix. Failing that, those with a dot in their name give way. */
function withoutHomonyms(schema: Schema, current?: Schema): Schema {
  const clashing = homonyms(schema).flatMap((group) => group.map(({ field }) => field.id));
  if (clashing.length === 0 || (current && homonyms(current).length > 0)) return schema;
  const ids = new Set(clashing.flatMap((id) => schema.findPath(id) ?? []).map((field) => field.id));
  const rename = (nameOf: (field: NestedField) => string) =>
    editFields(schema, (field) => (ids.has(field.id) ? { ...field, name: nameOf(field) } : field));
  const asToday = rename(
    ({ id, name }) => current?.findField(id)?.name ?? (clashing.includes(id) ? `${name}_${id}` : name),
  );
  const dotted = asToday.fieldIds().map((id) => asToday.findColumnName(id));
  if (new Set(dotted).size === dotted.length) return asToday;
  return rename(({ id, name }) => (name.includes('.') ? `${name}_${id}` : name));
}

function editFields(schema: Schema, edit: (field: NestedField) => NestedField): Schema {
  const visit = (field: NestedField): NestedField => {
    const before = childFields(field.type);
    const children = mapChanged(before, visit);
    return edit(children === before ? field : { ...field, type: withChildFields(field.type, children) });
  };
  const fields = mapChanged(schema.fields, visit);
  return fields === schema.fields ? schema : new Schema(fields, schema.schemaId, schema.identifierFieldIds);
}
