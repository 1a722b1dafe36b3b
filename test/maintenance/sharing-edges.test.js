// Sharing and ownership where a table has moved its folders, or where no claim was ever left.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { loadCatalog } from 'icecore';
import { serve } from 'icecore/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { handleOf } from '../../src/api/internals.js';
import { localPath } from '../../src/storage/locations.js';
import { column, filesIn, newCatalog } from '../support/warehouse.js';
import { daysAgo, EVERYTHING, folderOf, range, rowsOf, tableOf } from './support.js';

const SHORT_LOG = { 'write.metadata.previous-versions-max': 2 };
const idsIn = async (catalog, name = 'db.t') => column(await catalog.loadTable(name), 'id');
const pathsOf = async (table) => (await table.scan().planFiles()).map(({ file }) => localPath(file.filePath));
const elsewhere = async () => join((await newCatalog()).warehouse, 'elsewhere');

function age(folder) {
  const time = new Date(Date.now() - 4 * 86_400_000);
  for (const path of filesIn(folder)) utimesSync(join(folder, path), time, time);
}

function copy(from, to) {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to);
  return to;
}

describe('claims outlive a move', () => {
  test('of the metadata, in a second catalog', async () => {
    const first = await daysAgo(9, () => tableOf([[1], [2]]));
    const { catalog } = await newCatalog();
    const table = await catalog.registerTable('db.t', first.table.metadataLocation);
    await table.setProperties({ 'write.metadata.path': await elsewhere() });
    await table.overwrite(rowsOf(3));
    await expect(catalog.dropTable('db.t', { purge: true })).rejects.toThrow(/another catalog/);
    const { kept } = await table.maintenance.expireSnapshots(EVERYTHING);
    expect(kept[0].reason).not.toContain('--');
    age(folderOf(table));
    await first.table.maintenance.maintain();
    await first.table.maintenance.removeOrphanFiles();
    expect(await idsIn(first.catalog)).toEqual([1, 2]);
    expect(await idsIn(catalog)).toEqual([3]);
  });

  test.each(['metadata', 'location'])('of a lender’s %s', async (moved) => {
    const { table } = await tableOf([[1], [2]]);
    const borrower = await tableOf([]);
    await borrower.table.addFiles(await pathsOf(table));
    const location = await elsewhere();
    await table.setProperties({ 'write.data.path': `${table.location()}/data` });
    if (moved === 'metadata') await table.setProperties({ 'write.metadata.path': location });
    else await handleOf(table).commit({ apply: (draft) => draft.stage([{ action: 'set-location', location }]) });
    await table.maintenance.compact();
    await table.maintenance.expireSnapshots(EVERYTHING);
    expect(await idsIn(borrower.catalog)).toEqual([1, 2]);
  });
});

test.each(['write.data.path', 'write.metadata.path'])('files of a table with %s are not added', async (key) => {
  const lender = await tableOf([[1]], { properties: { [key]: await elsewhere() } });
  const { table } = await tableOf([]);
  const [path] = await pathsOf(lender.table);
  const unmarked = copy(path, join(dirname(path), `00000-0-${crypto.randomUUID()}.parquet`));
  for (const each of [path, unmarked]) await expect(table.addFiles([each])).rejects.toThrow(/cannot be told/);
  expect(table.snapshots()).toEqual([]);
  await table.addFiles([copy(path, join(dirname(path), 'mine.parquet'))]);
  expect(await column(table, 'id')).toEqual([1]);
});

describe('two names that an earlier release gave to one table', () => {
  async function twoNames(properties) {
    const { table, catalog } = await daysAgo(9, () => tableOf([[1], [2]], { properties }));
    const { state } = handleOf(table);
    const path = localPath(state.metadataLocation);
    const metadataLocation = `file://${dirname(path)}/00002-${crypto.randomUUID()}.metadata.json`;
    const text = readFileSync(path, 'utf8').replace(/("table-uuid": ?")[^"]+/, `$1${crypto.randomUUID()}`);
    writeFileSync(localPath(metadataLocation), text);
    rmSync(path);
    const { tables } = backendOf(catalog).home;
    await tables.remove({ namespace: ['db'], name: 't' });
    for (const name of ['prod', 'copy']) await tables.add({ namespace: ['db'], name }, { ...state, metadataLocation });
    return { catalog, table: await catalog.loadTable('db.copy') };
  }

  test.each([true, false])('survive commits and jobs (delete after commit: %s)', async (deletes) => {
    const { catalog, table } = await twoNames({ ...SHORT_LOG, 'write.metadata.delete-after-commit.enabled': deletes });
    for (const id of range(5)) await table.overwrite(rowsOf(id));
    age(folderOf(table));
    const { maintenance } = table;
    expect((await maintenance.maintain()).removeOrphanFiles.kept[0].reason).toMatch(/db.prod is another name/);
    await expect(maintenance.expireSnapshots(EVERYTHING)).rejects.toThrow(/another name/);
    await expect(maintenance.removeOrphanFiles(EVERYTHING)).rejects.toThrow(/another name/);
    await expect(maintenance.erase({ id: 1 })).rejects.toThrow(/another name/);
    expect(await idsIn(catalog, 'db.prod')).toEqual([1, 2]);
    await catalog.dropTable('db.prod');
    expect((await maintenance.expireSnapshots(EVERYTHING)).commitsExpired).toBe(6);
  });

  test('survive a server’s client', async () => {
    const { catalog } = await twoNames();
    const server = await serve(catalog, { port: 0 });
    const client = await loadCatalog('rest', { type: 'rest', uri: server.url, token: server.token });
    onTestFinished(() => client.close().then(() => server.close()));
    const table = await client.loadTable('db.copy');
    await table.overwrite(rowsOf(3));
    await expect(table.maintenance.expireSnapshots(EVERYTHING)).rejects.toThrow(/another name/);
    expect(await idsIn(catalog, 'db.prod')).toEqual([1, 2]);
  });

  test('count as one catalog when one is dropped', async () => {
    const { catalog, table } = await twoNames();
    await catalog.dropTable('db.prod');
    const second = (await newCatalog()).catalog;
    await second.registerTable('db.t', table.metadataLocation);
    await expect(second.dropTable('db.t', { purge: true })).rejects.toThrow(/another catalog/);
  });

  test('are not looked for by ordinary commits', async () => {
    const { table, catalog } = await tableOf([], { properties: SHORT_LOG });
    const list = vi.spyOn(backendOf(catalog).home.tables, 'list');
    for (const id of range(5)) await table.append(rowsOf(id));
    expect(list).not.toHaveBeenCalled();
  });
});

test('of registrations that race, one wins, and the table is wholly its own', async () => {
  const { table, catalog } = await tableOf([[1]]);
  await catalog.dropTable('db.t');
  await Promise.allSettled(range(4).map((n) => catalog.registerTable(`db.t${n}`, table.metadataLocation)));
  const names = await backendOf(catalog).listTables(['db']);
  expect(names).toHaveLength(1);
  await catalog.dropTable(`db.${names[0]}`, { purge: true });
  expect(filesIn(folderOf(table))).toEqual([]);
});

test.each([
  ['plain', {}],
  ['partitioned', { partitionBy: ['part'] }],
  ['hashed', { partitionBy: ['part'], properties: { 'write.object-storage.enabled': true } }],
  ['flat', { properties: { 'write.object-storage.enabled': true, 'write.object-storage.partitioned-paths': false } }],
])('maintain tells its own orphans from a user’s copies in a %s table', async (_, options) => {
  const { table } = await daysAgo(9, () => tableOf([[1]], options));
  const folder = folderOf(table);
  const write = async () => localPath((await daysAgo(4, () => table.writeFiles(rowsOf(2)))).filePaths[0]);
  const [live] = await pathsOf(table);
  const version = localPath(table.metadataLocation);
  const copies = [
    copy(live, live.replace('.parquet', '.csv')),
    copy(live, join(dirname(live), `copy of ${basename(live)}`)),
    copy(live, join(folder, 'data/part=p0', basename(live))),
    copy(version, join(folder, 'backup', basename(version))),
    copy(version, join(folder, 'metadata/v1.metadata.json')),
  ];
  for (const place of ['backup', 'data/backup', 'data/other=1', 'metadata']) {
    const gone = await write();
    copies.push(copy(gone, join(folder, place, basename(gone))));
    rmSync(gone);
  }
  const own = await write();
  await table.setProperties(SHORT_LOG);
  for (const id of range(5)) await table.append(rowsOf(id));
  age(folder);
  await table.maintenance.maintain();
  expect(copies.filter((path) => !existsSync(path))).toEqual([]);
  expect(existsSync(own)).toBe(false);
});

test.each(['mine.parquet', `part-00000-${crypto.randomUUID()}-c000.snappy.parquet`])(
  'an added file that has no claim is known by its name (%#)',
  async (name) => {
    const { table } = await tableOf([[1]]);
    const path = copy((await pathsOf(table))[0], join(folderOf(table), 'data', name));
    await table.addFiles([path]);
    rmSync(join(folderOf(table), 'metadata/.claims'), { recursive: true });
    await table.maintenance.compact();
    expect((await table.maintenance.expireSnapshots(EVERYTHING)).kept).toMatchObject([{ location: `file://${path}` }]);
    age(folderOf(table));
    await table.maintenance.maintain();
    expect(existsSync(path)).toBe(true);
  },
);
