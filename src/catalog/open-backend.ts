import type { Properties } from '../storage/file-io.js';
import { isLocal, localPath } from '../storage/locations.js';
import { openFileIO } from '../storage/open-file-io.js';
import { booleanProperty } from '../storage/store-properties.js';
import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import type { CatalogBackend } from './backend.js';
import { PointerCatalog } from './pointer-catalog.js';
import { withJdbcTls } from './sql/jdbc-tls.js';
import { openDatabase } from './sql/open-database.js';
import { SqlPointerStore } from './sql/sql-pointer-store.js';
import { sqlitePath } from './sql/sqlite.js';

const DEFAULT_WAREHOUSE = 'warehouse';

/** Java and PyIceberg may name a catalog by its class. */
const TYPES_BY_CLASS = new Map([
  ['org.apache.iceberg.jdbc.JdbcCatalog', 'sql'],
  ['org.apache.iceberg.rest.RESTCatalog', 'rest'],
  ['org.apache.iceberg.aws.glue.GlueCatalog', 'glue'],
  ['org.apache.iceberg.inmemory.InMemoryCatalog', 'in-memory'],
  ['pyiceberg.catalog.sql.SqlCatalog', 'sql'],
  ['pyiceberg.catalog.rest.RestCatalog', 'rest'],
  ['pyiceberg.catalog.glue.GlueCatalog', 'glue'],
  ['pyiceberg.catalog.memory.InMemoryCatalog', 'in-memory'],
]);

/** Defaults for new tables are not applied, so those that would protect a table must not pass unnoticed. */
const PROTECTIVE_DEFAULT = /^table-(default|override)\.(encryption\.key-id|gc\.enabled)$/;

/** The `type`, or else what follows from a class's name or from the `uri`. */
export function catalogType(properties: Properties): string {
  const { type, uri = '' } = properties;
  if (type !== undefined) return type.toLowerCase().replace(/^jdbc$/, 'sql');
  const className = properties['py-catalog-impl'] || properties['catalog-impl'];
  if (className) return TYPES_BY_CLASS.get(className) ?? className;
  return /^https?:/i.test(uri) ? 'rest' : 'sql';
}

export async function openBackend(name: string, properties: Properties): Promise<CatalogBackend> {
  const unapplied = Object.keys(properties).find((key) => PROTECTIVE_DEFAULT.test(key));
  if (unapplied) {
    throw new UnsupportedFeatureError(`${unapplied} is not supported. Remove it, and set the property on each table.`);
  }
  const type = catalogType(properties);
  switch (type) {
    case 'sql':
      return openSqlCatalog(name, properties);
    case 'in-memory':
      return openSqlCatalog(name, { warehouse: 'memory://warehouse', ...properties, uri: 'sqlite:///:memory:' });
    case 'rest': {
      const { translateJavaKeys } = await import('./rest/java-keys.js');
      return (await import('./rest/rest-catalog.js')).RestCatalog.open(translateJavaKeys(properties));
    }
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
  const address = uri ?? defaultUri(warehouse);
  const isShared = /^(jdbc:)?postgres/.test(address);
  const database = await openDatabase(isShared ? withJdbcTls(address, properties) : address, properties);
  const store = new SqlPointerStore(database, name, {
    mayCreate:
      booleanProperty(properties, 'init_catalog_tables') ??
      booleanProperty(properties, 'jdbc.init-catalog-tables') ??
      true,
    mayUpgrade: /^v1$/i.test(properties.schema_version ?? properties['jdbc.schema-version'] ?? ''),
  });
  // Others share a database server, and could not read tables in a folder that happens to be here.
  return new PointerCatalog(store, openFileIO(properties), isShared ? properties.warehouse : warehouse);
}
