import { configuredCatalog } from '../catalog/config.js';
import type { Bindings } from '../catalog/open-backend.js';
import type { D1Binding } from '../catalog/sql/d1.js';
import { type PropertyValues, toProperties } from '../spec/table-properties.js';
import type { Buckets } from '../storage/r2-binding.js';
import { ValidationError } from '../support/errors.js';
import { isPlainObject } from '../support/options.js';
import type { Catalog } from './catalog.js';

/** A catalog's properties, and in a Worker its bindings. */
export interface CatalogProperties {
  /** For the type `d1`. */
  readonly database?: D1Binding | string;
  /** R2 buckets, by their names in `s3://` locations. */
  readonly buckets?: Buckets;
  readonly [key: string]: PropertyValues[string] | D1Binding | Buckets | undefined;
}

/**
 * Opens a catalog, by PyIceberg's property keys. It creates nothing until something is written.
 *
 * @example
 * const catalog = await loadCatalog('kiosko', { uri: 'sqlite:///kiosko_catalog.db', warehouse: 'kiosko_warehouse' });
 */
export async function loadCatalog(name?: string, properties: CatalogProperties = {}): Promise<Catalog> {
  if (name !== undefined && (typeof name !== 'string' || name === '')) {
    throw new ValidationError(
      "A catalog's name must be a string, as in loadCatalog('default', { warehouse: 'data' }).",
    );
  }
  const { bindings, rest } = withoutBindings(properties);
  const configured = await configuredCatalog(name, toProperties("the catalog's properties", rest));
  const { openCatalog } = await import('./open-catalog.js');
  return openCatalog(configured.name, configured.properties, bindings);
}

function withoutBindings(given: CatalogProperties): { bindings: Bindings; rest: PropertyValues } {
  if (!isPlainObject(given)) return { bindings: {}, rest: given };
  const { buckets, ...properties } = given as CatalogProperties;
  const { database, ...others } = properties;
  if (buckets !== undefined && !isPlainObject(buckets)) {
    throw new ValidationError('buckets must name each R2 binding. Write buckets: { lake: env.LAKE }, for s3://lake.');
  }
  if (typeof database === 'object' && given.type !== 'd1') {
    throw new ValidationError("A database binding needs the type 'd1'.");
  }
  const unbound = Object.entries(buckets ?? {}).find(
    ([, bucket]) => typeof bucket?.createMultipartUpload !== 'function',
  );
  if (unbound) {
    throw new ValidationError(
      `buckets.${unbound[0]} is no R2 binding. Write buckets: { lake: env.LAKE }, for s3://lake.`,
    );
  }
  if (given.type !== 'd1') return { bindings: { buckets }, rest: properties as PropertyValues };
  return { bindings: { buckets, database: database as D1Binding | undefined }, rest: others as PropertyValues };
}
