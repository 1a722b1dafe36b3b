import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { column, filesIn, temporaryFolder } from '../support/warehouse.js';
import { dataFilesIn, MERGE_ON_READ, tableOf } from './support.js';

test('from a health report to one file', async () => {
  const { table, warehouse } = await tableOf([[1, 2], [3], [4]], { properties: MERGE_ON_READ });
  await table.delete({ id: 1 });
  const { run, ok, json } = cliFor(warehouse);
  expect(await ok('health', 'db.t')).toContain('icecore compact db.t');
  expect(await ok('rewrite-deletes', 'db.t')).toBe('No delete file needs rewriting.\n');
  expect(await ok('rewrite-manifests', 'db.t', '--dry-run')).toMatch(/^Would rewrite 3 manifests/);
  expect(await json('compact', 'db.t', '--z-order-by', 'id,part', '--target-file-size', '64MB')).toMatchObject({
    filesRewritten: 3,
    deleteFilesDropped: 1,
  });
  expect(await ok('maintain', 'db.t')).toContain('All snapshots were kept.');
  expect(await run('expire', 'db.t', '--older-than', 'now')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect(await ok('expire', 'db.t', '--older-than', 'now', '--yes')).toMatch(/Expired 4 commits.*\nTime travel from/);
  expect(await ok('remove-orphans', 'db.t')).toContain('Deleted 0 orphan files');
  expect(dataFilesIn(table)).toHaveLength(1);
}, 60_000);

test('the views of a copy are relocated with its tables, and the original is left alone', async () => {
  const { table, catalog, warehouse } = await tableOf([[1]]);
  await catalog.createView('db.v', { schema: table.schema(), sql: { duckdb: 'SELECT * FROM t' } });
  const folder = temporaryFolder();
  cpSync(warehouse, folder, { recursive: true });
  const [before, { ok, json }] = [filesIn(warehouse), cliFor(folder)];
  expect(await ok('relocate', 'db.v', '--dry-run')).toContain('Would relocate db.v');
  expect(await ok('relocate')).toContain('Relocated db.v');
  expect(await ok('relocate', 'db.v')).toContain('already in its place');
  expect(filesIn(warehouse)).toEqual(before);
  rmSync(join(warehouse, 'db'), { recursive: true });
  expect(await json('sql', 'SELECT id FROM db.v')).toEqual([{ id: 1 }]);
}, 60_000);

test('a copy is relocated, and a row erased from it', async () => {
  const { table, warehouse } = await tableOf([[1, 2]]);
  await table.manageSnapshots().createTag('v1').commit();
  const folder = temporaryFolder();
  cpSync(warehouse, folder, { recursive: true });
  const { run, ok, json } = cliFor(folder);
  expect(await ok('relocate')).toMatch(/^Relocated db\.t/);
  const erase = ['erase', 'db.t', '--filter', 'id = 1'];
  expect(await run(...erase)).toMatchObject({ status: 1, stderr: expect.stringContaining('"v1"') });
  expect(await ok(...erase, '--drop-refs', 'v1', '--yes')).toContain('Checked: no snapshot holds a matching row.');
  expect(await json('scan', 'db.t')).toEqual([{ id: 2, part: 'p0' }]);
  expect(await column(await table.refresh(), 'id')).toEqual([1, 2]);
}, 60_000);
