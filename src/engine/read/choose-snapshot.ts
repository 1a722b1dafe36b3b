import { snapshotIdAsOf } from '../../spec/intermediate-snapshots.js';
import { type Snapshot, toSnapshotId } from '../../spec/snapshot.js';
import { headOf, requireSnapshot, type TableMetadata, whyNoPast } from '../../spec/table-metadata.js';
import { toEpochMillis } from '../../spec/values.js';
import { NoSuchSnapshotError, ValidationError } from '../../support/errors.js';

/** A point in a table's history; at most one of these may be given. */
export interface SnapshotChoice {
  readonly snapshotId?: bigint | string;
  /** A `Date`, epoch milliseconds, or ISO text. */
  readonly asOf?: Date | number | string;
  /** A branch or tag. */
  readonly ref?: string;
}

export const SNAPSHOT_CHOICES: readonly string[] = ['snapshotId', 'asOf', 'ref'];

export interface ChosenSnapshot {
  /** `undefined` only for a table that has none yet. */
  readonly snapshot: Snapshot | undefined;
  /** A past snapshot or a tag is read with its own schema, and the head of a branch with the current one. */
  readonly isPast: boolean;
}

export function chooseSnapshot(metadata: TableMetadata, { snapshotId, asOf, ref }: SnapshotChoice): ChosenSnapshot {
  if ([snapshotId, asOf, ref].filter((choice) => choice !== undefined).length > 1) {
    throw new ValidationError('Give only one of snapshotId, asOf and ref.');
  }
  if (snapshotId !== undefined) return { snapshot: requireSnapshot(metadata, toSnapshotId(snapshotId)), isPast: true };
  if (asOf !== undefined) return { snapshot: requireSnapshotAsOf(metadata, toEpochMillis('asOf', asOf)), isPast: true };
  return { snapshot: headOf(metadata, ref), isPast: ref !== undefined && metadata.refs.get(ref)?.type === 'tag' };
}

export function requireSnapshotAsOf(metadata: TableMetadata, timeMs: number): Snapshot {
  const id = snapshotIdAsOf(metadata, timeMs);
  if (id !== undefined) return requireSnapshot(metadata, id);
  const [first] = metadata.snapshotLog;
  const history = first
    ? `Its retained history starts at ${new Date(first.timestampMs).toISOString()}.`
    : 'Its snapshot log is empty.';
  const hint = timeMs > 0 && timeMs < 1e11 ? ' A number is read as milliseconds, not seconds.' : '';
  throw new NoSuchSnapshotError(
    `The table has no snapshot as of ${new Date(timeMs).toISOString()}. ${history}${hint}${whyNoPast(metadata)}`,
  );
}
