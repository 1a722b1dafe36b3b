import { requireSnapshotAsOf } from '../../engine/read/choose-snapshot.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { headOf, requireSnapshot, type TableMetadata } from '../../spec/table-metadata.js';
import { toEpochMillis } from '../../spec/values.js';
import { NoSuchSnapshotError, ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { type Commit, commitOf, commitsOf, nextStep } from './commits.js';

/** A `bigint` is a snapshot id, a string a branch or tag, and a `Date` a time on `main`. */
export type HistoryPoint = bigint | string | Date;

export interface HistoryRange {
  /** Exclusive. The default is the empty table before the first commit. */
  readonly from?: HistoryPoint;
  /** Inclusive. The default is the head of `main`. */
  readonly to?: HistoryPoint;
}

/** `undefined` is the empty table. */
export interface Ends {
  readonly from: Snapshot | undefined;
  readonly to: Snapshot | undefined;
}

export function resolveEnds(metadata: TableMetadata, { from, to }: HistoryRange): Ends {
  return {
    from: from === undefined ? undefined : resolvePoint(metadata, 'from', from),
    to: to === undefined ? headOf(metadata) : resolvePoint(metadata, 'to', to),
  };
}

function resolvePoint(metadata: TableMetadata, name: 'from' | 'to', point: HistoryPoint): Snapshot | undefined {
  if (typeof point === 'string') {
    if (metadata.refs.has(point) || !/^\d{4}[-\d]/.test(point)) return headOf(metadata, point);
    throw new NoSuchSnapshotError(
      `The table has no branch or tag ${describeValue(point)}. In "${name}", give a snapshot id as a bigint and a time as a Date.`,
    );
  }
  if (point instanceof Date) return requireSnapshotAsOf(metadata, toEpochMillis(name, point));
  if (typeof point !== 'bigint') {
    throw new ValidationError(
      `"${name}" is ${describeValue(point)}. Give a snapshot id as a bigint, a branch or tag as a string, or a Date.`,
    );
  }
  const snapshot = requireSnapshot(metadata, point);
  if (!nextStep(metadata, snapshot)) return snapshot;
  // A range takes in the whole of a commit that one of its ends lies in.
  const commit = commitOf(metadata, snapshot);
  if (name === 'to') return commit.snapshot;
  if (commit.isBaseExpired) throw expiredBefore(commit);
  return commit.base;
}

function expiredBefore({ snapshot }: Commit): Error {
  return new NoSuchSnapshotError(
    `The history before snapshot ${snapshot.snapshotId} has expired, so the answer would be partial. Start at that snapshot or a later one with "from"; joinAsOf takes such versions, or saved ones.`,
  );
}

/** The commits after `from` up to `to`, oldest first. It is all of them, or an error. */
export function commitsBetween(metadata: TableMetadata, { from, to }: Ends): Commit[] {
  const commits: Commit[] = [];
  for (const commit of commitsOf(metadata, to)) {
    if (commit.snapshot.snapshotId === from?.snapshotId) return commits.reverse();
    commits.push(commit);
  }
  const oldest = commits.at(-1);
  if (oldest?.isBaseExpired && (!from || from.timestampMs < oldest.snapshot.timestampMs)) throw expiredBefore(oldest);
  if (!from) return commits.reverse();
  throw new ValidationError(
    `Snapshot ${from.snapshotId} is not an ancestor of ${to ? `snapshot ${to.snapshotId}` : 'the empty table'}, so no commits lead from one to the other. It may have been undone, or be on another branch; diff() compares any two snapshots.`,
  );
}

/** The state before the commit that `to` names. */
export function stateBefore(metadata: TableMetadata, to: HistoryPoint | undefined): Snapshot | undefined {
  const [commit] = commitsOf(metadata, resolveEnds(metadata, { to }).to);
  if (commit?.isBaseExpired) throw expiredBefore(commit);
  return commit?.base;
}
