import { EFFECTIVE_AT, type Snapshot, type SnapshotOperation } from '../../spec/snapshot.js';
import { headOf, type TableMetadata } from '../../spec/table-metadata.js';
import { withJson } from '../../support/json.js';
import { type Commit, commitsOf } from './commits.js';

/** One whole commit. */
export interface LogEntry {
  /** The snapshot that the commit made current. */
  readonly snapshotId: bigint;
  /** The state before the whole commit; absent for the table's first. */
  readonly parentSnapshotId: bigint | undefined;
  /** Whether the history before this commit has expired. */
  readonly isParentExpired: boolean;
  readonly timestampMs: number;
  /** `overwrite` where its snapshots' operations differ. */
  readonly operation: SnapshotOperation;
  /** The write's `effectiveAt`, as ISO text. */
  readonly effectiveAt: string | undefined;
  /** Rows in the data files that came and went, which includes rows that were only carried over. */
  readonly addedRecords: number;
  readonly deletedRecords: number;
  /** The branches and tags that point to it. */
  readonly refs: readonly string[];
  /** Oldest first; all but the last are intermediate. */
  readonly snapshots: readonly Snapshot[];
}

export function logOf(metadata: TableMetadata, ref: string | undefined): LogEntry[] {
  return Array.from(commitsOf(metadata, headOf(metadata, ref)), (commit) => withJson(entryOf(metadata, commit)));
}

export function entryOf(metadata: TableMetadata, commit: Commit): LogEntry {
  const { snapshot, steps } = commit;
  const total = (key: string) => steps.reduce((sum, step) => sum + (Number(step.summary[key]) || 0), 0);
  return {
    snapshotId: snapshot.snapshotId,
    parentSnapshotId: steps[0].parentSnapshotId,
    isParentExpired: commit.isBaseExpired,
    timestampMs: snapshot.timestampMs,
    operation: steps.every((step) => step.operation === snapshot.operation) ? snapshot.operation : 'overwrite',
    effectiveAt: snapshot.summary[EFFECTIVE_AT],
    addedRecords: total('added-records'),
    deletedRecords: total('deleted-records'),
    refs: [...metadata.refs].filter(([, ref]) => ref.snapshotId === snapshot.snapshotId).map(([name]) => name),
    snapshots: steps,
  };
}
