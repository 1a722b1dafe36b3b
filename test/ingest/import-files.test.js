import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { loadCatalog, schema, t } from 'icecore';
import { importFiles } from 'icecore/ingest';
import { expect, onTestFinished, test, vi } from 'vitest';
import { file, scratch, typesOf } from './support.js';

async function setUp() {
  const folder = scratch();
  const catalog = await loadCatalog('test', { warehouse: join(folder, 'warehouse') });
  onTestFinished(() => catalog.close());
  const load = (texts, options) =>
    importFiles(
      catalog,
      'shop.items',
      [texts].flat().map((text, i) => file(`${i + 1}.csv`, text)),
      options,
    );
  const table = () => catalog.loadTable('shop.items');
  const rows = async () => (await (await table()).scan().toArray()).sort((a, b) => Number(a.id) - Number(b.id));
  const dataFiles = () => readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.parquet'));
  return { folder, catalog, load, table, rows, dataFiles };
}

test('paths and streams go into a new namespace and table, in one commit', async () => {
  const { folder, catalog, table, rows } = await setUp();
  const spool = scratch();
  vi.stubEnv('TMPDIR', spool);
  onTestFinished(() => vi.unstubAllEnvs());
  writeFileSync(join(folder, 'a.csv'), 'id,zip\n1,01234\n');
  const stream = { name: 'upload', data: Readable.from([Buffer.from('{"id":2,'), Buffer.from('"zip":"x"}')]) };
  const phases = new Set();
  const result = await importFiles(catalog, 'shop.items', [join(folder, 'a.csv'), stream], {
    partitionBy: ['zip'],
    onProgress: ({ phase }) => phases.add(phase),
  });
  expect(result).toMatchObject({ rows: 2, created: true, notices: [expect.stringMatching(/01234/)] });
  expect(await rows()).toEqual([
    { id: 1n, zip: '01234' },
    { id: 2n, zip: 'x' },
  ]);
  expect((await table()).snapshots().map(({ snapshotId }) => snapshotId)).toEqual([result.snapshot.snapshotId]);
  expect((await table()).spec().fields).toHaveLength(1);
  expect([[...phases], readdirSync(spool)]).toEqual([['inspecting', 'importing'], []]);
});

test('append, overwrite and upsert', async () => {
  const { load, rows } = await setUp();
  await load('id,v\n1,a\n', { mode: 'upsert', key: 'ID' });
  await load('id,v\n2,b\n');
  expect(await load('id,v\n2,B\n3,c\n', { mode: 'upsert' })).toMatchObject({
    created: false,
    rowsInserted: 1,
    rowsUpdated: 1,
  });
  expect((await rows()).map((row) => row.v)).toEqual(['a', 'B', 'c']);
  expect((await load('id,v\n3,c\n', { mode: 'upsert' })).snapshot).toBeUndefined();
  await load('id,v\n9,z\n', { mode: 'overwrite' });
  expect(await rows()).toEqual([{ id: 9n, v: 'z' }]);
});

test('a bad row in the last file commits nothing, and leaves no new table', async () => {
  const { catalog, load, rows, dataFiles } = await setUp();
  const files = ['id\n1\n', 'id\n2\nx\n'];
  await expect(load(files, { types: { id: 'int' } })).rejects.toThrow(/^2\.csv, line 3, column "id"/);
  expect([await catalog.listNamespaces(), dataFiles()]).toEqual([[], []]);
  await load('id\n7\n');
  await expect(load(files, { mode: 'overwrite' })).rejects.toThrow(/^2\.csv, line 3/);
  await expect(importFiles(catalog, 'shop.items', file('a.jsonl', ''), { mode: 'overwrite' })).rejects.toThrow(/empty/);
  expect([await rows(), dataFiles().length]).toEqual([[{ id: 7n }], 1]);
});

test('a key that an upsert repeats is named by both its lines, also in a dry run', async () => {
  const { load } = await setUp();
  await load('id,v\n1,a\n', { mode: 'upsert', key: 'id' });
  for (const dryRun of [false, true]) {
    await expect(load(['id,v\n1,a\n\n2,b\n', 'id,v\n3,c\n2,d\n'], { mode: 'upsert', dryRun })).rejects.toThrow(
      '2.csv, line 3: the row has the same id as 1.csv, line 4.',
    );
  }
});

test('an abort leaves no new table', async () => {
  const { catalog, load } = await setUp();
  const controller = new AbortController();
  const onProgress = ({ phase }) => phase === 'importing' && controller.abort();
  await expect(load('id\n1\n', { signal: controller.signal, onProgress })).rejects.toMatchObject({ code: 'ABORTED' });
  expect(await catalog.listNamespaces()).toEqual([]);
});

test('a dry run gives the schema, checks every row and creates nothing', async () => {
  const { folder, load } = await setUp();
  const result = await load('id,price,tags\n1,1.5,[1]\n', {
    dryRun: true,
    types: { PRICE: 'decimal(5,2)', tags: t.list(t.int()) },
  });
  expect(typesOf(result.schema.fields)).toEqual({ id: 'long', price: 'decimal(5, 2)', tags: 'list<int>' });
  expect(result).toMatchObject({ rows: 1, created: true });
  await expect(load('id\nx\n', { dryRun: true, types: { id: 'int' } })).rejects.toThrow(/line 2/);
  expect(readdirSync(folder)).toEqual([]);
});

test('the schema evolves only when asked, and only with the rows', async () => {
  const { catalog, load, table, rows } = await setUp();
  await catalog.createNamespace('shop');
  const columns = { id: t.int(), n: t.int(), at: t.struct({ x: t.int() }).optional() };
  await catalog.createTable('shop.items', { schema: schema(columns) });
  const wider = file('a.jsonl', '{"id":1,"n":3000000000,"at":{"x":1,"y":true},"a.b":2}');
  await expect(importFiles(catalog, 'shop.items', wider)).rejects.toThrow(/no column "a.b"; { evolveSchema: true }/);
  await expect(load('id,n,more\nx,1,2\n', { evolveSchema: true })).rejects.toThrow(/line 2/);
  expect((await table()).metadata.schemas).toHaveLength(1);
  const { schema: evolved } = await importFiles(catalog, 'shop.items', wider, { evolveSchema: true });
  expect(typesOf(evolved.fields)).toEqual({ id: 'int', n: 'long', at: 'struct<x: int, y: boolean>', 'a.b': 'long' });
  expect(await rows()).toEqual([{ id: 1, n: 3000000000n, at: { x: 1, y: true }, 'a.b': 2n }]);
});

test('nanoseconds make a table of format version 3', async () => {
  const { load, table } = await setUp();
  expect((await load('at\n2026-08-03T10:00:00.000000001\n')).notices).toEqual([expect.stringMatching(/version 3/)]);
  expect((await table()).metadata.formatVersion).toBe(3);
});

test('a header alone makes an empty table', async () => {
  const { load, rows } = await setUp();
  expect((await load('id,v\n')).notices).toContain('1.csv has no rows.');
  expect(await rows()).toEqual([]);
});

test.each([
  [{ mode: 'upsert' }, /option "key"/],
  [{ key: 'id' }, /only for an upsert/],
  [{ mode: 'upsert', key: 'idd' }, /Did you mean "id"/],
  [{ mode: 'replace' }, /one of "append"/],
  [{ types: { nope: 'int' } }, /is no column/],
  [{ types: { id: 'integer' } }, /no Iceberg type/],
  [{ dryrun: true }, /Did you mean "dryRun"/],
  [{ dryRun: 'yes' }, /true or false/],
  [{ dryRun: true, partitionBy: ['day(id)'] }, /day/],
])('wrong options are refused: %j', async (options, message) => {
  const { catalog, load } = await setUp();
  await expect(load('id\n1\n', options)).rejects.toThrow(message);
  expect(await catalog.listNamespaces()).toEqual([]);
});
