import { copyFileSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidFilterError, t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { newFileId } from '../../src/spec/file-id.js';
import { commitEqualityDeletes } from '../support/equality-deletes.js';
import { column, filesIn, newTable } from '../support/warehouse.js';
import {
  attachStatistics,
  dataFilesIn,
  EVERYTHING,
  expectOnlyReachableFiles,
  filesHolding,
  folderOf,
  MERGE_ON_READ,
} from './support.js';

// Nothing is compressed, so that a search of the bytes finds every copy.
const PLAIN = {
  'write.parquet.compression-codec': 'uncompressed',
  'write.avro.compression-codec': 'uncompressed',
  'write.summary.partition-limit': 10,
};
const SECRET = 'zz-secret';
const person = (id, name = `name-${id}`) => ({ id, name });

async function people({ properties, ...options } = {}) {
  const made = await newTable(
    { id: t.int(), name: t.string() },
    { ...options, properties: { ...PLAIN, ...properties } },
  );
  const first = await made.table.append([person(1)]);
  await made.table.append([person(2), person(3, SECRET)]);
  await made.table.append([person(4)]);
  return { ...made, first };
}

async function expectErased(table, report) {
  expect(report.remaining).toEqual([]);
  expect(filesHolding(folderOf(table), SECRET)).toEqual([]);
  expect(readdirSync(folderOf(table), { recursive: true }).join()).not.toContain(SECRET);
  expect(await column(table, 'id')).toEqual([1, 2, 4]);
  await expectOnlyReachableFiles(table);
}

describe.each([
  ['v1', { formatVersion: 1 }],
  ['copy-on-write', {}],
  ['position deletes', { properties: MERGE_ON_READ }],
  ['deletion vectors', { formatVersion: 3, properties: MERGE_ON_READ }],
  ['a partition of the value', { partitionBy: ['name'], properties: MERGE_ON_READ }],
])('%s', (_, options) => {
  test('a visible row leaves every file, and earlier snapshots stay', async () => {
    const { table, warehouse, first } = await people(options);
    const before = filesIn(warehouse);
    const planned = await table.maintenance.erase({ id: 3 }, { dryRun: true });
    expect(filesIn(warehouse)).toEqual(before);
    expect(planned).toMatchObject({ rowsDeleted: 1, commitsExpired: 2, timeTravelLost: { fromMs: first.timestampMs } });
    const report = await table.maintenance.erase({ id: 3 });
    expect(report).toMatchObject({ ok: true, rowsDeleted: 1 });
    expect(report.files).toEqual(expect.arrayContaining(planned.files));
    await expectErased(table, report);
    expect(await column(table, 'id', { snapshotId: first.snapshotId })).toEqual([1]);
    expect(await table.maintenance.erase({ id: 3 })).toMatchObject({ ok: true, filesDeleted: 0, commitsExpired: 0 });
  });

  test.each([false, true])('a row that was deleted before goes too (expired: %s)', async (isExpired) => {
    const { table } = await people(options);
    await table.delete({ id: 3 });
    if (isExpired) await table.maintenance.expireSnapshots(EVERYTHING);
    expect(filesHolding(folderOf(table), SECRET)).not.toEqual([]);
    await expectErased(table, await table.maintenance.erase({ name: SECRET }));
  });
});

test('a removed file whose bounds merely cover the value is no trace once it has expired', async () => {
  const { table } = await newTable({ id: t.int(), name: t.string() }, { partitionBy: ['name'], properties: PLAIN });
  await table.append([person(3, SECRET)]);
  await table.append([person(0, 'gone'), person(9, 'gone'), person(1), person(2), person(4)]);
  await table.delete({ name: 'gone' });
  await expectErased(table, await table.maintenance.erase({ id: 3 }));
});

test('a value in a snapshot property goes, with the metadata files that had it', async () => {
  const { table } = await people();
  await table.delete({ id: 3 });
  await table.append([], { snapshotProperties: { note: `asked by ${SECRET}` } });
  await expectErased(table, await table.maintenance.erase({ name: SECRET }));
});

test('an erasure that failed while deleting is finished by the next', async () => {
  const { table, reload } = await people();
  const { io } = handleOf(table).state;
  const remove = io.delete;
  io.delete = (locations) =>
    locations.some((each) => each.endsWith('.parquet')) ? Promise.reject(new Error('No.')) : remove.call(io, locations);
  await expect(table.maintenance.erase({ id: 3 })).rejects.toThrow(/Run erase again/);
  io.delete = remove;
  await expectErased(table, await (await reload()).maintenance.erase({ id: 3 }));
});

test('a file of a write that never committed is reported while it is young, and deleted when old', async () => {
  const { table } = await people();
  const [holder] = filesHolding(folderOf(table), SECRET).filter((path) => path.startsWith('data'));
  const stray = join(folderOf(table), 'data', `00000-0-${newFileId(table.metadata.tableUuid)}.parquet`);
  copyFileSync(join(folderOf(table), holder), stray);
  expect(await table.maintenance.erase({ id: 3 })).toMatchObject({
    ok: false,
    remaining: [expect.stringContaining(stray)],
  });
  utimesSync(stray, 1, 1);
  await expectErased(table, await table.maintenance.erase({ id: 3 }));
});

test('with gc.enabled=false the row is deleted, and what stays is reported', async () => {
  const { table } = await people({ properties: { 'gc.enabled': false } });
  const before = dataFilesIn(table);
  expect(await table.maintenance.erase({ id: 3 })).toMatchObject({
    ok: false,
    rowsDeleted: 1,
    remaining: [expect.stringContaining('gc.enabled')],
  });
  expect(dataFilesIn(table)).toEqual(expect.arrayContaining(before));
});

test('an empty filter is refused', async () => {
  const { table } = await people();
  for (const filter of [{}, undefined, ''])
    await expect(table.maintenance.erase(filter)).rejects.toThrow(InvalidFilterError);
});

test.each([{ id: 3 }, { name: SECRET }])('equality deletes and statistics go too, by the filter %j', async (filter) => {
  const { table } = await people();
  await commitEqualityDeletes(table, [{ name: SECRET }]);
  await attachStatistics(table, SECRET);
  await expectErased(table, await table.maintenance.erase(filter));
});

test('refs in the way are named, and dropped only when listed', async () => {
  const { table, first, warehouse } = await people();
  await table
    .manageSnapshots()
    .createTag('before', { snapshotId: first.snapshotId })
    .createTag('after')
    .createBranch('side')
    .commit();
  const before = filesIn(warehouse);
  expect((await table.maintenance.erase({ id: 3 }, { dryRun: true })).refsInTheWay).toEqual(['after', 'side']);
  await expect(table.maintenance.erase({ id: 3 }, { dropRefs: ['after'] })).rejects.toThrow(/"side" would still/);
  expect(filesIn(warehouse)).toEqual(before);
  await expectErased(table, await table.maintenance.erase({ id: 3 }, { dropRefs: ['before', 'after', 'side'] }));
  expect(Object.keys(table.refs()).sort()).toEqual(['before', 'main']);
});
