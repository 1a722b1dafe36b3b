import type { ViewState } from '../catalog/backend.js';
import { type Identifier, type TableName, toNamespace } from '../catalog/identifiers.js';
import { type SchemaInput, toSchema } from '../columns/convert/schema-input.js';
import { checkSchema } from '../spec/check-schema.js';
import { withFreshIds } from '../spec/new-table.js';
import type { Schema } from '../spec/schema.js';
import { type PropertyValues, toProperties } from '../spec/table-properties.js';
import {
  currentViewVersion,
  sqlRepresentations,
  type ViewLogEntry,
  type ViewMetadata,
  type ViewVersion,
  viewSchema,
} from '../spec/view-metadata.js';
import type { ViewDefinition } from '../spec/view-updates.js';
import { ValidationError } from '../support/errors.js';
import { isPlainObject } from '../support/options.js';

export interface ViewOptions {
  /** The columns that the query returns. */
  readonly schema: SchemaInput;
  /** The query in each dialect, such as `{ duckdb: 'SELECT ...', spark: 'SELECT ...' }`. */
  readonly sql: Readonly<Record<string, string>>;
  /** Where the query's bare table names are looked up. The default is the view's own namespace. */
  readonly defaultNamespace?: Identifier;
  readonly defaultCatalog?: string;
  readonly properties?: PropertyValues;
}

export const VIEW_OPTIONS = ['schema', 'sql', 'defaultNamespace', 'defaultCatalog', 'properties'];

export function defineView(view: TableName, options: ViewOptions): ViewDefinition {
  const { defaultCatalog, defaultNamespace = view.namespace, properties = {} } = options;
  const queries = isPlainObject(options.sql) ? Object.entries(options.sql) : [];
  if (queries.length === 0 || queries.flat().some((text) => typeof text !== 'string' || text.trim() === '')) {
    throw new ValidationError("A view needs its query by dialect, as in sql: { duckdb: 'SELECT ...' }.");
  }
  if (defaultCatalog !== undefined && typeof defaultCatalog !== 'string') {
    throw new ValidationError("A view's defaultCatalog must be a string.");
  }
  const { schema } = withFreshIds(toSchema(options.schema));
  checkSchema(schema, 3);
  const version: ViewVersion = {
    versionId: 1,
    schemaId: schema.schemaId,
    timestampMs: Date.now(),
    summary: { 'engine-name': 'icecore' },
    representations: queries.map(([dialect, sql]) => ({ type: 'sql', sql, dialect })),
    defaultNamespace: toNamespace(defaultNamespace),
    ...(defaultCatalog !== undefined && { defaultCatalog }),
  };
  return { schema, version, properties: toProperties('properties', properties) };
}

/** A stored query, as it was when it was loaded. */
export class View {
  /** The dotted identifier. */
  readonly name: string;
  readonly metadata: ViewMetadata;
  readonly metadataLocation: string;

  constructor({ name, metadata, metadataLocation }: ViewState) {
    this.name = name;
    this.metadata = metadata;
    this.metadataLocation = metadataLocation;
  }

  /** The query in that dialect, if the view has one. Case does not matter. */
  sqlFor(dialect: string): string | undefined {
    const wanted = String(dialect).toLowerCase();
    return sqlRepresentations(this.currentVersion()).find((item) => item.dialect.toLowerCase() === wanted)?.sql;
  }

  dialects(): string[] {
    return sqlRepresentations(this.currentVersion()).map(({ dialect }) => dialect);
  }

  schema(): Schema {
    return viewSchema(this.metadata, this.currentVersion().schemaId);
  }

  currentVersion(): ViewVersion {
    return currentViewVersion(this.metadata);
  }

  versions(): ViewVersion[] {
    return [...this.metadata.versions];
  }

  /** When each version became current, oldest first. */
  history(): ViewLogEntry[] {
    return [...this.metadata.versionLog];
  }

  properties(): Record<string, string> {
    return { ...this.metadata.properties };
  }

  location(): string {
    return this.metadata.location;
  }
}
