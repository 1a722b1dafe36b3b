// What only Workers and browsers do: say what they lack.
import { loadCatalog, openTable } from 'icecore';
import { importFiles } from 'icecore/ingest';
import { serve } from 'icecore/server';
import { sql } from 'icecore/sql';
import { holds, refuses } from './check.js';
import { createItems, item } from './items.js';
import { openPublished } from './reading.js';

const lacks = (action, pattern) => refuses(action, 'UnsupportedFeatureError', pattern);

export const WEB_CASES = {
  async 'names what it lacks'({ services }) {
    const catalog = await loadCatalog('lake', { type: 'in-memory' });
    await lacks(() => loadCatalog('lake', { warehouse: 'folder' }), /SQLite catalog needs a local disk/);
    await lacks(() => openTable('/data/table'), /on a local disk/);
    await lacks(() => sql('SELECT 1', { catalog }), /DuckDB/);
    await lacks(() => importFiles(catalog, 'a.b', ['a.csv']), /local disk/);
    await lacks(() => serve(catalog), /createHandler/);
    await lacks(() => loadCatalog('lake', { ...services.rest, 'ssl.cabundle': 'ca.pem' }), /certificates/);
    await lacks(() => loadCatalog('lake', { ...services.rest, 'rest.proxy-uri': services.rest.uri }), /proxy/);
    const postgres = { uri: `postgresql://${new URL(services.files.withCors).host}/lake` };
    await lacks(async () => (await loadCatalog('lake', postgres)).listNamespaces(), /package pg/);
    const keyless = { properties: { 's3.endpoint': services.s3['s3.endpoint'] } };
    await lacks(() => openTable('s3://warehouse/v1.metadata.json', keyless), /Give keys/);

    const table = await createItems(catalog, 'a.b', { properties: { 'write.parquet.compression-codec': 'brotli' } });
    await lacks(() => table.append([item(1)]), /brotli/i);
    await holds(table, []);
  },
};

export const BROWSER_CASES = {
  async 'says that a file lacks a CORS header'({ services: { published, files } }) {
    await refuses(() => openPublished(published, files.withoutCors), 'StorageError', /CORS.*this page's origin/);
  },

  async 'says that a store lacks a CORS header'({ services: { s3, files } }) {
    const properties = { ...s3, 's3.endpoint': files.withoutCors, 's3.retry.num-retries': '0' };
    const opening = () => openTable('s3://warehouse/v1.metadata.json', { properties });
    await refuses(opening, 'StorageError', /CORS.*authorization.*x-amz-date/);
  },

  async 'is kept out of a catalog server that does not allow its origin'({ services: { closedRest } }) {
    const properties = { ...closedRest, 'rest.retry.num-retries': '0' };
    await refuses(() => loadCatalog('lake', properties), 'CatalogError', /CORS.*this page's origin/);
  },
};
