// A change to a key's row, as it is sorted and replayed into versions.

import { constantVector } from '../../columns/vector/datums.js';
import { filterBatch } from '../../columns/vector/select.js';
import type { Batch } from '../../columns/vector/vector.js';
import { EFFECTIVE_AT, type Snapshot } from '../../spec/snapshot.js';
import { floorDivide, parseTimestamp } from '../../spec/temporal.js';
import { CorruptFileError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { typesOf, UPDATE_BEFORE } from './net-changes.js';

/**
 * Rows with five more columns: a change type, the interval in microseconds from which and until which the change
 * holds, the snapshot's id, and the order of the event among its key's.
 */
export type Events = Batch;

/** Stand for a `null` at either end of an interval. */
export const [EVER, NEVER] = [-(2n ** 63n), 2n ** 63n - 1n];
const LONG = { kind: 'long' } as const;

/** A key's events are replayed in this order. All before `firstCommit` come only from extending saved versions. */
export const ORDER = {
  /** The table held the key when it was last saved. It starts no version. */
  present: 0,
  /** A delete that is saved already, read again as versions keep no record of it. */
  savedDelete: 1,
  /** A saved version, which is an `INSERT` if it also shows that the table held the key. */
  saved: 2,
  /** The oldest retained commit, where the state before it has expired. */
  oldestCommit: 3,
  firstCommit: 4,
} as const;

export function effectiveMicros({ summary, timestampMs, snapshotId }: Snapshot): bigint {
  const text = summary[EFFECTIVE_AT];
  if (text === undefined) return BigInt(timestampMs) * 1000n;
  const parsed = parseTimestamp(text);
  if (parsed) return floorDivide(parsed.nanos, 1000n);
  throw new CorruptFileError(
    `Snapshot ${snapshotId} has ${describeValue(text)} as its ${EFFECTIVE_AT}, which is no time.`,
  );
}

/** `changes` has a change type as its last column. */
export function toEvents(changes: Batch, time: bigint, snapshotId: bigint, order: number): Events {
  const batch = filterBatch(
    changes,
    typesOf(changes).map((type) => (type === UPDATE_BEFORE ? 0 : 1)),
  );
  const added = [time, NEVER, snapshotId, BigInt(order)].map((value) => constantVector(LONG, value, batch.length));
  return { length: batch.length, columns: [...batch.columns, ...added] };
}
