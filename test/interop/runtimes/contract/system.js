// What Node, Bun and Deno do with a disk, sockets, threads and native code.
import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { loadCatalog, openTable } from 'icecore';
import { importFiles } from 'icecore/ingest';
import { serve } from 'icecore/server';
import { sql } from 'icecore/sql';
import { holds, refuses, same } from './check.js';
import { createItems, item, items } from './items.js';

export const SYSTEM_CASES = {
  async 'opens a folder, and writes brotli'({ catalog, space }) {
    const properties = { 'write.parquet.compression-codec': 'brotli' };
    const table = await createItems(catalog, `${space}.t`, { properties });
    await table.append(items(0, 1000));
    await holds(await openTable(table.metadata.location, { onNotice() {} }), items(0, 1000));
  },

  async 'writes and scans enough for worker threads'({ catalog, space }) {
    const count = 600_000;
    const table = await createItems(catalog, `${space}.t`, { sortBy: ['id desc'] });
    await table.append(Array.from({ length: count }, (_, id) => ({ id, name: `row ${id * 7919} of a large table` })));
    const intact = new Set();
    for await (const { id, name } of table.scan()) if (name === `row ${id * 7919} of a large table`) intact.add(id);
    same(intact.size, count);
  },

  async 'answers SQL'({ catalog, space }) {
    const table = await createItems(catalog, `${space}.t`);
    await table.append(items(0, 5000));
    const query = `SELECT name, max(id) AS id FROM ${space}.t WHERE id < ? GROUP BY name ORDER BY name LIMIT 1`;
    same(await (await sql(query, { catalog, params: [4000] })).toArray(), [{ name: item(0).name, id: 3997 }]);
  },

  async 'imports CSV, JSON Lines and Parquet'({ catalog, space, folder }) {
    const source = await createItems(catalog, `${space}.source`);
    await source.append([item(2)]);
    const [{ file }] = await source.scan().planFiles();
    await writeFile(join(folder, 'a.csv.gz'), gzipSync(`id,name\n0,${item(0).name}\n`));
    await writeFile(join(folder, 'b.jsonl'), JSON.stringify(item(1)));
    await copyFile(file.filePath.replace('file://', ''), join(folder, 'c.parquet'));
    await createItems(catalog, `${space}.t`);
    for (const name of ['a.csv.gz', 'b.jsonl', 'c.parquet'])
      await importFiles(catalog, `${space}.t`, [join(folder, name)]);
    await holds(await catalog.loadTable(`${space}.t`), items(0, 3));
  },

  async 'shares a PostgreSQL catalog'({ services, space, folder }) {
    const catalog = await loadCatalog('lake', { ...services.postgres, warehouse: folder });
    await (await createItems(catalog, `${space}.t`)).append(items(0, 3));
    await holds(await catalog.loadTable(`${space}.t`), items(0, 3));
    await catalog.close();
  },

  async 'trusts the authority that it is given, and shows its certificate'({ services: { tls } }) {
    await (await loadCatalog('lake', tls)).close();
    for (const missing of [{ 'ssl.cabundle': '' }, { 'ssl.client.cert': '', 'ssl.client.key': '' }]) {
      const properties = { ...tls, ...missing, 'rest.retry.num-retries': '0' };
      await refuses(() => loadCatalog('lake', properties), 'CatalogError', /the connection failed/);
    }
  },

  async 'serves its catalog'({ catalog, space }) {
    const server = await serve(catalog, { port: 0 });
    try {
      const client = await loadCatalog('client', { uri: server.url, token: server.token });
      await (await createItems(client, `${space}.t`)).append(items(0, 3));
      await holds(await catalog.loadTable(`${space}.t`), items(0, 3));
      same((await fetch(`${server.url}/v1/namespaces`, { method: 'HEAD' })).status, 401);
      same((await (await fetch(server.url)).text()).includes('<title>'), true);
    } finally {
      await server.close();
    }
  },
};
