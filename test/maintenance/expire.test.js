import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CorruptFileError, NoSuchSnapshotError, ValidationError } from 'icecore';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { newSnapshotId, produceSnapshot } from '../../src/engine/change/commit/snapshot-producer.js';
import { planFiles } from '../../src/engine/read/plan-files.js';
import { localPath } from '../../src/storage/locations.js';
import { column, filesIn } from '../support/warehouse.js';
import {
  attachStatistics,
  dataFilesIn,
  EVERYTHING,
  expectOnlyReachableFiles,
  folderOf,
  raceWith,
  rowsOf,
  tableOf,
} from './support.js';

test('young snapshots stay by default, and the dry run is what then happens', async () => {
  const { table, warehouse, snapshots } = await tableOf([[1], [2]]);
  const last = await table.overwrite(rowsOf(3));
  expect((await table.maintenance.expireSnapshots()).expiredSnapshots).toEqual([]);
  const before = filesIn(warehouse);
  const planned = await table.maintenance.expireSnapshots({ ...EVERYTHING, dryRun: true });
  expect(filesIn(warehouse)).toEqual(before);
  expect(planned.timeTravelLost).toEqual({ fromMs: snapshots[0].timestampMs, untilMs: last.timestampMs - 1 });
  expect(await table.maintenance.expireSnapshots(EVERYTHING)).toEqual({ ...planned, dryRun: false });
  expect(() => table.scan({ asOf: snapshots[1].timestampMs })).toThrow(NoSuchSnapshotError);
  expect(dataFilesIn(table)).toHaveLength(1);
  await expectOnlyReachableFiles(table);
});

test('retainLast counts whole commits, and no step of one is reached by time', async () => {
  const { table } = await tableOf([[1]]);
  const commits = [];
  for (const id of [2, 3, 4]) commits.push(await table.overwrite(rowsOf(id)));
  const step = table.snapshotById(commits[1].parentSnapshotId);
  await expect(table.maintenance.expireSnapshots({ snapshotIds: [step.snapshotId] })).rejects.toThrow(/only a step/);
  expect((await table.maintenance.expireSnapshots({ ...EVERYTHING, retainLast: 2 })).commitsExpired).toBe(2);
  expect(table.snapshots().map((each) => each.operation)).toEqual(['delete', 'append', 'delete', 'append']);
  expect(table.snapshotAsOfTimestamp(step.timestampMs)).toBeUndefined();
  expect(await column(table, 'id', { snapshotId: commits[1].snapshotId })).toEqual([3]);
});

test('expiring a middle snapshot keeps the files of the one before', async () => {
  const { table, snapshots } = await tableOf([[1]]);
  const { snapshot } = await table.delete({ id: 1 });
  await table.append(rowsOf(2));
  await table.maintenance.expireSnapshots({ snapshotIds: [snapshot.snapshotId] });
  expect(await column(table, 'id', { snapshotId: snapshots[0].snapshotId })).toEqual([1]);
  await expectOnlyReachableFiles(table);
});

test.each([(path) => path, localPath])(
  'a file that was removed and added again stays, in any spelling',
  async (spell) => {
    const { table } = await tableOf([[1]]);
    const handle = handleOf(table);
    const removed = await planFiles(handle.state, table.currentSnapshot());
    const added = removed.map(({ file }) => ({ ...file, filePath: spell(file.filePath) }));
    const change = { snapshotId: newSnapshotId(), operation: 'overwrite', removed, added };
    await handle.commit({ apply: (draft) => produceSnapshot(draft, change) });
    await table.append(rowsOf(2));
    await table.maintenance.expireSnapshots(EVERYTHING);
    await table.maintenance.removeOrphanFiles(EVERYTHING);
    expect(await column(table, 'id')).toEqual([1, 2]);
  },
);

test('every ref that stays keeps its head, while an old tag goes in the same run', async () => {
  const { table } = await tableOf([[1]], { properties: { 'history.expire.min-snapshots-to-keep': 0 } });
  await table.manageSnapshots().createTag('old', { maxRefAgeMs: 1 }).createBranch('side').commit();
  for (const id of [2, 3]) await table.overwrite(rowsOf(id));
  await table.append(rowsOf(4));
  expect((await table.maintenance.expireSnapshots(EVERYTHING)).removedRefs).toEqual(['old']);
  expect(await column(table, 'id', { ref: 'side' })).toEqual([1]);
  expect(await column(table, 'id')).toEqual([3, 4]);
  await expect(table.maintenance.expireSnapshots({ snapshotIds: [table.refs().side.snapshotId] })).rejects.toThrow(
    /"side"/,
  );
  await expectOnlyReachableFiles(table);
});

test('a tag that is made during an expiry keeps its snapshot', async () => {
  const { table, reload, snapshots } = await tableOf([[1]]);
  await table.overwrite(rowsOf(2));
  raceWith(table, async () =>
    (await reload()).manageSnapshots().createTag('v1', { snapshotId: snapshots[0].snapshotId }).commit(),
  );
  await table.maintenance.expireSnapshots(EVERYTHING);
  expect(await column(table, 'id', { ref: 'v1' })).toEqual([1]);
});

test('statistics go with their snapshot, and not before', async () => {
  const { table } = await tableOf([[1]]);
  const paths = await attachStatistics(table);
  await table.maintenance.removeOrphanFiles(EVERYTHING);
  expect(paths.map(existsSync)).toEqual([true, true]);
  await table.append(rowsOf(2));
  await table.maintenance.expireSnapshots(EVERYTHING);
  expect(paths.map(existsSync)).toEqual([false, false]);
});

test('a manifest that cannot be read stops all deletion', async () => {
  const { table, warehouse } = await tableOf([[1]]);
  await table.overwrite(rowsOf(2));
  writeFileSync(localPath((await table.inspect.manifests())[0].path), 'damaged');
  writeFileSync(join(folderOf(table), 'data', 'stray.parquet'), '');
  const before = filesIn(warehouse);
  const { maintenance } = table;
  await expect(maintenance.expireSnapshots(EVERYTHING)).rejects.toThrow(CorruptFileError);
  await expect(maintenance.removeOrphanFiles(EVERYTHING)).rejects.toThrow(CorruptFileError);
  await expect(maintenance.erase({ id: 1 })).rejects.toThrow(CorruptFileError);
  expect(filesIn(warehouse)).toEqual(before);
});

test.each([{ 'gc.enabled': false }, { 'nessie.commit.id': 'abc' }])(
  'nothing is deleted under %j',
  async (properties) => {
    const { table } = await tableOf([[1], [2]], { properties });
    await expect(table.maintenance.expireSnapshots(EVERYTHING)).rejects.toThrow(/gc.enabled|Nessie/);
    await expect(table.maintenance.removeOrphanFiles()).rejects.toThrow(/gc.enabled|Nessie/);
    expect(await table.maintenance.maintain()).toMatchObject({
      compact: { filesWritten: 1 },
      removeOrphanFiles: undefined,
    });
  },
);

test('added files outside the table, or of a table inside it, are kept and reported', async () => {
  const { table, catalog, warehouse } = await tableOf([]);
  const inner = await catalog.createTable('db.inner', {
    schema: table.schema(),
    location: join(folderOf(table), 'inner'),
  });
  await inner.append(rowsOf(1));
  const paths = [join(folderOf(inner), dataFilesIn(inner)[0]), join(warehouse, 'outside', 'a.parquet')];
  mkdirSync(join(warehouse, 'outside'));
  copyFileSync(...paths);
  await table.addFiles(paths);
  const report = await table.maintenance.erase({ id: 1 });
  expect(report).toMatchObject({ ok: false, rowsDeleted: 2 });
  expect(report.remaining).toHaveLength(2);
  await table.maintenance.removeOrphanFiles(EVERYTHING);
  expect(paths.map(existsSync)).toEqual([true, true]);
  expect(await column(inner, 'id')).toEqual([1]);
});

test('the routine expires only when the table or the caller says so', async () => {
  const { table } = await tableOf([[1], [2]]);
  expect((await table.maintenance.maintain()).expireSnapshots).toBeUndefined();
  await table.setProperties({ 'history.expire.max-snapshot-age-ms': 0 });
  expect((await table.maintenance.maintain()).expireSnapshots.commitsExpired).toBe(2);
});

test.each([
  { olderThan: 7 },
  { olderThan: 'soon' },
  { olderThan: undefined },
  { olderThan: new Date(Number.NaN) },
  { retainLast: 0 },
])('expiry refuses %j', async (options) => {
  await expect((await tableOf([])).table.maintenance.expireSnapshots(options)).rejects.toThrow(ValidationError);
});
