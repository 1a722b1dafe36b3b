import { concatBytes, decodeUtf8, encodeUtf8 } from '../support/bytes.js';
import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import { type Json, type JsonObject, stringifyJson } from '../support/json.js';
import { FIRST_PARTITION_FIELD_ID, specFromJson, specToJson } from './partition-spec.js';
import { schemaFromJson, schemaToJson } from './schema-json.js';
import { refFromJson, refToJson, type SnapshotRef, snapshotFromJson, snapshotToJson } from './snapshot.js';
import { sortOrderFromJson, sortOrderToJson, UNSORTED } from './sort-order.js';
import {
  currentSchema,
  defaultSortOrder,
  defaultSpec,
  type FormatVersion,
  findSnapshot,
  MAIN_BRANCH,
  type StatisticsFile,
  type TableMetadata,
} from './table-metadata.js';
import { WireObject, withUnknownFields } from './wire.js';

export function checkFormatVersion(version: number): FormatVersion {
  if (version === 1 || version === 2 || version === 3) return version;
  throw new UnsupportedFeatureError(`Format version ${version} is not supported; icecore knows versions 1, 2 and 3.`);
}

export function metadataFromJson(json: Json | undefined): TableMetadata {
  const wire = new WireObject(json, 'the table metadata');
  const formatVersion = checkFormatVersion(wire.integer('format-version'));
  // Format version 1 may have a single schema and spec, and none of the later fields.
  const mayLack = (key: string) => formatVersion === 1 && !wire.has(key);
  const [onlySchema, onlySpec] = [wire.raw('schema'), wire.raw('partition-spec')];
  const schemas = (mayLack('schemas') ? [onlySchema] : wire.array('schemas')).map(schemaFromJson);
  const partitionSpecs = (mayLack('partition-specs') ? [{ fields: onlySpec }] : wire.array('partition-specs')).map(
    specFromJson,
  );
  const partitionIds = partitionSpecs.flatMap((spec) => spec.fields.map((field) => field.fieldId));
  const metadata: TableMetadata = {
    formatVersion,
    tableUuid: mayLack('table-uuid') ? '' : wire.string('table-uuid'),
    location: wire.string('location'),
    lastSequenceNumber: mayLack('last-sequence-number') ? 0 : wire.integer('last-sequence-number'),
    lastUpdatedMs: wire.integer('last-updated-ms'),
    lastColumnId: wire.integer('last-column-id'),
    schemas,
    currentSchemaId: mayLack('current-schema-id')
      ? schemaFromJson(onlySchema).schemaId
      : wire.integer('current-schema-id'),
    partitionSpecs,
    defaultSpecId: mayLack('default-spec-id') ? (partitionSpecs[0]?.specId ?? 0) : wire.integer('default-spec-id'),
    lastPartitionId: mayLack('last-partition-id')
      ? partitionIds.reduce((a, b) => Math.max(a, b), FIRST_PARTITION_FIELD_ID - 1)
      : wire.integer('last-partition-id'),
    sortOrders: mayLack('sort-orders') ? [UNSORTED] : wire.array('sort-orders').map(sortOrderFromJson),
    defaultSortOrderId: mayLack('default-sort-order-id') ? 0 : wire.integer('default-sort-order-id'),
    properties: wire.optional('properties', 'stringMap') ?? {},
    snapshots: wire.optional('snapshots', 'array')?.map(snapshotFromJson) ?? [],
    refs: refsFromJson(wire),
    snapshotLog: entriesOf(wire, 'snapshot-log').map((entry) => ({
      snapshotId: entry.id('snapshot-id'),
      timestampMs: entry.integer('timestamp-ms'),
    })),
    metadataLog: entriesOf(wire, 'metadata-log').map((entry) => ({
      metadataFile: entry.string('metadata-file'),
      timestampMs: entry.integer('timestamp-ms'),
    })),
    statistics: wire.optional('statistics', 'array')?.map(statisticsFromJson) ?? [],
    partitionStatistics: wire.optional('partition-statistics', 'array')?.map(statisticsFromJson) ?? [],
    nextRowId: formatVersion >= 3 ? wire.id('next-row-id') : (wire.optional('next-row-id', 'id') ?? 0n),
    unknownFields: wire.unknownFields(),
  };
  checkPointers(metadata);
  return metadata;
}

function entriesOf(wire: WireObject, key: string): WireObject[] {
  return wire.optional(key, 'array')?.map((entry) => new WireObject(entry, `an entry of "${key}"`)) ?? [];
}

export function statisticsFromJson(json: Json | undefined): StatisticsFile {
  const wire = new WireObject(json, 'a statistics file');
  return { snapshotId: wire.id('snapshot-id'), statisticsPath: wire.string('statistics-path'), json: wire.json };
}

function refsFromJson(wire: WireObject): Map<string, SnapshotRef> {
  const entries = Object.entries(new WireObject(wire.raw('refs') ?? {}, '"refs"').json);
  const refs = new Map(entries.map(([name, ref]) => [name, refFromJson(ref)]));
  const current = wire.optional('current-snapshot-id', 'id') ?? -1n;
  const main = refs.get(MAIN_BRANCH);
  if (main && main.snapshotId !== current) {
    throw new ValidationError(`"main" points to snapshot ${main.snapshotId}, but the current snapshot is ${current}`);
  }
  if (!main && current !== -1n) refs.set(MAIN_BRANCH, { type: 'branch', snapshotId: current });
  return refs;
}

function checkPointers(metadata: TableMetadata): void {
  currentSchema(metadata);
  defaultSpec(metadata);
  defaultSortOrder(metadata);
  for (const [name, ref] of metadata.refs) {
    if (!findSnapshot(metadata, ref.snapshotId)) {
      throw new ValidationError(`"${name}" points to snapshot ${ref.snapshotId}, which is not listed`);
    }
  }
  const ahead = metadata.snapshots.find((snapshot) => snapshot.sequenceNumber > metadata.lastSequenceNumber);
  if (ahead && metadata.formatVersion > 1) {
    throw new ValidationError(`snapshot ${ahead.snapshotId} has a sequence number above "last-sequence-number"`);
  }
}

/** Each entry's JSON, after a comma. History is most of a metadata file and never changes, so it is serialised once. */
const encoded = new WeakMap<object, Uint8Array>();

/** A further key of an object, with its list. */
function listParts<T extends object>(key: string, items: readonly T[], toJson: (item: T) => JsonObject): Uint8Array[] {
  const parts = items.map((item, index) => {
    let bytes = encoded.get(item);
    if (!bytes) {
      bytes = encodeUtf8(`,${stringifyJson(toJson(item))}`);
      encoded.set(item, bytes);
    }
    return index === 0 ? bytes.subarray(1) : bytes;
  });
  return [encodeUtf8(`,"${key}":[`), ...parts, encodeUtf8(']')];
}

export function metadataToText(metadata: TableMetadata): string {
  return decodeUtf8(metadataToBytes(metadata));
}

export function metadataToBytes(metadata: TableMetadata): Uint8Array {
  const { formatVersion } = metadata;
  const known: JsonObject = {
    'format-version': formatVersion,
    'table-uuid': metadata.tableUuid || undefined,
    location: metadata.location,
    'last-sequence-number': formatVersion > 1 ? metadata.lastSequenceNumber : undefined,
    'last-updated-ms': metadata.lastUpdatedMs,
    'last-column-id': metadata.lastColumnId,
    schema: formatVersion === 1 ? schemaToJson(currentSchema(metadata)) : undefined,
    'current-schema-id': metadata.currentSchemaId,
    'partition-spec': formatVersion === 1 ? specToJson(defaultSpec(metadata)).fields : undefined,
    'default-spec-id': metadata.defaultSpecId,
    'partition-specs': metadata.partitionSpecs.map(specToJson),
    'last-partition-id': metadata.lastPartitionId,
    'default-sort-order-id': metadata.defaultSortOrderId,
    'sort-orders': metadata.sortOrders.map(sortOrderToJson),
    properties: metadata.properties,
    'current-snapshot-id': metadata.refs.get(MAIN_BRANCH)?.snapshotId ?? (formatVersion >= 3 ? null : -1),
    'next-row-id': formatVersion >= 3 ? metadata.nextRowId : undefined,
    refs: Object.fromEntries([...metadata.refs].map(([name, ref]) => [name, refToJson(ref)])),
    statistics: metadata.statistics.map((file) => file.json),
    'partition-statistics': metadata.partitionStatistics.map((file) => file.json),
  };
  const head = stringifyJson(withUnknownFields(known, metadata.unknownFields));
  return concatBytes([
    encodeUtf8(head.slice(0, -1)),
    ...listParts('schemas', metadata.schemas, schemaToJson),
    ...listParts('snapshots', metadata.snapshots, snapshotToJson),
    ...listParts('snapshot-log', metadata.snapshotLog, (entry) => ({
      'snapshot-id': entry.snapshotId,
      'timestamp-ms': entry.timestampMs,
    })),
    ...listParts('metadata-log', metadata.metadataLog, (entry) => ({
      'metadata-file': entry.metadataFile,
      'timestamp-ms': entry.timestampMs,
    })),
    encodeUtf8('}'),
  ]);
}
