import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { commitEqualityDeletes } from '../support/equality-deletes.js';
import { column } from '../support/warehouse.js';
import { expectOnlyReachableFiles, MERGE_ON_READ, raceWith, range, rowsOf, tableOf } from './support.js';

const WRITER = fileURLToPath(new URL('racing-writer.js', import.meta.url));
const ROUNDS = 8;

test.each([
  ['copy-on-write', {}],
  ['deletion vectors', { formatVersion: 3, properties: MERGE_ON_READ }],
])(
  'compaction beside writers in other processes loses and revives nothing (%s)',
  async (_, options) => {
    const { table, warehouse } = await tableOf([], { ...options, partitionBy: ['part'] });
    const firsts = [0, 1000];
    let isRunning = true;
    const writers = Promise.allSettled(
      firsts.map((first) => promisify(execFile)(process.execPath, [WRITER, warehouse, first, ROUNDS])),
    ).finally(() => {
      isRunning = false;
    });
    let commits = 0;
    while (isRunning) {
      commits += (await table.maintenance.compact({ partialProgress: true })).snapshots.length;
      await sleep(20);
    }
    expect((await writers).filter(({ reason }) => reason)).toEqual([]);
    expect(commits).toBeGreaterThan(0);
    const survivors = range(ROUNDS * 4).filter((id) => id % 4 !== 0 || id === (ROUNDS - 1) * 4);
    expect(await column(await table.refresh(), 'id')).toEqual(
      firsts.flatMap((first) => survivors.map((id) => first + id)),
    );
    await expectOnlyReachableFiles(table);
  },
  120_000,
);

test('an equality delete that commits during a compaction stays in force', async () => {
  const { table, reload } = await tableOf([[1, 2], [3]]);
  raceWith(table, async () => commitEqualityDeletes(await reload(), [{ id: 2 }], { append: rowsOf(4) }));
  expect(await table.maintenance.compact()).toMatchObject({ filesRewritten: 2, deleteFilesDropped: 0 });
  expect(await column(table, 'id')).toEqual([1, 3, 4]);
  expect((await table.maintenance.compact()).deleteFilesDropped).toBe(1);
  expect(await column(table, 'id')).toEqual([1, 3, 4]);
});

test('an equality delete for a partition of the old spec makes the compaction read again', async () => {
  const { table, reload } = await tableOf([[1, 2, 3]], { partitionBy: ['part'] });
  await table.updateSpec().removeField('part').commit();
  raceWith(table, async () => commitEqualityDeletes(await reload(), [{ id: 3 }], { specId: 0, partition: ['p1'] }));
  await table.maintenance.compact();
  expect(await column(table, 'id')).toEqual([1, 2]);
});

test('a delete that is rolled back during a compaction is not applied', async () => {
  const { table, reload, snapshots } = await tableOf([[1, 2]], { properties: MERGE_ON_READ });
  await table.delete({ id: 1 });
  raceWith(table, async () => (await reload()).manageSnapshots().rollbackTo(snapshots[0].snapshotId).commit());
  await table.maintenance.compact();
  expect(await column(table, 'id')).toEqual([1, 2]);
});
