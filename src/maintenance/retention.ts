// The spec's retention policy, applied to whole commits.
import { isIntermediate } from '../spec/intermediate-snapshots.js';
import type { Snapshot } from '../spec/snapshot.js';
import { ancestorsOf, findSnapshot, MAIN_BRANCH, requireSnapshot, type TableMetadata } from '../spec/table-metadata.js';
import { integerProperty } from '../spec/table-properties.js';
import { ValidationError } from '../support/errors.js';

/** What is to go from a table's metadata. */
export interface Expiry {
  readonly snapshots: readonly Snapshot[];
  readonly refs: readonly string[];
  /** Also the statistics of the snapshots that stay. */
  readonly dropsStatistics?: boolean;
}

/** `cutoffMs` and `retainLast` stand in for the table's properties. A branch's own settings come before both. */
export function expiryByPolicy(metadata: TableMetadata, cutoffMs?: number, retainLast?: number): Expiry {
  const { properties } = metadata;
  const nowMs = Date.now();
  const tableCutoffMs = cutoffMs ?? nowMs - integerProperty(properties, 'history.expire.max-snapshot-age-ms');
  const refs: string[] = [];
  const retained = new Set<Snapshot>();
  const onBranches = new Set<Snapshot>();
  for (const [name, ref] of metadata.refs) {
    const head = requireSnapshot(metadata, ref.snapshotId);
    const maxAgeMs = ref.maxRefAgeMs ?? integerProperty(properties, 'history.expire.max-ref-age-ms');
    if (name !== MAIN_BRANCH && nowMs - head.timestampMs > maxAgeMs) {
      refs.push(name);
      continue;
    }
    retained.add(head);
    if (ref.type === 'tag') continue;
    const fewest =
      ref.minSnapshotsToKeep ?? retainLast ?? integerProperty(properties, 'history.expire.min-snapshots-to-keep');
    const oldestMs = ref.maxSnapshotAgeMs === undefined ? tableCutoffMs : nowMs - ref.maxSnapshotAgeMs;
    let [commits, isPastEnd] = [0, false];
    for (const snapshot of ancestorsOf(metadata, head)) {
      onBranches.add(snapshot);
      if (isIntermediate(metadata, snapshot)) continue;
      isPastEnd ||= ++commits > fewest && snapshot.timestampMs < oldestMs;
      if (!isPastEnd) retained.add(snapshot);
    }
  }
  // As in Java, a staged or rolled-back snapshot stays until it is old, though no ref leads to it.
  for (const snapshot of metadata.snapshots)
    if (!onBranches.has(snapshot) && snapshot.timestampMs >= tableCutoffMs) retained.add(snapshot);
  return expiryOf(metadata, (snapshot) => !retained.has(snapshot), refs);
}

export function expiryByIds(metadata: TableMetadata, ids: readonly bigint[]): Expiry {
  const chosen = new Set(ids.map((id) => requireSnapshot(metadata, id)));
  const expiry = expiryOf(metadata, (snapshot) => chosen.has(snapshot), []);
  const going = new Set(expiry.snapshots);
  const held = [...chosen].find((snapshot) => !going.has(snapshot));
  if (!held) return expiry;
  const ref = [...metadata.refs].find(([, { snapshotId }]) => snapshotId === held.snapshotId)?.[0];
  throw new ValidationError(
    ref === undefined
      ? `Snapshot ${held.snapshotId} is only a step of a commit. Name the commit's last snapshot, and its steps go with it.`
      : `Snapshot ${held.snapshotId} cannot expire while "${ref}" points to it. Move or remove that ref first.`,
  );
}

/** A commit's intermediate snapshots share the fate of its last one, and a ref that stays keeps its head. */
export function expiryOf(
  metadata: TableMetadata,
  goes: (snapshot: Snapshot) => boolean,
  refs: readonly string[],
): Expiry {
  const heads = new Set([...metadata.refs].filter(([name]) => !refs.includes(name)).map(([, ref]) => ref.snapshotId));
  const retained = new Set<Snapshot>();
  for (const snapshot of metadata.snapshots) {
    if (!heads.has(snapshot.snapshotId) && (goes(snapshot) || isIntermediate(metadata, snapshot))) continue;
    for (const step of stepsOf(metadata, snapshot)) retained.add(step);
  }
  return { snapshots: metadata.snapshots.filter((snapshot) => !retained.has(snapshot)), refs };
}

/** The snapshots of the commit that ends in `last`. */
export function stepsOf(metadata: TableMetadata, last: Snapshot): Snapshot[] {
  const steps = [last];
  for (const snapshot of ancestorsOf(metadata, findSnapshot(metadata, last.parentSnapshotId))) {
    if (!isIntermediate(metadata, snapshot)) break;
    steps.push(snapshot);
  }
  return steps;
}
