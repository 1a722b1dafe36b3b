// Saving versions to a table, and extending them there with the commits made since.
import { NamedBatch } from '../columns/conform.js';
import { constantVector } from '../columns/datums.js';
import { filterBatch } from '../columns/select.js';
import { type Batch, type FixedVector, fixedVector, int64s, isValid, type Vector } from '../columns/vector.js';
import type { TableHandle } from '../commit/table-handle.js';
import { fieldIdsOf, TRUE } from '../expressions/expression.js';
import type { TableState } from '../manifests/model.js';
import { prepareOverwrite } from '../operations/overwrite.js';
import { PendingCommit } from '../operations/pending-commit.js';
import { planFiles } from '../scan/plan-files.js';
import { readTasks } from '../scan/read-tasks.js';
import { Schema } from '../spec/schema.js';
import { schemaToJson } from '../spec/schema-json.js';
import type { Snapshot } from '../spec/snapshot.js';
import { ancestorsOf, currentSchema, type FormatVersion, headOf } from '../spec/table-metadata.js';
import { LAST_ADDED, type TableUpdate } from '../spec/updates.js';
import { NoSuchSnapshotError, ValidationError } from '../support/errors.js';
import { stringifyJson } from '../support/json.js';
import { type Commit, commitsOf } from './commits.js';
import { cancelled, INSERT, paired } from './net-changes.js';
import { commitsBetween, type Ends, resolveEnds } from './range.js';
import type { SignedBatch } from './row-changes.js';
import { addedFieldsOf, readSaved, savedFields, VERSIONS_OF, VERSIONS_THROUGH } from './saved-versions.js';
import {
  EVER,
  type Events,
  effectiveMicros,
  eventsBetween,
  keyFilter,
  NEVER,
  replay,
  toEvents,
  type VersionsPlan,
  type VersionsRequest,
} from './versions.js';

/** The table that versions are saved to. */
export interface Destination {
  load(): Promise<TableHandle | undefined>;
  create(options: {
    schema: Schema;
    formatVersion: FormatVersion;
    properties: Record<string, string>;
  }): Promise<TableHandle>;
}

export async function saveVersions(
  plan: VersionsPlan,
  request: VersionsRequest,
  destination: Destination,
): Promise<void> {
  const { metadata } = plan.table;
  const identity = identityOf(plan);
  const formatVersion = Math.max(metadata.formatVersion, 2) as FormatVersion;
  let handle = await destination.load();
  if (!handle) {
    // A range that cannot be answered must not leave an empty table behind.
    commitsBetween(metadata, resolveEnds(metadata, request));
    const schema = new Schema(addedFieldsOf(plan.fields));
    handle = await destination.create({ schema, formatVersion, properties: { [VERSIONS_OF]: identity } });
  }
  const saved = await handle.refreshForWrite();
  if (saved.metadata.properties[VERSIONS_OF] !== identity) {
    throw new ValidationError(
      `${saved.name} exists, and does not hold the versions of ${plan.table.name} for this key and filter. Save to another table.`,
    );
  }
  const { to } = resolveEnds(metadata, { to: request.to });
  const through = savedThrough(saved);
  const schema = new Schema(savedFields(plan.fields), saved.metadata.currentSchemaId);
  const updates: TableUpdate[] = [];
  if (formatVersion > saved.metadata.formatVersion) updates.push({ action: 'upgrade-format-version', formatVersion });
  if (stringifyJson(schemaToJson(schema)) !== stringifyJson(schemaToJson(currentSchema(saved.metadata))))
    updates.push({ action: 'add-schema', schema }, { action: 'set-current-schema', schemaId: LAST_ADDED });
  if (!to || to.snapshotId === through) {
    await handle.commit({ apply: (draft) => draft.stage(updates) });
    return;
  }

  const marker = { [VERSIONS_THROUGH]: `${to.snapshotId}` };
  const events =
    through === undefined ? eventsBetween(plan, resolveEnds(metadata, request)) : extended(plan, saved, through, to);
  async function* rows() {
    for await (const batch of replay(plan, events)) yield new NamedBatch(schema.fields, batch);
  }
  const pending = new PendingCommit(saved);
  try {
    await pending.add(() => ({
      apply: (draft) => draft.stage([...updates, { action: 'set-properties', updates: marker }]),
    }));
    await pending.add((state) => prepareOverwrite(state, rows(), { snapshotProperties: marker, signal: plan.signal }));
  } catch (error) {
    await pending.discard();
    throw error;
  }
  await handle.commit(await pending.close(), { signal: plan.signal });
}

function identityOf({ table, key, filter }: VersionsPlan): string {
  if ([...fieldIdsOf(filter)].some((id) => !key.some((field) => field.id === id))) {
    throw new ValidationError(
      'Saved versions can be filtered only by their key, as extending them takes every version of a key. Filter the saved table when you read it.',
    );
  }
  const identity = {
    table: table.metadata.tableUuid || table.metadata.location,
    key: key.map(({ id }) => id).sort((a, b) => a - b),
    filter: filter === TRUE ? undefined : filter,
  };
  // Types are left out, so that widening a key column changes nothing.
  return JSON.stringify(identity, (name, value) =>
    name === 'type' ? undefined : name === 'values' ? value.map(String) : value,
  );
}

/** The summary stays right after an undo of the saved table; the property outlives its compaction and expiry. */
function savedThrough({ metadata }: TableState): bigint | undefined {
  const marked = [...ancestorsOf(metadata, headOf(metadata))].find(({ summary }) => VERSIONS_THROUGH in summary);
  const text = (marked?.summary ?? metadata.properties)[VERSIONS_THROUGH];
  return /^-?\d+$/.test(text ?? '') ? BigInt(text) : undefined;
}

/** The saved versions as events, and then the commits since. */
async function* extended(plan: VersionsPlan, saved: TableState, through: bigint, to: Snapshot): AsyncGenerator<Events> {
  const commits = [...commitsOf(plan.table.metadata, to)];
  const oldest = commits[commits.length - 1];
  const known = commits.find(({ snapshot }) => snapshot.snapshotId === through)?.snapshot;
  if (!known && !oldest.isBaseExpired) {
    // What was saved has been undone, and the whole history is still there to start again from.
    yield* eventsBetween(plan, { from: undefined, to });
    return;
  }
  if (!known && oldest.steps[0].parentSnapshotId !== through) {
    throw new NoSuchSnapshotError(
      `${saved.name} holds versions up to snapshot ${through}, but the commits from there to snapshot ${oldest.snapshot.snapshotId} have expired or were undone. Extending it would leave a gap; save to another table with "from".`,
    );
  }
  for await (const batch of readSaved(saved, savedFields(plan.fields), plan.signal)) yield savedEvents(batch);
  if (!known) yield* eventsOfOldest(plan, saved, oldest);
  const ends: Ends = { from: known ?? oldest.snapshot, to };
  yield* eventsBetween(plan, ends, true);
}

function savedEvents({ length, columns }: Batch): Events {
  const [from, to, , snapshotId] = columns.slice(-4);
  const filled = (times: Vector, open: bigint) =>
    fixedVector(
      8,
      length,
      int64s(times as FixedVector).map((time, i) => (isValid(times.validity, i) ? time : open)),
    );
  const types = fixedVector(1, length, new Uint8Array(length).fill(INSERT));
  const order = constantVector({ kind: 'long' }, 0n, length);
  return {
    length,
    columns: [...columns.slice(0, -4), types, filled(from, EVER), filled(to, NEVER), snapshotId, order],
  };
}

/** The state before the oldest retained commit has expired, but the saved current versions are that very state. */
async function* eventsOfOldest(plan: VersionsPlan, saved: TableState, { snapshot }: Commit): AsyncGenerator<Events> {
  const { table, schema, key, signal } = plan;
  async function* rows(): AsyncGenerator<SignedBatch> {
    for await (const { length, columns } of readSaved(saved, savedFields(plan.fields), signal)) {
      const batch = filterBatch({ length, columns: columns.slice(0, -4) }, (columns.at(-2) as FixedVector).data);
      if (batch.length > 0) yield { batch, sign: -1 };
    }
    const tasks = await planFiles(table, snapshot, keyFilter(plan.filter, key), { signal });
    for await (const { batch } of readTasks(table, tasks, { schema, fields: schema.fields, signal }))
      yield { batch, sign: 1 };
  }
  for await (const batch of paired(plan, cancelled(plan, rows(), key), key, snapshot.snapshotId))
    yield toEvents(batch, effectiveMicros(snapshot), snapshot.snapshotId, 1);
}
