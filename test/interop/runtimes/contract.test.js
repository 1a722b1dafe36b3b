// One contract, on the built package, in every runtime. The cases are in contract/.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadCatalog } from 'icecore';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { python } from '../support/python.js';
import { expectSameRows } from '../support/rows.js';
import { items } from './contract/items.js';
import { NETWORK_CASES } from './contract/network.js';
import { READING_CASES } from './contract/reading.js';
import { SYSTEM_CASES } from './contract/system.js';
import { TABLE_CASES } from './contract/tables.js';
import { BROWSER_CASES, WEB_CASES } from './contract/web.js';
import { COMMANDS, startChromium, startProcesses, startWorkerd } from './hosts.js';
import { startServices } from './services.js';

const CLI = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
const hosts = {};
let started;
let spaces = 0;

beforeAll(async () => {
  hosts.Chromium = await startChromium();
  hosts.workerd = await startWorkerd();
  for (const runtime of Object.keys(COMMANDS)) hosts[runtime] = await startProcesses(runtime);
  started = await startServices(hosts.Chromium.url);
});

afterAll(async () => {
  await Promise.all(Object.values(hosts).map((host) => host.stop()));
  await started?.stop();
  await python.close();
});

const CATALOGS = {
  'REST over S3': () => started.services.rest,
  'in memory': () => ({ type: 'in-memory' }),
  'D1 over R2': () => ({ type: 'd1', warehouse: 's3://lake/wh' }),
  'SQLite on disk': ({ folder }) => ({ warehouse: join(folder, 'warehouse') }),
};

async function run(runtime, name, catalog) {
  const host = hosts[runtime];
  const space = `space${spaces++}`;
  await host.run({ name, space, services: started.services, catalog: CATALOGS[catalog]?.(host) });
  return space;
}

function testEach(cases, runtime, catalog) {
  test.each(Object.keys(cases))('%s', (name) => run(runtime, name, catalog));
}

describe.each([
  ['Node', 'SQLite on disk'],
  ['Bun', 'SQLite on disk'],
  ['Deno', 'SQLite on disk'],
  ['workerd', 'D1 over R2'],
  ['Chromium', 'in memory'],
])('%s', (runtime, ownCatalog) => {
  testEach(READING_CASES, runtime);
  test.each(Object.keys(NETWORK_CASES))('%s', async (name) => {
    const before = started.faultsMet();
    await run(runtime, name, 'REST over S3');
    expect(started.faultsMet()).toBeGreaterThan(before);
  });
  describe.each(['REST over S3', ownCatalog])('%s', (catalog) => testEach(TABLE_CASES, runtime, catalog));
});

describe.each(['workerd', 'Chromium'])('%s', (runtime) => {
  testEach(WEB_CASES, runtime);
  if (runtime === 'Chromium') testEach(BROWSER_CASES, runtime);

  test('writes a table that PyIceberg reads', async () => {
    const space = await run(runtime, 'write', 'REST over S3');
    const code = 'load_catalog("lake", **rest).load_table(name).scan().to_arrow()';
    expectSameRows(await python.run(code, { rest: started.services.rest, name: `${space}.t` }), items(2, 1000));
  });
});

describe.each(Object.keys(COMMANDS))('%s', (runtime) => {
  testEach(SYSTEM_CASES, runtime, 'SQLite on disk');

  test('runs the command line', async () => {
    const { folder, script } = hosts[runtime];
    const icecore = async (...args) => (await script(CLI, [...args, '--warehouse', 'cli'])).stdout;
    writeFileSync(join(folder, 'orders.csv'), 'id,city\n1,Quito\n2,Bogotá\n3,Lima\n');
    await icecore('import', 'shop.orders', 'orders.csv');
    await icecore('delete', 'shop.orders', '--filter', 'id = 1');
    expect(await icecore('scan', 'shop.orders', '--output', 'csv')).toBe('id,city\n2,Bogotá\n3,Lima\n');
    const query = 'SELECT min(city) AS city FROM shop.orders';
    expect(await icecore('sql', query, '--output', 'jsonl')).toBe('{"city":"Bogotá"}\n');
    await expect(icecore('scan', 'shop.order')).rejects.toThrow(/failed \(\d\)\n.*shop\.order/);
  });

  test('serves from the command line until it is told to stop', async () => {
    const server = hosts[runtime].spawn(CLI, ['serve', '--warehouse', 'served', '--port', '0', '--output', 'json']);
    onTestFinished(() => server.kill('SIGKILL'));
    const { url, tokenFile } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const client = await loadCatalog('client', { uri: url, token: readFileSync(tokenFile, 'utf8').trim() });
    await client.createNamespace('shop');
    expect(await client.listNamespaces()).toEqual([['shop']]);
    server.kill('SIGTERM');
    expect(await once(server, 'exit')).toEqual([0, null]);
    await client.close();
  });
});
