import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CatalogError, CommitConflictError, schema, t } from 'icecore';
import { describe, expect, test, vi } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { CommitFailedError } from '../../src/support/errors.js';
import { interceptCommits } from '../support/raw-files.js';
import { column, filesIn, newCatalog, newTable } from '../support/warehouse.js';

describe('a write never commits a file', () => {
  test('that has been deleted', async () => {
    const { table, warehouse } = await newTable({ id: t.int() });
    const running = table.transaction(async (tx) => {
      await tx.append([{ id: 1 }]);
      for (const name of filesIn(warehouse)) if (name.endsWith('.parquet')) rmSync(join(warehouse, name));
    });
    await expect(running).rejects.toThrow(CommitConflictError);
    expect((await table.refresh()).snapshots()).toEqual([]);
  });

  test('that orphan removal is about to delete', async () => {
    const { table, reload } = await newTable({ id: t.int() });
    const running = table.transaction(async (tx) => {
      await tx.append([{ id: 1 }]);
      await (await reload()).setProperties({ 'icecore.orphans-removed-before-ms': Date.now() });
    });
    await expect(running).rejects.toThrow(/Orphan files .* were removed while this write ran/);
    await table.append([{ id: 2 }]);
    expect(await column(table, 'id')).toEqual([2]);
  });
});

test('commits through many handles of one catalog take turns, and each is sent once', async () => {
  const { catalog } = await newCatalog();
  const table = await catalog.createTable('db.t', { schema: schema({ id: t.int() }) });
  const sent = vi.spyOn(backendOf(catalog), 'commitTable');
  const ids = Array.from({ length: 40 }, (_, id) => id);
  await Promise.all(ids.map(async (id) => (await catalog.loadTable('db.t')).append([{ id }])));
  expect(sent).toHaveBeenCalledTimes(ids.length);
  expect(await column(await table.refresh(), 'id')).toEqual(ids);
});

describe('a catalog that calls two snapshots a conflict', () => {
  async function strictTable() {
    const { table } = await newTable({ id: t.int() });
    await table.append([{ id: 1 }]);
    const refused = [];
    interceptCommits(table, (change, commit) => {
      if (change.updates.filter(({ action }) => action === 'add-snapshot').length < 2) return commit(change);
      refused.push(change);
      throw new CommitFailedError('One snapshot at a time, please');
    });
    return { table, refused };
  }

  test('gets an overwrite as one, from then on at once', async () => {
    const { table, refused } = await strictTable();
    await table.overwrite([{ id: 2 }]);
    await table.overwrite([{ id: 3 }]);
    expect(refused).toHaveLength(2);
    expect(table.snapshots().map(({ operation }) => operation)).toEqual(['append', 'overwrite', 'overwrite']);
    expect(await column(table, 'id')).toEqual([3]);
  });

  test('is quoted, and not asked on and on, where that cannot be done', async () => {
    const { table, refused } = await strictTable();
    const running = table.transaction(async (tx) => (await tx.append([{ id: 2 }])) && tx.append([{ id: 3 }]));
    await expect(running).rejects.toThrow(CatalogError);
    await expect(running).rejects.toThrow('One snapshot at a time, please');
    expect(refused).toHaveLength(3);
  });
});

describe('a buffered writer', () => {
  async function run(ending) {
    const { table, warehouse } = await newTable({ id: t.int(), v: t.string().optional() });
    const program = `
      import { loadCatalog } from 'icecore';
      const table = await (await loadCatalog('test', { warehouse: process.argv[1] })).loadTable('db.t');
      const writer = table.bufferedWriter({ maxDelayMs: 2000 });
      const { durable } = await writer.write({ id: 1, v: 'x' });
      const breakIt = () => table.updateSchema().deleteColumn('v').commit();
      ${ending}`;
    const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program, warehouse]);
    return { status, stderr: String(stderr), rows: await (await table.refresh()).scan().toArray() };
  }

  test.each([
    'await breakIt();',
    'process.exit(0);',
    'await durable; await table.delete("TRUE"); writer.write({ id: 2 }); process.exit(0);',
  ])('that loses rows unseen fails the process: %s', async (ending) => {
    expect(await run(ending)).toEqual({
      status: 1,
      stderr: expect.stringContaining('1 buffered row was not written to db.t'),
      rows: [],
    });
  });

  test.each(['writer.close()', 'durable'])('whose failure %s was caught leaves the status alone', async (awaited) => {
    expect(await run(`await breakIt(); try { await ${awaited}; } catch {}`)).toEqual({
      status: 0,
      stderr: '',
      rows: [],
    });
  });

  test('follows a renamed column', async () => {
    const ending = "await table.updateSchema().renameColumn('v', 'w').commit(); await writer.close();";
    expect(await run(ending)).toEqual({ status: 0, stderr: '', rows: [{ id: 1, w: 'x' }] });
  });
});
