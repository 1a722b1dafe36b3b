import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { schema, t } from 'icecore';
import { importFiles } from 'icecore/ingest';
import { expect, test } from 'vitest';
import { newCatalog } from '../support/warehouse.js';
import { file } from './support.js';

const ITEMS = schema({
  id: t.int(),
  name: t.string(),
  price: t.int().optional(),
  unit: t.string().optional().default('kg'),
  at: t.struct({ x: t.int(), y: t.int().optional() }).optional(),
});
const item = (id, changes) => ({ id, name: `n${id}`, price: id, unit: 'l', at: { x: id, y: id }, ...changes });

async function setUp() {
  const { catalog } = await newCatalog();
  const table = await catalog.createTable('db.t', { schema: ITEMS, identifierFields: ['id'], formatVersion: 3 });
  await table.append([item(1), item(2), item(3)]);
  const upsert = (files, options) => {
    const sources = Object.entries(files).map(([name, content]) => file(name, content));
    return importFiles(catalog, 'db.t', sources, { mode: 'upsert', ...options });
  };
  const rows = async () => (await (await catalog.loadTable('db.t')).scan().toArray()).sort((a, b) => a.id - b.id);
  return { catalog, table, upsert, rows };
}

test('a matched row keeps what its own file leaves out, and an empty cell clears', async () => {
  const { upsert, rows } = await setUp();
  const result = await upsert({
    'a.csv': 'id,price\n1,\n',
    'b.csv': 'id,name\n2,tea\n4,new\n',
    'c.arrow': tableToIPC(tableFromArrays({ id: Int32Array.of(3), price: Int32Array.of(30) })),
  });
  expect(result).toMatchObject({ rowsInserted: 1, rowsUpdated: 3 });
  expect(await rows()).toEqual([
    item(1, { price: null }),
    item(2, { name: 'tea' }),
    item(3, { price: 30 }),
    { id: 4, name: 'new', price: null, unit: 'kg', at: null },
  ]);
});

test('JSON leaves out record by record, and inside objects', async () => {
  const { upsert, rows } = await setUp();
  await upsert({
    'a.jsonl': '{"id":1,"at":{"y":9}}\n{"id":2,"name":"tea","unit":null,"at":{"y":null}}\n{"id":3,"at":null}',
  });
  expect(await rows()).toEqual([
    item(1, { at: { x: 1, y: 9 } }),
    item(2, { name: 'tea', unit: null, at: { x: 2, y: null } }),
    item(3, { at: null }),
  ]);
});

test.each([
  ['a.csv', 'id,at\n1,"{""y"":9}"\n2,\n'],
  ['a.arrow', tableToIPC(tableFromArrays({ id: Int32Array.of(1, 2), at: ['{"y":9}', null] }))],
])('so does JSON in a cell of %s', async (name, content) => {
  const { upsert, rows } = await setUp();
  await upsert({ [name]: content });
  expect(await rows()).toEqual([item(1, { at: { x: 1, y: 9 } }), item(2, { at: null }), item(3)]);
});

test('columns that are added or widened on the way leave the others alone', async () => {
  const { upsert, rows } = await setUp();
  await upsert({ 'a.jsonl': '{"id":1,"price":3000000000,"note":"x"}' }, { evolveSchema: true });
  expect((await rows())[0]).toEqual(item(1, { price: 3000000000n, note: 'x' }));
});

test.each([
  ['a.csv', 'id,price\n1,5\n9,5\n', { line: 3, column: 'name' }, /the row is new/],
  ['a.jsonl', '{"id":1}\n{"id":9,"name":"x","at":{"y":1}}', { line: 2, column: 'at.x' }, /the row is new/],
  ['a.csv', 'id,name\n1,a\n2,\n', { line: 3, column: 'name' }, /is required/],
  ['a.jsonl', '{"id":1}\n{"id":2,"at":{"x":null}}', { line: 2, column: 'at.x' }, /is required/],
  ['a.jsonl', '{"id":1}\n{"price":2}', { line: 2, column: 'id' }, /leaves out its key/],
])('what %s cannot do without is named by its line, also in a dry run: %j', async (name, content, position, reason) => {
  const { upsert, rows } = await setUp();
  for (const dryRun of [true, false]) {
    const failure = upsert({ [name]: content }, { dryRun });
    await expect(failure).rejects.toMatchObject({ file: name, ...position, message: expect.stringMatching(reason) });
  }
  expect(await rows()).toEqual([item(1), item(2), item(3)]);
});

test('a dry run finds the matched rows on its branch', async () => {
  const { table, upsert } = await setUp();
  await table.manageSnapshots().createBranch('work').commit();
  await table.append([item(9)], { branch: 'work' });
  const files = { 'a.csv': 'id,price\n9,5\n' };
  expect(await upsert(files, { dryRun: true, branch: 'work' })).toMatchObject({ rows: 1 });
  await expect(upsert(files, { dryRun: true })).rejects.toThrow(/the row is new/);
});

test('racing upserts of one new key all land, and count what they committed', async () => {
  const { upsert, rows } = await setUp();
  const results = await Promise.all([1, 2, 3].map((price) => upsert({ 'a.csv': `id,name,price\n7,x,${price}\n` })));
  expect(results.map(({ rowsInserted }) => rowsInserted).sort()).toEqual([0, 0, 1]);
  expect(await rows()).toHaveLength(4);
});

test.each(['append', 'overwrite', 'upsert'])('a new table appears only with its rows: %s', async (mode) => {
  const { catalog } = await newCatalog();
  const sightings = [];
  const result = await importFiles(catalog, 'db.new', file('a.csv', 'id\n1\n'), {
    mode,
    key: mode === 'upsert' ? 'id' : undefined,
    onProgress: ({ phase }) => phase === 'importing' && sightings.push(catalog.tableExists('db.new')),
  });
  expect(new Set(await Promise.all(sightings))).toEqual(new Set([false]));
  const table = await catalog.loadTable('db.new');
  expect(table.currentSnapshot().snapshotId).toBe(result.snapshot.snapshotId);
  expect(await table.scan().toArray()).toEqual([{ id: 1n }]);
});
