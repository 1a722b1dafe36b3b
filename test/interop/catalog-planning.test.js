// Scans that Java Iceberg plans, with its own parser and writer of the protocol, give the rows of those that icecore plans.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { loadCatalog, schema, t } from 'icecore';
import { serve } from 'icecore/server';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startFaultProxy } from '../support/fault-proxy.js';
import { newCatalog } from '../support/warehouse.js';
import { javaHome, restKitJars } from './support/java.js';

let java;
let answers;
beforeAll(async () => {
  const source = fileURLToPath(new URL('servers/Planner.java', import.meta.url));
  const args = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', join(await restKitJars(), '*'), source];
  java = spawn(join(await javaHome(), 'bin/java'), args, { stdio: ['pipe', 'pipe', 'inherit'] });
  answers = createInterface({ input: java.stdout })[Symbol.asyncIterator]();
});
afterAll(() => java?.kill());

const COLUMNS = {
  id: t.int(),
  big: t.long().optional(),
  name: t.string().optional(),
  price: t.decimal(9, 2).optional(),
  ratio: t.double().optional(),
  day: t.date().optional(),
  time: t.time().optional(),
  at: t.timestamptz().optional(),
  local: t.timestamp().optional(),
  flag: t.boolean().optional(),
  key: t.uuid().optional(),
  bytes: t.binary().optional(),
};

const ROWS = Array.from({ length: 16 }, (_, id) => {
  const n = id % 4;
  if (n === 3) return { id };
  return {
    id,
    big: 2n ** 60n + BigInt(n),
    name: ['é"x', 'apple', 'apricot'][n],
    price: ['-1.50', '0.00', '20.25'][n],
    ratio: [Number.NaN, -0, 0.1][n],
    day: ['1969-12-31', '2026-01-01', '2026-02-01'][n],
    time: ['00:00:00', '12:30:00', '23:59:59.999999'][n],
    at: `202${n}-01-01T10:00:00.000001Z`,
    local: `202${n}-01-01T10:00:00`,
    flag: n === 1,
    key: `${'08f'[n]}0000000-0000-0000-0000-000000000001`,
    bytes: Uint8Array.of(n, 255),
  };
});

const FILTERS = [
  undefined,
  'id > 4 AND id <= 13',
  'big = 1152921504606846977',
  "name LIKE 'ap%'",
  "name NOT LIKE 'app%'",
  "name NOT IN ('apple', 'x') OR id = 3",
  `name = 'é"x'`,
  'name IS NULL',
  'price < 0',
  'price IN (0, 20.25)',
  'ratio = 0',
  'ratio != 0.1',
  'ratio < 1',
  'ratio IS NAN',
  "day < '1970-01-01'",
  "time >= '12:30:00'",
  "at > '2021-01-01T10:00:00Z'",
  "local <= '2021-01-01T10:00:00'",
  'flag = true',
  "key > '70000000-0000-0000-0000-000000000000'",
];

test.each([
  [2, []],
  [2, ['big', 'name', 'price', 'ratio', 'day', 'time', 'at', 'local', 'flag', 'key', 'bytes']],
  [3, ['day(at)', 'month(day)', 'hour(local)', 'bucket(4, big)', 'truncate(3, name)']],
])('version %i, partitioned by %j', async (formatVersion, partitionBy) => {
  const { catalog } = await newCatalog();
  const properties = { 'write.delete.mode': 'merge-on-read' };
  await catalog.createTable('db.a', { schema: schema(COLUMNS), partitionBy, formatVersion, properties });
  const direct = await catalog.loadTable('db.a');
  const first = await direct.append(ROWS);
  await direct.delete('id IN (1, 6)');

  const server = await serve(catalog, { port: 0, tokens: ['made-up-token'] });
  const proxy = await startFaultProxy(server.url);
  proxy.inject({
    when: ({ url }) => url === '/v1/config',
    status: 200,
    body: '{"overrides":{"scan-planning-mode":"server"}}',
  });
  const plans = proxy.inject({
    times: Infinity,
    when: ({ url }) => url.endsWith('/plan'),
    async through({ body }) {
      java.stdin.write(`${direct.metadataLocation}\n${body}\n`);
      return { status: 200, body: (await answers.next()).value };
    },
  });
  const client = await loadCatalog('rest', { uri: proxy.url, token: 'made-up-token' });
  onTestFinished(() => client.close().then(proxy.stop).then(server.close));
  const planned = await client.loadTable('db.a');

  const rowsOf = async (table, options) => (await table.scan(options).toArray()).sort((a, b) => a.id - b.id);
  const compare = async (options) => {
    const expected = await rowsOf(direct, options);
    expect(expected, options.rowFilter).not.toEqual([]);
    expect(await rowsOf(planned, options), options.rowFilter).toEqual(expected);
  };
  for (const rowFilter of FILTERS) await compare({ rowFilter });
  expect(plans.hits).toBe(FILTERS.length);

  // A name that means another column in the old snapshot.
  await direct.updateSchema().renameColumn('id', 'was_id').commit();
  await direct.updateSchema().addColumn('id', t.int().optional()).commit();
  await planned.refresh();
  await compare({ rowFilter: 'id > 4', snapshotId: first.snapshotId });
  expect(await planned.scan({ rowFilter: 'id IS NULL AND was_id > 4' }).count()).toBe(10);
});
