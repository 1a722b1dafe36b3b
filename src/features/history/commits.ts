// History in whole commits: the states that readers could see.

import { isIntermediate } from '../../spec/intermediate-snapshots.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { ancestorsOf, type TableMetadata } from '../../spec/table-metadata.js';
import { oncePer } from '../../support/once-per.js';

export interface Commit {
  /** The snapshot that the commit made current. */
  readonly snapshot: Snapshot;
  /** Its retained snapshots, oldest first. */
  readonly steps: readonly Snapshot[];
  /** The state before it: `undefined` for the table's first commit, and where that state has expired. */
  readonly base: Snapshot | undefined;
  readonly isBaseExpired: boolean;
  /** For a follower whose position has expired: the state before it is `base` without the files that `base` added. */
  readonly isBaseBefore?: boolean;
}

const firstChildrenIn = oncePer((snapshots: readonly Snapshot[]) => {
  const newestFirst = snapshots.toSorted(
    (a, b) => b.sequenceNumber - a.sequenceNumber || b.timestampMs - a.timestampMs,
  );
  return new Map(newestFirst.map((each) => [each.parentSnapshotId, each]));
});

/** The snapshot that follows an intermediate one within its commit. Any later child is a commit of its own. */
export function nextStep(metadata: TableMetadata, snapshot: Snapshot): Snapshot | undefined {
  if (!isIntermediate(metadata, snapshot)) return undefined;
  return firstChildrenIn(metadata.snapshots).get(snapshot.snapshotId);
}

/** The retained commits that led to `head`, newest first. */
export function* commitsOf(metadata: TableMetadata, head: Snapshot | undefined): Generator<Commit> {
  let steps: Snapshot[] = [];
  for (const snapshot of ancestorsOf(metadata, head)) {
    if (steps.length > 0 && nextStep(metadata, snapshot)?.snapshotId !== steps.at(-1)?.snapshotId) {
      yield { snapshot: steps[0], steps: steps.toReversed(), base: snapshot, isBaseExpired: false };
      steps = [];
    }
    steps.push(snapshot);
  }
  const oldest = steps.at(-1);
  if (oldest)
    yield {
      snapshot: steps[0],
      steps: steps.toReversed(),
      base: undefined,
      isBaseExpired: hadParent(metadata, oldest),
    };
}

/** PyIceberg's expiry erases the link to an expired parent, so the summary and sequence number are asked too. */
function hadParent({ snapshots }: TableMetadata, { parentSnapshotId, summary, sequenceNumber }: Snapshot): boolean {
  const count = (key: string) => Number(summary[key] ?? 0);
  const earlier = snapshots.filter((other) => other.sequenceNumber > 0 && other.sequenceNumber < sequenceNumber);
  return (
    parentSnapshotId !== undefined ||
    count('deleted-data-files') > 0 ||
    count('total-data-files') > count('added-data-files') ||
    earlier.length < sequenceNumber - 1
  );
}

/** The whole commit that a snapshot is part of. */
export function commitOf(metadata: TableMetadata, snapshot: Snapshot): Commit {
  let last = snapshot;
  for (let next = nextStep(metadata, last); next && next !== snapshot; next = nextStep(metadata, last)) last = next;
  const [commit] = commitsOf(metadata, last);
  return commit;
}

/** Compaction and its like, which by the spec leave the table's rows as they are. */
export function isRewrite({ steps }: Commit): boolean {
  return steps.every((step) => step.operation === 'replace');
}
