import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EXPORT_FORMATS, exportBatches } from '../../src/apps/ingest/export/export-batches.js';
import { fromRows } from '../../src/columns/convert/from-values.js';
import { locatorOfRows } from '../../src/columns/convert/row-locator.js';
import { toRows } from '../../src/columns/convert/to-values.js';
import { schema, t } from '../../src/spec/schema-builder.js';
import { read } from './support.js';

async function exported(format, { fields }, rows, options) {
  const chunks = [];
  const batches = [rows.slice(0, 1), [], rows.slice(1)].map((some) => fromRows(some, fields, locatorOfRows('test')));
  for await (const chunk of exportBatches(format, fields, batches, options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

async function expectRoundTrip(format, into, rows) {
  const back = await read(await exported(format, into, rows), { name: `out.${format}`, into });
  expect(back.rows).toEqual(toRows(fromRows(rows, into.fields, locatorOfRows('test')), into.fields, 'string'));
}

const PIECES = [...'a1,;|\t"\' =+-@\n\r\0é😀\ufeff\u00a0', '\\N', 'null', 'sep=', '1,234'];
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 });
const bigint = (bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n);
const COLUMNS = {
  '=text': [t.string(), text],
  boolean: [t.boolean(), fc.boolean()],
  int: [t.int(), fc.integer()],
  long: [t.long(), bigint(63)],
  float: [t.float(), fc.float()],
  double: [t.double(), fc.oneof(fc.double(), fc.constantFrom(1.234, -0, Number.NaN, -Infinity, 1e20, 2 ** 60))],
  decimal: [t.decimal(38, 3), fc.oneof(bigint(100), bigint(12)).map((digits) => `${digits}e-3`)],
  date: [t.date(), fc.constantFrom('0001-01-01', '2024-02-29', '-0044-03-15', '+10000-01-01')],
  time: [t.time(), fc.constantFrom('00:00:00', '23:59:59.999999')],
  timestamp: [t.timestamp(), fc.oneof(bigint(63), bigint(52))],
  timestamptz: [t.timestamptz(), bigint(52)],
  nanos: [t.timestamptzNs(), bigint(63)],
  uuid: [t.uuid(), fc.uuid()],
  binary: [t.binary(), fc.uint8Array({ maxLength: 3 })],
  fixed: [t.fixed(2), fc.uint8Array({ minLength: 2, maxLength: 2 })],
  geometry: [t.geometry(), fc.constant(Uint8Array.of(1, 7, 0, 0, 0, 0, 0, 0, 0))],
  unknown: [t.unknown(), fc.constant(null)],
  variant: [t.variant(), fc.constantFrom('a', '', 1.5, 2n ** 60n, { a: [1, null, 'x'] })],
  struct: [t.struct({ s: t.string().optional(), d: t.double() }), fc.record({ s: fc.option(text), d: fc.double() })],
  list: [
    t.list(t.list(t.long().optional())),
    fc.array(fc.array(fc.option(bigint(63)), { maxLength: 2 }), { maxLength: 2 }),
  ],
  map: [
    t.map(t.string(), t.binary()),
    fc.array(fc.tuple(text, fc.uint8Array({ maxLength: 2 })), { maxLength: 2 }).map((entries) => new Map(entries)),
  ],
};
const mapColumns = (pick) => Object.fromEntries(Object.entries(COLUMNS).map(([name, pair]) => [name, pick(pair)]));

describe.each(EXPORT_FORMATS)('%s imports back unchanged', (format) => {
  test('with every type', async () => {
    const rows = fc.sample(fc.record(mapColumns(([, values]) => fc.option(values))), { seed: 4, numRuns: 300 });
    await expectRoundTrip(format, schema(mapColumns(([type]) => type.optional())), [...rows, {}]);
  });

  test('with little but text, nulls or nothing', async () => {
    for (const names of [['a'], ['a', 'b;c']]) {
      const into = schema(Object.fromEntries(names.map((name) => [name, t.string().optional()])));
      const row = fc.record(Object.fromEntries(names.map((name) => [name, fc.option(text)])));
      const tables = fc.sample(fc.array(row, { minLength: 1, maxLength: 4 }), { seed: 5, numRuns: 40 });
      for (const rows of [...tables, [], [{}], [{ a: '' }], [{ a: 'a' }, { a: 'A' }]])
        await expectRoundTrip(format, into, rows);
    }
  });
});

test('CSV defuses formulas and says so, unless told not to', async () => {
  const columns = schema({ '@a': t.string(), n: t.int() });
  const rows = ['=1+1', "'=x", '-5', "'tis"].map((value) => ({ '@a': value, n: -1 }));
  const notices = [];
  const defused = await exported('csv', columns, rows, { onNotice: (notice) => notices.push(notice) });
  expect(String(defused)).toBe("'@a,n\n'=1+1,-1\n''=x,-1\n-5,-1\n'tis,-1\n");
  expect(notices).toEqual([expect.stringMatching(/3 cells.*--keep-formulas/)]);
  const kept = await exported('csv', columns, rows, { keepFormulas: true });
  expect(String(kept)).toBe("@a,n\n=1+1,-1\n'=x,-1\n-5,-1\n'tis,-1\n");
  expect((await read(kept, { into: columns, keepFormulas: true })).rows).toEqual(rows);
});
