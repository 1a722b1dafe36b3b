import { describe, expect, test } from 'vitest';
import { column } from '../support/warehouse.js';
import { daysAgo, EVERYTHING, rowsOf, tableOf } from './support.js';

describe.each(['main', 'side'])('on %s, which was idle for six days', (branch) => {
  async function idleTable() {
    const { table } = await daysAgo(9, () => tableOf([[1]]));
    if (branch !== 'main') await daysAgo(9, () => table.manageSnapshots().createBranch(branch).commit());
    const commits = [];
    for (const id of [2, 3, 4]) commits.push(await daysAgo(10 - id, () => table.overwrite(rowsOf(id), { branch })));
    return { table, commits };
  }

  test('a mistake can be undone after expiry', async () => {
    const { table, commits } = await idleTable();
    await table.overwrite(rowsOf(5), { branch });
    const { expiredSnapshots } = await table.maintenance.expireSnapshots();
    expect(expiredSnapshots.map((each) => each.snapshotId)).toContain(commits[1].snapshotId);
    await table.undo({ branch });
    expect(await column(table, 'id', { ref: branch })).toEqual([4]);
  });

  test('the head that a rollback left stays, until it is past the cut-off too', async () => {
    const { table, commits } = await idleTable();
    const { snapshotId } = commits[2];
    await table.undo({ branch });
    await table.append(rowsOf(5), { branch });
    for (const _ of [1, 2]) await table.maintenance.expireSnapshots();
    expect(await column(table, 'id', { snapshotId })).toEqual([4]);
    const { expiredSnapshots } = await table.maintenance.expireSnapshots(EVERYTHING);
    expect(expiredSnapshots.map((each) => each.snapshotId)).toContain(snapshotId);
  });
});

test('time travel reaches the cut-off', async () => {
  const { table } = await daysAgo(9, () => tableOf([[1], [2]]));
  await table.maintenance.maintain({ expire: true });
  expect(await column(table, 'id', { asOf: new Date(Date.now() - 5 * 86_400_000) })).toEqual([1, 2]);
});

test('the head of a branch that was just removed stays', async () => {
  const { table } = await daysAgo(9, () => tableOf([[1]]));
  await daysAgo(9, () => table.manageSnapshots().createBranch('side').commit());
  const { snapshotId } = await daysAgo(8, () => table.append(rowsOf(2), { branch: 'side' }));
  await table.manageSnapshots().removeBranch('side').commit();
  await table.maintenance.expireSnapshots();
  expect(await column(table, 'id', { snapshotId })).toEqual([1, 2]);
});

test('a head that was left before the metadata log begins stays for one more period, and no longer', async () => {
  const properties = { 'write.metadata.previous-versions-max': 1 };
  const { table } = await daysAgo(20, () => tableOf([[1]], { properties }));
  await daysAgo(20, () => table.manageSnapshots().createBranch('side').commit());
  const { snapshotId } = await daysAgo(19, () => table.append(rowsOf(2), { branch: 'side' }));
  const busyDay = async () => {
    for (const id of [3, 4]) await table.append(rowsOf(id));
    await table.maintenance.expireSnapshots();
  };
  await daysAgo(7, () => table.undo({ branch: 'side' }));
  for (const days of [6, 3]) await daysAgo(days, busyDay);
  expect(await column(table, 'id', { snapshotId })).toEqual([1, 2]);
  await busyDay();
  expect(table.snapshots().map((each) => each.snapshotId)).not.toContain(snapshotId);
  expect(Object.keys(table.properties())).not.toContain('icecore.former-heads');
});

test('a snapshot whose tag was just removed stays, until that is past the cut-off too', async () => {
  const { table, snapshots } = await daysAgo(9, () => tableOf([[1], [2], [3]]));
  const { snapshotId } = snapshots[1];
  await daysAgo(9, () => table.manageSnapshots().createTag('kept', { snapshotId }).commit());
  await table.manageSnapshots().removeTag('kept').commit();
  expect((await table.maintenance.expireSnapshots()).commitsExpired).toBe(1);
  expect(await column(table, 'id', { snapshotId })).toEqual([1, 2]);
  expect((await table.maintenance.expireSnapshots(EVERYTHING)).commitsExpired).toBe(1);
});
