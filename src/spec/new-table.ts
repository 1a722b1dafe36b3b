import { ValidationError } from '../support/errors.js';
import { applyUpdates, emptyMetadata } from './apply-updates.js';
import { assignFieldIds } from './field-ids.js';
import { checkFormatVersion } from './metadata-json.js';
import { defaultPartitionName, FIRST_PARTITION_FIELD_ID, type PartitionSpec } from './partition-spec.js';
import { type AnySchema, requirePath, Schema } from './schema.js';
import { parseSortField, type SortOrder } from './sort-order.js';
import type { FormatVersion, TableMetadata } from './table-metadata.js';
import { checkTableProperties, type PropertyValues, toProperties } from './table-properties.js';
import { parseTerm, type Term } from './terms.js';
import type { NestedField } from './types.js';
import { LAST_ADDED, type TableUpdate } from './updates.js';

/** All that a catalog needs to create a table, but its name and place. */
export interface TableDefinition {
  readonly formatVersion: FormatVersion;
  readonly schema: Schema;
  readonly spec: PartitionSpec;
  readonly sortOrder: SortOrder;
  readonly properties: Readonly<Record<string, string>>;
}

export interface TableLayout {
  /** Columns or transforms of them, such as `'day(order_ts)'` or `'bucket(16, store_id)'`. */
  readonly partitionBy?: readonly string[];
  /** Such as `'order_ts desc'` or `'store_id nulls last'`. */
  readonly sortBy?: readonly string[];
  /** The columns that identify a row: the default key of `upsert`, `changes` and `versions`. */
  readonly identifierFields?: readonly string[];
  readonly formatVersion?: FormatVersion;
  readonly properties?: PropertyValues;
}

/** A table as a user describes it. Columns are named, never numbered, so new ids cannot mislead a transform. */
export function defineTable(given: AnySchema, layout: TableLayout): TableDefinition {
  const { 'format-version': versionProperty, ...properties } = toProperties('properties', layout.properties ?? {});
  const numbered = withFreshIds(given).schema;
  const identifiers = layout.identifierFields
    ? listOf('identifierFields', layout.identifierFields).map(
        (name) => (requirePath(numbered, name).at(-1) as NestedField).id,
      )
    : numbered.identifierFieldIds;
  const schema = new Schema(numbered.fields, 0, identifiers);
  const terms = listOf('partitionBy', layout.partitionBy).map((text) => parseTerm(schema, text));
  const sortFields = listOf('sortBy', layout.sortBy).map((text) => parseSortField(schema, text));
  const nameOf = (term: Term) => {
    const alike = terms.filter(
      (other) => other.sourceId === term.sourceId && other.transform.kind === term.transform.kind,
    );
    return defaultPartitionName(schema, term, alike.length > 1);
  };
  checkTableProperties(properties);
  return {
    formatVersion: checkFormatVersion(layout.formatVersion ?? Number(versionProperty ?? 2)),
    schema,
    spec: {
      specId: 0,
      fields: terms.map((term, index) => ({ ...term, fieldId: FIRST_PARTITION_FIELD_ID + index, name: nameOf(term) })),
    },
    sortOrder: { orderId: sortFields.length > 0 ? 1 : 0, fields: sortFields },
    properties,
  };
}

function listOf(option: string, list: readonly string[] = []): readonly string[] {
  if (Array.isArray(list)) return list;
  throw new ValidationError(`${option} must be an array of strings.`);
}

/** The schema numbered from 1, and the new id of each old one. */
export function withFreshIds(given: AnySchema): { schema: Schema; newIds: Map<number, number> } {
  let lastId = 0;
  const fields = assignFieldIds(given.fields, () => ++lastId);
  const fresh = new Schema(fields).fieldIds();
  const newIds = new Map(given.fieldIds().map((id, index) => [id, fresh[index]]));
  return {
    schema: new Schema(
      fields,
      0,
      given.identifierFieldIds.map((id) => newIds.get(id) ?? -1),
    ),
    newIds,
  };
}

/** The updates that make the table out of nothing. */
export function creationUpdates(definition: TableDefinition, location: string, uuid: string): TableUpdate[] {
  return [
    { action: 'assign-uuid', uuid },
    { action: 'upgrade-format-version', formatVersion: definition.formatVersion },
    { action: 'add-schema', schema: definition.schema },
    { action: 'set-current-schema', schemaId: LAST_ADDED },
    { action: 'add-spec', spec: definition.spec },
    { action: 'set-default-spec', specId: LAST_ADDED },
    { action: 'add-sort-order', sortOrder: definition.sortOrder },
    { action: 'set-default-sort-order', sortOrderId: LAST_ADDED },
    { action: 'set-location', location },
    { action: 'set-properties', updates: definition.properties },
  ];
}

export function newTableMetadata(
  definition: TableDefinition,
  location: string,
  uuid: string,
  nowMs: number,
): TableMetadata {
  const empty = { ...emptyMetadata(definition.formatVersion), tableUuid: uuid };
  return applyUpdates(empty, creationUpdates(definition, location, uuid), nowMs);
}
