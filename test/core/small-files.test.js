// Small files that follow each other are decoded as one, which nothing but the batches' sizes may show.
import { readFileSync, writeFileSync } from 'node:fs';
import { CorruptFileError, t } from 'icecore';
import { expect, test } from 'vitest';
import { localPath } from '../../src/storage/locations.js';
import { newTable } from '../support/warehouse.js';

const COLUMNS = { id: t.int(), part: t.int(), note: t.string().optional(), tags: t.list(t.string()) };
const rowsOf = (file) =>
  Array.from({ length: 5 + file }, (_, i) => {
    const id = file * 100 + i;
    // Each file has a dictionary of its own, and some have no null.
    return {
      id,
      part: file % 3,
      note: file % 2 && i % 3 === 0 ? null : `file ${file}`,
      tags: Array(i % 3).fill(`${id}`),
    };
  });
const byId = (rows) => rows.sort((a, b) => a.id - b.id);

async function filled(options, files = 12) {
  const { table } = await newTable(COLUMNS, options);
  const rows = Array.from({ length: files }, (_, file) => rowsOf(file));
  for (const each of rows) await table.append(each);
  return { table, rows: rows.flat() };
}

test.each([{}, { partitionBy: ['part'] }, { formatVersion: 3 }])('they come in fewer batches, %j', async (options) => {
  const { table, rows } = await filled(options);
  expect((await table.scan().toArrow()).batches.length).toBeLessThan(4);
  expect(byId(await table.scan().toArray())).toEqual(rows);
  const rowFilter = "id > 302 AND note <> 'file 7'";
  const passing = rows.filter(({ id, note }) => id > 302 && note !== null && note !== 'file 7');
  expect(byId(await table.scan({ rowFilter }).toArray())).toEqual(passing);
  expect(await table.scan({ rowFilter }).count()).toBe(passing.length);
});

test('each row still knows its file, its position and its id', async () => {
  const { table, rows } = await filled({ formatVersion: 3 });
  const found = byId(await table.scan({ selectedFields: ['id', '_file', '_pos', '_row_id'] }).toArray());
  expect(found.map(({ _pos, _row_id }) => [_pos, _row_id])).toEqual(
    rows.map(({ id }, i) => [BigInt(id % 100), BigInt(i)]),
  );
  expect(new Set(found.map(({ id, _file }) => `${Math.floor(id / 100)} ${_file}`)).size).toBe(12);
  expect(new Set(found.map(({ _file }) => _file)).size).toBe(12);
});

test('deletes of one file reach no neighbour', async () => {
  const { table, rows } = await filled({ properties: { 'write.delete.mode': 'merge-on-read' } });
  await table.delete('id IN (301, 702)');
  expect(byId(await table.scan().toArray())).toEqual(rows.filter(({ id }) => id !== 301 && id !== 702));
});

test('files of other schemas and codecs lie between them', async () => {
  const { table, rows } = await filled({}, 3);
  await table.setProperties({ 'write.parquet.compression-codec': 'gzip' });
  await table.append(rowsOf(3));
  await table.updateSchema().widenColumn('part', t.long()).addColumn('added', t.int().optional()).commit();
  const later = [4, 5].map((file) => rowsOf(file).map((row) => ({ ...row, part: 2n ** 40n, added: file })));
  for (const each of later) await table.append(each);
  const earlier = [...rows, ...rowsOf(3)].map((row) => ({ ...row, part: BigInt(row.part), added: null }));
  expect(byId(await table.scan().toArray())).toEqual([...earlier, ...later.flat()]);
});

test('a damaged one is named', async () => {
  const { table } = await filled({});
  const { filePath } = (await table.scan().planFiles())[5].file;
  const path = localPath(filePath);
  const bytes = readFileSync(path);
  bytes[40] ^= 1;
  writeFileSync(path, bytes);
  const error = await table
    .scan()
    .toArray()
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(CorruptFileError);
  expect(error.message).toContain(filePath);
});

test('files that are small only because a long string repeats are not joined', async () => {
  const { table } = await newTable({ text: t.string() });
  for (const letter of 'abcd') await table.append(Array(2000).fill({ text: letter.repeat(10_000) }));
  const batches = [];
  for await (const batch of table.scan().batches()) batches.push(batch.numRows);
  expect(Math.max(...batches)).toBeLessThanOrEqual(2000);
  expect(batches.reduce((sum, rows) => sum + rows)).toBe(8000);
});
