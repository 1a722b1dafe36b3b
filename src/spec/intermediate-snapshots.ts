import { oncePer } from '../support/once-per.js';
import { INTERMEDIATE, type Snapshot } from './snapshot.js';
import { findSnapshot, type TableMetadata } from './table-metadata.js';

/** The table property that lists unmarked intermediate snapshots, once expiry has cut the logs that gave them away. */
export const KNOWN_INTERMEDIATES = 'icecore.intermediate-snapshots';

/** A summary key that only the Java library writes. */
const JAVA_VERSION = 'iceberg-version';

const inferredIn = oncePer((metadata: TableMetadata) => {
  const ids = neverCurrent(metadata);
  for (const id of metadata.properties[KNOWN_INTERMEDIATES]?.match(/-?\d+/g) ?? []) ids.add(BigInt(id));
  return ids;
});

/** Whether a snapshot is an earlier step of a commit, and so a state that nobody could ever read. */
export function isIntermediate(metadata: TableMetadata, snapshot: Snapshot): boolean {
  return snapshot.summary[INTERMEDIATE] === 'true' || inferredIn(metadata).has(snapshot.snapshotId);
}

/**
 * Other writers do not mark their intermediate snapshots, but the logs give them away. PyIceberg stamps a metadata file
 * with its last snapshot's time, so that snapshot's ancestors were never current if they are younger than the file
 * before. Java leaves them out of the snapshot log instead. Only what the metadata log covers can be judged.
 */
function neverCurrent(metadata: TableMetadata): Set<bigint> {
  const { snapshotLog, metadataLog, lastUpdatedMs } = metadata;
  const stamps = [...metadataLog.map((entry) => entry.timestampMs), lastUpdatedMs].sort((a, b) => a - b);
  const logged = new Set(snapshotLog.map((entry) => entry.snapshotId));
  const loggedAt = new Set(snapshotLog.map((entry) => `${entry.snapshotId}@${entry.timestampMs}`));
  const ids = new Set<bigint>();
  for (const last of metadata.snapshots) {
    const { snapshotId, timestampMs } = last;
    const file = timestampMs > stamps[0] ? stamps.findIndex((stamp) => stamp >= timestampMs) : -1;
    if (file < 1) continue;
    const isStamped = stamps[file] === timestampMs;
    if (!isStamped && !loggedAt.has(`${snapshotId}@${timestampMs}`)) continue;
    let step = findSnapshot(metadata, last.parentSnapshotId);
    while (
      step &&
      step.timestampMs > stamps[file - 1] &&
      step.timestampMs <= timestampMs &&
      !ids.has(step.snapshotId)
    ) {
      // Two files with one stamp may each have had a snapshot of their own.
      if (step.timestampMs === stamps[file + 1]) break;
      if (logged.has(step.snapshotId) && (!isStamped || JAVA_VERSION in step.summary)) break;
      ids.add(step.snapshotId);
      step = findSnapshot(metadata, step.parentSnapshotId);
    }
  }
  return ids;
}

/** The whole commit that was current on `main` at a time, by the snapshot log. */
export function snapshotIdAsOf(metadata: TableMetadata, timeMs: number, inclusive = true): bigint | undefined {
  return metadata.snapshotLog.findLast((entry) => {
    if (inclusive ? entry.timestampMs > timeMs : entry.timestampMs >= timeMs) return false;
    const snapshot = findSnapshot(metadata, entry.snapshotId);
    return !snapshot || !isIntermediate(metadata, snapshot) || entry.timestampMs !== snapshot.timestampMs;
  })?.snapshotId;
}
