import { openTable, schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { newTable } from '../support/warehouse.js';
import { keepLast, newPairs, pairs } from './support.js';

const on = (day) => ({ effectiveAt: `2026-08-0${day}` });
const spans = async (reader) =>
  (await reader.toArray())
    .map((row) => `${row.id}${row.v}:${row.valid_from?.getUTCDate() ?? ''}-${row.valid_to?.getUTCDate() ?? ''}`)
    .join(' ');

test('each sale of P002 meets the cost of its own day, for a margin of 9.50', async () => {
  const { table: products, catalog } = await newTable({ product_id: t.string(), unit_cost: t.double() });
  for (const [day, unit_cost] of [
    [1, 0.6],
    [5, 0.68],
    [7, 0.75],
  ])
    await products.overwrite(
      [
        { product_id: 'P001', unit_cost: 0.4 },
        { product_id: 'P002', unit_cost },
      ],
      on(day),
    );
  const orders = await catalog.createTable('db.orders', {
    schema: schema({ product_id: t.string(), quantity: t.int(), order_ts: t.timestamp() }),
  });
  const sales = {
    '03T11:37': 1,
    '04T08:51': 3,
    '04T12:01': 2,
    '04T17:33': 1,
    '05T13:25': 2,
    '05T18:48': 2,
    '06T17:26': 1,
    '07T08:52': 4,
    '07T18:45': 1,
    '09T16:59': 1,
  };
  await orders.append(
    Object.entries(sales).map(([time, quantity]) => ({ product_id: 'P002', quantity, order_ts: `2026-08-${time}:00` })),
  );
  const versions = products.versions({ key: 'product_id' });
  for (const dimension of [products, versions, await versions.saveTo('db.versions')]) {
    const joined = await orders
      .scan({ selectedFields: ['quantity'] })
      .joinAsOf(dimension, { on: 'product_id', at: 'order_ts' })
      .toArray();
    expect(joined[0]).toEqual({ fact: { quantity: 1 }, dimension: { product_id: 'P002', unit_cost: 0.6 } });
    expect(joined.reduce((sum, row) => sum + row.fact.quantity * (1.2 - row.dimension.unit_cost), 0)).toBeCloseTo(
      9.5,
      9,
    );
  }
});

test('joinAsOf at the edges of versions, as rows and as Arrow', async () => {
  const { table, catalog } = await newPairs();
  const facts = await catalog.createTable('db.facts', {
    schema: schema({ id: t.long().optional(), day: t.date().optional(), v: t.int().optional() }),
  });
  const rows = [
    [1, 1],
    [1, 2],
    [1, 4],
    [1, 6],
    [2, 1],
    [2, 4],
    [3, 4],
    [null, 4],
    [1, null],
  ];
  await facts.append(rows.map(([id, day]) => ({ id, day: day && `2026-08-0${day}` })));
  const join = (options) => facts.scan().joinAsOf(table, { on: 'id', at: 'day', ...options });
  const found = (joined) => joined.map(({ dimension }) => dimension?.v ?? '.').join('');
  expect(found(await join().toArray())).toBe('.........');
  await table.append(pairs('1a'), on(2));
  await table.upsert(pairs('1b 2c'), { key: 'id', ...on(4) });
  await table.delete({ id: 1 }, on(6));
  expect(found(await join().toArray())).toBe('.ab..c...');
  expect(found((await join().toArrow()).toArray())).toBe('.ab..c...');
  expect(found(await join({ beforeFirst: 'earliest' }).toArray())).toBe('aab..c...');
  await expect(join({ at: 'id' }).toArray()).rejects.toThrow('timestamp or date');
  await expect(join({ on: 'v' }).toArray()).rejects.toThrow('Cannot join on "v"');
  expect(() => facts.scan().joinAsOf([], { on: 'id', at: 'day' })).toThrow('takes a table');
});

test('a backdated commit supersedes later versions of the keys that it changed, and an undone one vanishes', async () => {
  const backdated = 'supersede';
  const { table } = await newPairs({ identifierFields: ['id'] });
  await table.append(pairs('1a 2a'), on(1));
  await table.overwrite(pairs('1b 2b'), on(5));
  await table.overwrite(pairs('1c 2b'), on(3));
  expect(await spans(table.versions({ backdated }))).toBe('1a:1-3 1c:3- 2a:1-5 2b:5-');
  expect(await spans(table.versions({ backdated, rowFilter: { v: 'a' } }))).toBe('1a:1-3 2a:1-5');
  expect(await spans(table.versions({ rowFilter: { id: 2, is_current: true } }))).toBe('2b:5-');
  await table.undo();
  expect(await spans(table.versions())).toBe('1a:1-5 1b:5- 2a:1-5 2b:5-');
});

test('bad input: no key, a key that is not unique, a clash of names, expired history', async () => {
  const { table } = await newPairs();
  await table.append(pairs('1a'), on(1));
  const second = await table.append(pairs('2a'), on(2));
  await table.append(pairs('1b'), on(3));
  await expect(table.versions().toArray()).rejects.toThrow('needs a key');
  await expect(table.versions({ key: 'id' }).toArray()).rejects.toThrow('more than one row has id = 1');
  await keepLast(table, 2);
  const key = ['id', 'v'];
  await expect(table.versions({ key }).toArray()).rejects.toThrow('expired');
  expect(await spans(table.versions({ key, from: second.snapshotId }))).toBe('1a:- 1b:3- 2a:-');
  await table.updateSchema().addColumn('is_current', t.int().optional()).commit();
  expect(() => table.versions({ key })).toThrow('columnNames');
  const [row] = await table.versions({ key, from: 'main', columnNames: { is_current: 'live' } }).toArray();
  expect(row).toMatchObject({ is_current: null, live: true });
});

test('saved versions are extended, follow the schema, and outlive expiry', async () => {
  const { table } = await newPairs();
  const save = () => table.versions({ key: 'id', backdated: 'supersede' }).saveTo('db.versions');
  expect(await (await save()).scan().count()).toBe(0);
  await table.append(pairs('1a 2a'), on(1));
  await table.overwrite(pairs('1b 2a'), on(5));
  const saved = await save();
  expect(await saved.scan().toArray()).toEqual(await table.versions({ key: 'id' }).toArray());
  expect((await save()).metadataLocation).toBe(saved.metadataLocation);

  await table.overwrite(pairs('1c 3a'), on(3));
  await keepLast(table, 2);
  expect(await spans((await save()).scan())).toBe('1a:1-3 1c:3- 2a:1-3 3a:3-');
  await table.updateSchema().renameColumn('v', 'w').addColumn('n', t.int().optional()).commit();
  await table.update({ id: 3 }, { n: 1 }, on(7));
  expect(
    await (await save()).scan({ rowFilter: { id: 3 }, selectedFields: ['w', 'n', 'is_current'] }).toArray(),
  ).toEqual([
    { w: 'a', n: null, is_current: false },
    { w: 'a', n: 1, is_current: true },
  ]);
  await table.delete({ id: 1 });
  await table.delete({ id: 3 });
  await keepLast(table, 1);
  await expect(save()).rejects.toThrow('would leave a gap');
});

test('saveTo starts again after an undo, and touches no other table', async () => {
  const { table, catalog } = await newPairs();
  await table.append(pairs('1a'), on(1));
  await table.overwrite(pairs('1b'), on(2));
  await table.versions({ key: 'id' }).saveTo('db.versions');
  await table.undo();
  expect(await spans((await table.versions({ key: 'id' }).saveTo('db.versions')).scan())).toBe('1a:1-');
  await expect(table.versions({ key: 'v' }).saveTo('db.versions')).rejects.toThrow('does not hold the versions');
  await expect(table.versions({ key: 'id' }).saveTo('db.t')).rejects.toThrow('does not hold the versions');
  await expect(table.versions({ key: 'id', rowFilter: { v: 'a' } }).saveTo('db.x')).rejects.toThrow(
    'only by their key',
  );
  await expect((await openTable(table.metadataLocation)).versions({ key: 'id' }).saveTo('db.x')).rejects.toThrow(
    'without a catalog',
  );
  expect(await catalog.tableExists('db.x')).toBe(false);
});
