import { DELETED, FILE, LINEAGE_FIELDS, PARTITION_ID, POS, SPEC_ID } from '../../spec/metadata-columns.js';
import { type AnySchema, requirePath, Schema } from '../../spec/schema.js';
import { type TableMetadata, unifiedPartitionFields } from '../../spec/table-metadata.js';
import { childFields, type NestedField, withChildFields } from '../../spec/types.js';
import { ValidationError } from '../../support/errors.js';

/** The schema with the metadata columns after its own. A user's column of the same name wins. */
export function withMetadataColumns(schema: AnySchema, metadata: TableMetadata): Schema {
  // Partition field ids may equal those of a very wide table's columns, so here they are moved out of the way.
  const fields = unifiedPartitionFields(metadata).map((field) => ({ ...field, id: -field.id }));
  const partition: NestedField = {
    id: PARTITION_ID,
    name: '_partition',
    required: false,
    type: { kind: 'struct', fields },
  };
  const extra = [FILE, POS, DELETED, SPEC_ID, partition, ...LINEAGE_FIELDS];
  return new Schema([
    ...schema.fields,
    ...extra.filter(({ name }) => !schema.fields.some((field) => field.name === name)),
  ]);
}

/** The fields of a `selectedFields` option, in the order asked. `*` stands for all of `schema`. */
export function projectFields(
  names: readonly string[],
  schema: AnySchema,
  selectable: AnySchema,
  caseSensitive: boolean,
): NestedField[] {
  if (!Array.isArray(names) || names.length === 0 || names.some((name) => typeof name !== 'string')) {
    throw new ValidationError('selectedFields must be an array of at least one column name.');
  }
  const chosen = names.flatMap((name) =>
    name === '*' && !schema.findField(name)
      ? schema.fields
      : [fieldAlong(requirePath(selectable, name, caseSensitive))],
  );
  return mergeFields([], chosen);
}

/** The top-level field of a path, with nothing in it but that path. A map keeps its keys and values whole enough to be one. */
export function fieldAlong([field, ...rest]: readonly NestedField[]): NestedField {
  const { type } = field;
  if (rest.length === 0 || (type.kind === 'map' && rest[0] === type.key)) return field;
  return {
    ...field,
    type: withChildFields(type, type.kind === 'map' ? [type.key, fieldAlong(rest)] : [fieldAlong(rest)]),
  };
}

/** `fields` with whatever `more` adds to them, by id. It is `fields` itself where nothing is added. */
export function mergeFields<Fields extends readonly NestedField[]>(
  fields: Fields,
  more: readonly NestedField[],
): Fields | NestedField[] {
  const merged = new Map(fields.map((field) => [field.id, field]));
  for (const field of more) {
    const known = merged.get(field.id);
    const children = known && childFields(known.type);
    const union = children && mergeFields(children, childFields(field.type));
    if (!known || union !== children)
      merged.set(field.id, known && union ? { ...known, type: withChildFields(known.type, union) } : field);
  }
  return merged.size === fields.length && fields.every((field) => merged.get(field.id) === field)
    ? fields
    : [...merged.values()];
}
