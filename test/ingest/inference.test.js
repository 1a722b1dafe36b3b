import fc from 'fast-check';
import { expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { column, read } from './support.js';

const into = (type) => ({ into: schema({ id: t.long(), v: type }) });

test.each([
  [['9007199254740993', '-9223372036854775808', ''], 'long', [9007199254740993n, -(2n ** 63n), null]],
  [['1', '9223372036854775808'], 'decimal(38, 0)', ['1', '9223372036854775808']],
  [['0.5', '9007199254740993'], 'decimal(38, 1)', ['0.5', '9007199254740993.0']],
  [['0.1234567890123456789'], 'decimal(38, 19)', ['0.1234567890123456789']],
  [['0.30000000000000004', '1e-7', 'NaN', '-inf', '-0.0'], 'double', [0.1 + 0.2, 1e-7, Number.NaN, -Infinity, -0]],
  [['1.234', '0.123'], 'double', [1.234, 0.123]],
  [['1,234', '1,234,567', '12,34,567'], 'long', [1234n, 1234567n, 1234567n]],
  [['1,234', '0,5'], 'double', [1.234, 0.5]],
  [["1'234.5", '(2.50)', '3-', '−4', '１２'], 'double', [1234.5, -2.5, -3, -4, 12]],
  [['2024-02-29', '2026/8/3', '3-Aug-26'], 'date', ['2024-02-29', '2026-08-03', '2026-08-03']],
  [['03/04/2026', '13/04/2026'], 'date', ['2026-04-03', '2026-04-13']],
  [['2026-08-03', '8/13/2026 12:05 AM'], 'timestamp', ['2026-08-03T00:00:00.000000', '2026-08-13T00:05:00.000000']],
  [['2026-08-03T10:00:00-05:30'], 'timestamptz', ['2026-08-03T15:30:00.000000+00:00']],
  [['2026-08-03 10:00:00.123456789'], 'timestamp_ns', ['2026-08-03T10:00:00.123456789']],
  [['9:05', '11:59:59 PM'], 'time', ['09:05:00.000000', '23:59:59.000000']],
  [['Y', 'n'], 'boolean', [true, false]],
])('%j is %s', async (cells, type, values) => {
  expect(await column(cells)).toMatchObject({ type, values });
});

test.each([
  [['90210', '01234'], /line 3, column "v": "01234" would lose/],
  [['+4930123456'], /would lose/],
  [['1', '2', 'n/a'], /line 4, .*nullValues: \["n\/a"\]/],
  [['1.5', '2,5'], /differ in their decimal mark/],
  [['9'.repeat(39)], /fit no number type/],
  [['1e999'], /fit no number type/],
  [['$1.20'], /has a unit/],
  [['2026-01-01', '2026-02-30'], /is no date/],
  [['13/01/2026', '01/13/2026'], /no one order/],
  [['2026-01-01T00:00:00Z', '2026-01-01T00:00:00'], /timeZone/],
  [['192.168.100.200', '10.100.100.100'], /looks like an address/],
  [['F', 'F'], /^$/],
  [['x', 'y'], /^$/],
  [['1.2.10', '1.2.11'], /^$/],
  [['(1)', '(2)'], /^$/],
])('%j stays text', async (cells, notice) => {
  expect(await column(cells)).toEqual({ type: 'string', values: cells, notices: expect.stringMatching(notice) });
});

test('what is ambiguous names the option that settles it', async () => {
  await expect(column(['03/04/2026'])).rejects.toThrow(
    /line 2, column "v": "03\/04\/2026" is ambiguous.*dateOrder: "dmy"/,
  );
  expect((await column(['03/04/2026'], { dateOrder: 'mdy' })).values).toEqual(['2026-03-04']);
  await expect(column(['1,234', '5'])).rejects.toThrow(/"1,234" is ambiguous.*decimalMark/);
  expect((await column(['1,234'], { decimalMark: '.' })).values).toEqual([1234n]);
  expect((await column(['1,234'], { decimalMark: ',' })).values).toEqual([1.234]);
  await expect(read('a;b\nx;1.234\n')).rejects.toThrow(/ambiguous/);
  expect((await column(['03/04/2026', '1,234'], into(t.string()))).values).toEqual(['03/04/2026', '1,234']);
});

test('other columns settle a spelling, with a notice', async () => {
  const { rows, notices } = await read('a;b;c;d\n1.234;0,5;03/04/2026;13/04/2026\n');
  expect(rows).toEqual([{ a: 1234n, b: 0.5, c: '2026-04-03', d: '2026-04-13' }]);
  expect(notices).toMatch(/"1.234" was read as 1234[\s\S]*day, month, year/);
});

test('a row far into the file widens the type, or is named', async () => {
  const many = Array.from({ length: 120_000 }, (_, i) => String(i));
  const widened = await column([...many, '0.5']);
  expect([widened.type, widened.values.length, widened.values.at(-1)]).toEqual(['double', 120_001, 0.5]);
  await expect(column([...many, 'oops'], into(t.long()))).rejects.toThrow(/^in\.csv, line 120002, column "v": "oops"/);
});

test.each([
  [t.int(), '2147483648', /too large.*evolveSchema/],
  [t.long(), '1.5', /not a whole number/],
  [t.long(), '', /required/],
  [t.string(), '', /required/],
  [t.double(), '9007199254740993', /lose digits/],
  [t.decimal(4, 2), '0.005', /decimal places/],
  [t.decimal(4, 2), '100', /too many digits/],
  [t.date(), '2026-08-03 10:00:00', /time of day/],
  [t.date(), '46247', /serial number/],
  [t.timestamp(), '2026-08-03T10:00:00Z', /no zone/],
  [t.timestamptz(), '2026-08-03T10:00:00', /timeZone/],
  [t.binary(), 'abc', /hexadecimal/],
  [t.list(t.int()), '[1.5]', /is no int/],
])('a cell that does not fit its column is refused: %#', async (type, cell, reason) => {
  const failure = column([cell], into(type));
  await expect(failure).rejects.toThrow(/^in\.csv, line 2, column "v/);
  await expect(failure).rejects.toThrow(reason);
});

test('an existing column decides how its cells are read', async () => {
  expect((await column(['12.0', '1e3'], into(t.int()))).values).toEqual([12, 1000]);
  expect((await column(['1', '0', 'yes'], into(t.boolean()))).values).toEqual([true, false, true]);
  expect((await column(['-1.5', '-0', '1,000.25'], into(t.decimal(9, 2)))).values).toEqual([
    '-1.50',
    '0.00',
    '1000.25',
  ]);
  expect((await column(['n/a', '1'], { ...into(t.int().optional()), nullValues: ['n/a'] })).values).toEqual([null, 1]);
  const zoned = await column(['2026-08-03 10:00'], { ...into(t.timestamptz()), timeZone: '+02:00' });
  expect(zoned.values).toEqual(['2026-08-03T08:00:00.000000+00:00']);
});

test('numbers and times read from bytes equal those that JavaScript reads', async () => {
  const digits = fc.tuple(fc.bigInt(-(10n ** 8n), 10n ** 8n), fc.stringMatching(/^\d{1,7}$/));
  const numbers = fc.sample(digits, { seed: 2, numRuns: 3000 }).map((parts) => parts.join('.'));
  expect((await column(numbers, into(t.double()))).values).toEqual(numbers.map(Number));
  const span = { min: new Date('1600-01-01Z'), max: new Date('2400-01-01Z'), noInvalidDate: true };
  const times = fc.sample(fc.date(span), { seed: 3, numRuns: 3000 }).map((date) => date.toISOString());
  expect((await column(times)).values).toEqual(times.map((time) => time.replace('Z', '000+00:00')));
});
