import { loadCatalog, schema, t } from 'icecore';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LocalFileIO } from '../../src/platform/node/local-file-io.js';
import { newCatalog } from '../support/warehouse.js';

const DEFINITION = {
  schema: schema({ id: t.int(), part: t.string().optional() }),
  partitionBy: ['part'],
  formatVersion: 1,
  properties: { 'commit.manifest.min-count-to-merge': '4' },
};
const append = (id) => (table) => table.append([id, id + 99].map((id) => ({ id, part: ['a', 'b', null][id % 3] })));
const STEPS = [
  ...[1, 2, 3, 4, 5].map(append),
  (table) => table.upgradeFormatVersion(2),
  append(6),
  (table) => table.setProperties({ 'write.delete.mode': 'merge-on-read' }),
  (table) => table.delete('id == 2'),
  (table) => table.transaction(async (tx) => [await append(7)(tx), await append(8)(tx)]),
  (table) => table.upgradeFormatVersion(3),
  ...[9, 10, 11].map(append),
];

test('a writer that keeps its last manifest list writes what one that reads it does', async () => {
  const { catalog, warehouse } = await newCatalog();
  const keeping = await catalog.createTable('db.keeping', DEFINITION);
  const reading = await catalog.createTable('db.reading', DEFINITION);
  const listed = async (table) =>
    (await (await table.refresh()).inspect.manifests()).map(({ path, length, added_snapshot_id, ...rest }) => rest);
  for (const step of STEPS) {
    await step(keeping);
    const fresh = await loadCatalog('test', { warehouse });
    await step(await fresh.loadTable('db.reading')).finally(() => fresh.close());
    expect(await listed(keeping)).toEqual(await listed(reading));
  }
  const lineage = (table) =>
    table.scan({ selectedFields: ['id', '_row_id', '_last_updated_sequence_number'] }).toArray();
  expect(await lineage(keeping)).toEqual(await lineage(reading));
  expect(await keeping.scan().count()).toBe(21);
});

test('a list is read only after another writer has committed', async () => {
  const { catalog, warehouse } = await newCatalog();
  const table = await catalog.createTable('db.t', { ...DEFINITION, properties: {} });
  const read = vi.spyOn(LocalFileIO.prototype, 'read');
  onTestFinished(() => vi.restoreAllMocks());
  const listsRead = async (id) => {
    read.mockClear();
    await append(id)(table);
    return read.mock.calls.filter(([location]) => location.includes('/snap-')).length;
  };
  expect([await listsRead(1), await listsRead(2)]).toEqual([0, 0]);
  const other = await loadCatalog('test', { warehouse });
  await append(3)(await other.loadTable('db.t')).finally(() => other.close());
  expect([await listsRead(4), await listsRead(5)]).toEqual([1, 0]);
  expect(await table.scan().count()).toBe(10);
});
