// The REST spec's updates and requirements, to and from JSON. Ids are `bigint`s: use `support/json.ts` for the text.
import { statisticsFromJson } from '../../spec/metadata-json.js';
import { specFromJson, specToJson } from '../../spec/partition-spec.js';
import { PINNED_FIELDS, type TableRequirement } from '../../spec/requirements.js';
import { schemaFromJson, schemaToJson } from '../../spec/schema-json.js';
import { refFromJson, refToJson, snapshotFromJson, snapshotToJson } from '../../spec/snapshot.js';
import { sortOrderFromJson, sortOrderToJson } from '../../spec/sort-order.js';
import type { TableUpdate } from '../../spec/updates.js';
import { viewVersionFromJson, viewVersionToJson } from '../../spec/view-metadata.js';
import { SHARED_ACTIONS, type ViewRequirement, type ViewUpdate } from '../../spec/view-updates.js';
import { defined, WireObject } from '../../spec/wire.js';
import { UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import type { Json, JsonObject } from '../../support/json.js';
import { describeValue } from '../../support/options.js';

/** For a table or a view. */
export function updateToJson(update: TableUpdate | ViewUpdate): JsonObject {
  return defined({ action: update.action, ...fieldsOf(update) });
}

function fieldsOf(update: TableUpdate | ViewUpdate): JsonObject {
  switch (update.action) {
    case 'add-schema':
      return { schema: schemaToJson(update.schema), 'last-column-id': update.lastColumnId };
    case 'add-spec':
      return { spec: specToJson(update.spec) };
    case 'add-sort-order':
      return { 'sort-order': sortOrderToJson(update.sortOrder) };
    case 'add-snapshot':
      return { snapshot: snapshotToJson(update.snapshot) };
    case 'set-snapshot-ref':
      return { 'ref-name': update.refName, ...refToJson(update.ref) };
    case 'set-statistics':
      // The id is deprecated, but older servers demand it.
      return { 'snapshot-id': update.statistics.snapshotId, statistics: update.statistics.json };
    case 'set-partition-statistics':
      return { 'partition-statistics': update.statistics.json };
    case 'add-view-version':
      return { 'view-version': viewVersionToJson(update.viewVersion) };
    default:
      return kebabCased(update);
  }
}

function kebabCased(fields: object): JsonObject {
  const kebab = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [kebab(key), value]));
}

export function tableUpdateFromJson(json: Json | undefined): TableUpdate {
  const action = new WireObject(json, 'an update').string('action');
  const wire = new WireObject(json, `the update ${describeValue(action)}`);
  switch (action) {
    case 'assign-uuid':
      return { action, uuid: wire.string('uuid') };
    case 'upgrade-format-version':
      return { action, formatVersion: wire.integer('format-version') };
    case 'add-schema':
      return defined({
        action,
        schema: schemaFromJson(wire.raw('schema')),
        lastColumnId: wire.optional('last-column-id', 'integer'),
      });
    case 'set-current-schema':
      return { action, schemaId: wire.integer('schema-id') };
    case 'remove-schemas':
      return { action, schemaIds: wire.integers('schema-ids') };
    case 'add-spec':
      return { action, spec: specFromJson(wire.raw('spec')) };
    case 'set-default-spec':
      return { action, specId: wire.integer('spec-id') };
    case 'remove-partition-specs':
      return { action, specIds: wire.integers('spec-ids') };
    case 'add-sort-order':
      return { action, sortOrder: sortOrderFromJson(wire.raw('sort-order')) };
    case 'set-default-sort-order':
      return { action, sortOrderId: wire.integer('sort-order-id') };
    case 'add-snapshot':
      return { action, snapshot: snapshotFromJson(wire.raw('snapshot')) };
    case 'remove-snapshots':
      return { action, snapshotIds: wire.ids('snapshot-ids') };
    case 'set-snapshot-ref':
      return { action, refName: wire.string('ref-name'), ref: refFromJson(json) };
    case 'remove-snapshot-ref':
      return { action, refName: wire.string('ref-name') };
    case 'set-location':
      return { action, location: wire.string('location') };
    // Older Java clients write `updated` and `removed`.
    case 'set-properties':
      return { action, updates: wire.optional('updated', 'stringMap') ?? wire.stringMap('updates') };
    case 'remove-properties':
      return { action, removals: wire.optional('removed', 'strings') ?? wire.strings('removals') };
    case 'set-statistics':
    case 'set-partition-statistics':
      return { action, statistics: statisticsFromJson(wire.raw(action.slice('set-'.length))) };
    case 'remove-statistics':
    case 'remove-partition-statistics':
      return { action, snapshotId: wire.id('snapshot-id') };
    case 'add-encryption-key':
    case 'remove-encryption-key':
      throw new UnsupportedFeatureError(`The update "${action}" is refused: encrypted tables are not supported.`);
    default:
      throw new ValidationError(`${describeValue(action)} is no update of a table.`);
  }
}

export function viewUpdateFromJson(json: Json | undefined): ViewUpdate {
  const wire = new WireObject(json, 'an update');
  const action = wire.string('action');
  if (action === 'add-view-version') return { action, viewVersion: viewVersionFromJson(wire.raw('view-version')) };
  if (action === 'set-current-view-version') return { action, viewVersionId: wire.integer('view-version-id') };
  if (SHARED_ACTIONS.some((shared) => shared === action)) return tableUpdateFromJson(json) as ViewUpdate;
  throw new ValidationError(`${describeValue(action)} is no update of a view.`);
}

/** For a table or a view. */
export function requirementToJson(requirement: TableRequirement | ViewRequirement): JsonObject {
  const { type } = requirement;
  return 'value' in requirement ? { type, [pinnedKey(type)]: requirement.value } : kebabCased(requirement);
}

export function tableRequirementFromJson(json: Json | undefined): TableRequirement {
  const wire = new WireObject(json, 'a requirement');
  const type = wire.string('type');
  if (type === 'assert-create') return { type };
  if (type === 'assert-table-uuid') return { type, uuid: wire.string('uuid') };
  if (type === 'assert-ref-snapshot-id') {
    return { type, ref: wire.string('ref'), snapshotId: wire.optional('snapshot-id', 'id') ?? null };
  }
  if (!Object.hasOwn(PINNED_FIELDS, type)) {
    throw new ValidationError(`${describeValue(type)} is no requirement of a table.`);
  }
  return { type: type as keyof typeof PINNED_FIELDS, value: wire.integer(pinnedKey(type)) };
}

export function viewRequirementFromJson(json: Json | undefined): ViewRequirement {
  const wire = new WireObject(json, 'a requirement');
  const type = wire.string('type');
  if (type === 'assert-view-uuid') return { type, uuid: wire.string('uuid') };
  throw new ValidationError(`${describeValue(type)} is no requirement of a view.`);
}

function pinnedKey(type: string): string {
  return type.slice('assert-'.length);
}
