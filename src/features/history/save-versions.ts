// Saving versions to a table, and extending them there with the commits made since.
import { NamedBatch } from '../../columns/convert/conform.js';
import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { prepareOverwrite } from '../../engine/change/overwrite.js';
import { PendingCommit } from '../../engine/change/transaction/pending-commit.js';
import { fieldIdsOf, TRUE } from '../../engine/expressions/expression.js';
import { Schema } from '../../spec/schema.js';
import { schemaToJson } from '../../spec/schema-json.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, type FormatVersion } from '../../spec/table-metadata.js';
import { LAST_ADDED, type TableUpdate } from '../../spec/updates.js';
import { ValidationError } from '../../support/errors.js';
import { stringifyJson } from '../../support/json.js';
import { commitsOf } from './commits.js';
import { effectiveMicros } from './events.js';
import { extended } from './extend-versions.js';
import { commitsBetween, type Ends, resolveEnds } from './range.js';
import {
  addedFieldsOf,
  LATE_ARRIVALS,
  markersOf,
  type SavedState,
  savedFields,
  savedStateOf,
  VERSIONS_OF,
} from './saved-versions.js';
import { eventsBetween, replay, type VersionsRequest, versionBatches } from './versions.js';
import type { VersionsPlan } from './versions-plan.js';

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
    await checkAnswerable(plan, request);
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
  const state = savedStateOf(saved.metadata);
  const fresh = to && freshStart(plan, request, state, to);
  const schema = new Schema(savedFields(plan.fields), saved.metadata.currentSchemaId);
  const updates: TableUpdate[] = [];
  if (formatVersion > saved.metadata.formatVersion) updates.push({ action: 'upgrade-format-version', formatVersion });
  if (stringifyJson(schemaToJson(schema)) !== stringifyJson(schemaToJson(currentSchema(saved.metadata))))
    updates.push({ action: 'add-schema', schema }, { action: 'set-current-schema', schemaId: LAST_ADDED });
  if (!to || (to.snapshotId === state.through && !fresh)) {
    await handle.commit({ apply: (draft) => draft.stage(updates) });
    return;
  }

  const markers = markersOf({
    from: fresh ? fresh.from?.snapshotId : state.from,
    through: to.snapshotId,
    backdated: plan.backdated ?? (fresh ? 'supersede' : state.backdated),
  });
  const properties = { ...markers };
  const events = fresh ? eventsBetween(plan, fresh) : extended(plan, saved, state, to);
  async function* rows() {
    const versions = replay(plan, events, () => Object.assign(properties, LATE_ARRIVALS));
    for await (const batch of versions) yield new NamedBatch(schema.fields, batch);
  }
  const pending = new PendingCommit(saved);
  try {
    await pending.add(() => ({ apply: (draft) => draft.stage(updates) }));
    await pending.add((table) => prepareOverwrite(table, rows(), { snapshotProperties: markers, signal: plan.signal }));
    await pending.add(() => ({ apply: (draft) => draft.stage([{ action: 'set-properties', updates: properties }]) }));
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

/** Where to make the versions anew from, if they cannot be extended as they are and the source has what it takes. */
function freshStart(
  { table, backdated }: VersionsPlan,
  request: VersionsRequest,
  state: SavedState,
  to: Snapshot,
): Ends | undefined {
  if (state.through === undefined) return resolveEnds(table.metadata, request);
  const commits = [...commitsOf(table.metadata, to)];
  const retained = (id: bigint | undefined) => commits.find(({ snapshot }) => snapshot.snapshotId === id)?.snapshot;
  const isWhole = !commits[commits.length - 1].isBaseExpired;
  // What was saved has been undone.
  if (!retained(state.through)) return isWhole ? { from: undefined, to } : undefined;
  if (backdated === undefined || backdated === state.backdated) return undefined;
  const from = retained(state.from);
  return (state.from === undefined ? isWhole : from) ? { from, to } : undefined;
}

/** Versions that cannot be made must not leave an empty table behind. */
async function checkAnswerable(plan: VersionsPlan, request: VersionsRequest): Promise<void> {
  const { metadata } = plan.table;
  const times = commitsBetween(metadata, resolveEnds(metadata, request)).map(({ snapshot }) =>
    effectiveMicros(snapshot),
  );
  if (plan.backdated !== undefined || times.every((time, index) => index === 0 || times[index - 1] <= time)) return;
  for await (const _ of versionBatches(plan, request));
}
