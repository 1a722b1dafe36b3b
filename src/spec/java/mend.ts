// Each commit mends what keeps Java from loading a table, where that changes no value that a scan returns.
// The form of defaults needs no mending here: `schemaToJson` only writes Java's.
import type { PartitionField, PartitionSpec } from '../partition-spec.js';
import type { SnapshotRef } from '../snapshot.js';
import { UNSORTED } from '../sort-order.js';
import { currentSchema, type TableMetadata } from '../table-metadata.js';
import { defined } from '../wire.js';
import { hasStraySpace } from './check-properties.js';
import { MAX_INT } from './limits.js';
import { mapChanged } from './map-changed.js';
import { mendedSchemas } from './mend-schemas.js';
import { fieldNamed, hasOtherColumnsName } from './names.js';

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
export function mended(metadata: TableMetadata, base: TableMetadata): TableMetadata {
  if (metadata.currentSchemaId < 0) return metadata;
  const lacksUnsorted = metadata.defaultSortOrderId === 0 && !metadata.sortOrders.some(({ orderId }) => orderId === 0);
  return {
    ...metadata,
    schemas: mendedSchemas(metadata, base),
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
