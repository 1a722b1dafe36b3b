import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { read } from './support.js';

const fixture = (name) => readFileSync(new URL(`../fixtures/ingest/${name}`, import.meta.url));

describe.each(['pyarrow.parquet', 'lz4.feather', 'zstd.arrows'])('%s', (name) => {
  test('is known by its content, gzipped or not', async () => {
    for (const content of [fixture(name), gzipSync(fixture(name))]) {
      expect(await read(content, { name: 'data' })).toMatchObject({
        types: { id: 'long', kind: 'string', at: 'timestamp', tags: 'list<string>' },
        rows: [
          { id: 9007199254740993n, kind: 'a', at: '1970-01-01T00:00:01.000000', tags: ['x'] },
          { id: 2n, kind: null, at: '1970-01-01T00:00:02.000001', tags: null },
        ],
      });
    }
  });

  test('has a bad row named', async () => {
    const into = schema({ id: t.string(), kind: t.string(), at: t.timestampNs(), tags: t.list(t.string()).optional() });
    await expect(read(fixture(name), { name, into })).rejects.toThrow(
      `${name}, row 2, column "kind": the column is required`,
    );
  });

  test('has its times read in the zone that is given', async () => {
    const text = t.string().optional();
    const into = schema({ id: t.long(), kind: text, at: t.timestamptz(), tags: t.list(text).optional() });
    const { rows } = await read(fixture(name), { name, into, timeZone: '-02:00' });
    expect(rows[1].at).toBe('1970-01-01T02:00:02.000001+00:00');
  });

  test('is refused when cut short', async () => {
    await expect(read(fixture(name).subarray(0, -30), { name })).rejects.toThrow(`${name} is damaged`);
  });
});

describe('a workbook', () => {
  const book = (options) => read(fixture('book.xlsx'), { name: 'book.xlsx', ...options });

  test('gives its first table, with dates, times and the results of formulas', async () => {
    const { rows, notices } = await book();
    expect(rows.map(Object.values)).toEqual([
      ['Zoë & <co>', '01234', '2026-08-03', '2026-08-03T11:37:03.000000', '09:03:00.000000', 0.1, true],
      ["'=1", '01234', '2026-08-05', '2026-08-03T11:37:05.000000', '09:05:00.000000', 1.234, null],
    ]);
    expect(notices).toMatch(/Only "Orders" was read; the option "sheet"/);
  });

  test('never hides an error cell', async () => {
    const into = schema({ ratio: t.double().optional() });
    await expect(book({ sheet: 'Errors', into })).rejects.toThrow('book.xlsx, line 3, column "ratio": "#DIV/0!"');
    await expect(book({ sheet: 'orders' })).rejects.toThrow('Did you mean "Orders"?');
  });

  test('is refused when cut short', async () => {
    await expect(read(fixture('book.xlsx').subarray(0, 900))).rejects.toThrow(/workbook .* is damaged/);
  });
});
