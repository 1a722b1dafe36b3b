// A view's metadata file, by the Iceberg view spec.
import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import type { Json, JsonObject } from '../support/json.js';
import type { Schema } from './schema.js';
import { schemaFromJson, schemaToJson } from './schema-json.js';
import { defined, WireObject, withUnknownFields } from './wire.js';

export interface SqlRepresentation {
  readonly type: 'sql';
  readonly sql: string;
  readonly dialect: string;
}

/** Kinds other than SQL are kept as they came. */
export type ViewRepresentation = SqlRepresentation | { readonly type: 'unknown'; readonly json: JsonObject };

export interface ViewVersion {
  readonly versionId: number;
  readonly schemaId: number;
  readonly timestampMs: number;
  readonly summary: Readonly<Record<string, string>>;
  readonly representations: readonly ViewRepresentation[];
  /** Where it is absent, names resolve in the catalog that holds the view. */
  readonly defaultCatalog?: string;
  readonly defaultNamespace: readonly string[];
}

export interface ViewLogEntry {
  readonly versionId: number;
  readonly timestampMs: number;
}

export interface ViewMetadata {
  readonly viewUuid: string;
  readonly location: string;
  readonly schemas: readonly Schema[];
  readonly currentVersionId: number;
  readonly versions: readonly ViewVersion[];
  readonly versionLog: readonly ViewLogEntry[];
  readonly properties: Readonly<Record<string, string>>;
  /** @internal */
  readonly unknownFields?: JsonObject;
}

export function currentViewVersion({ versions, currentVersionId }: ViewMetadata): ViewVersion {
  const version = versions.find(({ versionId }) => versionId === currentVersionId);
  if (version) return version;
  throw new ValidationError(`The view has no version with id ${currentVersionId}.`);
}

export function viewSchema({ schemas }: ViewMetadata, id: number): Schema {
  const schema = schemas.find(({ schemaId }) => schemaId === id);
  if (schema) return schema;
  throw new ValidationError(`The view has no schema with id ${id}.`);
}

export function sqlRepresentations({ representations }: ViewVersion): SqlRepresentation[] {
  return representations.filter((representation) => representation.type === 'sql');
}

export function checkViewFormatVersion(version: number): void {
  if (version !== 1) throw new UnsupportedFeatureError(`View format version ${version} is not supported; only 1 is.`);
}

export function viewMetadataFromJson(json: Json | undefined): ViewMetadata {
  const wire = new WireObject(json, 'the view metadata');
  checkViewFormatVersion(wire.integer('format-version'));
  const metadata = defined({
    viewUuid: wire.string('view-uuid'),
    location: wire.string('location'),
    schemas: wire.array('schemas').map(schemaFromJson),
    currentVersionId: wire.integer('current-version-id'),
    versions: wire.array('versions').map(viewVersionFromJson),
    versionLog: (wire.optional('version-log', 'array') ?? []).map((item) => {
      const entry = new WireObject(item, 'an entry of the version log');
      return { versionId: entry.integer('version-id'), timestampMs: entry.integer('timestamp-ms') };
    }),
    properties: wire.optional('properties', 'stringMap') ?? {},
    unknownFields: wire.unknownFields(),
  });
  viewSchema(metadata, currentViewVersion(metadata).schemaId);
  return metadata;
}

export function viewMetadataToJson(metadata: ViewMetadata): JsonObject {
  const known = {
    'view-uuid': metadata.viewUuid,
    'format-version': 1,
    location: metadata.location,
    properties: metadata.properties,
    schemas: metadata.schemas.map(schemaToJson),
    'current-version-id': metadata.currentVersionId,
    versions: metadata.versions.map(viewVersionToJson),
    'version-log': metadata.versionLog.map((entry) => ({
      'timestamp-ms': entry.timestampMs,
      'version-id': entry.versionId,
    })),
  };
  return withUnknownFields(known, metadata.unknownFields);
}

export function viewVersionFromJson(json: Json | undefined): ViewVersion {
  const wire = new WireObject(json, 'a view version');
  return defined({
    versionId: wire.integer('version-id'),
    schemaId: wire.integer('schema-id'),
    timestampMs: wire.integer('timestamp-ms'),
    summary: wire.optional('summary', 'stringMap') ?? {},
    representations: wire.array('representations').map(representationFromJson),
    defaultCatalog: wire.optional('default-catalog', 'string'),
    defaultNamespace: wire.optional('default-namespace', 'strings') ?? [],
  });
}

export function viewVersionToJson(version: ViewVersion): JsonObject {
  return {
    'version-id': version.versionId,
    'timestamp-ms': version.timestampMs,
    'schema-id': version.schemaId,
    summary: version.summary,
    'default-catalog': version.defaultCatalog,
    'default-namespace': [...version.defaultNamespace],
    representations: version.representations.map((item) =>
      item.type === 'sql' ? { type: 'sql', sql: item.sql, dialect: item.dialect } : item.json,
    ),
  };
}

function representationFromJson(json: Json): ViewRepresentation {
  const wire = new WireObject(json, 'a view representation');
  return wire.string('type').toLowerCase() === 'sql'
    ? { type: 'sql', sql: wire.string('sql'), dialect: wire.string('dialect') }
    : { type: 'unknown', json: wire.json };
}
