// Filters with one value or a list of them, on row groups large enough to be sifted where they are decoded.
import { gt, isIn, t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { seeded } from '../support/random.js';
import { column, newTable } from '../support/warehouse.js';

const random = seeded(31);
const ROWS = 12_000;
const numbers = (count) => random.array(count, (n) => n);
/** Far from the order of the rows, so that no page can be skipped. */
const mixed = (n) => (n * 7919) % 1_000_003;
const found = async (table, rowFilter, options) =>
  (await column(table, 'n', { rowFilter, ...options })).sort((a, b) => a - b);

const KEYS = [
  ['string', t.string(), (n) => `${['k', '\u{1f600}', '\uff5e'][n % 3]}${mixed(n)}`],
  ['ASCII', t.string(), (n) => `key number ${mixed(n)}`],
  ['int', t.int(), (n) => mixed(n) - 500_000],
  ['long', t.long(), (n) => BigInt(mixed(n)) << 33n],
  ['decimal', t.decimal(12, 2), (n) => `${mixed(n)}.25`],
  ['double', t.double(), (n) => mixed(n) / 4],
  ['timestamp', t.timestamptz(), (n) => new Date(mixed(n) * 1000)],
  ['uuid', t.uuid(), (n) => `00000000-0000-4000-8000-${String(mixed(n)).padStart(12, '0')}`],
  ['binary', t.binary(), (n) => Uint8Array.from(Buffer.from(`${mixed(n)}`))],
];

describe.each(KEYS)('%s keys', (_, type, keyOf) => {
  test('are found among nulls and deleted rows, whether few or many are sought', async () => {
    const { table } = await newTable(
      { n: t.int(), key: type.optional(), side: t.int() },
      { properties: { 'write.delete.mode': 'merge-on-read' } },
    );
    await table.append(numbers(ROWS).map((n) => ({ n, key: n % 11 === 3 ? null : keyOf(n), side: n % 2 })));
    await table.delete({ n: isIn(numbers(ROWS).filter((n) => n % 13 === 5)) });
    const isThere = (n) => n < ROWS && n % 11 !== 3 && n % 13 !== 5;
    const lists = [[0, ROWS - 1], [ROWS, ROWS + 1], [5, 18], numbers(300), numbers(ROWS / 4).map((n) => n * 4)];
    lists.push([...new Set(random.array(400, () => random.int(ROWS * 2)))].sort((a, b) => a - b));
    for (const sought of lists) {
      const key = isIn(sought.map(keyOf));
      expect(await found(table, { key })).toEqual(sought.filter(isThere));
      expect(await found(table, { key, side: 1 })).toEqual(sought.filter((n) => isThere(n) && n % 2 === 1));
    }
  });
});

test('a list finds values that a file has in a narrower type, only as its partition, or not at all', async () => {
  const { table } = await newTable({ n: t.int(), key: t.int(), part: t.int() }, { partitionBy: ['part'] });
  await table.append(numbers(ROWS).map((n) => ({ n, key: mixed(n), part: n % 2 })));
  await table.updateSchema().updateColumn('key', t.long()).addColumn('added', t.int().optional()).commit();
  await table.append(numbers(ROWS).map((n) => ({ n: ROWS + n, key: BigInt(mixed(n)), part: 0, added: mixed(n) })));
  const sought = [7, 8, 9000];
  const key = isIn(sought.map((n) => BigInt(mixed(n))));
  const later = sought.map((n) => ROWS + n);
  expect(await found(table, { key })).toEqual([...sought, ...later]);
  expect(await found(table, { key, part: isIn([1, 2, 3, 4]) })).toEqual([7]);
  expect(await found(table, { added: isIn(sought.map(mixed)) })).toEqual(later);
});

test('an upsert by two columns changes just its rows, in row groups that go to workers', async () => {
  const { table } = await newTable({ n: t.int(), order: t.string(), line: t.int(), text: t.string().optional() });
  const rowOf = (n, text = null) => ({ n, order: `order ${mixed(n >> 2)}`, line: n % 4, text });
  await table.append(numbers(150_000).map((n) => rowOf(n)));
  const sought = [...new Set(random.array(600, () => random.int(160_000)))].sort((a, b) => a - b);
  const source = sought.map((n) => rowOf(n, n % 3 === 0 ? null : 'new'));
  expect(await table.upsert(source, { key: ['order', 'line'] })).toMatchObject({
    rowsUpdated: sought.filter((n) => n < 150_000 && n % 3 !== 0).length,
    rowsInserted: sought.filter((n) => n >= 150_000).length,
  });
  expect(await found(table, { text: 'new' })).toEqual(sought.filter((n) => n % 3 !== 0));
  expect(await table.scan().count()).toBe(150_000 + sought.filter((n) => n >= 150_000).length);
});

describe.each([
  ['string', t.string(), (text) => text],
  ['binary', t.binary(), (text) => Uint8Array.from(Buffer.from(text))],
])('one %s', (_, type, keyOf) => {
  const ODD = ['', 'é', 'key', 'key 1 ', 'a value of well over sixteen bytes', 'a value of well over sixteen bytez'];
  // The column has no dictionary, though one value fills a fifth of it. Nulls come before each odd value.
  const textOf = (n) => {
    if (n % 1000 < 3) return null;
    if (n % 1000 === 3) return ODD[Math.floor(n / 1000) % ODD.length];
    return n % 5 === 0 ? 'frequent' : `key ${mixed(n)}`;
  };

  test.each([20_000, 5000])('is found just where it is, in pages of %i rows', async (pageRows) => {
    const properties = { 'write.parquet.page-row-limit': pageRows, 'write.parquet.dict-size-bytes': 64 };
    const { table } = await newTable(
      { n: t.int(), key: type.optional(), side: t.int() },
      { properties: { ...properties, 'write.delete.mode': 'merge-on-read' } },
    );
    await table.append(
      numbers(ROWS).map((n) => ({ n, key: textOf(n) === null ? null : keyOf(textOf(n)), side: n % 2 })),
    );
    await table.delete({ n: isIn([3, 7]) });
    for (const text of [...ODD, 'frequent', 'key 1', textOf(7), textOf(4), textOf(ROWS - 1)]) {
      const [key, rows] = [keyOf(text), numbers(ROWS).filter((n) => textOf(n) === text && n !== 3 && n !== 7)];
      expect(await table.scan({ rowFilter: { key } }).toArray()).toEqual(rows.map((n) => ({ n, key, side: n % 2 })));
      expect(await found(table, { key, side: 1 })).toEqual(rows.filter((n) => n % 2 === 1));
      expect(await found(table, { key, n: gt(6000) })).toEqual(rows.filter((n) => n > 6000));
    }
  });
});
