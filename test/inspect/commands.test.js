import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { t } from 'icecore';
import { expect, test } from 'vitest';
import { newTable } from '../support/warehouse.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

async function setUp() {
  const { table, warehouse } = await newTable({ id: t.int() });
  await table.append([{ id: 1 }, { id: 2 }]);
  const run = (...words) =>
    spawnSync(process.execPath, [MAIN, '--warehouse', warehouse, ...words], { encoding: 'utf8' });
  return { table, run };
}

test('inspect prints a metadata table', async () => {
  const { table, run } = await setUp();
  expect(run('inspect', 'db.t', 'snapshots').stdout).toContain(String(table.currentSnapshot().snapshotId));
  const files = run('inspect', 'db.t', 'data-files', '--select', 'record_count', '--output', 'jsonl');
  expect(files.stdout).toBe('{"record_count":2}\n');
  expect(run('inspect', 'db.t', 'fils')).toMatchObject({ status: 2, stderr: expect.stringContaining('"files"') });
});

test('anatomy draws the five links', async () => {
  const { run } = await setUp();
  expect(run('anatomy', 'db.t').stdout).toMatch(
    /^catalog row db\.t.*└─ metadata file.*└─ manifest list.*└─ manifest .*└─ data file data\/.*1 data file with 2 rows/s,
  );
  expect(JSON.parse(run('anatomy', 'db.t', '--output', 'json').stdout).counts.dataFiles).toBe(1);
});

test('verify exits with 1 and names the file', async () => {
  const { table, run } = await setUp();
  expect(run('verify', 'db.t', '--deep')).toMatchObject({ status: 0, stdout: expect.stringContaining('No problems') });
  const [{ file_path }] = await table.inspect.files();
  rmSync(file_path.replace('file://', ''));
  expect(run('verify', 'db.t')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`${file_path} is missing`),
  });
});
