import { readFileSync, writeFileSync } from 'node:fs';
import { t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { readManifestList } from '../../src/engine/metadata/read-manifest-list.js';
import { manifestFileFields } from '../../src/engine/metadata/schemas.js';
import { writeAvro } from '../../src/formats/avro/container.js';
import { avroSchemaOf, recordWriter } from '../../src/formats/avro/encode.js';
import { ByteWriter } from '../../src/support/byte-writer.js';
import { commitRaw, rawFile } from '../support/raw-files.js';
import { column, newTable } from '../support/warehouse.js';

const ON_READ = { 'write.delete.mode': 'merge-on-read', 'write.update.mode': 'merge-on-read' };
const ids = (count) => Array.from({ length: count }, (_, id) => ({ id }));

function equalityDelete(table, rows, entry = {}) {
  const fields = Object.keys(rows[0]).map((name) => table.schema().findField(name));
  return rawFile(table, [rows], {
    fields,
    content: 'equality-deletes',
    equalityIds: fields.map(({ id }) => id),
    ...entry,
  });
}

describe.each([2, 3])('positions, in v%i', (formatVersion) => {
  test('are counted before the filter, and across row groups', async () => {
    const { table } = await newTable(
      { id: t.int() },
      { formatVersion, properties: { ...ON_READ, 'write.parquet.row-group-limit': 100 } },
    );
    await table.append(ids(200));
    await table.delete('id IN (5, 199)');
    expect(await column(table, 'id', { rowFilter: 'id IN (4, 5, 6)' })).toEqual([4, 6]);
    expect([
      (await column(table, 'id')).length,
      (await column(table, 'id', { rowFilter: 'id >= 100' })).at(-1),
    ]).toEqual([198, 198]);
    expect(await table.scan({ rowFilter: 'id > 197', selectedFields: ['_pos', '_deleted'] }).toArray()).toEqual([
      { _pos: 198n, _deleted: false },
      { _pos: 199n, _deleted: true },
    ]);
  });

  test('of two deletes end up in one live delete file, which goes with its data file', async () => {
    const { table } = await newTable({ id: t.int() }, { formatVersion, properties: ON_READ });
    await table.append(ids(5));
    for (const id of [1, 3]) await table.delete({ id });
    const [{ deleteFiles }] = await table.scan().planFiles();
    expect(deleteFiles.map(({ recordCount, fileFormat }) => [recordCount, fileFormat])).toEqual([
      [2, formatVersion === 3 ? 'PUFFIN' : 'PARQUET'],
    ]);
    expect([await column(table, 'id'), await table.scan().count()]).toEqual([[0, 2, 4], 3]);
    const { snapshot, rowsDeleted } = await table.delete('id IN (0, 2, 4)');
    expect([rowsDeleted, snapshot.summary['total-data-files'], snapshot.summary['total-delete-files']]).toEqual([
      3,
      '0',
      '0',
    ]);
  });
});

describe('an equality delete', () => {
  test('spares the rows of its own commit', async () => {
    const { table } = await newTable({ id: t.int(), v: t.string() });
    await table.append([{ id: 1, v: 'old' }]);
    await commitRaw(table, [await equalityDelete(table, [{ id: 1 }]), await rawFile(table, [[{ id: 1, v: 'new' }]])]);
    expect(await column(table, 'v')).toEqual(['new']);
  });

  test('removes nulls only by a null', async () => {
    const { table } = await newTable({ id: t.int(), status: t.string().optional() });
    await table.append([
      { id: 1, status: 'off' },
      { id: 2, status: null },
      { id: 3, status: 'on' },
    ]);
    await commitRaw(table, [await equalityDelete(table, [{ status: 'off' }])]);
    expect(await column(table, 'id')).toEqual([2, 3]);
    await commitRaw(table, [await equalityDelete(table, [{ status: null }])]);
    expect(await column(table, 'id')).toEqual([3]);
  });

  test('stays in its partition, unless its spec has none', async () => {
    const { table } = await newTable({ id: t.int(), p: t.string() }, { partitionBy: ['p'] });
    await table.append([
      { id: 1, p: 'a' },
      { id: 1, p: 'b' },
    ]);
    await commitRaw(table, [await equalityDelete(table, [{ id: 1 }], { partition: ['a'] })]);
    expect(await column(table, 'p')).toEqual(['b']);
    await table.updateSpec().removeField('p').commit();
    await commitRaw(table, [await equalityDelete(table, [{ id: 1 }])]);
    expect(await table.scan().count()).toBe(0);
  });

  test('applies when its key is not selected, or dropped, and is not undone by a rewrite', async () => {
    const { table } = await newTable({ k: t.int(), v: t.string() });
    await table.append([
      { k: 1, v: 'a' },
      { k: 2, v: 'b' },
      { k: 3, v: 'c' },
    ]);
    await commitRaw(table, [await equalityDelete(table, [{ k: 1 }])]);
    expect(await column(table, 'v', { selectedFields: ['v'] })).toEqual(['b', 'c']);
    await table.updateSchema().deleteColumn('k').commit();
    expect(await column(table, 'v')).toEqual(['b', 'c']);
    await table.delete({ v: 'c' });
    expect(await column(table, 'v')).toEqual(['b']);
  });
});

test('an upsert applies changes to and from null, and matches a null key', async () => {
  const { table } = await newTable({ k: t.string().optional(), v: t.int().optional() });
  await table.append([
    { k: 'a', v: null },
    { k: null, v: 1 },
  ]);
  for (const row of [
    { k: 'a', v: 7 },
    { k: 'a', v: null },
    { k: null, v: 2 },
  ]) {
    expect(await table.upsert([row], { key: 'k' })).toMatchObject({ rowsUpdated: 1, rowsInserted: 0 });
    expect(await table.scan({ rowFilter: { k: row.k } }).toArray()).toEqual([row]);
  }
  expect((await table.upsert([{ k: null, v: 2 }], { key: ['k', 'v'] })).snapshot).toBeUndefined();
});

test('an upsert rewrites only the files that hold a changed row', async () => {
  const { table } = await newTable({ id: t.int(), v: t.int() }, { identifierFields: ['id'] });
  for (const id of [1, 2, 3])
    await table.append([
      { id, v: 0 },
      { id: id + 10, v: 0 },
    ]);
  const { snapshot } = await table.upsert([
    { id: 1, v: 0 },
    { id: 2, v: 5 },
  ]);
  expect(snapshot.summary).toMatchObject({ operation: 'overwrite', 'deleted-data-files': '1', 'added-records': '2' });
});

test.each(['copy-on-write', 'merge-on-read'])(
  'a %s update keeps row ids, and advances only the changed row',
  async (mode) => {
    const { table } = await newTable({ id: t.int() }, { formatVersion: 3, properties: { 'write.update.mode': mode } });
    await table.append(ids(2));
    await table.update({ id: 0 }, { id: 9 });
    const rows = await table.scan({ selectedFields: ['*', '_row_id', '_last_updated_sequence_number'] }).toArray();
    expect(rows.map(Object.values).sort()).toEqual([
      [1, 1n, 1n],
      [9, 0n, 2n],
    ]);
  },
);

test('a v1 manifest list without counts is read, and counted on the way to v3', async () => {
  const { table } = await newTable({ id: t.int() }, { formatVersion: 1 });
  const snapshot = await table.append(ids(3));
  const [manifest] = await readManifestList(handleOf(table).state, snapshot);
  const [fields, records] = [manifestFileFields(1).filter(({ id }) => id >= 500 && id <= 504), new ByteWriter()];
  recordWriter(fields)(records, [manifest.manifestPath, manifest.manifestLength, 0, snapshot.snapshotId, null]);
  const header = { 'avro.schema': JSON.stringify(avroSchemaOf('manifest_file', fields)) };
  writeFileSync(new URL(snapshot.manifestList), await writeAvro(header, 'null', 1, records.finish()));
  expect(await column(table, 'id')).toEqual([0, 1, 2]);
  await table.upgradeFormatVersion(3);
  await table.append(ids(2));
  expect(await column(table, '_row_id', { selectedFields: ['_row_id'] })).toEqual([0n, 1n, 2n, 3n, 4n]);
  expect(readFileSync(new URL(table.metadataLocation), 'utf8')).toContain('"next-row-id":5');
});

test.each([
  [{ fileFormat: 'ORC' }, /ORC file/],
  [{ keyMetadata: Uint8Array.of(1) }, /encrypted/],
  [{ recordCount: 2 }, /has 1 rows, where its manifest says 2/],
])('a data file with %o is refused by name', async (entry, message) => {
  const { table } = await newTable({ id: t.int() });
  await commitRaw(table, [await rawFile(table, [ids(1)], entry)]);
  await expect(table.scan().toArray()).rejects.toThrow(message);
});
