import { type PropertyValues, toProperties } from '../spec/table-properties.js';
import type { Properties } from '../storage/file-io.js';
import { isLocal, localPath } from '../storage/locations.js';
import { openFileIO } from '../storage/open-file-io.js';
import { UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import type { CatalogBackend } from './backend.js';
import { Catalog } from './catalog.js';
import { configuredCatalog } from './config.js';
import { PointerCatalog } from './pointer-catalog.js';
import { SqlPointerStore } from './sql/sql-pointer-store.js';
import { SqliteDatabase, sqlitePath } from './sql/sqlite.js';

const DEFAULT_WAREHOUSE = 'warehouse';

/**
 * Opens a catalog, by PyIceberg's property keys. It creates nothing until something is written.
 *
 * @example
 * const catalog = await loadCatalog('kiosko', { uri: 'sqlite:///kiosko_catalog.db', warehouse: 'kiosko_warehouse' });
 */
export async function loadCatalog(name?: string, properties: PropertyValues = {}): Promise<Catalog> {
  if (name !== undefined && (typeof name !== 'string' || name === '')) {
    throw new ValidationError(
      "A catalog's name must be a string, as in loadCatalog('default', { warehouse: 'data' }).",
    );
  }
  const configured = await configuredCatalog(name, toProperties("the catalog's properties", properties));
  const catalog = new Catalog(configured.name, await openBackend(configured.name, configured.properties));
  opened.set(catalog, configured.properties);
  return catalog;
}

const opened = new WeakMap<Catalog, Properties>();

/** What the catalog was opened with, secrets included, to open it in another engine. */
export function propertiesOf(catalog: Catalog): Properties {
  return opened.get(catalog) ?? {};
}

async function openBackend(name: string, properties: Properties): Promise<CatalogBackend> {
  const { type = 'sql', uri, warehouse = DEFAULT_WAREHOUSE } = properties;
  if (type !== 'sql') throw new UnsupportedFeatureError(`Catalogs of type "${type}" are not supported.`);
  if (uri === undefined && !isLocal(warehouse)) {
    throw new ValidationError(`The warehouse ${warehouse} is not local, so the catalog needs a uri of its own.`);
  }
  const database = new SqliteDatabase(sqlitePath(uri ?? `sqlite:///${localPath(warehouse)}/catalog.db`));
  const options = { mayCreate: true, mayUpgrade: properties.schema_version === 'v1' };
  return new PointerCatalog(new SqlPointerStore(database, name, options), openFileIO(properties), warehouse);
}
