// Java's rules for snapshots, refs and statistics. icecore's own keep them; those that a REST client sends may not.
import { ValidationError } from '../../support/errors.js';
import { isSpelled, type Json } from '../../support/json.js';
import type { Snapshot, SnapshotRef } from '../snapshot.js';
import type { StatisticsFile } from '../table-metadata.js';
import { WireObject } from '../wire.js';
import { checkJsonKey, checkJsonLimits, checkRange, MAX_INT } from './limits.js';

export function checkLoadableSnapshot(snapshot: Snapshot, formatVersion: number): void {
  if (snapshot.snapshotId === -1n) throw new ValidationError('The id -1 stands for "no snapshot". Choose another.');
  if (formatVersion === 1 && snapshot.sequenceNumber !== 0) {
    throw new ValidationError('A snapshot of a v1 table has no "sequence-number". Leave it out, or upgrade the table.');
  }
  checkRange('"schema-id"', snapshot.schemaId, 0);
  checkRange('"added-rows"', snapshot.addedRows, 0, Number.MAX_SAFE_INTEGER);
  if (snapshot.firstRowId !== undefined && (snapshot.firstRowId < 0n || snapshot.addedRows === undefined)) {
    throw new ValidationError('"first-row-id" must be at least 0, and needs "added-rows".');
  }
  checkJsonLimits(snapshot.summary);
  if (!snapshot.unknownFields) return;
  checkJsonLimits(snapshot.unknownFields);
  new WireObject(snapshot.unknownFields, 'a snapshot').optional('key-id', 'string');
}

export function checkLoadableRef(name: string, ref: SnapshotRef): void {
  checkJsonKey(name);
  if (ref.type === 'tag' && (ref.minSnapshotsToKeep !== undefined || ref.maxSnapshotAgeMs !== undefined)) {
    throw new ValidationError(`The tag "${name}" keeps one snapshot, so it can only have a "max-ref-age-ms".`);
  }
  checkRange(`"min-snapshots-to-keep" of "${name}"`, ref.minSnapshotsToKeep, 1);
  checkRange(`"max-snapshot-age-ms" of "${name}"`, ref.maxSnapshotAgeMs, 1, Number.MAX_SAFE_INTEGER);
  checkRange(`"max-ref-age-ms" of "${name}"`, ref.maxRefAgeMs, 1, Number.MAX_SAFE_INTEGER);
}

export function checkLoadableStatistics({ json }: StatisticsFile, isOfPartitions: boolean): void {
  const wire = new WireObject(json, 'a statistics file');
  checkJsonLimits(json);
  checkLongs(wire, ['snapshot-id', 'file-size-in-bytes']);
  if (isOfPartitions) return;
  checkLongs(wire, ['file-footer-size-in-bytes']);
  wire.array('blob-metadata').forEach(checkBlob);
}

function checkBlob(json: Json): void {
  const wire = new WireObject(json, 'an entry of "blob-metadata"');
  wire.string('type');
  checkLongs(wire, ['snapshot-id', 'sequence-number']);
  const ids = wire.integers('fields');
  if (ids.some((id, index) => Math.abs(id) > MAX_INT || isSpelled(ids, String(index)))) {
    throw new ValidationError('The "fields" of a blob must be field ids.');
  }
  if (!Object.hasOwn(wire.json, 'properties')) return;
  const properties = new WireObject(wire.json.properties, 'the "properties" of a blob');
  for (const key of Object.keys(properties.json)) properties.string(key);
}

/** These are written back as they came, and Java takes no `1.0` for a long. */
function checkLongs(wire: WireObject, keys: readonly string[]): void {
  for (const key of keys) {
    wire.id(key);
    if (isSpelled(wire.json, key)) throw new ValidationError(`"${key}" must be written as an integer.`);
  }
}
