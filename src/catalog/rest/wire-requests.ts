// The bodies of the REST spec's requests that create and commit, to and from JSON.
import { checkFormatVersion } from '../../spec/metadata-json.js';
import { type TableDefinition, withFreshIds } from '../../spec/new-table.js';
import { FIRST_PARTITION_FIELD_ID, specFromJson, specToJson } from '../../spec/partition-spec.js';
import type { TableRequirement } from '../../spec/requirements.js';
import { schemaFromJson, schemaToJson } from '../../spec/schema-json.js';
import { sortOrderFromJson, sortOrderToJson, UNSORTED } from '../../spec/sort-order.js';
import type { Term } from '../../spec/terms.js';
import type { TableUpdate } from '../../spec/updates.js';
import { viewVersionFromJson, viewVersionToJson } from '../../spec/view-metadata.js';
import type { ViewDefinition, ViewRequirement, ViewUpdate } from '../../spec/view-updates.js';
import { WireObject } from '../../spec/wire.js';
import { ValidationError } from '../../support/errors.js';
import type { Json, JsonObject } from '../../support/json.js';
import type { TableName } from '../identifiers.js';
import { identifierFromJson, identifierToJson } from './wire-names.js';
import {
  requirementToJson,
  tableRequirementFromJson,
  tableUpdateFromJson,
  updateToJson,
  viewRequirementFromJson,
  viewUpdateFromJson,
} from './wire-updates.js';

export interface CreateRequest<Definition> {
  readonly name: string;
  readonly location: string | undefined;
  readonly definition: Definition;
}

export type CreateTableRequest = CreateRequest<TableDefinition> & { readonly isStaged: boolean };

export interface CommitRequest<Requirement, Update> {
  readonly identifier: TableName | undefined;
  readonly requirements: readonly Requirement[];
  readonly updates: readonly Update[];
}

export function createTableToJson({ name, location, definition, isStaged }: CreateTableRequest): JsonObject {
  return {
    name,
    location,
    schema: schemaToJson(definition.schema),
    'partition-spec': specToJson(definition.spec),
    'write-order': sortOrderToJson(definition.sortOrder),
    'stage-create': isStaged,
    properties: { ...definition.properties, 'format-version': String(definition.formatVersion) },
  };
}

/** Columns and partition fields get fresh ids, as they do in Java. */
export function createTableFromJson(json: Json | undefined): CreateTableRequest {
  const wire = new WireObject(json, 'the request');
  const { 'format-version': version = '2', ...properties } = wire.optional('properties', 'stringMap') ?? {};
  const { schema, newIds } = withFreshIds(schemaFromJson(wire.raw('schema')));
  const renumbered = <Field extends Term>(field: Field): Field => {
    const sourceId = newIds.get(field.sourceId);
    if (sourceId === undefined) throw new ValidationError(`The schema has no column with id ${field.sourceId}.`);
    return { ...field, sourceId };
  };
  const partitionFields = wire.has('partition-spec') ? specFromJson(wire.raw('partition-spec')).fields : [];
  const sortFields = wire.has('write-order') ? sortOrderFromJson(wire.raw('write-order')).fields : [];
  return {
    name: wire.string('name'),
    location: wire.optional('location', 'string'),
    isStaged: wire.optional('stage-create', 'boolean') ?? false,
    definition: {
      formatVersion: checkFormatVersion(Number(version)),
      schema,
      spec: {
        specId: 0,
        fields: partitionFields.map((field, i) => ({ ...renumbered(field), fieldId: FIRST_PARTITION_FIELD_ID + i })),
      },
      sortOrder: sortFields.length > 0 ? { orderId: 1, fields: sortFields.map(renumbered) } : UNSORTED,
      properties,
    },
  };
}

export function createViewToJson({ name, location, definition }: CreateRequest<ViewDefinition>): JsonObject {
  const { schema, version, properties } = definition;
  const viewVersion = viewVersionToJson({ ...version, schemaId: schema.schemaId });
  return { name, location, schema: schemaToJson(schema), 'view-version': viewVersion, properties };
}

export function createViewFromJson(json: Json | undefined): CreateRequest<ViewDefinition> {
  const wire = new WireObject(json, 'the request');
  return {
    name: wire.string('name'),
    location: wire.optional('location', 'string'),
    definition: {
      schema: schemaFromJson(wire.raw('schema')),
      version: viewVersionFromJson(wire.raw('view-version')),
      properties: wire.optional('properties', 'stringMap') ?? {},
    },
  };
}

/** For a table or a view. */
export function commitToJson({
  identifier,
  requirements,
  updates,
}: CommitRequest<TableRequirement | ViewRequirement, TableUpdate | ViewUpdate>): JsonObject {
  return {
    identifier: identifier && identifierToJson(identifier),
    requirements: requirements.map(requirementToJson),
    updates: updates.flatMap(oneIdEach).map(updateToJson),
  };
}

/** Servers on Java Iceberg 1.8 or older take one id in each `remove-snapshots`. */
function oneIdEach(update: TableUpdate | ViewUpdate): (TableUpdate | ViewUpdate)[] {
  if (update.action !== 'remove-snapshots') return [update];
  return update.snapshotIds.map((id) => ({ ...update, snapshotIds: [id] }));
}

/** Joins a run of `remove-snapshots` again, as each one costs a pass over the table's history. */
function withRemovalsJoined(updates: readonly TableUpdate[]): TableUpdate[] {
  const joined: TableUpdate[] = [];
  let snapshotIds: bigint[] = [];
  for (const update of updates) {
    if (update.action !== 'remove-snapshots') {
      joined.push(update);
      continue;
    }
    if (joined.at(-1)?.action !== 'remove-snapshots') {
      snapshotIds = [];
      joined.push({ ...update, snapshotIds });
    }
    for (const id of update.snapshotIds) snapshotIds.push(id);
  }
  return joined;
}

export function commitTableFromJson(json: Json | undefined): CommitRequest<TableRequirement, TableUpdate> {
  const request = commitFromJson(json, tableRequirementFromJson, tableUpdateFromJson);
  return { ...request, updates: withRemovalsJoined(request.updates) };
}

export function commitViewFromJson(json: Json | undefined): CommitRequest<ViewRequirement, ViewUpdate> {
  return commitFromJson(json, viewRequirementFromJson, viewUpdateFromJson);
}

function commitFromJson<Requirement, Update>(
  json: Json | undefined,
  requirementOf: (json: Json) => Requirement,
  updateOf: (json: Json) => Update,
): CommitRequest<Requirement, Update> {
  const wire = new WireObject(json, 'the request');
  return {
    identifier: wire.has('identifier') ? identifierFromJson(wire.raw('identifier')) : undefined,
    requirements: (wire.optional('requirements', 'array') ?? []).map(requirementOf),
    updates: wire.array('updates').map(updateOf),
  };
}
