import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cellText } from '../../src/apps/ingest/cells/cell-block.js';
import { Tokenizer } from '../../src/apps/ingest/cells/tokenizer.js';
import { schema, t } from '../../src/spec/schema-builder.js';
import { file, read } from './support.js';

const CLEAN = 'id,name,price,day,paid\n1,Zoë €,1234.5,2026-08-13,true\n2,Bob,0.25,2026-08-03,false\n';
const ROWS = [
  { id: 1n, name: 'Zoë €', price: 1234.5, day: '2026-08-13', paid: true },
  { id: 2n, name: 'Bob', price: 0.25, day: '2026-08-03', paid: false },
];
const TABLE = schema({ id: t.long(), name: t.string(), price: t.double(), day: t.date(), paid: t.boolean() });
const utf16 = (text) => Buffer.from(text, 'utf16le');
const semicolons = CLEAN.replaceAll(',', ';');

const SAVED = {
  clean: CLEAN,
  'a byte order mark': `\ufeff${CLEAN}`,
  'UTF-16': utf16(`\ufeff${CLEAN.replaceAll(',', '\t')}`),
  'UTF-16, big-endian': utf16(`\ufeff${CLEAN}`).swap16(),
  gzip: gzipSync(CLEAN),
  CRLF: CLEAN.replaceAll('\n', '\r\n'),
  CR: CLEAN.replaceAll('\n', '\r'),
  'no last line end': CLEAN.trim(),
  pipes: CLEAN.replaceAll(',', '|'),
  'a sep= line': `sep=^\r\n${CLEAN.replaceAll(',', '^')}`,
  'German Excel': 'id;name;price;day;paid\r\n1;Zoë €;1.234,50;13.08.2026;WAHR\r\n2;Bob;0,25;03.08.2026;FALSCH\r\n',
  'American Excel': 'id,name,price,day,paid\n1,Zoë €,"1,234.50",8/13/2026,TRUE\n2,Bob,0.25,8/3/2026,FALSE\n',
  'French spaces': semicolons.replace('1234.5', '1\u202f234,5').replace('0.25', '0,25'),
  'words for dates and booleans':
    'id,name,price,day,paid\n1,Zoë €,1234.5,13 Aug 2026,Yes\n2,Bob,.25,"August 3, 2026",no',
  'a title': `Sales, by day\n\n${semicolons}`,
  'a padded title': `Sales,,,,\nExported,2026-09-01,,,\n${CLEAN}`,
  'empty rows': `\n${CLEAN.replace('\n2', '\n\n  \n,,,,\n2')},,,,\n\n`,
  'empty columns': CLEAN.replace(/^(?=.)/gm, ',').replaceAll('\n', ',,\n'),
  'every cell quoted': `${CLEAN.replace(/[^,\n]+/g, '"$&"')}"","","","",""\n`,
  'stray spaces': CLEAN.replaceAll(',', ' , '),
};

describe.each(Object.entries(SAVED))('a file saved with %s', (_, content) => {
  test('gives the rows of the clean one, in a new table and an old one', async () => {
    expect((await read(content)).rows).toEqual(ROWS);
    expect((await read(content, { into: TABLE })).rows).toEqual(ROWS);
  });
});

test('headers match despite case, spaces and order', async () => {
  const into = schema({ order_id: t.int(), note: t.string().optional(), extra: t.string().optional() });
  const { rows, notices } = await read(' NOTE ,Order Id\nx,7\n', { into });
  expect(rows).toEqual([{ order_id: 7, note: 'x', extra: null }]);
  expect(notices).toMatch(/"Order Id" as "order_id".*\n.*no column "extra"/);
});

test('unnamed and repeated columns get names', async () => {
  const { rows } = await read(',a,a,__proto__\n0,x,y,z\n1,p,q,r\n');
  expect(Object.entries(rows[0])).toEqual([
    ['column_1', 0n],
    ['a', 'x'],
    ['a_2', 'y'],
    ['__proto__', 'z'],
  ]);
});

test('a header with an unnamed index above text is still the header', async () => {
  expect(Object.keys((await read(',name\na,x\nb,y\nc,z\n')).types)).toEqual(['column_1', 'name']);
});

test.each([
  ['sparse rows below details', 'Report\nExported,2026-01-01\na,b,c\n1,x,\n2,y,\n3,z,\n4,x,\n5,,\n', ['a', 'b', 'c']],
  ['a title, and a note beside one row', 'Report,,\na,b,\n1,x,\n2,y,note\n3,z,\n', ['a', 'b', 'column_3']],
  ['a note beside a row after a gap', 'a,b,\nx,y,\n\np,q,note\nr,s,\n', ['a', 'b', 'column_3']],
  ['a note beside a bad row', 'a,b,\n1,y,\noops,q,note\n2,s,\n', ['a', 'b', 'column_3']],
  ['years as names', 'Report\n\na,2025,2026\nx,1,2\n', ['2025', '2026', 'a']],
])('the header is found with %s', async (_, text, names) => {
  expect(Object.keys((await read(text)).types)).toEqual(names);
});

test('one column of decimal commas is not split', async () => {
  expect((await read('amount\r\n1,5\r\n2\r\n')).rows).toEqual([{ amount: 1.5 }, { amount: 2 }]);
});

test('options say where the header and the rows are', async () => {
  expect((await read('1,x\n2,y\n', { headerLine: 0 })).rows[1]).toEqual({ column_1: 2n, column_2: 'y' });
  const text = 'by,me\na,b\nkg,m\n1,2\nTotal,2\n';
  expect((await read(text, { headerLine: 2, skipLines: [3, 5] })).rows).toEqual([{ a: 1n, b: 2n }]);
  expect((await read(text)).notices).toMatch(/line 5: .*totals.*skipLines: \[5\]/);
});

test('spaces go only where they are not quoted, and never silently', async () => {
  const text = 'a,b\n x ," y "\n';
  expect(await read(text)).toMatchObject({
    rows: [{ a: 'x', b: ' y ' }],
    notices: expect.stringMatching(/keepSpaces: true/),
  });
  expect((await read(text, { keepSpaces: true })).rows).toEqual([{ a: ' x ', b: ' y ' }]);
});

test('a quote is only a character in unquoted tab-separated text', async () => {
  const { rows } = await read('a\tb\n"Big" deal\t5" disk\n', { name: 'in.tsv' });
  expect(rows).toEqual([{ a: '"Big" deal', b: '5" disk' }]);
});

test('one column is not split at the odd delimiter', async () => {
  expect((await read('note\nplain\na;b\nmore\n')).rows.map((row) => row.note)).toEqual(['plain', 'a;b', 'more']);
});

test.each([
  ['a,b\n"x\ny",2\n3\n', /^in\.csv, line 4: the row has 1 cell.*column "b" is missing/],
  ['a,b\n1,2\n3,4,5\n', /^in\.csv, line 3: the row has 3 cells.*needs quotes/],
  ['a,b\n1,2,3\n4,5,6\n', /^in\.csv, line 2: the row has 3 cells/],
  ['a,b\n1,2\n3,"open\n4,5\n', /^in\.csv, line 3: the cell in column 2 opens a quote/],
  ['a,b\n"x"y,2\n', /^in\.csv, line 2: the cell in column 1 has text after/],
  [Buffer.from('a\né\n'.concat('x')).fill(0xff, 5), /line 3: the text is not valid utf-8/],
  [Buffer.from('a\n\xcf\xf0\xe8\xe2\xe5\xf2\n', 'latin1'), /line 2: .*encoding: /],
  [gzipSync(CLEAN).subarray(0, 40), /gzip file in\.csv is damaged/],
  ['<!DOCTYPE html><p>Not found', /web page/],
  ['', /is empty/],
  ['\n\n', /is empty/],
])('a bad file is refused with its place: %j', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test('a named encoding is used', async () => {
  const { rows } = await read(Buffer.from('a\n\xcf\xf0\xe8\n', 'latin1'), { encoding: 'windows-1251' });
  expect(rows).toEqual([{ a: 'При' }]);
});

test('several files share one set of columns, each in its own spelling', async () => {
  const { rows, types } = await read([
    file('a.csv', 'id,v\n1,2\n'),
    file('b.csv', 'V;ID;w\n2,5;2;x\n'),
    file('c.jsonl', '{"id":3}'),
  ]);
  expect(types).toEqual({ id: 'long', v: 'double', w: 'string' });
  expect(rows.map(Object.values)).toEqual([
    [1n, 2, null],
    [2n, 2.5, 'x'],
    [3n, null, null],
  ]);
});

test('cells and lines do not depend on where the chunks end', () => {
  const cell = fc.string({ unit: fc.constantFrom('a', 'é', '"', ',', '\n', '\r\n', ' '), maxLength: 5 });
  const table = fc.array(fc.array(cell, { minLength: 2, maxLength: 3 }), { maxLength: 5 });
  const property = fc.property(
    table,
    fc.constantFrom('\n', '\r\n', '\r'),
    fc.integer({ min: 1, max: 9 }),
    (rows, end, size) => {
      const quote = (text) => (/^[aé]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`);
      const lines = rows.map((cells) => cells.map(quote).join(',') + end);
      const bytes = Buffer.from(lines.join(''));
      const tokenizer = new Tokenizer('in.csv', ',', true);
      const found = [];
      for (let at = 0; at < bytes.length + size; at += size) {
        const block = tokenizer.push(at < bytes.length ? bytes.subarray(at, at + size) : undefined);
        for (let row = 0; row < block.rowCount; row++) {
          const cells = Array.from({ length: block.widths[row] }, (_, i) => cellText(block, block.firstCells[row] + i));
          found.push([block.lines[row], cells]);
        }
      }
      const lineOf = (row) =>
        lines
          .slice(0, row)
          .join('')
          .split(/\r\n|\r|\n/).length;
      expect(found).toEqual(rows.map((cells, row) => [lineOf(row), cells]));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 400 });
});
