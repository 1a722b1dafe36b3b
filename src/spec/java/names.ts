// Java knows a field by its dotted name, and binds every partition spec, old ones too, to the current schema by it.
import type { PartitionField, PartitionSpec } from '../partition-spec.js';
import type { AnySchema } from '../schema.js';
import { childFields, type NestedField } from '../types.js';

export interface DottedName {
  readonly field: NestedField;
  readonly full: string;
  /** Without the `element` or `value` above a struct. */
  readonly short: string;
}

/** In Java's order: children before their parent. */
function dottedNames(fields: readonly NestedField[], full = '', short = '', areNamed = true): DottedName[] {
  return fields.flatMap((field) => {
    const own = { field, full: full + field.name, short: short + field.name };
    const isSkipped = !areNamed && field.name !== 'key' && field.type.kind === 'struct';
    const shortPrefix = isSkipped ? short : `${own.short}.`;
    return [...dottedNames(childFields(field.type), `${own.full}.`, shortPrefix, field.type.kind === 'struct'), own];
  });
}

function hasDot(field: NestedField): boolean {
  return field.name.includes('.') || childFields(field.type).some(hasDot);
}

/** The groups of fields that share a dotted name, as a column "a.b" does with the field "b" of a struct "a". */
export function homonyms(schema: AnySchema): DottedName[][] {
  if (!schema.fields.some(hasDot)) return [];
  const groups = new Map<string, DottedName[]>();
  for (const name of dottedNames(schema.fields)) groups.set(name.full, [...(groups.get(name.full) ?? []), name]);
  return [...groups.values()].filter((group) => group.length > 1);
}

export function fieldNamed(schema: AnySchema, name: string): NestedField | undefined {
  if (!name.includes('.')) return schema.fields.find((field) => field.name === name);
  const names = dottedNames(schema.fields);
  return (names.find(({ full }) => full === name) ?? names.find(({ short }) => short === name))?.field;
}

/** Whether a partition field has the name of a column that is not its source. */
export function hasOtherColumnsName(schema: AnySchema, { name, sourceId }: PartitionField): boolean {
  const namesake = fieldNamed(schema, name);
  return namesake !== undefined && namesake.id !== sourceId && schema.findField(sourceId) !== undefined;
}

/** The field of a spec whose name a change of the schema gives to another column. */
export function displacedField(spec: PartitionSpec, before: AnySchema, after: AnySchema): PartitionField | undefined {
  return spec.fields.find((field) => hasOtherColumnsName(after, field) && !hasOtherColumnsName(before, field));
}
