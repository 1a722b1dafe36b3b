import { ValidationError } from '../support/errors.js';
import type { Json, JsonObject } from '../support/json.js';
import { describeValue } from '../support/options.js';
import { defined, WireObject, withUnknownFields } from './wire.js';

export type SnapshotOperation = 'append' | 'replace' | 'overwrite' | 'delete';

/** Summary keys that are icecore's own. */
export const INTERMEDIATE = 'icecore.intermediate';
export const EFFECTIVE_AT = 'icecore.effective-at';
export const IDEMPOTENCY_KEY = 'icecore.idempotency-key';
/** The field ids by which an upsert or merge matched rows. */
export const MERGE_KEY = 'icecore.merge-key';

export type SnapshotFields = Omit<Snapshot, 'operation' | 'toJSON'>;

/** The state of a table after one change. */
export class Snapshot {
  declare readonly snapshotId: bigint;
  declare readonly parentSnapshotId?: bigint;
  declare readonly sequenceNumber: number;
  declare readonly timestampMs: number;
  /** As in Java, a snapshot that does not say is taken for an `overwrite`. */
  declare readonly operation: SnapshotOperation;
  /** Absent only where a v1 snapshot lists its `manifests` itself. */
  declare readonly manifestList?: string;
  declare readonly manifests?: readonly string[];
  declare readonly schemaId?: number;
  declare readonly summary: Readonly<Record<string, string>>;
  declare readonly firstRowId?: bigint;
  declare readonly addedRows?: number;
  /** @internal Fields of the metadata that icecore does not know, and writes back. */
  declare readonly unknownFields?: JsonObject;

  constructor(fields: SnapshotFields) {
    Object.assign(this, defined(fields), { operation: fields.summary.operation ?? 'overwrite' });
  }

  /** With ids as decimal strings, which `JSON.stringify` can write and `snapshotId` options accept. */
  toJSON(): Record<string, unknown> {
    const entries = Object.entries(this).filter(([name]) => name !== 'unknownFields');
    return Object.fromEntries(entries.map(([name, value]) => [name, typeof value === 'bigint' ? `${value}` : value]));
  }
}

export interface SnapshotRef {
  readonly type: 'branch' | 'tag';
  readonly snapshotId: bigint;
  readonly maxRefAgeMs?: number;
  readonly maxSnapshotAgeMs?: number;
  readonly minSnapshotsToKeep?: number;
}

/** A snapshot id as users give it. A `number` is refused, as it may already have been rounded. */
export function toSnapshotId(id: bigint | string): bigint {
  if (typeof id === 'bigint') return id;
  if (typeof id === 'string' && /^-?\d{1,19}$/.test(id)) return BigInt(id);
  throw new ValidationError(`${describeValue(id)} is no snapshot id. Give a bigint, or its digits as a string.`);
}

export function snapshotFromJson(json: Json | undefined): Snapshot {
  const wire = new WireObject(json, 'a snapshot');
  const manifests = wire.optional('manifests', 'strings');
  const parent = wire.optional('parent-snapshot-id', 'id');
  return new Snapshot({
    snapshotId: wire.id('snapshot-id'),
    parentSnapshotId: parent === -1n ? undefined : parent,
    sequenceNumber: wire.optional('sequence-number', 'integer') ?? 0,
    timestampMs: wire.integer('timestamp-ms'),
    manifestList: manifests ? wire.optional('manifest-list', 'string') : wire.string('manifest-list'),
    manifests: wire.has('manifest-list') ? undefined : manifests,
    schemaId: wire.optional('schema-id', 'integer'),
    summary: wire.optional('summary', 'stringMap') ?? {},
    firstRowId: wire.optional('first-row-id', 'id'),
    addedRows: wire.optional('added-rows', 'integer'),
    unknownFields: wire.unknownFields(),
  });
}

export function snapshotToJson(snapshot: Snapshot): JsonObject {
  const known = defined({
    'snapshot-id': snapshot.snapshotId,
    'parent-snapshot-id': snapshot.parentSnapshotId,
    'sequence-number': snapshot.sequenceNumber || undefined,
    'timestamp-ms': snapshot.timestampMs,
    'manifest-list': snapshot.manifestList,
    manifests: snapshot.manifests && [...snapshot.manifests],
    summary: Object.keys(snapshot.summary).length > 0 ? snapshot.summary : undefined,
    'schema-id': snapshot.schemaId,
    'first-row-id': snapshot.firstRowId,
    'added-rows': snapshot.addedRows,
  });
  return withUnknownFields(known, snapshot.unknownFields);
}

export function refFromJson(json: Json | undefined): SnapshotRef {
  const wire = new WireObject(json, 'a ref');
  const type = wire.string('type').toLowerCase();
  if (type !== 'branch' && type !== 'tag') throw new ValidationError(`a ref cannot be a "${type}"`);
  return defined({
    type,
    snapshotId: wire.id('snapshot-id'),
    maxRefAgeMs: wire.optional('max-ref-age-ms', 'integer'),
    maxSnapshotAgeMs: wire.optional('max-snapshot-age-ms', 'integer'),
    minSnapshotsToKeep: wire.optional('min-snapshots-to-keep', 'integer'),
  });
}

/** "For ever" goes back as the greatest long, which it was read from. */
function ageToJson(ms: number | undefined): Json | undefined {
  return ms === Number.MAX_SAFE_INTEGER ? 2n ** 63n - 1n : ms;
}

export function refToJson(ref: SnapshotRef): JsonObject {
  return defined({
    'snapshot-id': ref.snapshotId,
    type: ref.type,
    'max-ref-age-ms': ageToJson(ref.maxRefAgeMs),
    'max-snapshot-age-ms': ageToJson(ref.maxSnapshotAgeMs),
    'min-snapshots-to-keep': ref.minSnapshotsToKeep,
  });
}
