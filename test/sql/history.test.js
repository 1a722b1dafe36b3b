import { NoSuchSnapshotError, NoSuchTableError, schema, t } from 'icecore';
import { sql } from 'icecore/sql';
import { expect, test } from 'vitest';
import { newCatalog, newTable } from '../support/warehouse.js';
import { rowsOf, valuesOf } from './support.js';

async function products() {
  const made = await newTable({ id: t.string(), cost: t.double() }, { identifierFields: ['id'] });
  const first = await made.table.append([{ id: 'P002', cost: 0.6 }], { effectiveAt: '2026-08-01T00:00:00Z' });
  await made.table.manageSnapshots().createTag('v1', { snapshotId: first.snapshotId }).commit();
  const second = await made.table.overwrite([{ id: 'P002', cost: 0.68 }], { effectiveAt: '2026-08-15T00:00:00Z' });
  return { ...made, first, second };
}

test('every spelling of a point in history', async () => {
  const { catalog, first, second } = await products();
  const [id, time] = [first.snapshotId, new Date(first.timestampMs)];
  const local = time.toISOString().replace('T', ' ').replace('Z', '');
  const cases = [
    [`db.t VERSION AS OF ${id}`],
    [`db.t FOR SYSTEM_VERSION AS OF '${id}' AS x`],
    ["test.db.t version /* a */ as of 'v1' x"],
    ['`db`."t" FOR VERSION AS OF ?', id],
    [`DB.T TIMESTAMP AS OF '${local}'`],
    [`db.t FOR SYSTEM_TIME AS OF TIMESTAMP '${local}' + INTERVAL 1 DAY - INTERVAL '24 hours' x`],
    ['db.t TIMESTAMP AS OF ?', time],
    ['db.t TIMESTAMP AS OF ?', new Date(second.timestampMs - 1)],
    [`db.t TIMESTAMP AS OF ${first.timestampMs / 1000}`],
    ['db.t.tag_v1'],
    [`db.t.snapshot_id_${id}`],
    [`db.t.at_timestamp_${first.timestampMs}`],
  ];
  for (const [from, ...params] of cases)
    expect(await valuesOf(`SELECT cost FROM ${from}`, { catalog, params }), from).toEqual([[0.6]]);
  const join =
    "SELECT a.cost, t.cost, db.t.id FROM db.t VERSION AS OF 'v1' a JOIN db.t TIMESTAMP AS OF now() USING (id)";
  expect(await valuesOf(join, { catalog })).toEqual([[0.6, 0.68, 'P002']]);
});

test('a failed look-up never means today', async () => {
  const { catalog } = await products();
  const from = (text, ...params) => sql(`FROM ${text}`, { catalog, params });
  await expect(from('db.t VERSION AS OF 1')).rejects.toThrow(NoSuchSnapshotError);
  await expect(from("db.t VERSION AS OF 'nope'")).rejects.toThrow(/nope/);
  await expect(from("db.t TIMESTAMP AS OF '2001-01-01'")).rejects.toThrow(NoSuchSnapshotError);
  await expect(from('db.t VERSION AS OF ?', null)).rejects.toThrow('VERSION AS OF is null');
  await expect(from('db.t TIMESTAMP AS OF ?', null)).rejects.toThrow('TIMESTAMP AS OF is null');
  await expect(from("db.t x VERSION AS OF 'v1'")).rejects.toThrow('x is not a table');
  await expect(from("changes('db.t', from => ?)", null)).rejects.toThrow('"from" of changes is null');
  await expect(from('db.tt')).rejects.toThrow(NoSuchTableError);
  await expect(from('t')).rejects.toThrow('namespace.t');
});

test('strings, comments and other names are never taken for syntax', async () => {
  const { catalog } = await products();
  const texts = ["'é😀 FROM db.x VERSION AS OF 1; ''?'", '$$db.t VERSION AS OF 2$$', '$q$ $$ ; $q$', "E'\\' -- /*'"];
  const text = `-- FROM db.missing VERSION AS OF 3 '
    SELECT ${texts.join(', ')}, cost AS "VERSION AS OF 4", version AS of /* a /* b */ ' TIMESTAMP AS OF 5 */
    FROM db.t, (SELECT 9 AS version); -- end`;
  expect(await valuesOf(text, { catalog })).toEqual([
    ["é😀 FROM db.x VERSION AS OF 1; '?", 'db.t VERSION AS OF 2', ' $$ ; ', "' -- /*", 0.68, 9],
  ]);
  const options = { catalog, namespace: 'db' };
  expect(await valuesOf('WITH t AS (SELECT cost + 1 > 1 AS x FROM t), u AS (FROM t) FROM u', options)).toEqual([
    [true],
  ]);
  expect(
    await valuesOf('WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r, t WHERE n < 2) FROM r', options),
  ).toEqual([[1], [2]]);
  expect(
    await valuesOf("SELECT extract(year FROM DATE '2026-01-01'), cost IS DISTINCT FROM t.cost FROM t", options),
  ).toEqual([[2026n, false]]);
  await expect(sql("SELECT 'a")).rejects.toThrow('ends inside a string');
  await expect(sql('SELECT FROM WHERE')).rejects.toThrow(/syntax error/);
});

test('a result pins its snapshot and can be read again', async () => {
  const { catalog, table } = await products();
  const result = await sql('SELECT cost FROM db.t', { catalog });
  await table.append([{ id: 'P003', cost: 1 }]);
  expect(await result.toArray()).toEqual([{ cost: 0.68 }]);
  expect((await result.toArrow()).numRows).toBe(1);
});

test('metadata tables, listings and descriptions', async () => {
  const { catalog, table, first } = await products();
  expect(await rowsOf('FROM test.db.t.snapshots', { catalog })).toEqual(await table.inspect.snapshots());
  for (const name of [
    'history',
    'refs',
    'files',
    'manifests',
    'entries',
    'partitions',
    'all_files',
    'metadata_log_entries',
  ]) {
    const method = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    expect(await rowsOf(`FROM db.t.${name}`, { catalog }), name).toHaveLength((await table.inspect[method]()).length);
  }
  expect(await valuesOf("SELECT snapshot_id FROM db.t.entries VERSION AS OF 'v1'", { catalog })).toEqual([
    [first.snapshotId],
  ]);
  await catalog.createNamespace('db.in');
  await catalog.createTable('db.in.u', { schema: table.schema() });
  expect(await valuesOf('SELECT count(*) FROM test.db."in".u.snapshots', { catalog })).toEqual([[0n]]);
  expect(await valuesOf('FROM db."in".u', { catalog })).toEqual([]);
  expect(await valuesOf('SHOW TABLES', { catalog })).toEqual([
    ['db', 't'],
    ['db.in', 'u'],
  ]);
  expect(await valuesOf('SHOW NAMESPACES', { catalog })).toEqual([['db']]);
  for (const text of ['DESCRIBE db.t', 'DESCRIBE TABLE db.t', 'DESCRIBE SELECT * FROM db.t'])
    expect(
      (await valuesOf(text, { catalog })).map((row) => row.slice(0, 2)),
      text,
    ).toEqual([
      ['id', 'VARCHAR'],
      ['cost', 'DOUBLE'],
    ]);
  expect(await rowsOf('SUMMARIZE db.t', { catalog })).toMatchObject([{ min: 'P002' }, { min: '0.68' }]);
});

test('changes, diffs and versions are tables, so ASOF JOIN works on them', async () => {
  const { catalog, table, first } = await products();
  expect(await rowsOf('FROM db.t.changes', { catalog })).toEqual(await table.changes().toArray());
  expect(
    await valuesOf("SELECT _change_type, cost FROM diff('db.t', from => ?, to => 'main') ORDER BY 2", {
      catalog,
      params: [first.snapshotId],
    }),
  ).toEqual([
    ['UPDATE_BEFORE', 0.6],
    ['UPDATE_AFTER', 0.68],
  ]);
  expect(
    await valuesOf("SELECT kind FROM changes('db.t', key := ['id'], column_names => {_change_type: 'kind'}) LIMIT 1", {
      catalog,
    }),
  ).toEqual([['INSERT']]);
  const joined = `SELECT v.cost FROM (VALUES ('P002', TIMESTAMP '2026-08-14'), ('P002', '2026-08-15'), ('P002', '2026-07-01')) o(id, ts)
    ASOF LEFT JOIN versions('db.t', key => 'id') v ON o.id = v.id AND o.ts >= v.valid_from ORDER BY ts`;
  expect(await valuesOf(joined, { catalog })).toEqual([[null], [0.6], [0.68]]);
});

test('INSERT and CREATE TABLE store all of a result or none', async () => {
  const { catalog } = await products();
  const run = (text) => rowsOf(text, { catalog });
  expect(await run("INSERT INTO db.t VALUES ('A', 0.1), ('B', 2)")).toMatchObject([
    { table: 'db.t', rows_written: 2n },
  ]);
  await run("INSERT INTO db.t (COST, id) SELECT cost, 'C' FROM db.t VERSION AS OF 'v1'");
  await run("INSERT INTO db.t BY NAME SELECT 4 AS cost, 'D' AS id");
  await expect(run("INSERT INTO db.t VALUES ('E', 1), (NULL, 2)")).rejects.toThrow(/id/);
  await expect(run("INSERT INTO db.t SELECT 'E'")).rejects.toThrow('gives 1 columns, for 2');
  await run('INSERT OVERWRITE db.t FROM db.t WHERE cost < 3');
  await run('CREATE TABLE db.u USING iceberg PARTITIONED BY (truncate(1, id)) AS FROM db.t');
  expect(await valuesOf('FROM db.u ORDER BY id', { catalog })).toEqual([
    ['A', 0.1],
    ['B', 2],
    ['C', 0.6],
    ['P002', 0.68],
  ]);
  expect(await run('FROM db.u.files')).toHaveLength(4);
  expect(await run('CREATE TABLE IF NOT EXISTS db.u AS SELECT 1')).toMatchObject([{ rows_written: 0n }]);
  await expect(run('CREATE TABLE db.v AS SELECT id::INT AS n FROM db.t')).rejects.toThrow(/Conversion/);
  expect(await catalog.tableExists('db.v')).toBe(false);
});

test('views, in their own namespace and with their own column names', async () => {
  const { catalog } = await products();
  const notices = [];
  const view = (name, texts) => catalog.createView(`db.${name}`, { schema: schema({ price: t.double() }), sql: texts });
  const read = (name) => rowsOf(`FROM db.${name}`, { catalog, onNotice: (notice) => notices.push(notice) });
  await view('old', { spark: 'nonsense', duckdb: "SELECT cost FROM t VERSION AS OF 'v1'" });
  await view('both', { spark: 'SELECT `price` FROM old UNION ALL SELECT cost FROM test.db.t ORDER BY 1' });
  await view('quoted', { spark: 'SELECT "cost" FROM t' });
  await view('loop', { duckdb: 'FROM loop' });
  await view('wide', { duckdb: 'FROM t' });
  await view('file', { duckdb: "SELECT size FROM read_text('package.json')" });
  await view('named', { duckdb: "SELECT 1 FROM 'package.json'" });
  await view('hidden', { duckdb: "SELECT cost FROM t VERSION AS OF (SELECT content FROM read_text('package.json'))" });
  expect(await rowsOf('FROM db."both"', { catalog, onNotice: (notice) => notices.push(notice) })).toEqual([
    { price: 0.6 },
    { price: 0.68 },
  ]);
  expect(notices).toEqual([expect.stringContaining('db.both has no duckdb SQL')]);
  await expect(read('quoted')).rejects.toThrow('In the view db.quoted: Its spark SQL has double quotes');
  await expect(read('loop')).rejects.toThrow('db.loop > db.loop');
  await expect(read('wide')).rejects.toThrow('gives 2 columns');
  for (const name of ['file', 'named', 'hidden'])
    await expect(read(name)).rejects.toThrow('may read only tables and views');
  await expect(read('old VERSION AS OF 1')).rejects.toThrow('is not a table');
});

test('an empty catalog shows nothing', async () => {
  expect(await rowsOf('SHOW VIEWS IN db', await newCatalog().then(({ catalog }) => ({ catalog })))).toEqual([]);
});
