import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadCatalog, stringifyRow } from 'icecore';
import { describe, expect, onTestFinished, test } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { filesIn, temporaryFolder } from '../support/warehouse.js';

const releases = fileURLToPath(new URL('../fixtures/releases', import.meta.url));
const names = readdirSync(releases).flatMap((release) => [1, 2, 3].map((version) => `${release}/v${version}`));

describe.for(names)('the warehouse %s', (name) => {
  const { warehouse, formatVersion, tables, views } = JSON.parse(readFileSync(join(releases, `${name}.json`), 'utf8'));

  async function openCopy(properties) {
    const folder = temporaryFolder();
    cpSync(join(releases, name), folder, { recursive: true });
    const catalog = await loadCatalog('release', {
      uri: `sqlite:///${folder}/catalog.db`,
      warehouse: folder,
      ...properties,
    });
    onTestFinished(() => catalog.close());
    return { catalog, folder };
  }

  async function expectWhole(table, { snapshots, refs }) {
    const found = {};
    for (const { snapshotId, schemaId } of table.snapshots()) {
      const schema = table.metadata.schemas.find((each) => each.schemaId === schemaId);
      found[snapshotId] = (await table.scan({ snapshotId }).toArray()).map((row) => stringifyRow(row, schema)).sort();
    }
    expect(found).toEqual(snapshots);
    const targets = Object.entries(table.refs()).map(([ref, { type, snapshotId }]) => [ref, `${type} ${snapshotId}`]);
    expect(Object.fromEntries(targets)).toEqual(refs);
    expect(table.metadata.formatVersion).toBe(formatVersion);
    expect(await table.verify({ deep: true })).toMatchObject({ ok: true, problems: [] });
  }

  test('opens whole where it was written', async () => {
    const { catalog, folder } = await openCopy({ warehouse });
    const { io } = backendOf(catalog);
    for (const file of filesIn(folder)) await io.write(`${warehouse}/${file}`, readFileSync(join(folder, file)));

    expect(await catalog.loadNamespaceProperties('db')).toMatchObject({ owner: 'icecore' });
    expect(await catalog.listTables('db')).toEqual(Object.keys(tables).map((table) => ['db', table]));
    expect(await catalog.listViews('db')).toEqual(Object.keys(views).map((view) => ['db', view]));
    for (const [view, sql] of Object.entries(views)) {
      expect((await catalog.loadView(['db', view])).sqlFor('duckdb')).toBe(sql);
    }
    for (const [table, expected] of Object.entries(tables)) {
      await expectWhole(await catalog.loadTable(['db', table]), expected);
    }

    // icecore's own summary keys keep their meaning.
    const story = await catalog.loadTable('db.story');
    const [first, intermediate] = story.snapshots();
    expect((await story.append([], { idempotencyKey: 'first' })).snapshotId).toBe(first.snapshotId);
    expect(story.snapshotAsOfTimestamp(intermediate.timestampMs).snapshotId).toBe(first.snapshotId);
    const [draft] = await story.versions({ key: 'id', rowFilter: { id: 0 } }).toArray();
    expect(draft.valid_from).toEqual(new Date('2026-08-01'));
  });

  test.for(Object.keys(views))('takes a new version of the view %s once it is relocated', async (view) => {
    const { catalog, folder } = await openCopy();
    await catalog.relocateTable(['db', view], { from: warehouse, to: folder });
    const schema = (await catalog.loadView(['db', view])).schema();
    const replaced = await catalog.replaceView(['db', view], { schema, sql: { duckdb: "SELECT 'a' AS label" } });
    expect(replaced.versions().map(({ representations }) => representations[0].sql)).toEqual([
      views[view],
      "SELECT 'a' AS label",
    ]);
    expect(replaced.metadataLocation).toContain(folder);
  });

  test.for(Object.keys(tables))('takes writes to %s once it is relocated', async (tableName) => {
    const { catalog, folder } = await openCopy();
    await catalog.relocateTable(['db', tableName], { from: warehouse, to: folder });
    const table = await catalog.loadTable(['db', tableName]);
    await expectWhole(table, tables[tableName]);

    const rows = await table.scan().toArray();
    await table.append(rows);
    expect((await table.delete({ id: 1 })).rowsDeleted).toBe(2);
    const kept = rows.filter(({ id }) => Number(id) !== 1);
    const textOf = (all) => all.map((row) => stringifyRow(row, table.schema())).sort();
    expect(textOf(await table.scan().toArray())).toEqual(textOf([...kept, ...kept]));
    expect(await table.verify({ deep: true })).toMatchObject({ ok: true, problems: [] });
  });
});
