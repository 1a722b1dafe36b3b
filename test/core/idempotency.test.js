import { schema, t, ValidationError } from 'icecore';
import { expect, test } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { handleOf } from '../../src/api/internals.js';
import { digestUpdates, snapshotWithKey } from '../../src/engine/change/commit/idempotency.js';
import { applyUpdates } from '../../src/spec/apply-updates.js';
import { column, newCatalog, newTable } from '../support/warehouse.js';

const UPKEEP = {
  expiry: (table) => table.maintenance.expireSnapshots({ olderThan: '0s' }),
  erasure: (table) => table.maintenance.erase({ id: 0 }),
  "another engine's expiry": async (table, catalog) => {
    const snapshotIds = table
      .snapshots()
      .slice(0, -1)
      .map(({ snapshotId }) => snapshotId);
    const updates = [{ action: 'remove-snapshots', snapshotIds }];
    const change = { base: handleOf(table).state, requirements: [], updates, filesWritten: Promise.resolve() };
    await backendOf(catalog).commitTable({ namespace: ['db'], name: 't' }, change);
  },
};

test.each(Object.keys(UPKEEP))('a key outlives %s', async (name) => {
  const { table, catalog } = await newTable({ id: t.int() });
  const load = () => table.append([{ id: 1 }], { idempotencyKey: 'load-1' });
  await table.append([{ id: 0 }]);
  const first = await load();
  await table.append([{ id: 2 }]);
  await UPKEEP[name](table, catalog);
  const again = await load();
  expect(table.snapshotById(first.snapshotId)).toBeUndefined();
  expect(again).toEqual(table.currentSnapshot());
  expect(await column(table, 'id', { rowFilter: 'id > 0' })).toEqual([1, 2]);
});

test('a key that is only in its snapshot gets a digest when that expires', async () => {
  const { table } = await newTable({ id: t.int() });
  await table.append([{ id: 1 }], { idempotencyKey: 'old' });
  await table.removeProperties('icecore.idempotency-keys.0');
  await table.append([{ id: 2 }]);
  await UPKEEP.expiry(table);
  await table.append([{ id: 1 }], { idempotencyKey: 'old' });
  expect(await column(table, 'id')).toEqual([1, 2]);
});

test('the newest 10,000 keys are kept, in about 12 bytes each', async () => {
  const { table } = await newTable({ id: t.int() });
  await table.append([{ id: 1 }]);
  let { metadata } = table;
  for (let i = 0; i < 11_000; i++)
    metadata = applyUpdates(metadata, digestUpdates(metadata, [], { key: `key-${i}` }), 0);
  const knows = (i) => snapshotWithKey(metadata, `key-${i}`) !== undefined;
  for (let i = 1000; i < 11_000; i += 37) expect(knows(i), `key ${i}`).toBe(true);
  expect([0, 11_000].map(knows)).toEqual([false, false]);
  expect(JSON.stringify(metadata.properties).length).toBeLessThan(126_000);
});

async function twoTables() {
  const { catalog } = await newCatalog();
  const create = (name) => catalog.createTable(name, { schema: schema({ id: t.int() }) });
  const tables = [await create('db.x'), await create('db.y')];
  const transact = (changes) => catalog.transaction(tables, changes, { idempotencyKey: 'monday' });
  return { tables, transact, counts: () => Promise.all(tables.map((table) => table.scan().count())) };
}

test('a transaction is not skipped for a key that another write gave one of its tables, and is not repeated', async () => {
  const { tables, transact, counts } = await twoTables();
  await tables[0].append([{ id: 1 }], { idempotencyKey: 'monday' });
  await expect(transact((all) => Promise.all(all.map((tx) => tx.append([{ id: 2 }]))))).rejects.toThrow(
    ValidationError,
  );
  await transact(([, y]) => y.append([{ id: 2 }]));
  await transact(([, y]) => y.append([{ id: 2 }]));
  expect(await counts()).toEqual([1, 1]);
});

test('a transaction that changed one of its tables does not run again', async () => {
  const { transact, counts } = await twoTables();
  await transact(([x]) => x.append([{ id: 1 }]));
  await transact(([, y]) => y.append([{ id: 1 }]));
  expect(await counts()).toEqual([1, 0]);
});

test('a transaction is refused where separate writes gave each of its tables the key', async () => {
  const { tables, transact, counts } = await twoTables();
  for (const table of tables) await table.append([{ id: 1 }], { idempotencyKey: 'monday' });
  await expect(transact(([x]) => x.append([{ id: 2 }]))).rejects.toThrow(ValidationError);
  expect(await counts()).toEqual([1, 1]);
});

test("a table that copies another's properties does not know its keys", async () => {
  const { tables, counts } = await twoTables();
  await tables[0].append([{ id: 1 }], { idempotencyKey: 'monday' });
  await tables[1].setProperties(tables[0].properties());
  await tables[1].append([{ id: 1 }]);
  await tables[1].append([{ id: 2 }], { idempotencyKey: 'monday' });
  expect(await counts()).toEqual([1, 2]);
});
