import { AbortError, NoSuchSnapshotError, t } from 'icecore';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { readManifest } from '../../src/engine/metadata/read-manifest.js';
import { readManifestList } from '../../src/engine/metadata/read-manifest-list.js';
import { commitEqualityDeletes } from '../support/equality-deletes.js';
import { newTable } from '../support/warehouse.js';
import { watchReads } from '../support/watch-reads.js';
import { changesOf, keepLast, MERGE_ON_READ, newPairs, pairs, rewriteFiles, textOf } from './support.js';

test('carried rows and compaction are no change, and a key pairs updates', async () => {
  const { table } = await newPairs({ identifierFields: ['id'] });
  const first = await table.append(pairs('1a 2b 3c'));
  await rewriteFiles(table);
  const last = await table.overwrite(pairs('1a 2a 4d'));
  expect(await changesOf(table.changes())).toBe('+1a +2b +3c <2b >2a -3c +4d');
  expect(await changesOf(table.diff({ from: first.snapshotId, key: [] }))).toBe('+2a -2b -3c +4d');
  expect(await changesOf(table.changes({ from: last.parentSnapshotId }))).toBe('<2b >2a -3c +4d');
  expect((await table.changes().toArray()).at(-1)).toMatchObject({
    _change_ordinal: 1,
    _commit_snapshot_id: last.snapshotId,
  });
  expect((await table.changes().toArrow()).numRows).toBe(7);
});

test('equal rows count one by one, and -0, NaN and null are told apart exactly', async () => {
  const { table } = await newTable({ x: t.double().optional() });
  const rows = (...values) => values.map((x) => ({ x }));
  const { snapshotId: from } = await table.append(rows(1, 1, 1, 0, Number.NaN, null));
  await table.overwrite(rows(1, -0, Number.NaN, null));
  expect((await table.diff({ from }).toArray()).map((row) => [row._change_type, row.x])).toEqual([
    ['INSERT', -0],
    ['DELETE', 0],
    ['DELETE', 1],
    ['DELETE', 1],
  ]);
});

test('a rewrite that spills to disk is netted and paired across batches', async () => {
  const { table } = await newPairs();
  const filler = 'x'.repeat(1000);
  const rows = (mark) => Array.from({ length: 12_000 }, (_, id) => ({ id, v: filler + (id % 3 ? mark : '') }));
  const { snapshotId: from } = await table.append(rows('a'));
  await table.overwrite(rows('b'));
  const changes = await table.diff({ from, key: 'id' }).toArray();
  const expected = rows('').flatMap(({ id }) => (id % 3 ? [`${id} UPDATE_BEFORE a`, `${id} UPDATE_AFTER b`] : []));
  expect(changes.map((row) => `${row.id} ${row._change_type} ${row.v.at(-1)}`)).toEqual(expected);
});

test('diff compares branches, in both directions', async () => {
  const { table } = await newPairs({ properties: MERGE_ON_READ });
  await table.append(pairs('1a 2a 3a'));
  await table.manageSnapshots().createBranch('b').commit();
  await table.delete({ id: 1 });
  await table.update({ id: 2 }, { v: 'b' }, { branch: 'b' });
  expect(await changesOf(table.diff({ from: 'main', to: 'b', key: 'id' }))).toBe('+1a <2a >2b');
  expect(await changesOf(table.diff({ from: 'b', key: 'id' }))).toBe('-1a <2b >2a');
  await expect(table.changes({ from: 'b' }).toArray()).rejects.toThrow('not an ancestor');
});

test.for([
  ['copy-on-write', {}, 2],
  ['merge-on-read', MERGE_ON_READ, 3],
])('reads only the files that changed, with %s', async ([, properties, manifests]) => {
  const { table } = await newPairs({ partitionBy: ['truncate(10, id)'], properties });
  for (let id = 0; id < 60; id += 10) await table.append(pairs(`${id}a ${id + 1}a`));
  const from = table.currentSnapshot().snapshotId;
  await table.update({ id: 21 }, { v: 'b' });
  const reads = watchReads(table);
  expect(await changesOf(table.diff({ from, key: 'id' }))).toBe('<21a >21b');
  const files = [...new Set(reads)];
  expect(files.filter((path) => path.endsWith('.parquet') && !path.includes('=20/'))).toEqual([]);
  expect(files.filter((path) => /-m\d+\.avro$/.test(path))).toHaveLength(manifests);
});

test('a removal shows in the commit that also merges manifests', async () => {
  const { table } = await newPairs({ properties: { 'commit.manifest.min-count-to-merge': 2 } });
  for (const rows of ['1a 2a', '3a', '4a', '5a']) await table.append(pairs(rows));
  const { snapshot } = await table.update({ id: 1 }, { v: 'b' });
  const { state } = handleOf(table);
  const entries = await Promise.all((await readManifestList(state, snapshot)).map((each) => readManifest(state, each)));
  expect(entries.flat().filter(({ status }) => status === 'deleted')).toMatchObject([
    { snapshotId: snapshot.snapshotId },
  ]);
  expect(await changesOf(table.changes({ key: 'id' }))).toBe('+1a +2a +3a +4a +5a <1a >1b');
});

test('bad input is named, and no partial history is given', async () => {
  const { table } = await newPairs();
  const first = await table.append(pairs('1a 1b'));
  await expect(table.changes({ key: 'id' }).toArray()).rejects.toThrow('more than one row has id = 1');
  await expect(table.changes({ key: 'nope' }).toArray()).rejects.toThrow('nope');
  await expect(table.diff({ from: 'nope' }).toArray()).rejects.toThrow('no branch or tag "nope"');
  await expect(table.diff({ from: 5 }).toArray()).rejects.toThrow('bigint');
  await expect(table.changes({ from: new Date(0) }).toArray()).rejects.toThrow(NoSuchSnapshotError);
  await expect(table.changes({ signal: AbortSignal.abort() }).toArray()).rejects.toThrow(AbortError);
  expect(() => table.changes({ from: undefined })).toThrow('is undefined');
  expect(() => table.diff({ columnNames: { _change_type: 'v' } })).toThrow('already a column "v"');
  const second = await table.append(pairs('2a'));
  await table.append(pairs('3a'));
  await keepLast(table, 2);
  for (const reader of [table.changes(), table.incrementalScan(), table.changes({ from: first.snapshotId })])
    await expect(reader.toArray()).rejects.toThrow('expired');
  expect(await changesOf(table.changes({ from: second.snapshotId }))).toBe('+3a');
});

test('an incremental scan gives the appends, and no half of an overwrite', async () => {
  const { table } = await newPairs();
  const { snapshotId: from } = await table.append(pairs('1a'));
  await table.append(pairs('2a 3a'));
  await table.overwrite(pairs('4a'));
  await table.append(pairs('5a'));
  expect(textOf(await table.incrementalScan({ from }).toArray())).toBe('2a 3a 5a');
  expect(await table.incrementalScan({ rowFilter: 'id > 2', selectedFields: ['id'] }).toArray()).toEqual([
    { id: 3 },
    { id: 5 },
  ]);
});

test("following sees another writer's commits, resumes, and refuses to go on after an undo", async () => {
  const { table, reload } = await newPairs();
  const writer = await reload();
  const stream = table.follow({ pollIntervalMs: 5 });
  const waiting = stream.next();
  await writer.append(pairs('1a'));
  const { position, changes } = (await waiting).value;
  expect(await changesOf(changes)).toBe('+1a');
  await stream.return();

  await writer.overwrite(pairs('1b'));
  const resumed = table.follow({ from: position, key: 'id' });
  expect(await changesOf((await resumed.next()).value.changes)).toBe('<1a >1b');
  await writer.undo();
  await expect(resumed.next()).rejects.toThrow('not an ancestor');
  await expect(table.follow({ from: 'main', signal: AbortSignal.timeout(20) }).next()).rejects.toThrow(AbortError);
});

test('findSnapshot sees through deletes, and reads a data file once', async () => {
  const { table } = await newPairs({ properties: MERGE_ON_READ });
  const first = await table.append(pairs('1a 2b 3c'));
  const second = await table.append(pairs('4d'));
  const { snapshot: third } = await table.delete({ id: 2 });
  await commitEqualityDeletes(table, [{ id: 3 }]);
  await table.overwrite(pairs('5e'));
  const find = async (filter, options) => (await table.findSnapshot(filter, options))?.snapshotId;
  expect(await find({ v: 'c' })).toBe(third.snapshotId);
  expect(await find({ v: 'b' }, { which: 'first' })).toBe(first.snapshotId);
  expect(await find({ v: 'bb' })).toBeUndefined();
  await expect(find(undefined)).rejects.toThrow('filter');
  const [{ file }] = await table.scan({ snapshotId: first.snapshotId }).planFiles();
  const reads = watchReads(table);
  expect(await find({ v: 'b' })).toBe(second.snapshotId);
  expect(reads.filter((path) => path === file.filePath)).toHaveLength(1);
});
