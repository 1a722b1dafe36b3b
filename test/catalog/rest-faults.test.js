// Commits to icecore's own server, through a proxy that loses and spoils answers.
import { loadCatalog } from 'icecore';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../src/apps/server/index.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { column, filesIn, newCatalog } from '../support/warehouse.js';
import { fails, IDS } from './catalog-contract.js';

const isCommit = ({ method, url }) => method === 'POST' && /\/(tables\/\w+|transactions\/commit)$/.test(url);

async function behindProxy() {
  const { catalog: served, warehouse } = await newCatalog();
  const server = await serve(served, { port: 0 });
  const proxy = await startFaultProxy(server.url);
  const catalog = await loadCatalog('rest', { uri: proxy.url, token: server.token, 'rest.retry.min-wait-ms': 1 });
  onTestFinished(() => catalog.close().then(proxy.stop).then(server.close));
  const create = (name) => catalog.createTable(name, { schema: IDS });
  return { catalog, create, proxy, warehouse, ids: async (name) => column(await served.loadTable(name), 'id') };
}

test.each([
  ['a lost answer', { loseAnswer: true }],
  ['a short answer', { shortBody: true }],
  ['a 503', { status: 503, forward: true }],
  ['a conflict with itself', { status: 409, forward: true }],
  ['an answer that is not JSON', { status: 200, body: '<html>', forward: true }],
])('a commit that lands and meets %s is sent once, and succeeds', async (_, fault) => {
  const { catalog, create, proxy, ids } = await behindProxy();
  const injected = proxy.inject({ ...fault, when: isCommit, times: 3 });
  const a = await catalog.createTableTransaction('db.a', { schema: IDS }, (tx) => tx.append([{ id: 1 }]));
  await a.append([{ id: 2 }]);
  await catalog.transaction([a, await create('db.b')], (all) => Promise.all(all.map((tx) => tx.append([{ id: 3 }]))));
  expect([injected.hits, proxy.requests.filter(isCommit).length]).toEqual([3, 3]);
  expect([await ids('db.a'), await ids('db.b')]).toEqual([[1, 2, 3], [3]]);
});

test('a commit whose fate cannot be learnt is not sent again, and deletes nothing', async () => {
  const { create, proxy, warehouse, ids } = await behindProxy();
  const table = await create('db.a');
  proxy.inject({ status: 502, when: isCommit });
  await fails(table.append([{ id: 1 }]), 'CommitStateUnknownError');
  expect([proxy.requests.filter(isCommit).length, await ids('db.a')]).toEqual([1, []]);
  expect(filesIn(warehouse).filter((file) => /\.(parquet|avro)$/.test(file))).toHaveLength(3);
});

test('a commit that is refused leaves no file', async () => {
  const { create, proxy, warehouse } = await behindProxy();
  const table = await create('db.a');
  proxy.inject({ status: 403, when: isCommit });
  await fails(table.append([{ id: 1 }]), 'CatalogError');
  expect(filesIn(warehouse).filter((file) => /\.(parquet|avro)$/.test(file))).toEqual([]);
});

test("an error about the past says so when the catalog is Nessie's", async () => {
  const { catalog } = await newCatalog();
  const table = await catalog.createTable('db.a', { schema: IDS, properties: { 'nessie.commit.id': '2e1c' } });
  for (const past of [{ snapshotId: 1n }, { asOf: new Date(0) }])
    expect(() => table.scan(past)).toThrow('Nessie shows');
});
