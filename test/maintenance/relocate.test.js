import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { loadCatalog } from 'icecore';
import { expect, onTestFinished, test } from 'vitest';
import { localPath } from '../../src/storage/locations.js';
import { commitEqualityDeletes } from '../support/equality-deletes.js';
import { column, filesIn, newCatalog, temporaryFolder } from '../support/warehouse.js';
import {
  dataFilesIn,
  EVERYTHING,
  expectOnlyReachableFiles,
  folderOf,
  MERGE_ON_READ,
  rowsOf,
  tableOf,
} from './support.js';

async function catalogAt(warehouse) {
  const catalog = await loadCatalog('test', { warehouse });
  onTestFinished(() => catalog.close());
  return catalog;
}

async function copyOf(warehouse) {
  const folder = join(temporaryFolder(), 'a longer name');
  cpSync(warehouse, folder, { recursive: true });
  return { folder, copy: await catalogAt(folder) };
}

const everySnapshot = (table) =>
  Promise.all(
    table.snapshots().map(async ({ snapshotId, timestampMs }) => {
      const rows = await table.scan({ snapshotId, selectedFields: ['id', '_row_id'] }).toArray();
      return { snapshotId, timestampMs, rows: rows.sort((a, b) => a.id - b.id) };
    }),
  );

test('a copied warehouse refuses to change the original, until it is relocated', async () => {
  const { table: original, warehouse } = await tableOf([[1], [2]]);
  const { copy } = await copyOf(warehouse);
  const table = await copy.loadTable('db.t');
  const before = filesIn(warehouse);
  for (const change of [
    () => table.append(rowsOf(3)),
    () => table.setProperties({ a: 'b' }),
    () => table.maintenance.compact(),
    () => table.maintenance.expireSnapshots(EVERYTHING),
    () => table.maintenance.removeOrphanFiles(EVERYTHING),
    () => table.maintenance.erase({ id: 1 }),
    () => copy.dropTable('db.t', { purge: true }),
  ])
    await expect(change()).rejects.toThrow(/icecore relocate db\.t/);
  await copy.relocateTable('db.t');
  await table.append(rowsOf(3));
  await table.maintenance.erase({ id: 1 });
  expect([await column(table, 'id'), await column(original, 'id')]).toEqual([
    [2, 3],
    [1, 2],
  ]);
  await copy.dropTable('db.t', { purge: true });
  expect(filesIn(warehouse)).toEqual(before);
});

test('a moved warehouse keeps its history, through every format version and kind of delete', async () => {
  const { table, warehouse } = await tableOf(
    [
      [1, 2, 3, 4],
      [5, 6, 7],
    ],
    { formatVersion: 1, properties: MERGE_ON_READ },
  );
  await table.upgradeFormatVersion(2);
  await table.delete('id in (1, 5)');
  await commitEqualityDeletes(table, [{ id: 2 }]);
  await table.upgradeFormatVersion(3);
  await table.append(rowsOf(8, 9));
  await table.delete('id in (3, 8)');
  const expected = await everySnapshot(table);
  const { copy, folder } = await copyOf(warehouse);
  rmSync(folderOf(table), { recursive: true });

  const tableFiles = () => filesIn(folder).filter((file) => file !== 'catalog.db-journal');
  const before = tableFiles();
  const { filesWritten } = await copy.relocateTable('db.t', { dryRun: true });
  expect(tableFiles()).toEqual(before);
  await copy.relocateTable('db.t');
  expect(tableFiles()).toHaveLength(before.length + filesWritten);
  expect((await copy.relocateTable('db.t')).filesWritten).toBe(0);
  const moved = await copy.loadTable('db.t');
  await moved.maintenance.removeOrphanFiles(EVERYTHING);
  expect(await everySnapshot(moved)).toEqual(expected);
  await expectOnlyReachableFiles(moved);
});

test('a copied table folder joins another catalog, or is mended after it was registered', async () => {
  const { table } = await tableOf([[1]]);
  const { catalog, warehouse } = await newCatalog();
  const copyTo = (name) => {
    cpSync(folderOf(table), join(warehouse, name), { recursive: true });
    return join(warehouse, name, relative(folderOf(table), localPath(table.metadataLocation)));
  };
  await expect((await catalog.registerTable('db.b', copyTo('b'))).append(rowsOf(2))).rejects.toThrow(/is a copy/);
  await catalog.relocateTable('db.b');
  const metadataLocation = copyTo('a');
  await catalog.relocateTable('db.a', { metadataLocation });
  await expect(catalog.relocateTable('db.c', { metadataLocation })).rejects.toThrow(/db.a is another name/);
  for (const name of ['a', 'b']) {
    const copy = await catalog.loadTable(`db.${name}`);
    await copy.append(rowsOf(2));
    expect([folderOf(copy), await column(copy, 'id')]).toEqual([join(warehouse, name), [1, 2]]);
  }
});

test('a copy that lacks a file, or a wrong prefix, changes nothing', async () => {
  const { table, warehouse } = await tableOf([[1]]);
  const { copy, folder } = await copyOf(warehouse);
  rmSync(join(folder, relative(warehouse, folderOf(table)), dataFilesIn(table)[0]));
  const before = filesIn(folder);
  await expect(copy.relocateTable('db.t')).rejects.toThrow(/Copy all of its files/);
  await expect(copy.relocateTable('db.t', { from: join(folder, 'other'), to: folder })).rejects.toThrow(
    /records its place/,
  );
  expect(filesIn(folder)).toEqual(before);
});

test('a link to the warehouse, and a table outside it, are no copies', async () => {
  const { table, catalog, warehouse } = await tableOf([[1]]);
  const link = join(temporaryFolder(), 'link');
  symlinkSync(warehouse, link);
  await (await (await catalogAt(link)).loadTable('db.t')).append(rowsOf(2));
  const outside = await catalog.createTable('db.u', { schema: table.schema(), location: temporaryFolder() });
  await outside.append(rowsOf(3));
  expect([await column(await table.refresh(), 'id'), await column(outside, 'id')]).toEqual([[1, 2], [3]]);
});
