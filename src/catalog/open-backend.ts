import type { Properties } from '../storage/file-io.js';
import { isLocal, localPath } from '../storage/locations.js';
import { openFileIO } from '../storage/open-file-io.js';
import type { Buckets } from '../storage/r2-binding.js';
import { booleanProperty } from '../storage/store-properties.js';
import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import type { CatalogBackend } from './backend.js';
import { PointerCatalog } from './pointer/pointer-catalog.js';
import type { PointerStore } from './pointer/pointer-store.js';
import type { D1Binding } from './sql/d1.js';
import type { SqlDatabase } from './sql/database.js';
import { withJdbcTls } from './sql/jdbc-tls.js';
import { openDatabase } from './sql/open-database.js';
import { SqlPointerStore } from './sql/sql-pointer-store.js';
import { sqlitePath } from './sql/sqlite-uri.js';

/** What a Worker is given in place of addresses and keys. */
export interface Bindings {
  readonly database?: D1Binding;
  readonly buckets?: Buckets;
}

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

/** The `type`, or else what follows from a class's name or from the `uri`. */
export function catalogType(properties: Properties): string {
  const { type, uri = '' } = properties;
  if (type !== undefined) return type.toLowerCase().replace(/^jdbc$/, 'sql');
  const className = properties['py-catalog-impl'] || properties['catalog-impl'];
  if (className) return TYPES_BY_CLASS.get(className) ?? className;
  return /^https?:/i.test(uri) ? 'rest' : 'sql';
}

export async function openBackend(
  name: string,
  properties: Properties,
  { database, buckets }: Bindings = {},
): Promise<CatalogBackend> {
  const pointerCatalog = (store: PointerStore, warehouse: string | undefined) =>
    new PointerCatalog(store, openFileIO(properties, { buckets }), warehouse);
  const type = catalogType(properties);
  switch (type) {
    case 'sql': {
      const { uri, warehouse = DEFAULT_WAREHOUSE } = properties;
      if (uri === undefined && !isLocal(warehouse)) {
        throw new ValidationError(`The warehouse ${warehouse} is not local, so the catalog needs a uri of its own.`);
      }
      const address = uri ?? defaultUri(warehouse);
      const isShared = /^(jdbc:)?postgres/.test(address);
      const opened = await openDatabase(isShared ? withJdbcTls(address, properties) : address, properties);
      // Others share a database server, and could not read tables in a folder that happens to be here.
      return pointerCatalog(sqlStore(opened, name, properties), isShared ? properties.warehouse : warehouse);
    }
    case 'd1': {
      if (typeof database?.batch !== 'function') {
        throw new ValidationError("A d1 catalog needs a Worker's D1 binding, as in database: env.DB.");
      }
      const { D1SqlDatabase } = await import('./sql/d1.js');
      return pointerCatalog(sqlStore(new D1SqlDatabase(database), name, properties), properties.warehouse);
    }
    case 'in-memory': {
      const { MemoryPointerStore } = await import('./pointer/memory-pointer-store.js');
      return pointerCatalog(new MemoryPointerStore(), properties.warehouse ?? 'memory://warehouse');
    }
    case 'rest': {
      const { translateJavaKeys } = await import('./rest/java-keys.js');
      return (await import('./rest/rest-catalog.js')).RestCatalog.open(translateJavaKeys(properties), buckets);
    }
    case 'glue': {
      const store = await (await import('./glue/glue-store.js')).GlueStore.open(properties);
      return pointerCatalog(store, properties.warehouse);
    }
    default:
      throw new UnsupportedFeatureError(
        `Catalogs of type "${type}" are not supported. The types are sql, rest, glue, d1 and in-memory.`,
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

function sqlStore(database: SqlDatabase, name: string, properties: Properties): PointerStore {
  return new SqlPointerStore(database, name, {
    mayCreate:
      booleanProperty(properties, 'init_catalog_tables') ??
      booleanProperty(properties, 'jdbc.init-catalog-tables') ??
      true,
    mayUpgrade: /^v1$/i.test(properties.schema_version ?? properties['jdbc.schema-version'] ?? ''),
  });
}
