import { copyFileSync, existsSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { StorageError } from 'icecore';
import { describe, expect, test } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { handleOf } from '../../src/api/internals.js';
import { column, filesIn, newCatalog } from '../support/warehouse.js';
import { dataFilesIn, EVERYTHING, folderOf, range, rowsOf, tableOf } from './support.js';

const SHORT_LOG = { properties: { 'write.metadata.previous-versions-max': 2 } };
const idsIn = async (catalog, name = 'db.t') => column(await catalog.loadTable(name), 'id');
const dataPaths = (table) => dataFilesIn(table).map((path) => join(folderOf(table), path));

function age(table) {
  for (const path of filesIn(folderOf(table))) utimesSync(join(folderOf(table), path), 1, 1);
}

/** The same table in two catalogs. */
async function twins() {
  const first = await tableOf([[1], [2]], SHORT_LOG);
  const { catalog } = await newCatalog();
  return [first, { catalog, table: await catalog.registerTable('db.t', first.table.metadataLocation) }];
}

const JOBS = {
  async appends({ table }) {
    for (const id of range(5, 10)) await table.append(rowsOf(id));
  },
  purge: ({ catalog }) => expect(catalog.dropTable('db.t', { purge: true })).rejects.toThrow(/another catalog/),
  async expiry({ table }) {
    for (const id of [10, 11]) await table.overwrite(rowsOf(id));
    const { files, kept } = await table.maintenance.expireSnapshots(EVERYTHING);
    expect(files.filter(({ kind }) => kind === 'data')).toHaveLength(1);
    expect(kept[0].reason).toMatch(/another catalog/);
  },
  erase: async ({ table }) => expect((await table.maintenance.erase({ id: 1 })).ok).toBe(false),
  async maintain({ table }) {
    for (const id of range(4, 10)) await table.overwrite(rowsOf(id));
    await table.maintenance.expireSnapshots(EVERYTHING);
    age(table);
    await table.maintenance.maintain();
    await table.maintenance.removeOrphanFiles(EVERYTHING);
  },
};

describe.each([
  ['the original', 0],
  ['the registered one', 1],
])('of a table in two catalogs, %s', (_, worker) => {
  const cases = Object.keys(JOBS).flatMap((job) => [0, 1, 4].map((commits) => [job, commits]));
  test.each(cases)('leaves the other whole: %s, after %i commits there', async (job, commits) => {
    const both = await twins();
    const other = both[1 - worker];
    for (const id of range(commits, 3)) await other.table.append(rowsOf(id));
    await JOBS[job](both[worker]);
    expect(await idsIn(other.catalog)).toEqual(range(2 + commits, 1));
    expect((await other.table.verify()).problems).toEqual([]);
  });
});

test('a table that left its first catalog is wholly the second one’s', async () => {
  const [first, { catalog, table }] = await twins();
  await first.catalog.dropTable('db.t');
  expect((await table.maintenance.erase({ id: 1 })).ok).toBe(true);
  await catalog.dropTable('db.t', { purge: true });
  expect(filesIn(folderOf(table))).toEqual([]);
});

test('a table whose first catalog is lost is taken over', async () => {
  const [first, { catalog, table }] = await twins();
  for (const id of [3, 4]) await first.table.append(rowsOf(id));
  await table.overwrite(rowsOf(5));
  await table.maintenance.removeOrphanFiles({ takeOver: true });
  expect((await table.maintenance.expireSnapshots(EVERYTHING)).kept).toEqual([]);
  await table.maintenance.removeOrphanFiles(EVERYTHING);
  expect(dataFilesIn(table)).toHaveLength(1);
  await catalog.dropTable('db.t', { purge: true });
  expect(filesIn(folderOf(table))).toEqual([]);
});

test('a catalog that left no claim shows itself by its commits', async () => {
  const [first, second] = await twins();
  rmSync(join(folderOf(first.table), 'metadata', '.claims'), { recursive: true });
  await first.table.append(rowsOf(3));
  await JOBS.purge(second);
  for (const id of [10, 11]) await second.table.append(rowsOf(id));
  age(first.table);
  await second.table.maintenance.maintain();
  expect(await idsIn(first.catalog)).toEqual([1, 2, 3]);
  await first.table.append(rowsOf(4));
  await second.table.maintenance.expireSnapshots(EVERYTHING);
  await second.table.maintenance.removeOrphanFiles(EVERYTHING);
  expect(await idsIn(first.catalog)).toEqual([1, 2, 3, 4]);
  await JOBS.appends(second);
  await second.table.maintenance.maintain();
  expect(await idsIn(first.catalog)).toEqual([1, 2, 3, 4]);
});

test('one catalog refuses a second name for a table, or for its folder', async () => {
  const { table, catalog, warehouse } = await tableOf([[1]]);
  await catalog.createNamespace('other.deep');
  await catalog.renameTable('db.t', 'other.deep.t');
  const before = filesIn(warehouse);
  await expect(catalog.registerTable('db.b', table.metadataLocation)).rejects.toThrow(
    /other.deep.t .* same table UUID/,
  );
  expect(filesIn(warehouse)).toEqual(before);
  await catalog.dropTable('other.deep.t');
  await catalog.createTable('db.t', { schema: table.schema() });
  await expect(catalog.registerTable('db.b', table.metadataLocation)).rejects.toThrow(/same location/);
});

test('a second name that another client made is not purged', async () => {
  const { table, catalog } = await tableOf([[1]]);
  await backendOf(catalog).home.tables.add({ namespace: ['db'], name: 'b' }, handleOf(table).state);
  await expect(catalog.dropTable('db.b', { purge: true })).rejects.toThrow(/another name/);
  expect(await idsIn(catalog)).toEqual([1]);
});

describe.each([
  ['the lender', 0],
  ['the borrower', 1],
])('after addFiles of another table’s files, %s', (_, worker) => {
  test.each(['purge', 'expiry', 'erase'])('leaves the other whole: %s', async (job) => {
    const both = [await tableOf([[1], [2]]), await tableOf([])];
    await both[1].table.addFiles(dataPaths(both[0].table));
    const { table, catalog } = both[worker];
    if (job === 'purge') await catalog.dropTable('db.t', { purge: true });
    else if (job === 'erase') await JOBS.erase({ table });
    else await JOBS.maintain({ table });
    expect(await idsIn(both[1 - worker].catalog)).toEqual([1, 2]);
  });
});

test('files of a table that cannot be told are not added', async () => {
  const lender = await tableOf([[1]]);
  const { table } = await tableOf([]);
  const { io } = handleOf(table).state;
  const { write } = io;
  io.write = (location, bytes) =>
    location.includes(lender.warehouse) ? Promise.reject(new StorageError('Denied.')) : write.call(io, location, bytes);
  await expect(table.addFiles(dataPaths(lender.table))).rejects.toThrow(/cannot be told to spare it: Denied/);
  expect(table.snapshots()).toEqual([]);
});

test.each(['data/mine.parquet', 'mine.parquet'])('no job deletes the added file %s', async (name) => {
  const { table, catalog } = await tableOf([[1]]);
  const path = join(folderOf(table), name);
  copyFileSync(dataPaths((await tableOf([[2]])).table)[0], path);
  await table.addFiles([path]);
  await table.maintenance.compact();
  expect((await table.maintenance.expireSnapshots(EVERYTHING)).kept).toMatchObject([{ location: `file://${path}` }]);
  await table.maintenance.removeOrphanFiles(EVERYTHING);
  expect((await table.maintenance.erase({ id: 2 })).remaining).toEqual([expect.stringContaining(path)]);
  await table.addFiles([path]);
  await catalog.dropTable('db.t', { purge: true });
  expect(existsSync(path)).toBe(true);
});
