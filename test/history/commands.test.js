import { expect, test } from 'vitest';
import { cliFor, start } from '../support/cli.js';
import { newPairs, pairs, rowsOf } from './support.js';

async function twoCommits(options) {
  const made = await newPairs();
  const first = await made.table.append(pairs('1a 2b 3c'), { effectiveAt: '2026-08-01' });
  const second = await made.table.overwrite([...pairs('1a 2x'), { id: 4, v: '\x1b[2J' }], {
    effectiveAt: '2026-08-05',
  });
  return { ...made, first, second, ...cliFor(made.warehouse, options) };
}

test('log, diff, changes, versions and find read history', async () => {
  const { ok, run, json, first, second, warehouse } = await twoCommits();
  expect(await ok('log', 'db.t')).toMatch(
    new RegExp(`${second.snapshotId} .* overwrite .* main\n *${first.snapshotId} `),
  );
  expect(await json('log', 'db.t', '--limit', 1)).toMatchObject([{ operation: 'overwrite', addedRecords: 3 }]);
  expect(await run('diff', 'db.t', '--key', 'id')).toMatchObject({
    stdout: '~ id: 2, v: "b" → "x"\n- id: 3, v: "c"\n+ id: 4, v: "\\u001b[2J"\n',
    stderr: '1 inserted, 1 updated, 1 deleted.\n',
  });
  const coloured = await cliFor(warehouse, { env: { FORCE_COLOR: '1' } }).ok('diff', 'db.t', '--key', 'id');
  expect(coloured).toContain('v: \x1b[31m"b"\x1b[0m → \x1b[32m"x"\x1b[0m');
  expect(await json('changes', 'db.t', '--from', first.snapshotId)).toHaveLength(4);
  expect(await json('versions', 'db.t', '--key', 'id', '--filter', 'id = 2')).toMatchObject([
    { v: 'b', is_current: false },
    { v: 'x', is_current: true },
  ]);
  expect(await ok('versions', 'db.t', '--key', 'id', '--save-to', 'db.v')).toBe('db.v holds 5 versions.\n');
  expect(await ok('find', 'db.t', "v = 'c'")).toContain(`${first.snapshotId}`);
  expect(await run('find', 'db.t', "v = 'q'")).toMatchObject({ status: 1, stdout: '' });
  expect(await run('diff', 'db.t', '--from', 'nope')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"nope"'),
  });
});

test('undo, rollback, tag, branch and publish move refs', async () => {
  const { ok, run, json, table, first, second } = await twoCommits();
  const head = async () => (await table.refresh()).currentSnapshot().snapshotId;
  await ok('tag', 'db.t', 'v1', '--snapshot-id', first.snapshotId, '--max-ref-age', '1d');
  expect(await json('tag', 'db.t')).toMatchObject([{ name: 'v1', maxRefAgeMs: 86_400_000 }]);
  await ok('undo', 'db.t');
  expect(await head()).toBe(first.snapshotId);
  await ok('publish', 'db.t', '--snapshot-id', second.snapshotId);
  expect(await head()).toBe(second.snapshotId);
  expect(await run('rollback', 'db.t', second.parentSnapshotId)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('intermediate'),
  });
  await ok('rollback', 'db.t', 'v1');
  await ok('branch', 'db.t', 'audit');
  await table.append(pairs('9z'), { branch: 'audit' });
  await ok('publish', 'db.t', 'audit');
  await ok('branch', 'db.t', 'audit', '--remove');
  expect(await rowsOf(await table.refresh())).toBe('1a 2b 3c 9z');
  expect(Object.keys(table.refs()).sort()).toEqual(['main', 'v1']);
  expect((await run('rollback', 'db.t')).status).toBe(2);
});

test('changes --follow prints commits until it is stopped', async () => {
  const { warehouse, first, second } = await twoCommits();
  const { child, ended } = start([
    '--warehouse',
    warehouse,
    'changes',
    'db.t',
    '--from',
    first.snapshotId,
    '--follow',
    '--output',
    'jsonl',
  ]);
  child.stderr.once('data', () => child.kill('SIGINT'));
  const { stdout, stderr } = await ended;
  expect(stdout.trim().split('\n')).toHaveLength(4);
  expect(stderr).toContain(`--from ${second.snapshotId}`);
});
