import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadCatalog } from 'icecore';
import { expect, onTestFinished, test } from 'vitest';
import {
  EVERYTHING,
  expectOnlyReachableFiles,
  folderOf,
  MERGE_ON_READ,
  range,
  tableOf,
} from '../maintenance/support.js';
import { column, newCatalog, temporaryFolder } from '../support/warehouse.js';
import { python } from './support/python.js';
import { expectSameRows } from './support/rows.js';
import { spark } from './support/spark.js';

const placeOf = (warehouse) => ({ uri: `sqlite:///${warehouse}/catalog.db`, warehouse: `file://${warehouse}` });

async function expectPeersAgree(table, warehouse, columns = ['id', 'part']) {
  await spark.attach('test', placeOf(warehouse));
  expectSameRows(
    await spark.sql(`SELECT ${columns} FROM test.db.t`),
    await table.scan({ selectedFields: columns }).toArray(),
  );
  const read = 'load_catalog("test", **place).load_table("db.t").scan().to_arrow()';
  expectSameRows(await python.run(read, { place: placeOf(warehouse) }), await table.scan().toArray());
}

test("Spark's shared position deletes are relocated and rewritten, and both peers read each result", async () => {
  const properties = { ...MERGE_ON_READ, 'write.delete.granularity': 'partition' };
  const { table: original, warehouse } = await tableOf([range(6), range(6, 6)], { properties, partitionBy: ['part'] });
  await spark.attach('test', placeOf(warehouse));
  await spark.sql('DELETE FROM test.db.t WHERE id IN (0, 6)');
  const folder = join(temporaryFolder(), 'copy');
  cpSync(warehouse, folder, { recursive: true });
  rmSync(folderOf(original), { recursive: true });
  const catalog = await loadCatalog('test', { warehouse: folder });
  onTestFinished(() => catalog.close());
  await catalog.relocateTable('db.t');
  const table = await catalog.loadTable('db.t');
  await expectPeersAgree(table, folder);

  expect(await table.maintenance.rewriteDeletes()).toMatchObject({ filesRewritten: 1, filesWritten: 2 });
  await table.maintenance.rewriteManifests();
  await expectPeersAgree(table, folder);

  await table.maintenance.compact({ zOrderBy: ['id', 'part'] });
  expect((await table.maintenance.erase({ id: 3 })).remaining).toEqual([]);
  await table.maintenance.expireSnapshots(EVERYTHING);
  await table.maintenance.removeOrphanFiles(EVERYTHING);
  expect(await column(table, 'id')).toEqual([1, 2, 4, 5, 7, 8, 9, 10, 11]);
  await expectPeersAgree(table, folder);
});

test('Spark sees the same row lineage after a compaction and an erasure', async () => {
  const { table, warehouse } = await tableOf([range(4), range(4, 4)], { formatVersion: 3, properties: MERGE_ON_READ });
  await table.update({ id: 5 }, { part: 'new' });
  await table.maintenance.compact({ sortBy: ['id desc'] });
  await table.maintenance.erase({ id: 1 });
  await expectPeersAgree(table, warehouse, ['id', '_row_id', '_last_updated_sequence_number']);
});

test("PyIceberg's overwrites stay whole commits after expiry, and its leftovers are erased", async () => {
  const { catalog, warehouse } = await newCatalog();
  await python.run(
    `
    one = lambda n: pa.table({"id": [n]})
    table = load_catalog("test", **place).create_table("db.t", one(0).schema)
    table.append(one(1))
    for n in (2, 3, 4):
        table.overwrite(one(n))
    table.maintenance.expire_snapshots().by_id(table.snapshots()[0].snapshot_id).commit()`,
    { place: placeOf(warehouse) },
  );
  const table = await catalog.loadTable('db.t');
  expect((await table.maintenance.erase({ id: 1 })).files.map((file) => file.kind)).toContain('data');
  await table.maintenance.expireSnapshots({ ...EVERYTHING, retainLast: 2 });
  // This cuts the metadata log, which is all that gave the unmarked steps away.
  await table.setProperties({ 'write.metadata.previous-versions-max': 1 });
  expect(table.snapshots().map((each) => each.operation)).toEqual(['delete', 'append', 'delete', 'append']);
  expect(await column(table, 'id', { asOf: table.snapshots()[2].timestampMs })).toEqual([3n]);
  await expectOnlyReachableFiles(table);
});
