// Every change to a view's metadata is one of these, as in the REST catalog's spec.
import { CommitFailedError, ValidationError } from '../support/errors.js';
import { reuseOrAdd } from './apply-updates.js';
import { checkLoadableProperties } from './java/check-properties.js';
import { checkLoadableSchema } from './java/check-schema.js';
import { checkJsonLimits } from './java/limits.js';
import { trimmed } from './java/mend.js';
import { mendedViewSchemas } from './java/mend-schemas.js';
import { Schema } from './schema.js';
import { schemaToJson } from './schema-json.js';
import { LAST_ADDED, type TableUpdate } from './updates.js';
import {
  checkViewFormatVersion,
  currentViewVersion,
  sqlRepresentations,
  type ViewMetadata,
  type ViewVersion,
  viewSchema,
  viewVersionToJson,
} from './view-metadata.js';

/** The actions that views share with tables. */
export const SHARED_ACTIONS = [
  'assign-uuid',
  'upgrade-format-version',
  'add-schema',
  'set-location',
  'set-properties',
  'remove-properties',
] as const;

export type ViewUpdate =
  | Extract<TableUpdate, { action: (typeof SHARED_ACTIONS)[number] }>
  | { readonly action: 'add-view-version'; readonly viewVersion: ViewVersion }
  | { readonly action: 'set-current-view-version'; readonly viewVersionId: number };

export interface ViewRequirement {
  readonly type: 'assert-view-uuid';
  readonly uuid: string;
}

/** All that a catalog needs to create or replace a view, but its name and place. The ids in it are reassigned. */
export interface ViewDefinition {
  readonly schema: Schema;
  readonly version: ViewVersion;
  readonly properties: Readonly<Record<string, string>>;
}

const HISTORY_SIZE = 'version.history.num-entries';
const MAY_DROP_DIALECT = 'replace.drop-dialect.allowed';

/** Throws `CommitFailedError` unless all hold. */
export function checkViewRequirements(metadata: ViewMetadata, requirements: readonly ViewRequirement[]): void {
  if (requirements.some(({ uuid }) => uuid.toLowerCase() !== metadata.viewUuid.toLowerCase())) {
    throw new CommitFailedError('Requirement failed: view UUID does not match.');
  }
}

/** The updates that make a definition the current one. */
export function definitionUpdates({ schema, version, properties }: ViewDefinition): ViewUpdate[] {
  return [
    { action: 'add-schema', schema },
    { action: 'add-view-version', viewVersion: { ...version, schemaId: LAST_ADDED } },
    { action: 'set-current-view-version', viewVersionId: LAST_ADDED },
    ...(Object.keys(properties).length > 0 ? [{ action: 'set-properties', updates: properties } as const] : []),
  ];
}

export function newViewMetadata(definition: ViewDefinition, location: string, viewUuid: string): ViewMetadata {
  const empty = { viewUuid, location, schemas: [], currentVersionId: -1, versions: [], versionLog: [], properties: {} };
  return applyViewUpdates(empty, definitionUpdates(definition), definition.version.timestampMs);
}

export function applyViewUpdates(base: ViewMetadata, updates: readonly ViewUpdate[], nowMs: number): ViewMetadata {
  const lastAdded: LastAdded = {};
  let metadata = base;
  for (const update of updates) metadata = { ...metadata, ...changesOf(metadata, update, lastAdded) };
  const current = currentViewVersion(metadata);
  if (current.versionId !== base.currentVersionId) {
    if (base.versions.length > 0) checkDialectsKept(currentViewVersion(base), current, metadata);
    const entry = {
      versionId: current.versionId,
      timestampMs: base.versions.includes(current) ? nowMs : current.timestampMs,
    };
    metadata = { ...metadata, versionLog: [...metadata.versionLog, entry] };
  }
  if (!metadata.location) throw new ValidationError('A view needs a location.');
  const schemas = mendedViewSchemas(metadata.schemas, viewSchema(metadata, current.schemaId));
  return withoutOldVersions({ ...metadata, schemas, properties: trimmed(metadata.properties) });
}

type LastAdded = { schema?: number; version?: number };

function changesOf(metadata: ViewMetadata, update: ViewUpdate, lastAdded: LastAdded): Partial<ViewMetadata> {
  const resolve = (what: keyof LastAdded, id: number) => (id === LAST_ADDED ? (lastAdded[what] ?? id) : id);
  switch (update.action) {
    case 'assign-uuid':
      if (update.uuid !== metadata.viewUuid) throw new ValidationError('A view keeps its UUID.');
      return {};
    case 'upgrade-format-version':
      checkViewFormatVersion(update.formatVersion);
      return {};
    case 'add-schema': {
      const withId = (id: number) => new Schema(update.schema.fields, id, update.schema.identifierFieldIds);
      const [schemas, id] = reuseOrAdd(metadata.schemas, ({ schemaId }) => schemaId, withId, schemaToJson, 0);
      if (schemas !== metadata.schemas) checkNewSchema(update.schema);
      lastAdded.schema = id;
      return { schemas };
    }
    case 'add-view-version': {
      const { schemaId } = viewSchema(metadata, resolve('schema', update.viewVersion.schemaId));
      checkVersion(update.viewVersion);
      const dialects = dialectsOf(update.viewVersion);
      const twice = dialects.find((dialect, index) => dialects.indexOf(dialect) < index);
      if (twice !== undefined) {
        throw new ValidationError(`Invalid view version: Cannot add multiple queries for dialect ${twice}`);
      }
      const withId = (versionId: number): ViewVersion => ({ ...update.viewVersion, schemaId, versionId });
      const timeless = (version: ViewVersion) => viewVersionToJson({ ...version, timestampMs: 0 });
      const [versions, id] = reuseOrAdd(metadata.versions, ({ versionId }) => versionId, withId, timeless, 1);
      lastAdded.version = id;
      return { versions };
    }
    case 'set-current-view-version':
      return { currentVersionId: resolve('version', update.viewVersionId) };
    case 'set-location':
      return { location: update.location };
    case 'set-properties':
      checkLoadableProperties(update.updates, metadata.properties);
      return { properties: { ...metadata.properties, ...update.updates } };
    case 'remove-properties': {
      const kept = Object.entries(metadata.properties).filter(([key]) => !update.removals.includes(key));
      return { properties: Object.fromEntries(kept) };
    }
  }
}

function checkNewSchema(schema: Schema): void {
  const names = schema.fieldIds().map((id) => schema.findColumnName(id));
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice !== undefined) throw new ValidationError(`A view cannot have two columns named "${twice}".`);
  checkLoadableSchema(schema);
}

function checkVersion(version: ViewVersion): void {
  checkJsonLimits(viewVersionToJson(version));
  if (version.defaultNamespace.some((level) => level.includes('\0'))) {
    throw new ValidationError("A view's default namespace cannot hold a null character.");
  }
}

function dialectsOf(version: ViewVersion): string[] {
  return sqlRepresentations(version).map(({ dialect }) => dialect.toLowerCase());
}

/** The engine whose query goes missing could no longer read the view. */
function checkDialectsKept(before: ViewVersion, after: ViewVersion, { properties }: ViewMetadata): void {
  const lost = dialectsOf(before).filter((dialect) => !dialectsOf(after).includes(dialect));
  if (lost.length === 0 || properties[MAY_DROP_DIALECT]?.toLowerCase() === 'true') return;
  throw new ValidationError(
    `The view would lose its query for ${lost.join(' and ')}. Give that too, or set the view's property ${MAY_DROP_DIALECT}=true.`,
  );
}

function withoutOldVersions(metadata: ViewMetadata): ViewMetadata {
  const size = Number(metadata.properties[HISTORY_SIZE] ?? 10);
  if (!Number.isInteger(size) || size < 1) throw new ValidationError(`${HISTORY_SIZE} must be a whole number above 0.`);
  const others = metadata.versions.map(({ versionId }) => versionId).filter((id) => id !== metadata.currentVersionId);
  const dropped = new Set(others.sort((a, b) => b - a).slice(size - 1));
  const { versions, versionLog } = metadata;
  return {
    ...metadata,
    versions: versions.filter(({ versionId }) => !dropped.has(versionId)),
    // A log with a gap would name the wrong version for a time.
    versionLog: versionLog.slice(versionLog.findLastIndex(({ versionId }) => dropped.has(versionId)) + 1),
  };
}
