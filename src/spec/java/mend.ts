// Each commit mends what keeps Java from loading a table, where that changes no value that a scan returns.
// The form of defaults needs no mending here: `schemaToJson` only writes Java's.
import type { PartitionField, PartitionSpec } from '../partition-spec.js';
import { Schema } from '../schema.js';
import type { SnapshotRef } from '../snapshot.js';
import { UNSORTED } from '../sort-order.js';
import { currentSchema, type TableMetadata } from '../table-metadata.js';
import { childFields, isPrimitive, type NestedField, withChildFields } from '../types.js';
import { defined } from '../wire.js';
import { hasStraySpace } from './check-properties.js';
import { MAX_INT } from './limits.js';
import { fieldNamed, hasOtherColumnsName, homonyms } from './names.js';

/** What is sound keeps its identity, by which commits tell what is new. */
function mapChanged<T>(items: readonly T[], change: (item: T) => T): readonly T[] {
  const changed = items.map(change);
  return changed.every((item, index) => item === items[index]) ? items : changed;
}

/** Renames the partition fields that have another column's name. Manifests know them by id. */
export function withSoundSpecs(metadata: TableMetadata): TableMetadata {
  if (metadata.currentSchemaId < 0) return metadata;
  const schema = currentSchema(metadata);
  const renamed = (field: PartitionField): PartitionField => {
    if (!hasOtherColumnsName(schema, field)) return field;
    const taken = metadata.partitionSpecs.flatMap((spec) => spec.fields.map(({ name }) => name));
    let name = `${field.name}_${field.fieldId}`;
    while (taken.includes(name) || fieldNamed(schema, name)) name += '_';
    return { ...field, name };
  };
  const partitionSpecs = mapChanged(metadata.partitionSpecs, (spec): PartitionSpec => {
    const fields = mapChanged(spec.fields, renamed);
    return fields === spec.fields ? spec : { ...spec, fields };
  });
  return partitionSpecs === metadata.partitionSpecs ? metadata : { ...metadata, partitionSpecs };
}

/** All but the specs, which are mended before a commit's updates are judged. */
export function mended(metadata: TableMetadata): TableMetadata {
  if (metadata.currentSchemaId < 0) return metadata;
  const lacksUnsorted = metadata.defaultSortOrderId === 0 && !metadata.sortOrders.some(({ orderId }) => orderId === 0);
  return {
    ...metadata,
    schemas: mapChanged(metadata.schemas, (schema) => mendedSchema(metadata, schema)),
    sortOrders: lacksUnsorted ? [UNSORTED, ...metadata.sortOrders] : metadata.sortOrders,
    properties: trimmed(metadata.properties),
    refs: mendedRefs(metadata.refs),
  };
}

export function trimmed(properties: TableMetadata['properties']): TableMetadata['properties'] {
  const padded = Object.entries(properties).filter(([key, value]) => hasStraySpace(key, value));
  if (padded.length === 0) return properties;
  return { ...properties, ...Object.fromEntries(padded.map(([key, value]) => [key, value.trim()])) };
}

/** Java parses earlier schemas too, so what the user has put right in the current one must be put right there. */
function mendedSchema(metadata: TableMetadata, schema: Schema): Schema {
  if (schema.schemaId === metadata.currentSchemaId || !schema.fields.some(isSuspect)) return schema;
  const current = currentSchema(metadata);
  const named = homonyms(current).length > 0 ? schema : withoutHomonyms(schema, current);
  // A snapshot's older rows read its schema's defaults.
  const isRead = () => metadata.snapshots.some(({ schemaId }) => schemaId === schema.schemaId);
  return editFields(named, (field) => {
    if (!hasNestedDefault(field)) return field;
    const initialDefault = isRead() ? field.initialDefault : undefined;
    const isSame = field.writeDefault === undefined && initialDefault === field.initialDefault;
    return isSame ? field : defined({ ...field, initialDefault, writeDefault: undefined });
  });
}

/** Nothing is stored by a view's schema, so its defaults mean nothing. */
export function mendedViewSchemas(schemas: readonly Schema[], current: Schema): readonly Schema[] {
  return mapChanged(schemas, (schema) =>
    editFields(schema === current ? schema : withoutHomonyms(schema, current), (field) =>
      hasNestedDefault(field) ? defined({ ...field, initialDefault: undefined, writeDefault: undefined }) : field,
    ),
  );
}

function isSuspect(field: NestedField): boolean {
  if (field.name.includes('.')) return true;
  return !isPrimitive(field.type) && (hasNestedDefault(field) || childFields(field.type).some(isSuspect));
}

function hasNestedDefault({ type, initialDefault, writeDefault }: NestedField): boolean {
  return !isPrimitive(type) && (initialDefault !== undefined || writeDefault !== undefined);
}

/** They take their names of today, and deleted ones a suffix. Failing that, those with a dot in their name give way. */
function withoutHomonyms(schema: Schema, current: Schema): Schema {
  const clashing = homonyms(schema).flatMap((group) => group.map(({ field }) => field.id));
  if (clashing.length === 0) return schema;
  const ids = new Set(clashing.flatMap((id) => schema.findPath(id) ?? []).map((field) => field.id));
  const rename = (nameOf: (field: NestedField) => string) =>
    editFields(schema, (field) => (ids.has(field.id) ? { ...field, name: nameOf(field) } : field));
  const asToday = rename(
    ({ id, name }) => current.findField(id)?.name ?? (clashing.includes(id) ? `${name}_${id}` : name),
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

function mendedRefs(refs: TableMetadata['refs']): TableMetadata['refs'] {
  let sound = refs;
  for (const [name, ref] of refs) {
    const limited = limitedRef(ref);
    if (limited !== ref) sound = new Map(sound).set(name, limited);
  }
  return sound;
}

/** A tag has no use for a branch's settings, and a limit of 0 keeps what a limit of 1 does. */
function limitedRef(ref: SnapshotRef): SnapshotRef {
  const clamp = (value: number | undefined, most = Number.MAX_SAFE_INTEGER) =>
    value === undefined ? undefined : Math.min(Math.max(value, 1), most);
  const isBranch = ref.type === 'branch';
  const maxRefAgeMs = clamp(ref.maxRefAgeMs);
  const maxSnapshotAgeMs = isBranch ? clamp(ref.maxSnapshotAgeMs) : undefined;
  const minSnapshotsToKeep = isBranch ? clamp(ref.minSnapshotsToKeep, MAX_INT) : undefined;
  const isSame =
    maxRefAgeMs === ref.maxRefAgeMs &&
    maxSnapshotAgeMs === ref.maxSnapshotAgeMs &&
    minSnapshotsToKeep === ref.minSnapshotsToKeep;
  return isSame ? ref : defined({ ...ref, maxRefAgeMs, maxSnapshotAgeMs, minSnapshotsToKeep });
}
