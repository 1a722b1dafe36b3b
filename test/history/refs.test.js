import { CommitConflictError, NoSuchSnapshotError } from 'icecore';
import { expect, test } from 'vitest';
import { keepLast, MERGE_ON_READ, newPairs, pairs, rowsOf } from './support.js';

test('log and undo work on whole commits', async () => {
  const { table } = await newPairs();
  await expect(table.undo()).rejects.toThrow('no commit');
  const first = await table.append(pairs('1a'));
  const second = await table.overwrite(pairs('1b 2b'), { effectiveAt: '2026-08-05' });
  expect(await table.log()).toMatchObject([
    {
      snapshotId: second.snapshotId,
      parentSnapshotId: first.snapshotId,
      operation: 'overwrite',
      addedRecords: 2,
      deletedRecords: 1,
      refs: ['main'],
      effectiveAt: '2026-08-05T00:00:00.000Z',
    },
    { snapshotId: first.snapshotId, operation: 'append', isParentExpired: false },
  ]);
  expect(JSON.parse(JSON.stringify(await table.log()))[0].snapshots).toHaveLength(2);
  expect((await table.undo()).snapshotId).toBe(first.snapshotId);
  expect(await rowsOf(table)).toBe('1a');
  await expect(table.undo()).rejects.toThrow('first commit');
  await table.manageSnapshots().setCurrentSnapshot({ snapshotId: second.snapshotId }).commit();
  expect(await rowsOf(table)).toBe('1b 2b');
  await keepLast(table, 2);
  await expect(table.undo()).rejects.toThrow('expired');
  expect(await table.log()).toMatchObject([{ isParentExpired: true }]);
});

test('undo fails if the head has moved', async () => {
  const { table, reload } = await newPairs();
  await table.append(pairs('1a'));
  await table.append(pairs('2a'));
  await (await reload()).append(pairs('3a'));
  await expect(table.undo()).rejects.toThrow(CommitConflictError);
  expect(await rowsOf(await reload())).toBe('1a 2a 3a');
});

test('no rollback or ref lands on an intermediate snapshot by accident', async () => {
  const { table } = await newPairs();
  const first = await table.append(pairs('1a'));
  const step = table.snapshotById((await table.overwrite(pairs('1b'))).parentSnapshotId);
  const { snapshotId } = step;
  const manage = () => table.manageSnapshots();
  for (const manager of [
    manage().rollbackTo(snapshotId),
    manage().createTag('t', { snapshotId }),
    manage().createBranch('b', { snapshotId }),
    manage().setCurrentSnapshot({ snapshotId }),
  ])
    await expect(manager.commit()).rejects.toThrow(`Use ${first.snapshotId} for the state before`);
  await manage().createTag('then', { asOf: step.timestampMs }).rollbackToTimestamp(step.timestampMs).commit();
  expect([await rowsOf(table), await rowsOf(table, { ref: 'then' })]).toEqual(['1a', '1a']);

  await manage().setCurrentSnapshot({ snapshotId, allowIntermediate: true }).commit();
  await table.append(pairs('2c'));
  expect((await table.log()).map((entry) => entry.operation)).toEqual(['append', 'delete', 'append']);
});

test('tags and branches keep their retention until it is changed', async () => {
  const { table, reload } = await newPairs();
  await expect(table.manageSnapshots().createTag('t').commit()).rejects.toThrow(NoSuchSnapshotError);
  const { snapshotId } = await table.append(pairs('1a'));
  await table
    .manageSnapshots()
    .createTag('__proto__', { maxRefAgeMs: 5 })
    .createBranch('b', { minSnapshotsToKeep: 2, maxSnapshotAgeMs: 9 })
    .commit();
  const onBranch = await table.append(pairs('2a'), { branch: 'b' });
  await table
    .manageSnapshots()
    .replaceTag('__proto__', { ref: 'b' })
    .replaceBranch('b', { maxSnapshotAgeMs: 7 })
    .renameBranch('b', 'c')
    .commit();
  expect([...(await reload()).metadata.refs].sort()).toEqual([
    ['__proto__', { type: 'tag', snapshotId: onBranch.snapshotId, maxRefAgeMs: 5 }],
    ['c', { type: 'branch', snapshotId: onBranch.snapshotId, minSnapshotsToKeep: 2, maxSnapshotAgeMs: 7 }],
    ['main', { type: 'branch', snapshotId }],
  ]);
  await table.undo({ branch: 'c' });
  expect(await rowsOf(table, { ref: 'c' })).toBe('1a');
  await table.manageSnapshots().removeTag('__proto__').removeBranch('c').commit();
  expect(Object.keys(table.refs())).toEqual(['main']);
});

test('a bad step is refused, and takes the good ones with it', async () => {
  const { table, reload } = await newPairs();
  await table.append(pairs('1a'));
  await table.manageSnapshots().createTag('t').createBranch('b').commit();
  const { snapshotId } = await table.append(pairs('2a'), { branch: 'b' });
  await table.append(pairs('3a'));
  const refusals = [
    [(m) => m.createBranch('t'), 'already exists'],
    [(m) => m.createTag(''), 'no name'],
    [(m) => m.createTag('x', { snapshotId: undefined }), 'is undefined'],
    [(m) => m.createTag('x', { minSnapshotsToKeep: 1 }), 'no option'],
    [(m) => m.createBranch('x', { maxRefAgeMs: -1 }), '1 or more'],
    [(m) => m.removeBranch('main'), 'cannot be removed'],
    [(m) => m.removeBranch('t'), 'is a tag'],
    [(m) => m.removeTag('nope'), 'no branch or tag'],
    [(m) => m.rollbackTo(undefined), 'no snapshot id'],
    [(m) => m.rollbackTo(snapshotId), 'not an ancestor'],
    [(m) => m.rollbackToTimestamp('2001-01-01'), 'no snapshot as of'],
    [(m) => m.fastForward('main', 'b'), 'would be dropped'],
    [(m) => m.fastForward('t', 'b'), 'is a tag'],
    [(m) => m.publish('nope'), 'no snapshot with the wap.id'],
  ];
  for (const [step, message] of refusals)
    await expect(step(table.manageSnapshots().createTag('good')).commit()).rejects.toThrow(message);
  expect((await reload()).metadataLocation).toBe(table.metadataLocation);
});

test("another branch's newer snapshot is not main's, now or as of now", async () => {
  const { table } = await newPairs();
  await table.append(pairs('1a 2a 3a'));
  await table.manageSnapshots().createBranch('b').commit();
  await table.delete('id > 0', { branch: 'b' });
  expect([await rowsOf(table), await rowsOf(table, { asOf: new Date() })]).toEqual(['1a 2a 3a', '1a 2a 3a']);
  expect(await table.diff({ from: new Date() }).toArray()).toEqual([]);
  await table.manageSnapshots().fastForward('main', 'b').commit();
  expect(await rowsOf(table)).toBe('');
});

test.for([
  [1, {}],
  [2, MERGE_ON_READ],
  [3, MERGE_ON_READ],
])(
  'cherry-picks whole commits in format version %i, unless both sides changed a file',
  async ([formatVersion, properties]) => {
    const { table } = await newPairs({ formatVersion, properties });
    await table.append(pairs('1a 2a 3a 4a'));
    await table.delete({ id: 4 });
    await table.manageSnapshots().createBranch('b').createBranch('c').commit();
    const picked = await table.overwrite(pairs('1b'), { branch: 'b', rowFilter: { id: 1 }, effectiveAt: '2026-01-01' });
    const rival = await table.delete({ id: 2 }, { branch: 'c' });
    await table.append(pairs('9z'));
    await table.manageSnapshots().cherryPick(picked.parentSnapshotId).commit();
    expect(await rowsOf(table)).toBe('1b 2a 3a 9z');
    expect((await table.log())[0]).toMatchObject({ operation: 'overwrite', effectiveAt: '2026-01-01T00:00:00.000Z' });
    await expect(table.manageSnapshots().cherryPick(picked.snapshotId).commit()).rejects.toThrow('already published');
    await expect(table.manageSnapshots().cherryPick(rival.snapshot.snapshotId).commit()).rejects.toThrow(
      CommitConflictError,
    );
    const rowIds = (await table.scan({ selectedFields: ['_row_id'] }).toArray()).map((row) => row._row_id);
    expect(new Set(rowIds).size).toBe(formatVersion === 3 ? 4 : 1);
    await table.undo();
    expect(await rowsOf(table)).toBe('1a 2a 3a 9z');
  },
);

test('publishes staged writes by id, once', async () => {
  const { table } = await newPairs({ properties: { 'write.wap.enabled': true } });
  await table.append(pairs('1a'));
  const staged = await table.append(pairs('2a'), { snapshotProperties: { 'wap.id': 'x' } });
  await table.append(pairs('3a'), { snapshotProperties: { 'wap.id': 'y' } });
  expect(await rowsOf(table)).toBe('1a');
  await table.manageSnapshots().publish('x').commit();
  expect(table.currentSnapshot().snapshotId).toBe(staged.snapshotId);
  await table.manageSnapshots().publish('y').commit();
  expect(table.currentSnapshot().summary['published-wap-id']).toBe('y');
  expect(await rowsOf(table)).toBe('1a 2a 3a');
  for (const id of ['x', 'y'])
    await expect(table.manageSnapshots().publish(id).commit()).rejects.toThrow('already published');
});

test('refs can be written as JSON, and text that is no ref says how to give an id or a time', async () => {
  const { table } = await newPairs();
  const id = `${(await table.append(pairs('1a'))).snapshotId}`;
  expect(JSON.parse(JSON.stringify(table.refs()))).toEqual({ main: { type: 'branch', snapshotId: id } });
  for (const from of [id, '2026-08-03'])
    await expect(async () => table.diff({ from }).toArray()).rejects.toThrow('as a bigint and a time as a Date');
});
