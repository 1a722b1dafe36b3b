import { readFileSync } from 'node:fs';
import * as arrow from 'apache-arrow';
import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { InvalidDataError, PreciseDate, stringifyRow, t, Variant } from 'icecore';
import { describe, expect, test } from 'vitest';
import { seeded } from '../support/random.js';
import { column, filesIn, newTable } from '../support/warehouse.js';

const bytes = (...values) => Uint8Array.from(values);
const EXTREMES = {
  boolean: [t.boolean(), true, false],
  int: [t.int(), -(2 ** 31), 2 ** 31 - 1],
  long: [t.long(), -(2n ** 63n), 2n ** 63n - 1n],
  float: [t.float(), -0, Number.NaN],
  double: [t.double(), Number.MIN_VALUE, Number.NEGATIVE_INFINITY],
  small: [t.decimal(9, 2), '-9999999.99', '0.00'],
  medium: [t.decimal(18, 0), '-999999999999999999', '1'],
  large: [t.decimal(38, 10), '-9999999999999999999999999999.9999999999', '0.0000000001'],
  date: [t.date(), '0001-01-01', '+10000-02-29'],
  time: [t.time(), '00:00:00.000000', '23:59:59.999999'],
  timestamp: [t.timestamp(), new PreciseDate(-1, 999_000), new Date('0001-01-01T00:00:00Z')],
  timestamptz: [t.timestamptz(), new PreciseDate(253402300799999, 1000), new Date(0)],
  nanos: [t.timestampNs(), new PreciseDate(-1, 1), new Date(5)],
  nanostz: [t.timestamptzNs(), PreciseDate.fromEpochNanoseconds(2n ** 63n - 1n), new Date(0)],
  string: [t.string(), '\ufeff\0😀', ''],
  uuid: [t.uuid(), 'f79c3e09-677c-4bbd-a479-3f349cb785e7', '00000000-0000-0000-0000-000000000000'],
  binary: [t.binary(), bytes(0, 255), bytes()],
  fixed: [t.fixed(3), bytes(1, 2, 3), bytes(255, 255, 255)],
  geometry: [t.geometry(), bytes(1, 1, 0, 0, 0, ...Array(16).fill(0)), bytes(1, 7, 0, 0, 0, 0, 0, 0, 0)],
  variant: [t.variant(), Variant.from({ a: [1, 'b', null] }), Variant.from(2n ** 62n)],
  struct: [t.struct({ a: t.int().optional(), b: t.list(t.string()) }), { a: null, b: ['x'] }, { a: 1, b: [] }],
  list: [t.list(t.list(t.long().optional()).optional()), [[1n, null], null, []], []],
  map: [
    t.map(t.int(), t.struct({ v: t.date() }).optional()),
    new Map([
      [2, { v: '2026-08-03' }],
      [1, null],
    ]),
    new Map(),
  ],
};
const entries = Object.entries(EXTREMES);
const TYPES = { ...Object.fromEntries(entries.map(([name, [type]]) => [name, type.optional()])), nothing: t.unknown() };
const ROWS = [1, 2, 3].map((index) => ({
  ...Object.fromEntries(entries.map(([name, values]) => [name, values[index] ?? null])),
  nothing: null,
}));

describe('no value changes on the way in or out', () => {
  test.each(['zstd', 'snappy', 'gzip', 'brotli', 'uncompressed'])('with %s', async (codec) => {
    const { table } = await newTable(TYPES, {
      formatVersion: 3,
      properties: { 'write.parquet.compression-codec': codec },
    });
    await table.append(ROWS);
    expect(await table.scan().toArray()).toStrictEqual(ROWS);
  });

  test.each([
    ['strings', (table) => table.scan({ timestamps: 'string' })],
    ['bigints', (table) => table.scan({ timestamps: 'bigint' })],
    ['record batches', (table) => table.scan().batches()],
    ['Arrow through IPC', async (table) => arrow.tableFromIPC(arrow.tableToIPC(await table.scan().toArrow()))],
    [
      'slices of Arrow',
      async (table) =>
        [0, 1, 2].map(
          (
            (all) => (row) =>
              all.slice(row, row + 1)
          )(await table.scan().toArrow()),
        ),
    ],
  ])('when a scan is written back as %s', async (_, read) => {
    const { table, catalog } = await newTable(TYPES, { formatVersion: 3 });
    await table.append(ROWS);
    const copy = await catalog.createTable('db.copy', { schema: table.schema(), formatVersion: 3 });
    await copy.append(await read(table));
    expect(await copy.scan().toArray()).toStrictEqual(ROWS);
  });

  test('in rows that go through the workers, as a second reader agrees', async () => {
    const random = seeded(1);
    const maybe = (value) => (random.chance(0.1) ? null : value);
    const rows = random.array(120_000, (id) => ({
      id,
      few: maybe(`é${random.int(40)}`),
      many: `key-${random.int(1e9)}`,
      amount: maybe(random.int(1000) / 8),
      tags: maybe(random.array(random.int(3), () => random.int(5))),
    }));
    const { table } = await newTable({
      id: t.int(),
      few: t.string().optional(),
      many: t.string(),
      amount: t.double().optional(),
      tags: t.list(t.int()).optional(),
    });
    await table.append(rows);
    const text = (all) => JSON.stringify(all, (_, value) => value ?? null);
    expect(text(await table.scan().toArray()) === text(rows)).toBe(true);
    expect(await table.scan({ rowFilter: 'id >= 70000 AND id < 70003' }).toArray()).toEqual(rows.slice(70_000, 70_003));
    const [{ file }] = await table.scan().planFiles();
    const { buffer } = Uint8Array.from(readFileSync(new URL(file.filePath)));
    expect(text(await parquetReadObjects({ file: buffer, compressors })) === text(rows)).toBe(true);
  });

  test('in columns called __proto__, constructor and 1', async () => {
    const { table } = await newTable({
      ['__proto__']: t.int(),
      constructor: t.int().optional(),
      1: t.string(),
      '"]);throw 1//': t.int().optional(),
    });
    await table.append([JSON.parse('{"__proto__": 7, "1": "one"}')]);
    const [row] = await table.scan().toArray();
    expect(stringifyRow(row, table.schema())).toBe(
      '{"1":"one","__proto__":7,"constructor":null,"\\"]);throw 1//":null}',
    );
  });

  test('in a row object that a generator fills again', async () => {
    const { table } = await newTable({ x: t.int() });
    await table.append(
      (function* () {
        for (const row = { x: 0 }; row.x < 3; row.x++) yield row;
      })(),
    );
    expect(await column(table, 'x')).toEqual([0, 1, 2]);
  });
});

test('Arrow columns are converted where that is exact', async () => {
  const { table } = await newTable({
    id: t.long(),
    n: t.int(),
    name: t.string(),
    at: t.timestamp(),
    note: t.string().optional(),
  });
  await table.append(
    arrow.tableFromArrays({ name: ['a', 'b'], id: Int16Array.of(1, 2), n: [3, 4], at: [new Date(1), new Date(2)] }),
  );
  expect(await table.scan({ limit: 1 }).toArray()).toEqual([{ id: 1n, n: 3, name: 'a', at: new Date(1), note: null }]);
  const inexact = arrow.tableFromArrays({ name: ['a', 'b'], id: [1, 2], n: [3, 4.5], at: [new Date(1), new Date(2)] });
  await expect(table.append(inexact)).rejects.toThrow(/column "n", row 1.*4\.5 is no int/);
});

test('a timestamp that no Date can hold is read as text or bigint', async () => {
  const { table } = await newTable({ x: t.timestamp() });
  await table.append([{ x: 2n ** 63n - 1n }]);
  await expect(table.scan().toArray()).rejects.toThrow(/timestamps: 'string'/);
  expect(await column(table, 'x', { timestamps: 'string' })).toEqual(['+294247-01-10T04:00:54.775807']);
});

test.each([
  [t.int(), '1', /"1" is no int/],
  [t.int(), 2 ** 31, /use a long column/],
  [t.int(), null, /required/],
  [t.long(), 2 ** 53, /safe integer/],
  [t.long(), 2n ** 63n, /64 bits/],
  [t.float(), 1e39, /too large/],
  [t.decimal(4, 2), 0.001, /decimal places/],
  [t.decimal(4, 2), '100', /too many digits/],
  [t.date(), '2026-02-30', /is no date/],
  [t.date(), new Date(1), /UTC midnight/],
  [t.timestamp(), '2026-08-03T10:00:00Z', /leave out the offset/],
  [t.timestamptz(), '2026-08-03T10:00:00', /add an offset/],
  [t.timestamp(), new PreciseDate(0, 1), /below the microsecond/],
  [t.timestamp(), new Date(Number.NaN), /invalid Date/],
  [t.string(), '\ud83d', /lone surrogate/],
  [t.fixed(2), bytes(1), /2 bytes/],
  [t.list(t.int()), [1, null], /column "x.element"/],
  [t.struct({ a: t.int() }), { a: 1, b: 2 }, /no column "b"/],
])('bad value %#: the error names table, column and row, and nothing is left behind', async (type, x, message) => {
  const { table, warehouse } = await newTable({ x: type });
  const before = filesIn(warehouse);
  const error = await table.append([{ x }]).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InvalidDataError);
  expect(error.message).toMatch(/Table db\.t, column "x[.a-z]*", row 0/);
  expect(error.message).toMatch(message);
  expect(filesIn(warehouse)).toEqual(before);
});

describe('bounds', () => {
  const boundsOf = async (type, values) => {
    const { table } = await newTable({ x: type });
    await table.append(values.map((x) => ({ x })));
    const [{ file }] = await table.scan().planFiles();
    return { table, bounds: [file.lowerBounds, file.upperBounds].map((all) => Buffer.from(all.get(1))) };
  };

  test('of strings are cut between characters', async () => {
    const { bounds } = await boundsOf(t.string(), [`${'A'.repeat(15)}\u2022tail`]);
    expect(bounds.map(String)).toEqual([`${'A'.repeat(15)}\u2022`, `${'A'.repeat(15)}\u2023`]);
  });

  test("of negative decimals are the shortest two's complement", async () => {
    const { bounds } = await boundsOf(t.decimal(9, 2), ['-2.56', '-1.28']);
    expect(bounds.map((each) => each.toString('hex'))).toEqual(['ff00', '80']);
  });

  test('of UUIDs are in unsigned order', async () => {
    const uuids = ['70', 'f0', '10'].map((first) => `${first}000000-0000-0000-0000-000000000000`);
    const { table, bounds } = await boundsOf(t.uuid(), uuids);
    expect(bounds.map((each) => each[0])).toEqual([0x10, 0xf0]);
    for (const x of uuids) expect(await column(table, 'x', { rowFilter: { x } })).toEqual([x]);
  });
});
