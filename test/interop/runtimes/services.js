// What the contract runs against: an S3 store, a REST catalog that wants a token and vends the store's keys,
// a web server, a catalog behind TLS, and PostgreSQL.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadCatalog } from 'icecore';
import { serve } from 'icecore/server';
import { commitEqualityDeletes } from '../../support/equality-deletes.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { scratchFolder } from '../servers/launch.js';
import { startPostgres } from '../servers/postgres.js';
import { startSeaweed } from '../servers/seaweed.js';
import { python } from '../support/python.js';
import { AVRO_CODECS, createItems, FIXTURE_ROWS, items, PARQUET_CODECS } from './contract/items.js';
import { serveFolder } from './file-server.js';
import { startTlsCatalog } from './tls-catalog.js';

/** `pageOrigin` may use the catalog. Gives `services`, which the cases get, `faultsMet()` and `stop`. */
export async function startServices(pageOrigin) {
  const folder = scratchFolder('services');
  const store = await startSeaweed();
  const catalog = await loadCatalog('lake', {
    uri: `sqlite:///${folder}/lake.db`,
    warehouse: `${store.warehouse}/runtimes`,
    ...store.properties,
  });
  const open = await serve(catalog, { port: 0, allowedOrigins: [pageOrigin] });
  const closed = await serve(catalog, { port: 0 });
  const vending = await startVending(open.url, store.properties);
  const withCors = await serveFolder(folder, { cors: true });
  const withoutCors = await serveFolder(folder);
  const tls = await startTlsCatalog(folder);
  const postgres = await startPostgres();
  const rest = { uri: vending.url, token: open.token };
  await writeFixtures(catalog, rest);
  return {
    services: {
      s3: store.properties,
      rest,
      tls: tls.properties,
      postgres: postgres.properties,
      closedRest: { uri: closed.url, token: closed.token },
      files: { withCors: withCors.url, withoutCors: withoutCors.url },
      published: await publishTable(join(folder, 'table')),
    },
    faultsMet: vending.faultsMet,
    async stop() {
      await Promise.all([vending.stop(), withCors.stop(), withoutCors.stop(), open.close(), closed.close()]);
      await catalog.close();
      await Promise.all([store.stop(), tls.stop(), postgres.stop()]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Adds the store's address and keys to each answer that holds a table, as R2 Data Catalog does. */
async function startVending(target, config) {
  const proxy = await startFaultProxy(target);
  // For contract/network.js.
  const faults = [];
  const always = (when, fault) => faults.push(proxy.inject({ times: Infinity, when, ...fault }));
  always(({ method, url }) => method === 'POST' && url.endsWith('/loses_answers'), { loseAnswer: true });
  always(({ url }) => url.startsWith('/silent'), { hang: true });
  always(({ method, url }) => method === 'GET' && url.endsWith('warehouse=moved'), {
    status: 307,
    headers: { location: '/v1/config', 'access-control-allow-origin': '*' },
  });
  proxy.inject({
    times: Infinity,
    async through(request, forward) {
      const answer = await forward(request);
      const text = String(answer.body);
      if (!text.includes('"table-uuid"')) return answer;
      const { 'content-length': _, ...headers } = answer.headers;
      // As text, since `JSON.parse` would round the snapshots' ids.
      const body = `${text.replace(/,"config":\{\}/, '').slice(0, -1)},"config":${JSON.stringify(config)}}`;
      return { ...answer, headers, body };
    },
  });
  return { ...proxy, faultsMet: () => faults.reduce((sum, { hits }) => sum + hits, 0) };
}

async function writeFixtures(catalog, rest) {
  const rows = items(0, FIXTURE_ROWS);
  async function filled(name, properties) {
    const table = await createItems(catalog, `fixtures.${name}`, { properties });
    await table.append(rows);
    return table;
  }
  for (const codec of AVRO_CODECS) await filled(`avro_${codec}`, { 'write.avro.compression-codec': codec });
  const onRead = { 'write.delete.mode': 'merge-on-read' };
  await (await filled('position_deletes', onRead)).delete('id < 2');
  await (await filled('vector_deletes', { ...onRead, 'format-version': 3 })).delete('id < 2');
  await commitEqualityDeletes(await filled('equality_deletes'), [{ id: 0 }, { id: 1 }]);

  await python.run(
    `
    data = pa.Table.from_pylist(rows, pa.schema([("id", pa.int32()), ("name", pa.string())]))
    for codec in codecs:
        properties = {"write.parquet.compression-codec": codec}
        load_catalog("lake", **rest).create_table(f"fixtures.parquet_{codec}", data.schema, properties=properties).append(data)`,
    { rest, rows, codecs: PARQUET_CODECS },
  );
}

async function publishTable(location) {
  const catalog = await loadCatalog('local', { type: 'in-memory', warehouse: location });
  const table = await createItems(catalog, 'web.t', { location });
  await table.append(items(0, 10));
  await table.append(items(10, FIXTURE_ROWS));
  await catalog.close();
  return {
    location: table.metadata.location,
    metadataPath: table.metadataLocation.slice(table.metadata.location.length),
  };
}
