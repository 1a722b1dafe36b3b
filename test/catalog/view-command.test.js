import { expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { newCatalog } from '../support/warehouse.js';
import { IDS } from './catalog-contract.js';

test('the command line lists, shows, renames and drops views', async () => {
  const { catalog, warehouse } = await newCatalog();
  const { run, ok, json } = cliFor(warehouse);
  await catalog.createView('db.v', { schema: IDS, sql: { duckdb: 'SELECT 1 AS id' } });
  await ok('view', 'rename', 'db.v', 'db.w');
  expect(await json('view', 'list', 'db')).toEqual([{ view: 'db.w' }]);
  expect(await ok('view', 'show', 'db.w')).toBe('db.w, version 1\n  id  int\n\n-- duckdb\nSELECT 1 AS id\n');
  expect((await run('view', 'drop', 'db.w')).status).toBe(2);
  await ok('view', 'drop', 'db.w', '--yes');
  expect(await catalog.listViews('db')).toEqual([]);
});
