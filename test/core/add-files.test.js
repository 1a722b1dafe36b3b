import { existsSync } from 'node:fs';
import { schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { rawFile } from '../support/raw-files.js';
import { column, newTable, temporaryFolder } from '../support/warehouse.js';

/** A Parquet file without field ids, outside the table. */
async function foreignFile(table, columns, groups, { name = 'part.parquet', ...options } = {}) {
  const fields = schema(columns).fields.map((field) => ({ ...field, id: -1 }));
  return (await rawFile(table, groups, { fields, path: `${temporaryFolder()}/${name}`, ...options })).filePath;
}

test('a file without ids is matched by name, also after a rename, and cannot be added twice', async () => {
  const { table } = await newTable({ id: t.long(), v: t.string().optional() }, { partitionBy: ['bucket(4, id)'] });
  const path = await foreignFile(table, { v: t.string(), id: t.int().optional() }, [[{ id: 34, v: 'a' }]]);
  await table.addFiles([path]);
  await table.updateSchema().renameColumn('v', 'w').commit();
  expect(await table.scan({ rowFilter: { id: 34 } }).toArray()).toEqual([{ id: 34n, w: 'a' }]);
  expect((await table.scan().planFiles())[0].file.partition).toEqual([2017239379 % 4]);
  await expect(table.addFiles([`file://${path}`])).rejects.toThrow(/already in db\.t/);
  expect(existsSync(path)).toBe(true);
});

test('a partition column that the file lacks comes from its path', async () => {
  const { table } = await newTable({ id: t.int(), p: t.string() }, { partitionBy: ['p'] });
  await table.addFiles([await foreignFile(table, { id: t.int() }, [[{ id: 1 }]], { name: 'p=a%2Fb/part.parquet' })]);
  expect(await table.scan({ rowFilter: "p = 'a/b'" }).toArray()).toEqual([{ id: 1, p: 'a/b' }]);
});

test('bounds are left out where a row group has none', async () => {
  const { table } = await newTable({ s: t.string() });
  const editGroup = (group, index) => {
    const [chunk] = group.chunks;
    return index === 0
      ? group
      : { ...group, chunks: [{ ...chunk, columnIndex: undefined, summary: { ...chunk.summary, lower: undefined } }] };
  };
  const long = 'z'.repeat(5000);
  const { filePath } = await rawFile(table, [[{ s: 'a' }, { s: 'b' }], [{ s: long }]], { editGroup });
  await table.addFiles([filePath]);
  expect(await column(table, 's', { rowFilter: "s >= 'z'" })).toEqual([long]);
});

test.each([
  [{ id: t.string() }, [{ id: 'a' }], /"id" is a string, not a int/],
  [{ id: t.long() }, [{ id: 1 }], /"id" is a long, not a int/],
  [{ id: t.int(), extra: t.int() }, [{ id: 1, extra: 1 }], /no column like its "extra"/],
  [{ at: t.timestamp() }, [{ at: new Date(0) }], /lacks "id"/],
  [{ id: t.int(), at: t.timestampNs() }, [{ id: 1, at: new Date(0) }], /timestamp_ns, not a timestamp/],
  [{ id: t.int().optional() }, [{ id: null }], /nulls in the required column "id"/],
  [{ id: t.int() }, [{ id: 1 }, { id: 2 }], /more than one partition/],
])('misfit %# is refused', async (columns, rows, message) => {
  const { table } = await newTable({ id: t.int(), at: t.timestamp().optional() }, { partitionBy: ['id'] });
  await expect(table.addFiles([await foreignFile(table, columns, [rows])])).rejects.toThrow(message);
  expect(table.snapshots()).toEqual([]);
});

test("a file with another table's ids is refused", async () => {
  const { table } = await newTable({ a: t.int(), b: t.int() });
  const { filePath } = await rawFile(table, [[{ b: 1, a: 2 }]], { fields: schema({ b: t.int(), a: t.int() }).fields });
  await expect(table.addFiles([filePath])).rejects.toThrow(/"b" has field id 1, which is "a"/);
});

test("a name that is used again does not hand an added file's values to the new column", async () => {
  const columns = { kept: t.string().optional(), gone: t.string().optional() };
  const { table } = await newTable(columns);
  const first = await table.addFiles([await foreignFile(table, columns, [[{ kept: 'k', gone: 'g' }]])]);
  await table.updateSchema().renameColumn('kept', 'renamed').deleteColumn('gone').commit();
  await table.updateSchema().addColumn('kept', columns.kept).addColumn('gone', columns.gone).commit();
  expect(await table.scan().toArray()).toEqual([{ renamed: 'k', kept: null, gone: null }]);
  expect(await table.scan({ snapshotId: first.snapshotId }).toArray()).toEqual([{ kept: 'k', gone: 'g' }]);
  const later = await foreignFile(table, columns, [[{ kept: 'new' }]], { name: 'later.parquet' });
  await expect(table.addFiles([later])).rejects.toThrow('"kept" is another column');
});
