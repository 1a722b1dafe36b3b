// A search for one string, in each of the ways that pyarrow can store a column of them.
import { t } from 'icecore';
import { afterAll, expect, test } from 'vitest';
import { column, newTable, temporaryFolder } from '../support/warehouse.js';
import { python } from './support/python.js';

afterAll(() => python.close());

const keyAt = (n) => (n % 5 === 1 ? 'frequent' : `key ${(n * 7919) % 20_011}`);
const keys = Array.from({ length: 30_000 }, (_, n) => (n % 7 === 2 ? null : keyAt(n)));

test.each([
  {},
  { use_dictionary: false },
  { dictionary_pagesize_limit: 20_000 },
  { dictionary_pagesize_limit: 20_000, data_page_version: '2.0', write_page_index: true },
  { use_dictionary: false, column_encoding: { key: 'DELTA_BYTE_ARRAY' } },
  { use_dictionary: false, column_encoding: { key: 'DELTA_LENGTH_BYTE_ARRAY' }, data_page_version: '2.0' },
])('with %j', async (options) => {
  const path = `${temporaryFolder()}/keys.parquet`;
  const code = `
    import pyarrow.parquet as pq
    rows = pa.table({"n": pa.array(range(len(keys)), pa.int32()), "key": keys})
    pq.write_table(rows, path, data_page_size=30_000, **options)`;
  await python.run(code, { keys, path, options });
  const properties = { 'write.delete.mode': 'merge-on-read' };
  const { table } = await newTable({ n: t.int().optional(), key: t.string().optional() }, { properties });
  await table.addFiles([path]);
  for (const key of [keys[0], keys[3], keys[15_000], keys.at(-1), 'key 10x', 'frequent']) {
    const rows = [...keys.keys()].filter((n) => keys[n] === key);
    expect(await column(table, 'n', { rowFilter: { key } })).toEqual(rows);
    expect(await column(table, 'n', { rowFilter: `key = '${key}' and n > 12000` })).toEqual(
      rows.filter((n) => n > 12_000),
    );
  }
  await table.delete('n > 100 and n < 20000');
  expect(await column(table, 'n', { rowFilter: { key: 'frequent' } })).toEqual(
    [...keys.keys()].filter((n) => keys[n] === 'frequent' && (n <= 100 || n >= 20_000)),
  );
});
