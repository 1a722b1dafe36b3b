import { existsSync, mkdirSync, renameSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { column, filesIn, temporaryFolder } from '../support/warehouse.js';
import { daysAgo, EVERYTHING, folderOf, rowsOf, tableOf } from './support.js';

function stray(folder, name, ageDays = 4) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, 'stray');
  const time = new Date(Date.now() - ageDays * 86_400_000);
  utimesSync(path, time, time);
  return path;
}

test('only old files of the kinds that a table has are deleted', async () => {
  const { table } = await daysAgo(9, () => tableOf([[1]]));
  const folder = folderOf(table);
  const going = ['data/a.parquet', 'data/_x=1/b.tmp', 'metadata/00009-torn.metadata.json'].map((name) =>
    stray(folder, name),
  );
  const staying = [
    stray(folder, 'data/young.parquet', 2),
    ...['notes.txt', 'data/.hidden', 'metadata/version-hint.text', '../t2/data/c.parquet'].map((name) =>
      stray(folder, name),
    ),
  ];
  expect(await table.maintenance.removeOrphanFiles({ dryRun: true })).toMatchObject({
    filesDeleted: 3,
    bytesDeleted: 15,
  });
  expect(going.filter(existsSync)).toEqual(going);
  await table.maintenance.removeOrphanFiles();
  expect([...going, ...staying].filter(existsSync)).toEqual(staying);
  expect(await column(table, 'id')).toEqual([1]);
});

test('a renamed table and a new one of its old name leave each other alone', async () => {
  const { table, catalog } = await tableOf([[1]]);
  const renamed = await catalog.renameTable('db.t', 'db.old');
  const fresh = await catalog.createTable('db.t', { schema: table.schema(), location: table.location() });
  await fresh.append(rowsOf(1, 2));
  const orphan = stray(folderOf(fresh), 'data/a.parquet', 0);
  for (const each of [fresh, renamed])
    expect((await each.maintenance.removeOrphanFiles(EVERYTHING)).kept).toHaveLength(1);
  expect((await fresh.maintenance.erase({ id: 1 })).ok).toBe(true);
  expect(existsSync(orphan)).toBe(false);
  expect([await column(renamed, 'id'), await column(fresh, 'id')]).toEqual([[1], [2]]);
});

test('it stops where a live file may be listed under another name', async () => {
  const { table, warehouse } = await tableOf([[1]]);
  const real = join(warehouse, 'real');
  renameSync(folderOf(table), real);
  symlinkSync(real, folderOf(table));
  await handleOf(table).commit({ apply: (draft) => draft.stage([{ action: 'set-location', location: real }]) });
  const before = filesIn(real);
  await expect(table.maintenance.removeOrphanFiles(EVERYTHING)).rejects.toThrow(/not certain/);
  expect(filesIn(real)).toEqual(before);
});

test('a data folder elsewhere, which other tables may share, is searched only when named', async () => {
  const location = temporaryFolder();
  const { table, warehouse } = await daysAgo(9, () => tableOf([[1]], { properties: { 'write.data.path': location } }));
  stray(location, 'a.parquet');
  expect((await table.maintenance.removeOrphanFiles()).filesDeleted).toBe(0);
  expect((await table.maintenance.erase({ id: 7 })).filesDeleted).toBe(0);
  expect((await table.maintenance.removeOrphanFiles({ location })).filesDeleted).toBe(1);
  await expect(table.maintenance.removeOrphanFiles({ location: warehouse })).rejects.toThrow(/none of the folders/);
});
