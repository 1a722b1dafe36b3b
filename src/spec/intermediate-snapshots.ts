import { INTERMEDIATE, type Snapshot } from './snapshot.js';
import { findSnapshot, type TableMetadata } from './table-metadata.js';

/** The table property that lists unmarked intermediate snapshots, once expiry has cut the logs that gave them away. */
export const KNOWN_INTERMEDIATES = 'icecore.intermediate-snapshots';

const inferred = new WeakMap<TableMetadata, Set<bigint>>();

/** Whether a snapshot is an earlier step of a commit, and so a state that nobody could ever read. */
export function isIntermediate(metadata: TableMetadata, snapshot: Snapshot): boolean {
  if (snapshot.summary[INTERMEDIATE] === 'true') return true;
  let ids = inferred.get(metadata);
  if (!ids) {
    ids = neverCurrent(metadata);
    for (const id of metadata.properties[KNOWN_INTERMEDIATES]?.match(/-?\d+/g) ?? []) ids.add(BigInt(id));
    inferred.set(metadata, ids);
  }
  return ids.has(snapshot.snapshotId);
}

/**
 * PyIceberg does not mark its intermediate snapshots, but its metadata log gives them away: a metadata file is stamped
 * no earlier than its last snapshot, so a logged snapshot was never current if its child was logged too before any
 * metadata file was. Only the stretch of history that the metadata log covers can be judged.
 */
function neverCurrent(metadata: TableMetadata): Set<bigint> {
  const { snapshotLog, metadataLog, lastUpdatedMs } = metadata;
  const stamps = [...metadataLog.map((entry) => entry.timestampMs), lastUpdatedMs].sort((a, b) => a - b);
  const ids = new Set<bigint>();
  const seenCurrent = new Set<bigint>();
  let stamp = 0;
  snapshotLog.forEach((entry, index) => {
    const next = snapshotLog[index + 1];
    const child = next && findSnapshot(metadata, next.snapshotId);
    while (stamp < stamps.length && stamps[stamp] < entry.timestampMs) stamp++;
    const hidden =
      child?.parentSnapshotId === entry.snapshotId &&
      child.timestampMs === next.timestampMs &&
      stamp > 0 &&
      stamps[stamp] >= next.timestampMs &&
      stamps[stamp] > entry.timestampMs;
    (hidden ? ids : seenCurrent).add(entry.snapshotId);
  });
  for (const id of seenCurrent) ids.delete(id);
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
