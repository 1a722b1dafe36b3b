import { schema, t, ValidationError } from 'icecore';
import { describe, expect, test } from 'vitest';
import { commitRaw, rawFile } from '../support/raw-files.js';
import { column, newTable } from '../support/warehouse.js';

const rowsOf = (table, options) => table.scan(options).toArray();

describe('columns are matched by id', () => {
  test('through a rename, and not through a drop and an add', async () => {
    const { table } = await newTable({ id: t.int(), v: t.string() });
    await table.append([{ id: 1, v: 'old' }]);
    await table.updateSchema().renameColumn('v', 'w').commit();
    expect(await rowsOf(table)).toEqual([{ id: 1, w: 'old' }]);
    await table.updateSchema().deleteColumn('w').addColumn('w', t.string().optional()).commit();
    expect(await rowsOf(table)).toEqual([{ id: 1, w: null }]);
  });

  test('whatever the file calls them', async () => {
    const { table } = await newTable({ 'two words': t.int() });
    const fields = [{ ...table.schema().fields[0], name: 'two_x20words' }];
    await commitRaw(table, [await rawFile(table, [[{ two_x20words: 1 }, { two_x20words: 2 }]], { fields })]);
    expect(await rowsOf(table, { rowFilter: '"two words" = 2' })).toEqual([{ 'two words': 2 }]);
  });

  test('at every depth', async () => {
    const point = t.struct({ x: t.int(), y: t.int() });
    const { table } = await newTable({ at: point.optional(), path: t.list(point), named: t.map(t.string(), point) });
    await table.append([
      { at: null, path: [], named: {} },
      { at: { x: 1, y: 2 }, path: [{ x: 3, y: 4 }], named: { a: { x: 5, y: 6 } } },
    ]);
    await table
      .updateSchema()
      .addColumn('at.z', t.int().optional())
      .deleteColumn('at.x')
      .deleteColumn('at.y')
      .widenColumn('path.x', t.long())
      .moveAfter('path.element.x', 'path.element.y')
      .renameColumn('named.value.y', 'height')
      .addColumn('named.z', t.string().optional())
      .commit();
    expect(await rowsOf(table)).toEqual([
      { at: null, path: [], named: new Map() },
      { at: { z: null }, path: [{ y: 4, x: 3n }], named: new Map([['a', { x: 5, height: 6, z: null }]]) },
    ]);
  });

  test('and a past snapshot is read and filtered with its own schema', async () => {
    const { table } = await newTable({ id: t.long(), col: t.float() });
    const { snapshotId } = await table.append([{ id: 2, col: 2 }]);
    for (const change of [(update) => update.renameColumn('col', 'value'), (update) => update.deleteColumn('value')]) {
      await change(table.updateSchema()).commit();
      expect(await rowsOf(table, { snapshotId, rowFilter: 'col = 2.0' })).toEqual([{ id: 2n, col: 2 }]);
    }
  });
});

test('filters see an initial default, and new rows get the write default', async () => {
  const { table } = await newTable({ id: t.int() }, { formatVersion: 3 });
  await table.append([{ id: 1 }]);
  await table.updateSchema().addColumn('c', t.string().optional().default('US')).commit();
  await table.append([{ id: 2 }]);
  await table.updateSchema().setDefaultValue('c', 'PE').commit();
  await table.append([{ id: 3 }]);
  expect(await column(table, 'id', { rowFilter: "c = 'US'" })).toEqual([1, 2]);
  expect(await column(table, 'id', { rowFilter: "c = 'PE' OR c IS NULL" })).toEqual([3]);
});

test('short bounds still prune rightly after a promotion', async () => {
  const { table } = await newTable({ n: t.int(), f: t.float(), d: t.date() }, { formatVersion: 3 });
  await table.append([{ n: 1, f: 1.5, d: '2026-08-03' }]);
  await table
    .updateSchema()
    .widenColumn('n', t.long())
    .widenColumn('f', t.double())
    .widenColumn('d', t.timestamp())
    .commit();
  await table.append([{ n: 5_000_000_000, f: 2.5, d: '2027-01-01T10:00' }]);
  for (const rowFilter of ['n < 3000000000', 'f = 1.5', "d = '2026-08-03T00:00:00'"]) {
    expect(await rowsOf(table, { rowFilter })).toEqual([{ n: 1n, f: 1.5, d: new Date('2026-08-03') }]);
    expect(await table.scan({ rowFilter }).planFiles()).toHaveLength(1);
  }
  expect((await table.inspect.files()).map((file) => file.readable_metrics.n.lower_bound).sort()).toEqual([
    1n,
    5_000_000_000n,
  ]);
});

test('unionByName adds, widens and relaxes, and never narrows', async () => {
  const { table } = await newTable({ a: t.int(), b: t.long(), s: t.struct({ x: t.int() }) });
  await table
    .updateSchema()
    .unionByName(schema({ a: t.long().optional(), b: t.int(), s: t.struct({ y: t.string() }), c: t.date() }))
    .commit();
  expect(String(table.schema())).toBe(
    'table {\n  1: a: optional long\n  2: b: required long\n  3: s: required struct<x: int, y: string>\n  6: c: optional date\n}',
  );
});

test.each([
  [(update) => update.addColumn('c', t.int()), /cannot be added as required/],
  [(update) => update.addColumn('n', t.int().optional()), /already has a column "n"/],
  [(update) => update.addColumn('c', t.int().default(1)), /format version 3/],
  [(update) => update.addColumn('c', t.variant().optional()), /format version 3/],
  [(update) => update.widenColumn('n', t.int()), /cannot change from long to int/],
  [(update) => update.updateColumn('n', t.long()), /cannot become required/],
  [(update) => update.renameColumn('n', 'id'), /two columns named "id"/],
  [(update) => update.deleteColumn('id'), /identifier field/],
  [(update) => update.makeColumnOptional('id'), /identifier field/],
  [(update) => update.deleteColumn('nn'), /no column "nn"/],
])('incompatible change %# is refused, and changes nothing', async (change, message) => {
  const { table, reload } = await newTable({ id: t.int(), n: t.long().optional() }, { identifierFields: ['id'] });
  const error = await change(table.updateSchema())
    .commit()
    .catch((thrown) => thrown);
  expect([error instanceof ValidationError, error.message]).toEqual([true, expect.stringMatching(message)]);
  expect((await reload()).metadataLocation).toBe(table.metadataLocation);
});

describe('partition evolution', () => {
  test.each([1, 2])(
    'in v%i, the source of an old partition cannot be dropped from under its files',
    async (formatVersion) => {
      const { table } = await newTable(
        { id: t.int(), a: t.int(), b: t.int() },
        { partitionBy: ['bucket(8, a)'], formatVersion },
      );
      await table.append([{ id: 1, a: 1, b: 10 }]);
      await table.updateSpec().removeField('a_bucket').addField('bucket(4, b)').commit();
      expect(table.spec().fields.map(({ transform }) => transform.kind)).toEqual(
        formatVersion === 1 ? ['void', 'bucket'] : ['bucket'],
      );
      await expect(table.updateSchema().deleteColumn('a').commit()).rejects.toThrow(/"a" cannot be deleted/);
      expect(await rowsOf(table)).toEqual([{ id: 1, a: 1, b: 10 }]);
    },
  );

  test('a field that comes back gets its id and its spec back', async () => {
    const { table } = await newTable({ ts: t.timestamp() }, { partitionBy: ['day(ts)'] });
    const first = table.spec();
    await table.updateSpec().addField('hour(ts)').removeField('ts_day').commit();
    await table.updateSpec().removeField('hour(ts)').addField('day(ts)').commit();
    expect(table.spec()).toEqual(first);
  });

  test('a spec points at the named column, whatever ids the given schema had', async () => {
    const { catalog } = await newTable({ x: t.int() });
    const fields = [
      { id: 2, name: 'event_date', type: 'date', required: true },
      { id: 1, name: 'other', type: 'date', required: true },
    ];
    const table = await catalog.createTable('db.u', {
      schema: { type: 'struct', fields },
      partitionBy: ['day(event_date)'],
    });
    expect(table.schema().findColumnName(table.spec().fields[0].sourceId)).toBe('event_date');
  });

  test('overwritePartitions sorts out the files of an older spec', async () => {
    const { table } = await newTable({ cat: t.string(), region: t.string(), v: t.int() }, { partitionBy: ['cat'] });
    await table.append([
      { cat: 'A', region: 'us', v: 1 },
      { cat: 'A', region: 'eu', v: 2 },
    ]);
    await table.updateSpec().addField('region').commit();
    await table.overwritePartitions([{ cat: 'A', region: 'us', v: 9 }]);
    expect(await column(table, 'v')).toEqual([2, 9]);
    await table.overwritePartitions([{ cat: 'A', region: 'eu', v: 8 }]);
    await table.overwritePartitions([]);
    expect(await column(table, 'v')).toEqual([8, 9]);
  });
});

test('properties that name a column follow its rename, and a bad value is refused at once', async () => {
  const { table } = await newTable({ a: t.int() }, { properties: { 'write.metadata.metrics.column.a': 'none' } });
  await table.updateSchema().renameColumn('a', 'b').commit();
  await table.append([{ b: 1 }]);
  expect([...(await table.scan().planFiles())[0].file.lowerBounds]).toEqual([]);
  await expect(table.setProperties({ 'write.delete.mode': 'sometimes' })).rejects.toThrow(
    /copy-on-write, merge-on-read/,
  );
  await expect(table.upgradeFormatVersion(1)).rejects.toThrow(/cannot go back/);
});
