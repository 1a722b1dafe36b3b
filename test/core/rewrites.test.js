import { t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { newTable } from '../support/warehouse.js';

const ROWS = 50_000;
const rows = Array.from({ length: ROWS }, (_, id) => ({ id, text: `row ${id}`, part: id % 3 }));
const sorted = async (table, options) => (await table.scan(options).toArray()).sort((a, b) => a.id - b.id);

/** Row groups large enough for workers and for freeing buffers, in files that have several. */
async function filled(options) {
  const { table } = await newTable(
    { id: t.int(), text: t.string(), part: t.int() },
    { ...options, properties: { 'write.parquet.row-group-limit': 9000 } },
  );
  await table.append(rows);
  return table;
}

describe.each([{ formatVersion: 2 }, { formatVersion: 3 }, { partitionBy: ['part'] }])(
  'copy-on-write, %j',
  (options) => {
    test.each([0, 20_000, ROWS - 1])('judges each row once when the first change is at %i', async (first) => {
      const table = await filled(options);
      const seen = [];
      const changes = (id) => id >= first && (id - first) % 7 === 0;
      const { rowsUpdated } = await table.update('id < 100 OR id >= 15000', ({ id }) => {
        seen.push(id);
        return changes(id) ? { text: 'new' } : {};
      });
      const passes = (id) => id < 100 || id >= 15_000;
      const expected = rows.map((row) => (passes(row.id) && changes(row.id) ? { ...row, text: 'new' } : row));
      expect(seen.sort((a, b) => a - b)).toEqual(rows.map(({ id }) => id).filter(passes));
      expect(rowsUpdated).toBe(expected.filter(({ text }) => text === 'new').length);
      expect(await sorted(table)).toEqual(expected);
    });

    test('a merge deletes, replaces and inserts all along a file', async () => {
      const table = await filled(options);
      const source = Array.from({ length: 600 }, (_, i) => ({ id: i * 100, text: 'new', part: 0 }));
      const result = await table.merge(source, {
        key: 'id',
        whenMatched: ({ id }) => (id % 200 ? 'delete' : 'update'),
      });
      expect(result).toMatchObject({ rowsUpdated: 250, rowsDeleted: 250, rowsInserted: 100 });
      const added = source.filter(({ id }) => id >= ROWS || id % 200 === 0);
      expect(await sorted(table)).toEqual([...rows.filter(({ id }) => id % 100), ...added].sort((a, b) => a.id - b.id));
    });

    test('a merge that deletes every row leaves no file', async () => {
      const table = await filled(options);
      const { snapshot, rowsDeleted } = await table.merge([], { key: 'id', whenNotMatchedBySource: 'delete' });
      expect([snapshot.operation, rowsDeleted, await table.scan().planFiles()]).toEqual(['delete', ROWS, []]);
    });
  },
);

test('rows that are changed while their file is rewritten keep their row ids', async () => {
  const table = await filled({ formatVersion: 3 });
  const before = await sorted(table, { selectedFields: ['id', '_row_id'] });
  await table.update('part = 0', { text: 'new' });
  expect(await sorted(table, { selectedFields: ['id', '_row_id'] })).toEqual(before);
});
