// Where a catalog is, in terms that hold from any folder and for any engine.
import { backendOf, type Catalog, propertiesOf } from '../../api/catalog.js';
import { catalogType, sqliteFileOf } from '../../catalog/open-backend.js';
import { PointerCatalog } from '../../catalog/pointer/pointer-catalog.js';
import type { Properties } from '../../storage/file-io.js';
import { ValidationError } from '../../support/errors.js';

export interface Connection {
  readonly name: string;
  readonly kind: 'sqlite' | 'postgresql' | 'rest' | 'glue';
  /** By PyIceberg's keys, with `type` set, and `uri` and `warehouse` absolute. */
  readonly properties: Properties;
}

export function connectionOf(catalog: Catalog): Connection {
  const [{ name }, given, backend] = [catalog, propertiesOf(catalog), backendOf(catalog)];
  if (!(backend instanceof PointerCatalog)) return { name, kind: 'rest', properties: { ...given, type: 'rest' } };
  if (catalogType(given) === 'glue') return { name, kind: 'glue', properties: { ...given, type: 'glue' } };
  const properties = { ...given, type: 'sql', warehouse: backend.warehouse };
  if (/^(jdbc:)?postgres/.test(given.uri ?? '')) return { name, kind: 'postgresql', properties };
  const path = sqliteFileOf(given, backend.warehouse);
  if (path === undefined) throw new ValidationError('No other program can open a catalog in memory. Give it a file.');
  return { name, kind: 'sqlite', properties: { ...properties, uri: `sqlite:///${path}` } };
}

/** The same tables, behind `icecore serve`. Clients still go to the store themselves. */
export function throughServer({ name, properties }: Connection, uri: string, token: string | undefined): Connection {
  const kept = Object.entries(properties).filter(([key]) => /^(s3|gcs|adls|client)\.|^warehouse$/.test(key));
  return {
    name,
    kind: 'rest',
    properties: { type: 'rest', uri, ...(token && { token }), ...Object.fromEntries(kept) },
  };
}
