import { CorruptFileError, NoSuchSnapshotError, ValidationError } from '../support/errors.js';
import type { JsonObject } from '../support/json.js';
import { oncePer } from '../support/once-per.js';
import { suggest } from '../support/options.js';
import type { PartitionSpec } from './partition-spec.js';
import type { Schema } from './schema.js';
import type { Snapshot, SnapshotRef } from './snapshot.js';
import { type SortOrder, UNSORTED } from './sort-order.js';
import { resultType } from './transforms.js';
import type { NestedField } from './types.js';

export const MAIN_BRANCH = 'main';

export type FormatVersion = 1 | 2 | 3;

export interface SnapshotLogEntry {
  readonly snapshotId: bigint;
  readonly timestampMs: number;
}

export interface MetadataLogEntry {
  readonly metadataFile: string;
  readonly timestampMs: number;
}

/** A table or partition statistics file. icecore does not read these, so their descriptions stay JSON. */
export interface StatisticsFile {
  readonly snapshotId: bigint;
  readonly statisticsPath: string;
  readonly json: JsonObject;
}

/** The content of a metadata file. The current snapshot is the head of `main` in `refs`. */
export interface TableMetadata {
  readonly formatVersion: FormatVersion;
  /** Empty only for a v1 table that has none. */
  readonly tableUuid: string;
  readonly location: string;
  readonly lastSequenceNumber: number;
  readonly lastUpdatedMs: number;
  readonly lastColumnId: number;
  readonly schemas: readonly Schema[];
  readonly currentSchemaId: number;
  readonly partitionSpecs: readonly PartitionSpec[];
  readonly defaultSpecId: number;
  readonly lastPartitionId: number;
  readonly sortOrders: readonly SortOrder[];
  readonly defaultSortOrderId: number;
  readonly properties: Readonly<Record<string, string>>;
  readonly snapshots: readonly Snapshot[];
  readonly refs: ReadonlyMap<string, SnapshotRef>;
  readonly snapshotLog: readonly SnapshotLogEntry[];
  readonly metadataLog: readonly MetadataLogEntry[];
  readonly statistics: readonly StatisticsFile[];
  readonly partitionStatistics: readonly StatisticsFile[];
  /** 0 below format version 3. */
  readonly nextRowId: bigint;
  /** @internal Fields that icecore does not know, and writes back. */
  readonly unknownFields?: JsonObject;
}

function schemaById(metadata: TableMetadata, id: number): Schema {
  return metadata.schemas.find((schema) => schema.schemaId === id) ?? missing('schema', id);
}

export function currentSchema(metadata: TableMetadata): Schema {
  return schemaById(metadata, metadata.currentSchemaId);
}

/** The schema that a snapshot was written with, or the current one where it does not say. */
export function schemaOfSnapshot(metadata: TableMetadata, snapshot: Snapshot): Schema {
  return schemaById(metadata, snapshot.schemaId ?? metadata.currentSchemaId);
}

export function specById(metadata: TableMetadata, id: number): PartitionSpec {
  return metadata.partitionSpecs.find((spec) => spec.specId === id) ?? missing('partition spec', id);
}

export function defaultSpec(metadata: TableMetadata): PartitionSpec {
  return specById(metadata, metadata.defaultSpecId);
}

export function defaultSortOrder({ sortOrders, defaultSortOrderId: id }: TableMetadata): SortOrder {
  return sortOrders.find((order) => order.orderId === id) ?? (id === 0 ? UNSORTED : missing('sort order', id));
}

function missing(what: string, id: number): never {
  throw new CorruptFileError(`the table's metadata has no ${what} with id ${id}`);
}

/** The path to a field in the current schema or, if it was dropped, in the last schema that had it. */
export function findPathInHistory(metadata: TableMetadata, id: number): readonly NestedField[] | undefined {
  return (
    currentSchema(metadata).findPath(id) ?? metadata.schemas.findLast((schema) => schema.findPath(id))?.findPath(id)
  );
}

/** The fields of a spec's partition tuples. One whose source is in no schema any more is of type `unknown`. */
export function partitionFields(metadata: TableMetadata, spec: PartitionSpec): NestedField[] {
  return spec.fields.map(({ fieldId, name, sourceId, transform }) => {
    const source = findPathInHistory(metadata, sourceId)?.at(-1)?.type ?? { kind: 'unknown' };
    return { id: fieldId, name, required: false, type: resultType(transform, source) };
  });
}

/** The partition fields of all specs together, by id: the type of the `_partition` column. */
export function unifiedPartitionFields(metadata: TableMetadata): NestedField[] {
  const byId = new Map<number, NestedField>();
  for (const spec of metadata.partitionSpecs) {
    partitionFields(metadata, spec).forEach((field, index) => {
      // A v1 table voids a dropped field, which must keep the type that its old files have.
      if (spec.fields[index].transform.kind !== 'void' || !byId.has(field.id)) byId.set(field.id, field);
    });
  }
  const fields = [...byId.values()].sort((a, b) => a.id - b.id);
  const isShadowed = (field: NestedField) => fields.some((other) => other.name === field.name && other.id > field.id);
  return fields.map((field) => (isShadowed(field) ? { ...field, name: `${field.name}_${field.id}` } : field));
}

const indexOf = oncePer((all: readonly Snapshot[]) => new Map(all.map((each) => [each.snapshotId, each])));

export function findSnapshot({ snapshots }: TableMetadata, id: bigint | undefined): Snapshot | undefined {
  if (id === undefined) return undefined;
  // Commits ask only for the newest few, and must not pay for an index of a long history.
  for (let i = snapshots.length - 1; i >= Math.max(0, snapshots.length - 8); i--) {
    if (snapshots[i].snapshotId === id) return snapshots[i];
  }
  return indexOf(snapshots).get(id);
}

export function requireSnapshot(metadata: TableMetadata, id: bigint): Snapshot {
  const snapshot = findSnapshot(metadata, id);
  if (snapshot) return snapshot;
  throw new NoSuchSnapshotError(
    `The table has no snapshot ${id}. It may have expired, or belong to another table; snapshots() lists those that remain.${whyNoPast(metadata)}`,
  );
}

/** A sentence for errors about the past, where the catalog is the reason. */
export function whyNoPast({ properties }: TableMetadata): string {
  const isNessie = Object.hasOwn(properties, 'nessie.commit.id');
  return isNessie ? " Nessie shows one snapshot of a table: read the past through Nessie's own references." : '';
}

/** The snapshot that a branch or tag points to. Only `main`, before the first write, has none. */
export function headOf(metadata: TableMetadata, name: string = MAIN_BRANCH): Snapshot | undefined {
  const ref = metadata.refs.get(name);
  if (ref) return requireSnapshot(metadata, ref.snapshotId);
  if (name === MAIN_BRANCH) return undefined;
  const known = [...new Set([MAIN_BRANCH, ...metadata.refs.keys()])];
  throw new NoSuchSnapshotError(
    `The table has no branch or tag "${name}". ${suggest(String(name), known, 'Its refs are')}`,
  );
}

/** The head of a branch that can be written to. */
export function branchHead(metadata: TableMetadata, branch: string = MAIN_BRANCH): Snapshot | undefined {
  if (metadata.refs.get(branch)?.type === 'tag')
    throw new ValidationError(`"${branch}" is a tag, and only a branch can be written to.`);
  return headOf(metadata, branch);
}

/** A snapshot and its retained ancestors, newest first. */
export function* ancestorsOf(metadata: TableMetadata, head: Snapshot | undefined): Generator<Snapshot> {
  let steps = 0;
  for (let snapshot = head; snapshot; snapshot = findSnapshot(metadata, snapshot.parentSnapshotId)) {
    if (++steps > metadata.snapshots.length + 1)
      throw new CorruptFileError("The table's snapshots are their own ancestors.");
    yield snapshot;
  }
}

export function isAncestorOf(metadata: TableMetadata, ancestorId: bigint, head: Snapshot | undefined): boolean {
  for (const snapshot of ancestorsOf(metadata, head)) if (snapshot.snapshotId === ancestorId) return true;
  return false;
}
