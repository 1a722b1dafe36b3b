// Rows in a partition that wrapped around can be rewritten, though a table without such rows refuses them.
import { InvalidDataError } from 'icecore';
import { describe, expect, test } from 'vitest';
import { column } from '../support/warehouse.js';
import { WRAPPED, wrappedTable } from '../support/wrapped-tables.js';

const ids = (table, options) => column(table, 'id', { selectedFields: ['id'], ...options });

describe.each(WRAPPED)('$term of $odd', (kind) => {
  const { odd, plain } = kind;

  test('a delete copies the other rows of its file', async () => {
    const { table } = await wrappedTable(kind);
    await table.delete({ id: 1 });
    expect(await ids(table, { rowFilter: { x: odd } })).toEqual([2]);
    expect((await table.verify({ deep: true })).problems).toEqual([]);
  });

  test('an upsert replaces its row, and compaction keeps it', async () => {
    const { table } = await wrappedTable(kind, { properties: { 'write.delete.mode': 'merge-on-read' } });
    await table.delete({ id: 1 });
    await table.upsert([{ id: 4, x: odd }], { key: 'x' });
    await table.maintenance.compact();
    expect(await ids(table)).toEqual([3, 4]);
    expect(await ids(table, { rowFilter: { x: odd } })).toEqual([4]);
  });

  test('overwritePartitions sorts out its rows under a new spec', async () => {
    const { table } = await wrappedTable(kind);
    await table.updateSpec().addField('id').commit();
    await table.overwritePartitions([{ id: 3, x: plain }]);
    expect(await ids(table)).toEqual([1, 2, 3]);
  });

  test('once its rows are gone, new ones are refused', async () => {
    const { table } = await wrappedTable(kind);
    await table.delete({ x: odd });
    await expect(table.upsert([{ id: 4, x: odd }], { key: 'x' })).rejects.toThrow(InvalidDataError);
    expect(await ids(table)).toEqual([3]);
  });
});
