import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { loadCatalog, schema } from 'icecore';
import { onTestFinished } from 'vitest';
import { isolate } from './raw-files.js';

/** A folder that is removed when the test ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'icecore-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A SQLite catalog called `test` at `<warehouse>/catalog.db`, with the namespace `db`. */
export async function newCatalog() {
  const warehouse = temporaryFolder();
  const catalog = await loadCatalog('test', { warehouse });
  onTestFinished(() => catalog.close());
  await catalog.createNamespace('db');
  return { catalog, warehouse };
}

/** The table `db.t` in a new catalog, on an untyped handle. `reload` gives another handle, as a second writer has. */
export async function newTable(columns, options = {}) {
  const { catalog, warehouse } = await newCatalog();
  await catalog.createTable('db.t', { schema: schema(columns), ...options });
  const reload = async () => isolate(await catalog.loadTable('db.t'));
  return { table: await reload(), catalog, warehouse, reload };
}

/** Every file below a folder, relative to it and sorted. */
export function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => relative(folder, join(entry.parentPath, entry.name))).sort();
}

/** One column of a scan, in ascending order with nulls last. */
export async function column(table, name, options = {}) {
  const values = (await table.scan(options).toArray()).map((row) => row[name]);
  const rank = (value) => (value === null ? 2 : Number.isNaN(value) ? 1 : 0);
  return values.sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : a > b ? 1 : 0));
}
