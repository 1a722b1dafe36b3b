import type { Properties } from '../storage/file-io.js';
import { isLocal, localPath } from '../storage/locations.js';
import { openFileIO } from '../storage/open-file-io.js';
import { booleanProperty } from '../storage/store-properties.js';
import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import type { CatalogBackend } from './backend.js';
import { PointerCatalog } from './pointer-catalog.js';
import { openDatabase } from './sql/open-database.js';
import { SqlPointerStore } from './sql/sql-pointer-store.js';
import { sqlitePath } from './sql/sqlite.js';

const DEFAULT_WAREHOUSE = 'warehouse';

/** The `type`, or else what follows from the `uri`. */
export function catalogType({ type, uri = '' }: Properties): string {
  return type?.toLowerCase().replace(/^jdbc$/, 'sql') ?? (/^https?:/i.test(uri) ? 'rest' : 'sql');
}

export async function openBackend(name: string, properties: Properties): Promise<CatalogBackend> {
  const type = catalogType(properties);
  switch (type) {
    case 'sql':
      return openSqlCatalog(name, properties);
    case 'in-memory':
      return openSqlCatalog(name, { warehouse: 'memory://warehouse', ...properties, uri: 'sqlite:///:memory:' });
    case 'rest':
      return (await import('./rest/rest-catalog.js')).RestCatalog.open(properties);
    case 'glue': {
      const store = await (await import('./glue/glue-store.js')).GlueStore.open(properties);
      return new PointerCatalog(store, openFileIO(properties), properties.warehouse);
    }
    default:
      throw new UnsupportedFeatureError(
        `Catalogs of type "${type}" are not supported. The types are sql, rest, glue and in-memory.`,
      );
  }
}

function defaultUri(warehouse: string): string {
  return `sqlite:///${localPath(warehouse)}/catalog.db`;
}

/** The path of the catalog's database, if that is a SQLite file. */
export function sqliteFileOf(properties: Properties, warehouse: string): string | undefined {
  const { uri = defaultUri(warehouse) } = properties;
  const path = catalogType(properties) === 'sql' && /^(jdbc:)?sqlite/.test(uri) ? sqlitePath(uri) : undefined;
  return path === ':memory:' ? undefined : path;
}

async function openSqlCatalog(name: string, properties: Properties): Promise<CatalogBackend> {
  const { uri, warehouse = DEFAULT_WAREHOUSE } = properties;
  if (uri === undefined && !isLocal(warehouse)) {
    throw new ValidationError(`The warehouse ${warehouse} is not local, so the catalog needs a uri of its own.`);
  }
  const database = await openDatabase(uri ?? defaultUri(warehouse), properties);
  const store = new SqlPointerStore(database, name, {
    mayCreate:
      booleanProperty(properties, 'init_catalog_tables') ??
      booleanProperty(properties, 'jdbc.init-catalog-tables') ??
      true,
    mayUpgrade: /^v1$/i.test(properties.schema_version ?? properties['jdbc.schema-version'] ?? ''),
  });
  // Others share a database server, and could not read tables in a folder that happens to be here.
  const isShared = /^(jdbc:)?postgres/.test(uri ?? '');
  return new PointerCatalog(store, openFileIO(properties), isShared ? properties.warehouse : warehouse);
}
