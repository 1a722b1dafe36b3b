import { t } from 'icecore';
import { expect, test } from 'vitest';
import { toRowPieces } from '../../src/columns/convert/to-values.js';
import { ParquetFile } from '../../src/formats/parquet/reader.js';
import { LocalFileIO } from '../../src/platform/node/local-file-io.js';
import { TYPES } from '../interop/support/table-kinds.js';
import { seeded } from '../support/random.js';
import { newTable } from '../support/warehouse.js';

async function stored(type, values, count) {
  const random = seeded(1);
  const rows = random.array(count, () => ({ c: random.pick(values) }));
  const { table } = await newTable({ c: type }, { properties: { 'write.parquet.page-row-limit': 700 } });
  await table.append(rows);
  const [{ file }] = await table.scan().planFiles();
  return { table, rows, parquet: await ParquetFile.open(new LocalFileIO(), file.filePath) };
}

const KINDS = [
  ...['long', 'float', 'double', 'small', 'string', 'uuid'].map((name) => [name, ...TYPES[name]]),
  ['odd doubles', t.double(), 0, -0, Number.NaN, Number.POSITIVE_INFINITY],
];

test.each(
  KINDS.flatMap(([name, type, ...values]) => [
    [name, type, values],
    [`${name} and nulls`, type.optional(), [...values, null]],
  ]),
)('rows made from a dictionary of %s are those written, for any range', async (_, type, values) => {
  const { rows, parquet } = await stored(type, values, 10_000);
  for (const [start, end] of [
    [0, 10_000],
    [703, 9999],
    [1380, 1420],
  ]) {
    const batch = await parquet.read({ rowGroup: 0, start, end }, parquet.fields, { keepsDictionaries: true });
    expect(batch.columns[0].dictionary.indices.length).toBe(end - start);
    expect([...toRowPieces(batch, parquet.fields)].flat()).toEqual(rows.slice(start, end));
  }
});

test('a large column is decoded by a worker, and made into rows in several parts', async () => {
  const { table, rows } = await stored(t.string().optional(), ['a'.repeat(60), 'é'.repeat(30), null], 120_000);
  const read = await table.scan().toArray();
  expect(read.length).toBe(rows.length);
  expect(read.findIndex((row, index) => row.c !== rows[index].c)).toBe(-1);
});

test('a column that is promoted, filtered or limited leaves its dictionary behind', async () => {
  const { table, rows } = await stored(t.float(), [0.5, 1.5, 2.5], 12_000);
  expect(await table.scan({ limit: 11_000 }).toArray()).toEqual(rows.slice(0, 11_000));
  expect(await table.scan({ rowFilter: 'c > 1' }).toArray()).toEqual(rows.filter(({ c }) => c > 1));
  await table.updateSchema().updateColumn('c', t.double()).commit();
  expect(await table.scan().toArray()).toEqual(rows);
});

test('rows never share a value that can be changed', async () => {
  const { parquet } = await stored(t.string(), ['a'], 100);
  const batch = await parquet.read({ rowGroup: 0, start: 0, end: 100 }, parquet.fields, { keepsDictionaries: true });
  const [[first, second]] = toRowPieces(batch, [{ ...parquet.fields[0], type: { kind: 'binary' } }]);
  first.c[0] = 0;
  expect([...second.c]).toEqual([97]);
});
