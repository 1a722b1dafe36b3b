// What a filtered scan keeps for the next one never changes an answer.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { CorruptFileError, loadCatalog, NoSuchFileError, openTable, t } from 'icecore';
import { expect, onTestFinished, test } from 'vitest';
import { seeded } from '../support/random.js';
import { rawFile } from '../support/raw-files.js';
import { column, newTable, temporaryFolder } from '../support/warehouse.js';
import { watchReads } from '../support/watch-reads.js';

const random = seeded(7);
const COLUMNS = { noise: t.double(), id: t.int() };
/** Enough that the file's footer is kept. */
const rowsFrom = (first) => random.array(80_000, (n) => ({ noise: random.int(2 ** 30) / 7, id: first + n }));
const find = (table, id, options) => table.scan({ rowFilter: { id }, ...options }).toArray();
const onlyFileOf = async (table) => new URL((await table.scan().planFiles())[0].file.filePath);

test('a second look-up reads no manifest and no footer', async () => {
  const { table } = await newTable(COLUMNS);
  const rows = rowsFrom(0);
  await table.append(rows);
  const reads = watchReads(table);
  expect(await find(table, 5)).toEqual([rows[5]]);
  const first = reads.splice(0);
  expect(await find(table, 6)).toEqual([rows[6]]);
  expect(first.filter((location) => location.endsWith('.avro'))).toHaveLength(2);
  expect(reads).toEqual(first.slice(3));
});

test.each(['a catalog', 'a relocated table'])('with its cache turned off, %s keeps nothing', async (opener) => {
  const { table: writer, warehouse } = await newTable(COLUMNS);
  const rows = rowsFrom(0);
  await writer.append(rows);
  const properties = { 'io.manifest.cache.max-total-bytes': '0' };
  const catalog = await loadCatalog('test', { warehouse, ...properties });
  onTestFinished(() => catalog.close());
  const relocate = { from: warehouse, to: warehouse };
  const table = await (opener === 'a catalog'
    ? catalog.loadTable('db.t')
    : openTable(writer.metadataLocation, { properties, relocate }));
  expect(await find(table, 5)).toEqual([rows[5]]);
  rmSync(new URL(writer.currentSnapshot().manifestList));
  await expect(find(table, 5)).rejects.toThrow(NoSuchFileError);
});

test('look-ups follow appends, deletes and time travel', async () => {
  const { table } = await newTable(COLUMNS, { properties: { 'write.delete.mode': 'merge-on-read' } });
  const rows = rowsFrom(0);
  const { snapshotId } = await table.append(rows);
  expect(await find(table, 5)).toEqual([rows[5]]);
  await table.delete({ id: 5 });
  expect(await find(table, 5)).toEqual([]);
  await table.append([{ id: 5, noise: -1 }]);
  expect(await find(table, 5)).toEqual([{ id: 5, noise: -1 }]);
  expect(await find(table, 5, { snapshotId })).toEqual([rows[5]]);
});

test('a partition value takes the type that its column has been given since', async () => {
  const { table } = await newTable({ id: t.int(), n: t.int() }, { partitionBy: ['truncate(10, id)'] });
  await table.append([{ id: 15, n: 1 }]);
  const selectedFields = ['_partition'];
  const partition = async () => Object.values((await find(table, 15, { selectedFields }))[0]._partition);
  expect(await partition()).toEqual([10]);
  await table.updateSchema().updateColumn('id', t.long()).commit();
  expect(await partition()).toEqual([10n]);
});

test('a path that is added again is read anew', async () => {
  const { table } = await newTable(COLUMNS);
  const path = `${temporaryFolder()}/part.parquet`;
  for (const first of [0, 40_000]) {
    rmSync(path, { force: true });
    const rows = rowsFrom(first);
    await table.addFiles([(await rawFile(table, [rows], { path })).filePath]);
    expect(await find(table, 50_000)).toEqual([rows[50_000 - first]]);
    await table.overwrite([]);
  }
});

test.each([1, 80_000])('the last of %i rows does not outlive its file', async (count) => {
  const { table } = await newTable(COLUMNS);
  await table.append(rowsFrom(0).slice(0, count));
  const last = () => column(table, 'id', { rowFilter: { id: count - 1 }, selectedFields: ['id'] });
  expect(await last()).toEqual([count - 1]);
  rmSync(await onlyFileOf(table));
  await expect(last()).rejects.toThrow(NoSuchFileError);
});

test('nor do rows that take nothing from their file', async () => {
  const { table } = await newTable({ ...COLUMNS, who: t.string() }, { partitionBy: ['who'] });
  await table.append(rowsFrom(0).map((row) => ({ ...row, who: 'a' })));
  const scan = table.scan({ rowFilter: { who: 'a' }, selectedFields: ['_partition'], limit: 1 });
  expect(await scan.toArray()).toEqual([{ _partition: { who: 'a' } }]);
  rmSync(await onlyFileOf(table));
  await expect(scan.toArray()).rejects.toThrow(NoSuchFileError);
});

test('an erasure leaves no bounds behind for an older scan to go by', async () => {
  const { table } = await newTable(COLUMNS);
  await table.append(rowsFrom(0));
  const beyondBounds = table.scan({ rowFilter: { id: -1 } });
  expect(await beyondBounds.toArray()).toEqual([]);
  await table.maintenance.erase({ id: 0 });
  await expect(beyondBounds.toArray()).rejects.toThrow(NoSuchFileError);
});

test('a file whose indexes were damaged is read again once it is repaired', async () => {
  const { table } = await newTable(COLUMNS);
  const rows = rowsFrom(0);
  await table.append(rows);
  const path = await onlyFileOf(table);
  const sound = readFileSync(path);
  const indexesEnd = sound.length - 8 - sound.readUInt32LE(sound.length - 8) - 16;
  writeFileSync(path, Buffer.from(sound).fill(0, indexesEnd - 20, indexesEnd));
  await expect(find(table, 5)).rejects.toThrow(CorruptFileError);
  writeFileSync(path, sound);
  expect(await find(table, 5)).toEqual([rows[5]]);
});

test('a change to a planned file reaches no later scan', async () => {
  const { table } = await newTable(COLUMNS);
  await table.append([{ id: 1, noise: 2 }]);
  await find(table, 1);
  const [{ file }] = await table.scan({ rowFilter: { id: 1 } }).planFiles();
  file.filePath = 'elsewhere';
  expect(await find(table, 1)).toEqual([{ id: 1, noise: 2 }]);
});
