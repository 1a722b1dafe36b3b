import { join } from 'node:path';
import { loadCatalog, schema, t } from 'icecore';
import { openStream } from 'icecore/stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { column, filesIn, newCatalog } from '../support/warehouse.js';

const failOnUpkeep = (event) => event.type === 'upkeep-failed' && expect.unreachable(event.error.stack);
const total = (table, name) => Number(table.currentSnapshot().summary[`total-${name}`]);

async function run(catalog, options, commits, recordsOf = (n) => [{ n }]) {
  const stream = await openStream(catalog, 'db.t', { id: 'a', onEvent: failOnUpkeep, ...options });
  for (let n = 0; n < commits; n++) {
    await stream.write(recordsOf(n));
    await stream.flush();
  }
  await stream.close();
  return catalog.loadTable('db.t');
}

test('a table that states no retention is compacted, and never expired', async () => {
  const catalog = await loadCatalog('test', { type: 'in-memory' });
  await catalog.createNamespace('db');
  await catalog.createTable('db.t', { schema: schema({ n: t.long() }) });
  const table = await run(catalog, {}, 330);
  expect(await column(table, 'n')).toEqual(Array.from({ length: 330 }, (_, n) => BigInt(n)));
  expect(total(table, 'data-files')).toBeLessThan(32);
  expect((await table.inspect.manifests()).length).toBeLessThan(32);
  const snapshots = table.snapshots();
  expect(snapshots.filter(({ summary }) => summary.operation === 'append')).toHaveLength(330);
  const rewritten = snapshots.reduce((sum, { summary }) => sum + Number(summary['deleted-records'] ?? 0), 0);
  expect(rewritten).toBeLessThanOrEqual(2 * 330);
});

test('snapshots and metadata files level off, and data files wait an hour for their readers', async () => {
  const { catalog, warehouse } = await newCatalog();
  const count = (folder) => filesIn(join(warehouse, 'db', 't', folder)).length;
  const options = { properties: { 'icecore.stream-max-snapshots': 10 } };
  const stream = await openStream(catalog, 'db.t', { id: 'a', onEvent: failOnUpkeep, ...options });
  const commit = async (times) => {
    const metadataFiles = [];
    for (let n = 0; n < times; n++) {
      await stream.write([{ n }]).then(() => stream.flush());
      metadataFiles.push(count('metadata'));
    }
    return metadataFiles;
  };
  await commit(3);
  const early = await catalog.loadTable('db.t');
  const planned = await early.scan().planFiles();
  await commit(130);
  expect(early.snapshots().length + (await catalog.loadTable('db.t')).snapshots().length).toBeLessThan(60);
  const names = filesIn(join(warehouse, 'db', 't', 'data'));
  expect(planned.filter(({ file }) => !names.some((name) => file.filePath.endsWith(name)))).toEqual([]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_700_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  // Expiry runs beside the commits, about every 32, so no one commit is sure to see its result.
  expect(Math.min(...(await commit(40)))).toBeLessThan(160);
  await stream.close();
  expect(count('data')).toBeLessThan(80);
  // A stream expires after its first commit, and closing waits for that.
  const table = await run(catalog, options, 1);
  expect(count('metadata')).toBeLessThan(100);
  expect([total(table, 'records'), (await table.verify()).problems]).toEqual([174, []]);
});

test('a table that a stream creates states its retention, unless it is given one', async () => {
  const propertiesWith = async (properties) =>
    (await run(await loadCatalog('test', { type: 'in-memory' }), { properties }, 1)).properties();
  expect(await propertiesWith({})).toMatchObject({
    'history.expire.max-snapshot-age-ms': '432000000',
    'icecore.stream-max-snapshots': '300',
  });
  expect(await propertiesWith({ 'history.expire.min-snapshots-to-keep': 1000 })).not.toHaveProperty([
    'icecore.stream-max-snapshots',
  ]);
});

test('a partition that has gone quiet ends as one file, and a tag keeps its snapshot', async () => {
  const catalog = await loadCatalog('test', { type: 'in-memory' });
  const options = { partitionBy: ['part'], properties: { 'icecore.stream-max-snapshots': 5 } };
  await (await run(catalog, options, 7, (n) => [{ n, part: 'old' }])).manageSnapshots().createTag('v1').commit();
  const table = await run(catalog, options, 120, (n) => [{ n, part: 'new' }]);
  expect((await table.inspect.partitions()).find(({ partition }) => partition.part === 'old')).toMatchObject({
    file_count: 1,
  });
  expect(await table.scan({ ref: 'v1' }).toArray()).toHaveLength(7);
});

test('streams that are opened for one commit each keep the table small too, and take over from one that has gone', async () => {
  const catalog = await loadCatalog('test', { type: 'in-memory' });
  let table = await run(catalog, { id: 'gone' }, 1);
  for (let n = 0; n < 50; n++) table = await run(catalog, {}, 1);
  expect([total(table, 'records'), total(table, 'data-files') < 20]).toEqual([51, true]);
});
