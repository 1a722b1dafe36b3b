import { copyFileSync, existsSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openTable, StorageError } from 'icecore';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { ORPHANS_REMOVED_BEFORE, writeStartOf } from '../../src/spec/file-id.js';
import { localPath } from '../../src/storage/locations.js';
import { column, filesIn } from '../support/warehouse.js';
import {
  attachStatistics,
  dataFilesIn,
  daysAgo,
  EVERYTHING,
  folderOf,
  raceWith,
  range,
  rowsOf,
  tableOf,
} from './support.js';

const DAY_MS = 86_400_000;
const PILING = { 'write.metadata.previous-versions-max': 2, 'write.metadata.delete-after-commit.enabled': false };
const metadataFilesIn = (table) => filesIn(folderOf(table)).filter((path) => path.endsWith('.metadata.json'));

function setAge(location, days) {
  const time = new Date(Date.now() - days * DAY_MS);
  utimesSync(localPath(location), time, time);
  return localPath(location);
}

function userFile(table, name, days) {
  const path = join(folderOf(table), name);
  copyFileSync(join(folderOf(table), dataFilesIn(table)[0]), path);
  return setAge(path, days);
}

test('maintain deletes its own orphans, remove-orphans the others, and neither what is older than the table', async () => {
  const { table } = await daysAgo(9, () => tableOf([[1]]));
  const own = setAge((await daysAgo(4, () => table.writeFiles(rowsOf(2)))).filePaths[0], 4);
  const paths = [own, userFile(table, 'data/newer.parquet', 4), userFile(table, 'data/older.parquet', 10)];
  const { kept } = (await table.maintenance.maintain()).removeOrphanFiles;
  expect(paths.map(existsSync)).toEqual([false, true, true]);
  expect(kept.map(({ reason }) => reason).sort()).toEqual([
    'it is older than the table',
    expect.stringContaining('remove-orphans'),
  ]);
  expect((await table.maintenance.erase({ id: 1 })).remaining).toHaveLength(2);
  await table.maintenance.removeOrphanFiles(EVERYTHING);
  expect(paths.map(existsSync)).toEqual([false, false, true]);
});

test('a removal is announced only for a write’s files, up to now, and never lowered', async () => {
  const { table } = await tableOf([[1]]);
  const announced = () => Number(table.properties()[ORPHANS_REMOVED_BEFORE]);
  userFile(table, 'data/other.parquet', 0);
  expect((await table.maintenance.removeOrphanFiles(EVERYTHING)).filesDeleted).toBe(1);
  const [path] = (await table.writeFiles(rowsOf(2))).filePaths;
  await table.maintenance.removeOrphanFiles({ ...EVERYTHING, dryRun: true });
  expect(announced()).toBeNaN();
  await table.maintenance.removeOrphanFiles({ olderThan: new Date(Date.now() + DAY_MS) });
  const first = announced();
  expect(first).toBeGreaterThan(writeStartOf(path, table.metadata.tableUuid));
  expect(first).toBeLessThanOrEqual(Date.now());
  setAge((await daysAgo(4, () => table.writeFiles(rowsOf(3)))).filePaths[0], 4);
  expect((await table.maintenance.removeOrphanFiles()).filesDeleted).toBe(1);
  expect(announced()).toBe(first);
});

test('a write that commits just before the announcement keeps its files', async () => {
  const { table, reload } = await tableOf([[1]]);
  const written = await table.writeFiles(rowsOf(2));
  raceWith(table, async () => (await reload()).commitFiles([written]));
  expect((await table.maintenance.removeOrphanFiles(EVERYTHING)).filesDeleted).toBe(0);
  expect(await column(table, 'id')).toEqual([1, 2]);
});

test('erase takes no bookkeeping for a trace', async () => {
  const { table } = await tableOf([[1]], { properties: { 'icecore.idempotency-keys.0': 'aa/p1+bb' } });
  expect((await table.maintenance.erase({ part: 'p1' })).remaining).toEqual([]);
});

test.each([true, false])(
  'health counts old metadata files, and maintain clears them (marked: %s)',
  async (isMarked) => {
    const { table } = await tableOf([[1]], { properties: PILING });
    for (const n of range(8)) await table.setProperties({ n });
    const [first, ...others] = metadataFilesIn(table).map((path) => join(folderOf(table), path));
    for (const [i, path] of (isMarked ? [] : others.slice(0, 4)).entries())
      renameSync(path, join(folderOf(table), 'metadata', `0000${i + 1}-${crypto.randomUUID()}.metadata.json`));
    const report = await table.maintenance.health();
    expect(report.metadataFiles).toMatchObject({ count: 10, old: 7 });
    expect(report.checks.at(-1).command).toBe('icecore maintain');
    expect((await table.maintenance.maintain()).removeOrphanFiles.bytesDeleted).toBe(report.metadataFiles.oldBytes);
    expect(metadataFilesIn(table)).toHaveLength(3);
    await expect(openTable(first)).rejects.toThrow(/later versions.*delete-after-commit/);
  },
);

test('a table whose UUID has no time remembers its age when its first metadata file goes', async () => {
  const made = await daysAgo(9, () => tableOf([], { properties: PILING }));
  const path = localPath(made.table.metadataLocation);
  writeFileSync(path, readFileSync(path, 'utf8').replace(made.table.metadata.tableUuid, crypto.randomUUID()));
  const table = await made.reload();
  for (const id of range(4)) await table.append(rowsOf(id));
  await table.maintenance.maintain();
  const paths = [userFile(table, 'data/newer.parquet', 4), userFile(table, 'data/older.parquet', 10)];
  await table.maintenance.removeOrphanFiles();
  expect([path, ...paths].map(existsSync)).toEqual([false, false, true]);
});

test('every job goes by the metadata file, whatever the catalog leaves out', async () => {
  const { table } = await tableOf([[1]]);
  const paths = await attachStatistics(table);
  const { store } = handleOf(table);
  const { load } = store;
  store.load = async (known) => {
    const state = await load({ ...known, metadataLocation: '' });
    return { ...state, metadata: { ...state.metadata, statistics: [], partitionStatistics: [], metadataLog: [] } };
  };
  expect((await table.maintenance.removeOrphanFiles(EVERYTHING)).filesDeleted).toBe(0);
  expect((await table.maintenance.maintain()).removeOrphanFiles.filesDeleted).toBe(0);
  const { files } = await table.maintenance.erase({ id: 1 }, { dryRun: true });
  expect(files.filter(({ kind }) => kind === 'statistics').map(({ location }) => location)).toEqual(paths);
});

test.each([
  ['is set not to delete', (io) => Object.assign(io, { deleteRefusal: () => 'Denied.' })],
  ['refuses to delete', (io) => Object.assign(io, { delete: () => Promise.reject(new StorageError('Denied.')) })],
  [
    'refuses to list',
    (io) => {
      io.list = () => {
        throw new StorageError('Denied.');
      };
    },
  ],
])('where the store %s, jobs commit and say what stayed', async (_, restrict) => {
  const { table } = await tableOf([[1]]);
  await table.overwrite(rowsOf(2));
  restrict(handleOf(table).state.io);
  const report = await table.maintenance.expireSnapshots(EVERYTHING);
  expect(report).toMatchObject({ commitsExpired: 1, filesDeleted: 0, bytesDeleted: 0, files: [] });
  expect(report.kept.filter(({ location }) => location.endsWith('.parquet'))).toMatchObject([
    { reason: expect.stringMatching(/Denied$/) },
  ]);
  expect((await table.maintenance.maintain()).removeOrphanFiles.filesDeleted).toBe(0);
  expect((await table.maintenance.health()).dataFiles.count).toBe(1);
  expect(await table.maintenance.erase({ id: 2 })).toMatchObject({ ok: false, filesDeleted: 0 });
  expect(dataFilesIn(table)).toHaveLength(2);
});

test('a delete that fails halfway counts only what went', async () => {
  const { table } = await tableOf([[1], [2]]);
  await table.overwrite(rowsOf(3));
  handleOf(table).state.io.delete = async ([first]) => {
    rmSync(localPath(first));
    throw new StorageError('Denied.');
  };
  const { files, kept } = await table.maintenance.expireSnapshots(EVERYTHING);
  expect(files.map(({ location }) => existsSync(localPath(location)))).toEqual([false]);
  expect(new Set(kept.map(({ location }) => existsSync(localPath(location))))).toEqual(new Set([true]));
});
