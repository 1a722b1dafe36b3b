import { gt, gte, lt, lte, ne, t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { valuesOf } from '../sql/support.js';
import { commitRaw, rawFile } from '../support/raw-files.js';
import { column, newTable } from '../support/warehouse.js';
import { WRAPPED, wrappedTable } from '../support/wrapped-tables.js';

const ids = (table, x) => column(table, 'id', { selectedFields: ['id'], ...(x !== undefined && { rowFilter: { x } }) });

describe.each(WRAPPED)('$term of $odd, stored as $stored', (kind) => {
  const { odd, plain, wider, isHigh } = kind;
  const beyond = isHigh ? gt : lt;
  const notBeyond = isHigh ? lte : gte;

  async function expectSound(table, catalog) {
    expect(await ids(table, odd)).toEqual([1, 2]);
    expect(await ids(table, ne(odd))).toEqual([3]);
    expect(await ids(table, beyond(plain))).toEqual([1, 2]);
    expect(await ids(table, notBeyond(plain))).toEqual([3]);
    expect(await table.scan({ rowFilter: { x: notBeyond(plain) } }).count()).toBe(1);
    expect((await table.verify({ deep: true })).problems).toEqual([]);
    for (const name of ['partitions', 'files', 'entries', 'manifests'])
      expect((await valuesOf(`FROM db.t.${name}`, { catalog })).length).toBeGreaterThan(0);
  }

  test('is read rightly, also after a promotion and with merged manifests', async () => {
    const { table, catalog } = await wrappedTable(kind);
    await expectSound(table, catalog);
    if (wider) await table.updateSchema().widenColumn('x', wider).commit();
    await expectSound(table, catalog);
    await table.maintenance.rewriteManifests();
    await expectSound(table, catalog);
  });

  test('a delete of other rows keeps it', async () => {
    const { table } = await wrappedTable(kind);
    await table.delete({ x: notBeyond(plain) });
    expect(await ids(table)).toEqual([1, 2]);
  });

  test('a delete of its rows finds them', async () => {
    const { table } = await wrappedTable(kind, { properties: { 'write.delete.mode': 'merge-on-read' } });
    await table.delete({ x: odd, id: 1 });
    expect(await ids(table)).toEqual([2, 3]);
    await table.delete({ x: beyond(plain) });
    expect(await ids(table)).toEqual([3]);
  });
});

test("an int that overflowed in Java's remainder is found", async () => {
  const { table } = await newTable({ id: t.int(), x: t.int() }, { partitionBy: ['truncate(2147483647, x)'] });
  await commitRaw(table, [await rawFile(table, [[{ id: 1, x: 5 }]], { partition: [-2147483647] })]);
  expect(await ids(table, 5)).toEqual([1]);
  expect(await ids(table, lt(0))).toEqual([]);
});

test('ordinary partitions of the same specs are still skipped', async () => {
  const { table } = await newTable({ x: t.decimal(9, 2) }, { partitionBy: ['truncate(1000, x)'] });
  for (const x of ['-25.00', '5.00', '25.00'])
    await commitRaw(table, [await rawFile(table, [[{ x }]], { partition: [BigInt(Math.floor(x / 10) * 1000)] })]);
  for (const rowFilter of ['x < -20', 'x = 5', 'x > 20'])
    expect(await table.scan({ rowFilter }).planFiles()).toHaveLength(1);
});
