// Names that differ only in case give the right field or an error, and never the twin.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadCatalog, SqlError, schema, t, UnsupportedFeatureError } from 'icecore';
import { sql } from 'icecore/sql';
import { beforeAll, expect, test } from 'vitest';
import { newTable, temporaryFolder } from '../support/warehouse.js';
import { rowsOf, valuesOf } from './support.js';

const pair = () => t.struct({ k: t.int(), K: t.int() });
const NESTED = { o: pair(), l: t.list(pair()), ms: t.map(t.string(), pair()), m: t.map(t.string(), t.int()) };
const nestedRow = {
  o: { k: 1, K: 2 },
  l: [{ k: 3, K: 4 }],
  ms: new Map([['K', { k: 5, K: 6 }]]),
  m: new Map(Object.entries({ k: 7, K: 8 })),
};
let catalog;

beforeAll(async () => {
  catalog = await loadCatalog('test', { type: 'in-memory' });
  await catalog.createNamespace('db');
  const create = async (name, columns, row) =>
    (await catalog.createTable(`db.${name}`, { schema: schema(columns), formatVersion: 3 })).append([row]);
  await create('n', { ...NESTED, v: t.variant() }, { ...nestedRow, v: { k: 9, K: 10 } });
  await create('top', { id: t.int(), k: t.int(), K: t.int() }, { id: 0, k: 1, K: 2 });
  await create('turned', { K: t.int(), k: t.int() }, { K: 2, k: 1 });
  await create('small', { k: t.int() }, { k: 1 });
  await create('big', { K: t.int() }, { K: 2 });
  await create('deep', { s: pair(), S: t.struct({ p: pair() }) }, { s: { k: 1, K: 2 }, S: { p: { k: 3, K: 4 } } });
  const words = { key: t.int(), Key: t.int(), count: t.int(), Count: t.int(), ab: t.int(), AB: t.int() };
  await create('words', words, { key: 1, Key: 2, count: 3, Count: 4, ab: 5, AB: 6 });
});

// biome-ignore format: a table
test.each([
  ['SELECT o."K", o.k, n.o.K, db.n.o.k FROM db.n', [[2, 1, 2, 1]]],
  ["SELECT o['K'], o['k'], struct_extract(o, 'K'), (o).K, o.K.abs() FROM db.n", [[2, 1, 2, 2, 2]]],
  ["SELECT l[1].K, l[1]['k'], ms['K'].K, ms.K.k FROM db.n", [[4, 3, 6, 5]]],
  ["SELECT m['K'], m.k, v.K::INT, v['k']::INT, o.K FROM db.n", [[8, 7, 10, 9, 2]]],
  ['SELECT S.p.K, s.K, S.p.k, s.k FROM db.deep', [[4, 2, 3, 1]]],
  ['SELECT s.* FROM db.deep', [[1, 2]]],
  ['SELECT list_transform(l, lambda x: x.K), list_transform(l, lambda K: K.k), [e.K FOR e IN l] FROM db.n', [[[4], [3], [4]]]],
  ['SELECT e.K FROM db.n, unnest(l) u(e)', [[4]]],
  ['SELECT K FROM (SELECT unnest(o) FROM db.n)', [[2]]],
  ['SELECT o.* EXCLUDE (K) FROM db.n', [[1]]],
  ["SELECT o.K, m['K'], l[1].k FROM db.n GROUP BY o.K, m['K'], l[1].k HAVING max(o.k) = 1 ORDER BY o.K", [[2, 8, 3]]],
  ['SELECT o.k FROM db.n WHERE o.K = 2', [[1]]],
  ['SELECT o.k FROM db.n WHERE o.K = 1', []],
  ['SELECT struct_update(o, K := 5), o::STRUCT(K INT) FROM db.n', [[{ k: 1, K: 5 }, { K: 2 }]]],
  ['SELECT * EXCLUDE (K) FROM db.top', [[0, 1]]],
  ['SELECT * EXCLUDE (top.k) FROM db.top', [[0, 2]]],
  ['SELECT * REPLACE (K + 5 AS K) FROM db.top', [[0, 1, 7]]],
  ['SELECT z FROM (SELECT * RENAME (K AS z) FROM db.top)', [[2]]],
  ["SELECT COLUMNS('^(id|K)$') FROM db.top", [[0, 2]]],
  ['SELECT max(COLUMNS(* EXCLUDE (k))) FROM db.top', [[0, 2]]],
  ['SELECT id FROM db.top JOIN (SELECT 2 AS "K") USING ("K")', [[0]]],
  ['SELECT id FROM db.top JOIN db.big USING (K) JOIN db.small USING (k)', [[0]]],
  ['SELECT id FROM db.top NATURAL JOIN db.turned', [[0]]],
  ['FROM db.top UNION ALL BY NAME FROM db.turned ORDER BY id', [[0, 1, 2], [null, 1, 2]]],
  ['WITH w AS (FROM db.turned) SELECT k, K, sum(K) OVER (PARTITION BY k) FROM w', [[1, 2, 2n]]],
  ['SELECT K, k FROM db.top a(id, K, k)', [[1, 2]]],
  ['SELECT k.K FROM db.top k', [[2]]],
  ['SELECT (SELECT K FROM db.small) FROM db.top WHERE EXISTS (FROM db.small WHERE K = 2)', [[2]]],
  ['SELECT K FROM (SELECT 1 AS k, 2 AS K)', [[2]]],
  ['SELECT K FROM (SELECT small.k, big.K FROM db.small, db.big)', [[2]]],
  ['WITH w(k, K) AS (VALUES (1, 2)) SELECT K FROM w', [[2]]],
  ["SELECT {'k': 1, 'K': 2}.K", [[2]]],
  ['SELECT count(Count), Count, Key, map_entries(MAP {7: 8})[1].key FROM db.words GROUP BY ALL', [[1n, 4, 2, 7]]],
  ['SELECT K + $1 FROM db.top LIMIT $1', [[3]], [1]],
  ['SELECT "2" FROM db.top PIVOT (sum(k) FOR K IN (2) GROUP BY id)', [[1n]]],
  ['SELECT (SELECT i.K + i.k FROM db.top i WHERE i.k = x.k) FROM db.turned x', [[3]]],
  ["SELECT (SELECT i.o.K + i.m.K + x.K FROM db.n i WHERE i.m['k'] = 7) FROM db.top x", [[12]]],
  ['SELECT n.m.K, (SELECT max(i.K) FROM db.top i, db.small j WHERE i.k = j.k) FROM db.n GROUP BY m.K', [[8, 2]]],
  ['SELECT K FROM db.top USING SAMPLE 100% (bernoulli)', [[2]]],
  // Names that become values.
  ['SELECT to_json(o), o::JSON, l::VARCHAR FROM db.n', [['{"k":1,"K":2}', '{"k":1,"K":2}', "[{'k': 3, 'K': 4}]"]]],
  ["SELECT to_json(o)->>'K', (o::JSON).K::INT, length(to_json(o)), 'a' || o.K || 'b' FROM db.n", [['2', 2, 13n, 'a2b']]],
  ['SELECT to_json(top) FROM db.top', [['{"id":0,"k":1,"K":2}']]],
  ["SELECT v FROM (UNPIVOT db.top ON k, K INTO NAME name VALUE v) WHERE name = 'K'", [[2]]],
  ["SELECT u.a FROM db.turned UNPIVOT (v FOR name IN (K)) u(k, a, b)", [['K']]],
  ['SELECT column_name FROM (DESCRIBE FROM db.top)', [['id'], ['k'], ['K']]],
  // Without twins, case still does not matter.
  ['SELECT K, small.K FROM db.small', [[1, 1]]],
  ['SELECT ID FROM db.top', [[0]]],
])('%s', async (text, values, params) => {
  expect(await valuesOf(text, { catalog, params })).toEqual(values);
});

test.each([
  ['SELECT Ab FROM db.words', SqlError, 'Referenced column "Ab" not found'],
  ['SELECT K FROM db.top, db.turned', SqlError, 'Ambiguous reference'],
  ["SELECT o[upper('k')] FROM db.n", SqlError, 'Could not find key'],
  ["SELECT o->>'K' FROM db.n", SqlError, 'Write to_json'],
  ["SELECT o->'K' FROM db.n", SqlError, 'Write to_json'],
  ['SELECT o::VARIANT FROM db.n', SqlError, 'Write to_json'],
  ['SELECT concat(o) FROM db.n', SqlError, 'Write to_json'],
  ["SELECT TRY_CAST('{}'::JSON AS STRUCT(K INT)), o FROM db.n", UnsupportedFeatureError, 'Write CAST'],
  ["SELECT * LIKE 'K' FROM db.top", UnsupportedFeatureError, 'List the columns'],
  ["SELECT COLUMNS(['K']) FROM db.top", UnsupportedFeatureError, 'List the columns'],
])('%s is an error', async (text, kind, message) => {
  const error = await rowsOf(text, { catalog }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('#');
});

test('results have the real names', async () => {
  expect(await rowsOf('SELECT K, k, sum(K), K FROM db.top GROUP BY ALL', { catalog })).toEqual([
    { K: 2, k: 1, 'sum(K)': 2n, K_1: 2 },
  ]);
  expect(await rowsOf("SELECT COLUMNS('^K$') FROM db.top", { catalog })).toEqual([{ K: 2 }]);
  expect(Object.keys((await rowsOf('SELECT to_json(o) FROM db.n', { catalog }))[0])).toEqual(['to_json(o)']);
  expect(await rowsOf('SELECT * EXCLUDE (v) FROM db.n', { catalog })).toEqual([nestedRow]);
  expect((await rowsOf('DESCRIBE db.turned', { catalog })).map((row) => row.column_name)).toEqual(['K', 'k']);
  expect((await rowsOf('SUMMARIZE db.turned', { catalog })).map((row) => row.column_name)).toEqual(['K', 'k']);
});

test('a view and an earlier result keep twins apart', async () => {
  await catalog.createView('db.v', {
    schema: schema({ K: t.int(), k: t.int(), o: pair() }),
    sql: { duckdb: 'SELECT o.K, o.k, o FROM db.n' },
  });
  expect(await valuesOf('SELECT k, K, o.K FROM db.v', { catalog })).toEqual([[1, 2, 2]]);
  const tables = { r: await sql('FROM db.turned', { catalog }) };
  expect(await valuesOf('SELECT k, K FROM r', { tables })).toEqual([[1, 2]]);
});

test("a file's columns are found beside twins", async () => {
  const path = join(temporaryFolder(), 'a.csv');
  writeFileSync(path, 'k\n2\n');
  expect(await valuesOf(`SELECT f.k FROM db.top JOIN '${path}' f ON f.k = top.K`, { catalog })).toEqual([[2n]]);
  await expect(rowsOf(`FROM db.top NATURAL JOIN '${path}'`, { catalog })).rejects.toThrow('Join with ON');
});

test('a local file without twins is read beside a table with them', async () => {
  const { table } = await newTable({
    k: t.int(),
    s: t.struct({ K: t.int(), x: t.int() }),
    l: t.list(t.struct({ k: t.int() })),
  });
  await table.append([{ k: 5, s: { K: 6, x: 7 }, l: [{ k: 8 }] }]);
  const options = { catalog, tables: { f: table } };
  expect(await valuesOf('SELECT f.k, s.K, l[1].k, top.K FROM f, db.top', options)).toEqual([[5, 6, 8, 2]]);
  expect(await valuesOf('SELECT f.k, top.K FROM f, db.top', options)).toEqual([[5, 2]]);
});

test('each twin prunes by its own bounds', async () => {
  const { table, catalog } = await newTable({ k: t.int(), K: t.int() });
  await table.append([{ k: 1, K: 2 }]);
  await table.append([{ k: 2, K: 1 }]);
  expect(await valuesOf('SELECT k FROM db.t WHERE K = 2', { catalog })).toEqual([[1]]);
  expect(await rowsOf('EXPLAIN FROM db.t WHERE K = 2', { catalog })).toMatchObject([{ filter: 'K = 2' }]);
});

test.each([
  'INSERT INTO db.t (K, k, o) VALUES (2, 1, {K: 0.5, k: 3})',
  'INSERT INTO db.t ("K", o, "k") SELECT 2, {k: 3, K: 0.5}, 1',
  'INSERT INTO db.t BY NAME SELECT 2 AS K, 1 AS k, {k: 3, K: 0.5} AS o',
  'INSERT INTO db.t SELECT 1, 2, {K: 0.5, k: 3}',
])('%s', async (text) => {
  const { table, catalog } = await newTable({ k: t.int(), K: t.int(), o: t.struct({ k: t.int(), K: t.double() }) });
  await sql(text, { catalog });
  expect(await (await table.refresh()).scan().toArray()).toEqual([{ k: 1, K: 2, o: { k: 3, K: 0.5 } }]);
});

test('an INSERT fills only the twin that it names, and refuses a third spelling', async () => {
  const { table, catalog } = await newTable({ ab: t.int().optional(), AB: t.int().optional() });
  await sql('INSERT INTO db.t (AB) VALUES (2)', { catalog });
  await sql('INSERT INTO db.t BY NAME SELECT 2 AS AB', { catalog });
  await expect(sql('INSERT INTO db.t (Ab) VALUES (3)', { catalog })).rejects.toThrow('matches several columns');
  const row = { ab: null, AB: 2 };
  expect(await (await table.refresh()).scan().toArray()).toEqual([row, row]);
});

test("an INSERT does not take a struct's field for the column of its name", async () => {
  const { catalog } = await newTable({ K: t.int().optional(), o: pair().optional() });
  await expect(sql('INSERT INTO db.t ("o.K") VALUES (2)', { catalog })).rejects.toThrow('o.K');
});

test('CREATE TABLE AS keeps twins, and partitions by the one named', async () => {
  await sql('CREATE TABLE db.copy PARTITIONED BY ("K") AS SELECT k, K, o FROM db.top, db.n', { catalog });
  const table = await catalog.loadTable('db.copy');
  expect(await table.scan().toArray()).toEqual([{ k: 1, K: 2, o: { k: 1, K: 2 } }]);
  expect((await table.inspect.partitions())[0].partition).toEqual({ K: 2 });
});
