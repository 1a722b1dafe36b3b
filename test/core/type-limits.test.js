// Every transform over every type, at the type's limits, against plain arithmetic.
import { eq, gt, gte, InvalidDataError, loadCatalog, lt, lte, ne, schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { METADATA_TABLE_NAMES, metadataTable } from '../../src/features/inspect/metadata-tables.js';
import { DELETE_FILE_PATH, DELETE_POS, DELETE_ROW_ID } from '../../src/spec/metadata-columns.js';
import { valuesOf } from '../sql/support.js';
import { seeded } from '../support/random.js';
import { commitRaw, rawFile } from '../support/raw-files.js';
import { column, newTable } from '../support/warehouse.js';

const floorOf = (value, divisor) => (value - (((value % divisor) + divisor) % divisor)) / divisor;
const around = (least, most) => [least, least + 1n, -1n, 0n, most - 1n, most];
const INTS = around(-(2n ** 31n), 2n ** 31n - 1n);
const LONGS = around(-(2n ** 63n), 2n ** 63n - 1n);
const HOUR = 3_600_000_000n;
const HOURS_END = 2n ** 31n * HOUR;
const TOP = '\u{10ffff}';
const WIDTHS = [1, 7, 10, 256, 50_000, 2 ** 30, 2 ** 31 - 1];
const filled = (length, byte) => new Uint8Array(length).fill(byte);

/** `exact` gives a value's partition where that is a number, which `range` must hold. */
const plain = (...terms) => terms.map((term) => ({ term }));
const ANY = plain('x', 'bucket(1, x)', 'bucket(2147483647, x)');
const CALENDAR = plain('year(x)', 'month(x)', 'day(x)');
const PREFIXES = plain('truncate(1, x)', 'truncate(17, x)', 'truncate(2147483647, x)');
const hours = (unit) => ({ term: 'hour(x)', exact: (value) => floorOf(value, unit), range: INTS });
const truncations = (range) =>
  WIDTHS.map((width) => ({
    term: `truncate(${width}, x)`,
    exact: (value) => floorOf(value, BigInt(width)) * BigInt(width),
    range,
  }));

function decimal(precision, scale) {
  const values = around(1n - 10n ** BigInt(precision), 10n ** BigInt(precision) - 1n);
  const given = (value) => {
    const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0');
    return `${value < 0n ? '-' : ''}${scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits}`;
  };
  const terms = [...ANY, ...truncations(values)];
  return { name: `decimal(${precision}, ${scale})`, type: t.decimal(precision, scale), values, given, terms };
}

const MICROS = [LONGS[0], -HOURS_END - 1n, -HOURS_END, -1n, 0n, HOURS_END - 1n, HOURS_END, LONGS[5]];
const floats = (most, least) => [-Infinity, -most, -least, 0, least, most, Infinity];

/** Values are in ascending order. `given` turns one into what a user writes. */
// biome-ignore format: a table
const DOMAINS = [
  { name: 'int', type: t.int(), values: INTS, given: Number, terms: [...ANY, ...truncations(INTS)] },
  { name: 'long', type: t.long(), values: LONGS, terms: [...ANY, ...truncations(LONGS)] },
  decimal(1, 0), decimal(2, 1), decimal(4, 2), decimal(9, 9), decimal(18, 0), decimal(19, 4), decimal(38, 10),
  { name: 'date', type: t.date(), values: ['-5877641-06-23', '-0001-12-31', '1969-12-31', '+10000-01-01', '+5881580-07-11'], terms: [...ANY, ...CALENDAR] },
  { name: 'time', type: t.time(), values: ['00:00:00.000000', '00:00:00.000001', '23:59:59.999999'], terms: ANY },
  { name: 'timestamp', type: t.timestamp(), values: MICROS, terms: [...ANY, ...CALENDAR, hours(HOUR)] },
  { name: 'timestamptz', type: t.timestamptz(), values: MICROS, terms: [...ANY, ...CALENDAR, hours(HOUR)] },
  { name: 'timestamp_ns', type: t.timestampNs(), values: LONGS, terms: [...ANY, ...CALENDAR, hours(HOUR * 1000n)] },
  { name: 'timestamptz_ns', type: t.timestamptzNs(), values: LONGS, terms: [...ANY, ...CALENDAR, hours(HOUR * 1000n)] },
  { name: 'string', type: t.string(), values: ['', '\0', `a${TOP.repeat(70)}`, '\ud7ff'.repeat(70), '\uffff'.repeat(70), TOP, TOP.repeat(16), TOP.repeat(70)], terms: [...ANY, ...PREFIXES] },
  { name: 'binary', type: t.binary(), values: [filled(0, 0), filled(70, 0), filled(70, 0x7f), filled(1, 255), filled(16, 255), filled(70, 255)], terms: [...ANY, ...PREFIXES] },
  { name: 'fixed', type: t.fixed(70), values: [0, 0x7f, 0x80, 255].map((byte) => filled(70, byte)), terms: ANY },
  { name: 'uuid', type: t.uuid(), values: [...'078f'].map((digit) => 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx'.replaceAll('x', digit)), terms: ANY },
  { name: 'float', type: t.float(), values: floats(Math.fround(3.4028234e38), 2 ** -149), terms: plain('x') },
  { name: 'double', type: t.double(), values: floats(Number.MAX_VALUE, Number.MIN_VALUE), terms: plain('x') },
  { name: 'boolean', type: t.boolean(), values: [false, true], terms: plain('x') },
];

const OPERATORS = [
  [eq, (a, b) => a === b],
  [ne, (a, b) => a !== b],
  [lt, (a, b) => a < b],
  [lte, (a, b) => a <= b],
  [gt, (a, b) => a > b],
  [gte, (a, b) => a >= b],
];

const CASES = DOMAINS.flatMap((domain) => domain.terms.map((term) => ({ ...domain, ...term })));
const ids = (table, options) => column(table, 'id', { selectedFields: ['id'], ...options });

test.each(CASES.map((each, seed) => ({ ...each, seed })))('$term of $name', async (each) => {
  const { type, values, given = (value) => value, term, exact, range, seed } = each;
  const random = seeded(seed);
  const catalog = await loadCatalog('test', { type: 'in-memory' });
  await catalog.createNamespace('db');
  // Without metrics, nothing hides a wrong partition.
  const metrics = random.pick(['none', 'truncate(16)', 'full']);
  const table = await catalog.createTable('db.t', {
    schema: schema({ id: t.int(), x: type }),
    partitionBy: [term],
    formatVersion: 3,
    properties: { 'write.metadata.metrics.default': metrics, 'write.summary.partition-limit': '100' },
  });
  // A row's id is the rank of its value.
  const rowOf = (id) => ({ id, x: given(values[id]) });
  const fits = (id) => !exact || (exact(values[id]) >= range[0] && exact(values[id]) <= range.at(-1));
  const all = [...values.keys()];
  const kept = all.filter(fits);
  for (const id of all.filter((id) => !fits(id)))
    await expect(table.append([rowOf(kept[0]), rowOf(id)])).rejects.toThrow(InvalidDataError);
  const cut = 1 + random.int(kept.length - 1);
  await table.append(kept.slice(0, cut).map(rowOf));
  await table.append(kept.slice(cut).map(rowOf));

  const rows = await table.scan({ timestamps: 'bigint' }).toArray();
  expect(rows.sort((a, b) => a.id - b.id)).toEqual(kept.map(rowOf));
  if (exact) {
    const stored = (await table.inspect.partitions()).map(({ partition }) => Object.values(partition)[0]);
    const numbers = stored.map((value) => BigInt(String(value).replace('.', '')));
    expect(new Set(numbers)).toEqual(new Set(kept.map((id) => exact(values[id]))));
  }
  for (const pivot of all) {
    for (const [operator, holds] of [OPERATORS[0], random.pick(OPERATORS), random.pick(OPERATORS)]) {
      const found = await ids(table, { rowFilter: { x: operator(rowOf(pivot).x) } });
      expect(found).toEqual(kept.filter((id) => holds(id, pivot)));
    }
  }
  expect((await table.verify({ deep: true })).problems).toEqual([]);

  const replaced = random.pick(kept);
  await table.upsert([{ ...rowOf(replaced), id: 100 }], { key: 'x' });
  const pivot = random.pick(all);
  const [operator, holds] = random.pick(OPERATORS);
  await table.delete({ x: operator(rowOf(pivot).x) });
  const left = kept.filter((id) => !holds(id, pivot)).map((id) => (id === replaced ? 100 : id));
  expect(await ids(table)).toEqual(left.sort((a, b) => a - b));

  for (const name of METADATA_TABLE_NAMES) {
    let count = 0;
    for await (const batch of metadataTable(handleOf(table).state, name).batches()) count += batch.length;
    if (name.startsWith('all_') && !name.includes('delete')) expect(count).toBeGreaterThan(0);
  }
});

test.each(DOMAINS)('the limits of $name make folders, and come back from them', async (domain) => {
  const { type, values, given = (value) => value } = domain;
  const { table } = await newTable({ id: t.int(), x: type }, { partitionBy: ['x'], formatVersion: 3 });
  const rows = values.map((value, id) => ({ id, x: given(value) }));
  await table.append(rows);
  expect((await table.scan({ timestamps: 'bigint' }).toArray()).sort((a, b) => a.id - b.id)).toEqual(rows);
});

test.each(DOMAINS)('SQL shows the limits of $name, and metadata about them', async (domain) => {
  const { type, values, given = (value) => value } = domain;
  const { table, catalog } = await newTable({ id: t.int(), x: type }, { partitionBy: ['x'], formatVersion: 3 });
  await table.append(values.map((value, id) => ({ id, x: given(value) })));
  const options = { catalog, timestamps: 'bigint' };
  const expected = values.map((value) => [given(value)]);
  expect(await valuesOf('SELECT x FROM db.t ORDER BY id', options)).toEqual(expected);
  const partitions = 'SELECT partition.x FROM db.t.files ORDER BY readable_metrics.id.lower_bound';
  expect(await valuesOf(partitions, options)).toEqual(expected);
});

test.each([
  ['truncate(10, x)', t.int(), INTS.map(Number)],
  ['truncate(10, x)', t.long(), LONGS],
  ['hour(x)', t.timestamp(), MICROS],
])('sorting by %s keeps the limits in order', async (term, type, values) => {
  const { table } = await newTable({ id: t.int(), x: type }, { sortBy: [term, 'id'] });
  await table.append(values.map((x, id) => ({ id, x })).reverse());
  expect((await table.scan({ selectedFields: ['id'] }).toArray()).map(({ id }) => id)).toEqual([...values.keys()]);
});

test('a refusal says which rows, and what to do', async () => {
  const { table } = await newTable({ x: t.decimal(4, 2) }, { partitionBy: ['truncate(50000, x)'] });
  await expect(table.append([{ x: '-0.05' }])).rejects.toThrow(
    'a value below 0.00 gives -500.00, which no decimal(4, 2) holds. Leave out such rows, widen the column,',
  );
  await table.updateSchema().widenColumn('x', t.decimal(5, 2)).commit();
  await table.append([{ x: '-0.05' }]);
  expect((await table.inspect.partitions())[0].partition).toEqual({ x_trunc: '-500.00' });
});

test('position_deletes shows a deleted row that no Date can hold', async () => {
  const { table } = await newTable({ at: t.timestamp(), all: t.list(t.timestamp()) });
  const row = { at: LONGS[5], all: [0n] };
  await table.append([row]);
  const [{ file_path }] = await table.inspect.files();
  const type = { kind: 'struct', fields: table.schema().fields };
  const fields = [DELETE_FILE_PATH, DELETE_POS, { id: DELETE_ROW_ID, name: 'row', required: false, type }];
  await commitRaw(table, [
    await rawFile(table, [[{ file_path, pos: 0, row }]], { fields, content: 'position-deletes' }),
  ]);
  const [deleted] = await table.inspect.positionDeletes();
  expect(deleted.row).toEqual({ at: '+294247-01-10T04:00:54.775807', all: [new Date(0)] });
});
