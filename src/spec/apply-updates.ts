import { CommitFailedError, ValidationError } from '../support/errors.js';
import { stringifyJson } from '../support/json.js';
import { checkSchema } from './check-schema.js';
import { highestFieldId } from './field-ids.js';
import { checkLoadableRef, checkLoadableSnapshot, checkLoadableStatistics } from './java/check-history.js';
import { checkLoadableLayout } from './java/check-layout.js';
import { checkLoadableProperties } from './java/check-properties.js';
import { checkRange } from './java/limits.js';
import { mended, withSoundSpecs } from './java/mend.js';
import { checkFormatVersion } from './metadata-json.js';
import { checkPartitionSpec, FIRST_PARTITION_FIELD_ID, specToJson } from './partition-spec.js';
import { Schema } from './schema.js';
import { schemaToJson } from './schema-json.js';
import type { Snapshot, SnapshotRef } from './snapshot.js';
import { sortOrderToJson } from './sort-order.js';
import {
  currentSchema,
  defaultSortOrder,
  defaultSpec,
  type FormatVersion,
  MAIN_BRANCH,
  requireSnapshot,
  type TableMetadata,
} from './table-metadata.js';
import { checkTerm } from './terms.js';
import { LAST_ADDED, type TableUpdate } from './updates.js';
import { parseUuid } from './uuid.js';

/** What a table's first updates are applied to. */
export function emptyMetadata(formatVersion: FormatVersion): TableMetadata {
  return {
    formatVersion,
    tableUuid: '',
    location: '',
    lastSequenceNumber: 0,
    lastUpdatedMs: 0,
    lastColumnId: 0,
    schemas: [],
    currentSchemaId: -1,
    partitionSpecs: [],
    defaultSpecId: -1,
    lastPartitionId: FIRST_PARTITION_FIELD_ID - 1,
    sortOrders: [],
    defaultSortOrderId: -1,
    properties: {},
    snapshots: [],
    refs: new Map(),
    snapshotLog: [],
    metadataLog: [],
    statistics: [],
    partitionStatistics: [],
    nextRowId: 0n,
  };
}

/** What one list of updates has done so far. */
interface Progress {
  readonly nowMs: number;
  readonly lastAdded: { schema?: number; spec?: number; 'sort order'?: number };
  readonly addedSnapshots: Set<bigint>;
}

type Changes = Partial<TableMetadata>;

/** The metadata after the updates. It is pure: the metadata log is the business of whoever writes the file. */
export function applyUpdates(stored: TableMetadata, updates: readonly TableUpdate[], nowMs: number): TableMetadata {
  const base = withSoundSpecs(stored);
  const progress: Progress = { nowMs, lastAdded: {}, addedSnapshots: new Set() };
  let metadata = base;
  for (const update of updates) metadata = { ...metadata, ...changesOf(metadata, update, progress) };
  if (updates.some(({ action }) => /schema|spec|sort-order/.test(action))) checkShape(metadata, base);
  if (base.location && !metadata.location) throw new ValidationError('A table needs a location.');
  if (base.location && !metadata.tableUuid && metadata.formatVersion > 1) {
    throw new ValidationError('From format version 2 on, a table needs a UUID. Assign one with the upgrade.');
  }
  // A file that adds snapshots is stamped with the last of them, as other writers do.
  const newest = progress.addedSnapshots.size > 0 ? (metadata.snapshots.at(-1)?.timestampMs ?? nowMs) : nowMs;
  const lastUpdatedMs = Math.max(newest, base.lastUpdatedMs, metadata.snapshotLog.at(-1)?.timestampMs ?? 0);
  return mended({ ...metadata, lastUpdatedMs }, base);
}

function changesOf(metadata: TableMetadata, update: TableUpdate, progress: Progress): Changes {
  const { schemas, partitionSpecs, sortOrders } = metadata;
  switch (update.action) {
    case 'assign-uuid':
      if (metadata.tableUuid && metadata.tableUuid !== update.uuid)
        throw new ValidationError('A table keeps its UUID.');
      if (!metadata.tableUuid && !parseUuid(update.uuid)) throw new ValidationError(`"${update.uuid}" is no UUID.`);
      return { tableUuid: update.uuid };
    case 'upgrade-format-version':
      if (update.formatVersion < metadata.formatVersion) {
        throw new ValidationError(`A table cannot go back from format version ${metadata.formatVersion}.`);
      }
      return { formatVersion: checkFormatVersion(update.formatVersion) };
    case 'add-schema': {
      const { fields, identifierFieldIds } = update.schema;
      checkRange('"last-column-id"', update.lastColumnId, 0);
      const withId = (id: number) => new Schema(fields, id, identifierFieldIds);
      const [all, id] = reuseOrAdd(schemas, (schema) => schema.schemaId, withId, schemaToJson, 0);
      progress.lastAdded.schema = id;
      return {
        schemas: all,
        lastColumnId: Math.max(metadata.lastColumnId, update.lastColumnId ?? 0, highestFieldId(fields)),
      };
    }
    case 'set-current-schema':
      return {
        currentSchemaId: chosenId(
          'schema',
          update.schemaId,
          schemas.map((schema) => schema.schemaId),
          progress,
        ),
      };
    case 'remove-schemas':
      if (update.schemaIds.includes(metadata.currentSchemaId))
        throw new ValidationError('The current schema must stay.');
      return { schemas: schemas.filter((schema) => !update.schemaIds.includes(schema.schemaId)) };
    case 'add-spec': {
      const withId = (specId: number) => ({ ...update.spec, specId });
      const [all, id] = reuseOrAdd(partitionSpecs, (spec) => spec.specId, withId, specToJson, 0);
      progress.lastAdded.spec = id;
      const lastPartitionId = update.spec.fields.reduce((a, b) => Math.max(a, b.fieldId), metadata.lastPartitionId);
      return { partitionSpecs: all, lastPartitionId };
    }
    case 'set-default-spec':
      return {
        defaultSpecId: chosenId(
          'spec',
          update.specId,
          partitionSpecs.map((spec) => spec.specId),
          progress,
        ),
      };
    case 'remove-partition-specs':
      if (update.specIds.includes(metadata.defaultSpecId)) throw new ValidationError('The default spec must stay.');
      return { partitionSpecs: partitionSpecs.filter((spec) => !update.specIds.includes(spec.specId)) };
    case 'add-sort-order': {
      // Id 0 is reserved for "unsorted".
      const withId = (id: number) => ({ ...update.sortOrder, orderId: update.sortOrder.fields.length > 0 ? id : 0 });
      const [all, id] = reuseOrAdd(sortOrders, (order) => order.orderId, withId, sortOrderToJson, 1);
      progress.lastAdded['sort order'] = id;
      return { sortOrders: all };
    }
    case 'set-default-sort-order': {
      const ids = sortOrders.map((order) => order.orderId);
      return { defaultSortOrderId: chosenId('sort order', update.sortOrderId, ids, progress) };
    }
    case 'add-snapshot':
      progress.addedSnapshots.add(update.snapshot.snapshotId);
      return addSnapshot(metadata, update.snapshot);
    case 'remove-snapshots':
      return removeSnapshots(metadata, new Set(update.snapshotIds));
    case 'set-snapshot-ref':
      return setRef(metadata, update.refName, update.ref, progress);
    case 'remove-snapshot-ref':
      return { refs: new Map([...metadata.refs].filter(([name]) => name !== update.refName)) };
    case 'set-location':
      return { location: update.location };
    case 'set-properties':
      checkLoadableProperties(update.updates, metadata.properties);
      return { properties: { ...metadata.properties, ...update.updates } };
    case 'remove-properties': {
      const kept = Object.entries(metadata.properties).filter(([key]) => !update.removals.includes(key));
      return { properties: Object.fromEntries(kept) };
    }
    default: {
      const key = update.action.includes('partition') ? 'partitionStatistics' : 'statistics';
      if ('statistics' in update) checkLoadableStatistics(update.statistics, key === 'partitionStatistics');
      const added = 'statistics' in update ? [update.statistics] : [];
      const snapshotId = 'statistics' in update ? update.statistics.snapshotId : update.snapshotId;
      return { [key]: [...metadata[key].filter((file) => file.snapshotId !== snapshotId), ...added] };
    }
  }
}

/** An item equal to an earlier one takes its id; any other gets the next. */
export function reuseOrAdd<T>(
  items: readonly T[],
  idOf: (item: T) => number,
  withId: (id: number) => T,
  toJson: (item: T) => unknown,
  firstId: number,
): [readonly T[], number] {
  const same = items.find((item) => stringifyJson(toJson(item)) === stringifyJson(toJson(withId(idOf(item)))));
  if (same) return [items, idOf(same)];
  const added = withId(items.reduce((next, item) => Math.max(next, idOf(item) + 1), firstId));
  return [[...items, added], idOf(added)];
}

function chosenId(what: keyof Progress['lastAdded'], id: number, known: number[], progress: Progress): number {
  const chosen = id === LAST_ADDED ? progress.lastAdded[what] : id;
  if (chosen === undefined || !known.includes(chosen))
    throw new ValidationError(`The table has no ${what} with id ${id}.`);
  return chosen;
}

function checkShape(metadata: TableMetadata, base: TableMetadata): void {
  if (metadata.currentSchemaId < 0 || metadata.defaultSpecId < 0 || metadata.defaultSortOrderId < 0) {
    throw new ValidationError('A table needs a current schema, a default partition spec and a default sort order.');
  }
  const schema = currentSchema(metadata);
  const before = base.schemas.find(({ schemaId }) => schemaId === base.currentSchemaId);
  for (const each of metadata.schemas)
    if (!base.schemas.includes(each)) checkSchema(each, metadata.formatVersion, before);
  checkPartitionSpec(schema, defaultSpec(metadata));
  for (const field of defaultSortOrder(metadata).fields) checkTerm(schema, field);
  checkLoadableLayout(metadata, base);
}

function addSnapshot(metadata: TableMetadata, snapshot: Snapshot): Changes {
  const { snapshotId, sequenceNumber, firstRowId, addedRows } = snapshot;
  checkLoadableSnapshot(snapshot, metadata.formatVersion);
  if (metadata.snapshots.some((other) => other.snapshotId === snapshotId)) {
    throw new ValidationError(`The table already has a snapshot ${snapshotId}.`);
  }
  // A commit to another branch breaks no requirement, yet uses up these numbers: the writer must try again.
  if (
    metadata.formatVersion > 1 &&
    sequenceNumber <= metadata.lastSequenceNumber &&
    snapshot.parentSnapshotId !== undefined
  ) {
    throw new CommitFailedError(`Another commit has already taken the sequence number ${sequenceNumber}.`);
  }
  let { nextRowId } = metadata;
  if (metadata.formatVersion >= 3) {
    if (firstRowId === undefined || addedRows === undefined) {
      throw new ValidationError('A snapshot of a v3 table needs "first-row-id" and "added-rows".');
    }
    if (firstRowId < nextRowId)
      throw new CommitFailedError(`Another commit has already taken the row id ${firstRowId}.`);
    nextRowId = firstRowId + BigInt(addedRows);
  }
  const lastSequenceNumber = Math.max(metadata.lastSequenceNumber, sequenceNumber);
  return { snapshots: [...metadata.snapshots, snapshot], lastSequenceNumber, nextRowId };
}

function removeSnapshots(metadata: TableMetadata, removed: Set<bigint>): Changes {
  const stays = ({ snapshotId }: { snapshotId: bigint }) => !removed.has(snapshotId);
  return {
    snapshots: metadata.snapshots.filter(stays),
    refs: new Map([...metadata.refs].filter(([, ref]) => stays(ref))),
    // A gap in the log would make time travel answer with an older state, so all before a gap goes too.
    snapshotLog: metadata.snapshotLog.slice(metadata.snapshotLog.findLastIndex((entry) => !stays(entry)) + 1),
    statistics: metadata.statistics.filter(stays),
    partitionStatistics: metadata.partitionStatistics.filter(stays),
  };
}

function setRef(metadata: TableMetadata, name: string, ref: SnapshotRef, progress: Progress): Changes {
  const { snapshotId, timestampMs } = requireSnapshot(metadata, ref.snapshotId);
  if (name === MAIN_BRANCH && ref.type !== 'branch') throw new ValidationError('"main" must be a branch.');
  checkLoadableRef(name, ref);
  const refs = new Map(metadata.refs).set(name, ref);
  if (name !== MAIN_BRANCH || metadata.refs.get(name)?.snapshotId === snapshotId) return { refs };
  const previous = metadata.snapshotLog.at(-1)?.timestampMs ?? Number.NEGATIVE_INFINITY;
  // Engines resolve a tie in the log to its first entry, so there must be none.
  const logged = Math.max(progress.addedSnapshots.has(snapshotId) ? timestampMs : progress.nowMs, previous + 1);
  return { refs, snapshotLog: [...metadata.snapshotLog, { snapshotId, timestampMs: logged }] };
}
