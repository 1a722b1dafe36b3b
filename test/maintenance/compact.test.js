import { AbortError, t, ValidationError } from 'icecore';
import { describe, expect, test } from 'vitest';
import { column, filesIn, newTable } from '../support/warehouse.js';
import {
  dataFilesIn,
  EVERYTHING,
  expectOnlyReachableFiles,
  MERGE_ON_READ,
  raceWith,
  range,
  rowsOf,
  tableOf,
} from './support.js';

const filesOf = (table, options) => table.scan(options).planFiles();

test('200 one-row commits come down to one data file', async () => {
  const { table } = await tableOf(range(200).map((id) => [id]));
  expect((await table.maintenance.health()).checks.filter((check) => !check.ok)).toContainEqual(
    expect.objectContaining({ name: 'small-files', command: 'icecore compact' }),
  );
  expect(await table.maintenance.compact()).toMatchObject({ filesRewritten: 200, filesWritten: 1 });
  expect(table.currentSnapshot().operation).toBe('replace');
  const { reclaimable } = await table.maintenance.health();
  expect((await table.maintenance.expireSnapshots(EVERYTHING)).bytesDeleted).toBe(reclaimable.bytesAtMost);
  expect(dataFilesIn(table)).toHaveLength(1);
  expect(await column(table, 'id')).toEqual(range(200));
  expect((await table.maintenance.health()).ok).toBe(true);
  await expectOnlyReachableFiles(table);
}, 60_000);

test('dry runs change nothing, and a second run finds nothing to do', async () => {
  const { table, warehouse } = await tableOf([[1, 2], [3, 4], [5]], { partitionBy: ['part'] });
  const before = filesIn(warehouse);
  const planned = await table.maintenance.compact({ dryRun: true });
  await table.maintenance.maintain({ dryRun: true, expire: true });
  expect(filesIn(warehouse)).toEqual(before);
  const steps = [];
  const done = await table.maintenance.compact({ onProgress: (progress) => steps.push(progress) });
  expect(planned).toMatchObject({ filesRewritten: 5, filesWritten: 2, bytesRewritten: done.bytesRewritten });
  expect(steps.at(-1)).toEqual({ step: 'rewriting files', done: 5, total: 5 });
  expect(JSON.parse(JSON.stringify(done)).snapshots).toHaveLength(1);
  expect(await table.maintenance.compact()).toMatchObject({ filesRewritten: 0, snapshots: [] });
});

test('a table without snapshots needs nothing', async () => {
  const { table } = await tableOf([]);
  await table.maintenance.maintain({ expire: true });
  await table.maintenance.rewriteDeletes();
  expect(await table.maintenance.erase({ id: 1 })).toMatchObject({ ok: true, rowsDeleted: 0, filesDeleted: 0 });
  expect((await table.maintenance.health()).ok).toBe(true);
  expect(table.snapshots()).toEqual([]);
});

test('a filter chooses files, which are rewritten whole', async () => {
  const { table } = await tableOf([[1, 3], [2, 5], [8], [9]]);
  expect((await table.maintenance.compact({ rowFilter: 'id <= 2' })).filesRewritten).toBe(2);
  expect(await column(table, 'id')).toEqual([1, 2, 3, 5, 8, 9]);
});

test('rows move to the current spec', async () => {
  const { table } = await tableOf([[1, 2, 3]]);
  await table.updateSpec().addField('part').commit();
  await table.maintenance.compact();
  expect(await column(table, '_spec_id', { selectedFields: ['_spec_id'] })).toEqual([1, 1, 1]);
  expect(await filesOf(table, { rowFilter: { part: 'p0' } })).toHaveLength(1);
});

describe.each([2, 3])('format version %i', (formatVersion) => {
  const options = { formatVersion, properties: MERGE_ON_READ };

  test('deletes are applied and dropped, and the count stays right', async () => {
    const { table } = await tableOf([range(100)], options);
    await table.delete('id < 10');
    expect(await table.scan().count()).toBe(90);
    expect((await table.maintenance.compact()).deleteFilesDropped).toBe(1);
    expect(await table.scan().count()).toBe(90);
    expect(table.currentSnapshot().summary).toMatchObject({ 'total-records': '90', 'total-delete-files': '0' });
  });

  test('a position delete that commits during a compaction is not lost', async () => {
    const { table, reload } = await tableOf([[1, 2, 3], [4]], options);
    raceWith(table, async () => (await reload()).delete({ id: 2 }));
    expect(await table.maintenance.compact()).toMatchObject({ filesWritten: 1, filesSkipped: 0 });
    expect(await column(table, 'id')).toEqual([1, 3, 4]);
    await expectOnlyReachableFiles(table);
  });

  test('a delete that a compaction overtakes is planned again', async () => {
    const { table, reload } = await tableOf([[1, 2, 3], [4]], options);
    raceWith(table, async () => (await reload()).maintenance.compact());
    await table.delete({ id: 2 });
    expect(await column(table, 'id')).toEqual([1, 3, 4]);
  });
});

test('two compactions at once double no row', async () => {
  const { table, reload } = await tableOf([[1], [2]]);
  raceWith(table, async () => (await reload()).maintenance.compact());
  expect((await table.maintenance.compact()).snapshots).toEqual([]);
  expect(await column(table, 'id')).toEqual([1, 2]);
  await expectOnlyReachableFiles(table);
});

test('rows keep their lineage', async () => {
  const { table } = await tableOf([[1, 2], [3], [4, 5]], { formatVersion: 3, properties: MERGE_ON_READ });
  await table.update({ id: 4 }, { part: 'new' });
  const selectedFields = ['id', '_row_id', '_last_updated_sequence_number'];
  const lineage = async () => (await table.scan({ selectedFields }).toArray()).sort((a, b) => a.id - b.id);
  const before = await lineage();
  await table.maintenance.rewriteManifests();
  expect(await lineage()).toEqual(before);
  await table.maintenance.compact({ sortBy: ['id desc'] });
  expect(await lineage()).toEqual(before);
  expect((await table.scan().toArray()).map((row) => row.id)).toEqual([5, 4, 3, 2, 1]);
});

test('z-order lets a filter on either column skip files, whatever their ranges', async () => {
  const { table } = await newTable(
    { x: t.int(), y: t.string() },
    { properties: { 'write.parquet.row-group-limit': 256 } },
  );
  await table.append(range(4096).map((i) => ({ x: (i % 64) * 1e6, y: `name-${String(i >> 6).padStart(2, '0')}` })));
  await table.maintenance.compact({ zOrderBy: ['x', 'y'], targetFileSize: 1000 });
  const all = (await filesOf(table)).length;
  expect(all).toBeGreaterThan(4);
  for (const rowFilter of [{ x: 5e6 }, { y: 'name-60' }]) {
    expect((await filesOf(table, { rowFilter })).length).toBeLessThanOrEqual(Math.ceil(all * 0.7));
    expect(await table.scan({ rowFilter }).count()).toBe(64);
  }
});

test.each([true, false])('a stopped job leaves no stray file (partialProgress: %s)', async (partialProgress) => {
  const { table } = await tableOf(
    [
      [1, 2],
      [3, 4],
    ],
    { partitionBy: ['part'] },
  );
  const stop = new AbortController();
  const onProgress = ({ done }) => done === 3 && stop.abort();
  await expect(table.maintenance.compact({ partialProgress, onProgress, signal: stop.signal })).rejects.toThrow(
    AbortError,
  );
  expect(await filesOf(table)).toHaveLength(partialProgress ? 3 : 4);
  await expectOnlyReachableFiles(table);
});

test('manifests are joined without touching data', async () => {
  const { table } = await tableOf([[1], [2], [3]], { partitionBy: ['part'] });
  const data = dataFilesIn(table);
  expect(await table.maintenance.rewriteManifests()).toMatchObject({ filesRewritten: 3, filesWritten: 1 });
  expect((await table.maintenance.rewriteManifests()).snapshots).toEqual([]);
  expect(dataFilesIn(table)).toEqual(data);
  await table.append(rowsOf(4));
  expect(await column(table, 'id')).toEqual([1, 2, 3, 4]);
  await expectOnlyReachableFiles(table);
});

test('position deletes become deletion vectors after an upgrade, beside a running delete', async () => {
  const { table, reload } = await tableOf(
    [
      [1, 2, 3],
      [4, 5, 6],
    ],
    { properties: MERGE_ON_READ },
  );
  await table.delete('id in (1, 4)');
  await table.upgradeFormatVersion(3);
  expect(await table.maintenance.rewriteDeletes({ dryRun: true })).toMatchObject({
    filesRewritten: 2,
    filesWritten: 2,
  });
  raceWith(table, async () => (await reload()).delete({ id: 2 }));
  expect((await table.maintenance.rewriteDeletes()).snapshots[0].summary).toMatchObject({ 'added-dvs': '1' });
  expect(await column(table, 'id')).toEqual([3, 5, 6]);
  await expectOnlyReachableFiles(table);
});

test.each([
  [{ sortBy: ['id'], zOrderBy: ['id'] }, /not both/],
  [{ zOrderBy: ['nope'] }, /nope/],
  [{ sortBy: 'id' }, /array/],
  [{ targetFileSize: 0 }, /whole number/],
  [{ dryRun: 'yes' }, /dryRun/],
  [{ dryrun: true }, /Did you mean "dryRun"/],
  [{ rowFilter: undefined }, /rowFilter/],
])('compact refuses %j', async (options, message) => {
  const { table } = await tableOf([]);
  const failure = table.maintenance.compact(options);
  await expect(failure).rejects.toThrow(ValidationError);
  await expect(failure).rejects.toThrow(message);
});
