// Reads the fixtures, which PyIceberg and Node wrote.
import { loadCatalog, openTable } from 'icecore';
import { holds, refuses, same } from './check.js';
import { AVRO_CODECS, FIXTURE_ROWS, items, PARQUET_CODECS } from './items.js';

export function openPublished(published, origin) {
  const to = `${origin}/table`;
  return openTable(to + published.metadataPath, {
    relocate: { from: published.location, to },
    properties: { 'http.retry.num-retries': '0' },
  });
}

export const READING_CASES = {
  async 'scans every codec'({ services }) {
    const catalog = await loadCatalog('lake', services.rest);
    const names = [
      ...PARQUET_CODECS.map((codec) => `parquet_${codec}`),
      ...AVRO_CODECS.map((codec) => `avro_${codec}`),
    ];
    for (const name of names) await holds(await catalog.loadTable(`fixtures.${name}`), items(0, FIXTURE_ROWS));
    await catalog.close();
  },

  async 'scans every kind of delete'({ services }) {
    const catalog = await loadCatalog('lake', services.rest);
    for (const kind of ['position', 'vector', 'equality']) {
      const table = await catalog.loadTable(`fixtures.${kind}_deletes`);
      same((await table.scan().planFiles())[0].deleteFiles.length, 1);
      await holds(table, items(2, FIXTURE_ROWS));
    }
    await catalog.close();
  },

  async 'opens a table over HTTP'({ services: { published, files } }) {
    const table = await openPublished(published, files.withCors);
    await holds(table, items(0, FIXTURE_ROWS));
    await holds(table, items(0, 10), { snapshotId: table.history()[0].snapshotId });
  },

  async 'is told of a wrong token'({ services }) {
    await refuses(() => loadCatalog('lake', { ...services.rest, token: 'wrong' }), 'CatalogError', /HTTP 401/);
  },

  async 'ends a scan that is aborted'({ services: { published, files } }) {
    const table = await openPublished(published, files.withCors);
    const controller = new AbortController();
    const rows = table.scan({ signal: controller.signal }).toArray();
    controller.abort();
    await refuses(() => rows, 'AbortError', /./);
  },
};
