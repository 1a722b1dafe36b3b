// The events from which saved versions are made anew: what is saved, and the commits since.

import { constantVector } from '../../columns/vector/datums.js';
import { filterBatch } from '../../columns/vector/select.js';
import {
  type Batch,
  type FixedVector,
  fixedVector,
  int64s,
  isValid,
  type Vector,
} from '../../columns/vector/vector.js';
import type { TableState } from '../../engine/metadata/model.js';
import { planFiles } from '../../engine/read/plan-files.js';
import { readTasks } from '../../engine/read/read-tasks.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { NoSuchSnapshotError } from '../../support/errors.js';
import { rowsByCommit } from './changes.js';
import { type Commit, commitsOf, isRewrite } from './commits.js';
import { EVER, type Events, effectiveMicros, NEVER, ORDER, toEvents } from './events.js';
import { cancelled, DELETE, INSERT, paired, typed, typesOf, UPDATE_AFTER } from './net-changes.js';
import type { SignedBatch } from './row-changes.js';
import { readSaved, type SavedState, savedFields } from './saved-versions.js';
import { eventsBetween, keyFilter } from './versions.js';
import type { VersionsPlan } from './versions-plan.js';

export async function* extended(
  plan: VersionsPlan,
  saved: TableState,
  state: SavedState,
  to: Snapshot,
): AsyncGenerator<Events> {
  const { through, hasLateArrivals } = state;
  const commits = [...commitsOf(plan.table.metadata, to)];
  const oldest = commits[commits.length - 1];
  const known = commits.find(({ snapshot }) => snapshot.snapshotId === through)?.snapshot;
  if (!known && oldest.steps[0].parentSnapshotId !== through) {
    throw new NoSuchSnapshotError(
      `${saved.name} holds versions up to snapshot ${through}, but the commits from there to snapshot ${oldest.snapshot.snapshotId} have expired or were undone. Extending it would leave a gap; save to another table with "from".`,
    );
  }
  if (!known && hasLateArrivals) {
    throw new NoSuchSnapshotError(
      `${saved.name} holds late arrivals and versions up to snapshot ${through}, which has expired, so what the next commit changed cannot be told. Save to another table with "from", and from now on save before each expiry.`,
    );
  }
  for await (const batch of readSaved(saved, savedFields(plan.fields), plan.signal)) yield savedEvents(batch, state);
  // After a late arrival, a key's current version need not be what the table holds.
  if (known && hasLateArrivals)
    for await (const signed of rowsAt(plan, known))
      yield toEvents(typed(signed), EVER, known.snapshotId, ORDER.present);
  if (known && plan.backdated !== 'supersede') yield* savedDeletes(plan, commits, state);
  if (!known) yield* eventsOfOldest(plan, saved, oldest);
  yield* eventsBetween(plan, { from: known ?? oldest.snapshot, to }, true);
}

function savedEvents({ length, columns }: Batch, { hasLateArrivals }: SavedState): Events {
  const [from, to, isCurrent, snapshotId] = columns.slice(-4);
  const filled = (times: Vector, open: bigint) =>
    fixedVector(
      8,
      length,
      int64s(times as FixedVector).map((time, i) => (isValid(times.validity, i) ? time : open)),
    );
  const types = (isCurrent as FixedVector).data.map((flag) => (flag && !hasLateArrivals ? INSERT : UPDATE_AFTER));
  const order = constantVector({ kind: 'long' }, BigInt(ORDER.saved), length);
  const added = [fixedVector(1, length, types), filled(from, EVER), filled(to, NEVER), snapshotId, order];
  return { length, columns: [...columns.slice(0, -4), ...added] };
}

/** The retained deletes that a new commit may come before. Without a backdated commit, there are none to read. */
async function* savedDeletes(
  plan: VersionsPlan,
  newestFirst: readonly Commit[],
  { from, through }: SavedState,
): AsyncGenerator<Events> {
  const indexOf = (id: bigint | undefined) => newestFirst.findIndex(({ snapshot }) => snapshot.snapshotId === id);
  const newTimes = newestFirst.slice(0, indexOf(through)).map(({ snapshot }) => effectiveMicros(snapshot));
  const [earliest = NEVER] = BigInt64Array.from(newTimes).sort();
  const commits = newestFirst
    .slice(indexOf(through), indexOf(from) < 0 ? undefined : indexOf(from))
    .filter((commit) => commit.base && !isRewrite(commit) && effectiveMicros(commit.snapshot) > earliest)
    .reverse();
  for await (const { commit, batch } of rowsByCommit(plan, commits, plan.key, keyFilter(plan.filter, plan.key))) {
    const deletes = filterBatch(
      batch,
      typesOf(batch).map((type) => Number(type === DELETE)),
    );
    yield toEvents(deletes, effectiveMicros(commit.snapshot), commit.snapshot.snapshotId, ORDER.savedDelete);
  }
}

async function* rowsAt(
  { table, schema, key, filter, signal }: VersionsPlan,
  snapshot: Snapshot,
): AsyncGenerator<SignedBatch> {
  const tasks = await planFiles(table, snapshot, keyFilter(filter, key), { signal });
  for await (const { batch } of readTasks(table, tasks, { schema, fields: schema.fields, signal }))
    yield { batch, sign: 1 };
}

/** The state before the oldest retained commit has expired, but the saved current versions are that very state. */
async function* eventsOfOldest(plan: VersionsPlan, saved: TableState, { snapshot }: Commit): AsyncGenerator<Events> {
  const { key, signal } = plan;
  async function* rows(): AsyncGenerator<SignedBatch> {
    for await (const { length, columns } of readSaved(saved, savedFields(plan.fields), signal)) {
      const batch = filterBatch({ length, columns: columns.slice(0, -4) }, (columns.at(-2) as FixedVector).data);
      if (batch.length > 0) yield { batch, sign: -1 };
    }
    yield* rowsAt(plan, snapshot);
  }
  for await (const batch of paired(plan, cancelled(plan, rows(), key), key, snapshot.snapshotId))
    yield toEvents(batch, effectiveMicros(snapshot), snapshot.snapshotId, ORDER.oldestCommit);
}
