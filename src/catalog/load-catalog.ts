import { type PropertyValues, toProperties } from '../spec/table-properties.js';
import type { Properties } from '../storage/file-io.js';
import { ValidationError } from '../support/errors.js';
import { Catalog } from './catalog.js';
import { configuredCatalog } from './config.js';
import { openBackend } from './open-backend.js';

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
