import { describe, expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { read } from './support.js';

describe.each([',', ';', '\t', '|'])('digits that may be thousands, between %j', (delimiter) => {
  const quoted = (cell) => (cell.includes(delimiter) ? `"${cell}"` : cell);
  const fileOf = (...rows) => rows.map((cells) => cells.map(quoted).join(delimiter)).join('\n');
  const unsettled = fileOf(['id', 'qty'], ['1', '2.000'], ['2', '45.000'], ['3', '7']);

  test.each([undefined, t.long(), t.double(), t.decimal(9, 2), t.decimal(9, 3)])(
    'stop the import: %#',
    async (type) => {
      const into = type && schema({ id: t.long(), qty: type });
      await expect(read(unsettled, { into })).rejects.toThrow(
        /line 2, column "qty": "2.000" is ambiguous.*decimalMark/,
      );
    },
  );

  test('are settled by the option', async () => {
    expect((await read(unsettled, { decimalMark: ',' })).rows.map(({ qty }) => qty)).toEqual([2000n, 45000n, 7n]);
  });

  test.each([
    ['1.234,50', 2500n],
    ['0,5', 2500n],
    ['1,234.50', 2.5],
  ])('are settled by %s in another column', async (price, qty) => {
    expect((await read(fileOf(['price', 'qty'], [price, '2.500']))).rows[0].qty).toBe(qty);
  });

  const beside = (...cells) => fileOf(['pos', 'qty'], ...cells.map((cell) => [cell, '2.000']));
  const textAndLong = schema({ pos: t.string(), qty: t.long() });

  test.each([
    [['1.1', '1.2'], textAndLong],
    [['25.04', '26.04'], textAndLong],
    [['1,2', '3,4'], textAndLong],
    [['01.04', '26.04'], undefined],
    [['1.1', '1.2', '1.2a'], undefined],
  ])('are not settled by %j, which is read as text', async (cells, into) => {
    await expect(read(beside(...cells), { into })).rejects.toThrow(/"2.000" is ambiguous/);
  });

  test('are settled by an amount with both marks, even as text', async () => {
    expect((await read(beside('1.234,50'), { into: textAndLong })).rows[0].qty).toBe(2000n);
  });

  test.each([[['0.125']], [['1234.567']], [['0.5', '1.5', 'n/a']]])('are settled by %j', async (cells) => {
    const { rows, notices } = await read(beside(...cells));
    expect(rows[0].qty).toBe(2);
    expect(notices).toMatch(/"2.000" was read with a decimal point/);
  });

  test('are fractions in a column of three places, unless the file has local spellings', async () => {
    const into = schema({ pos: t.date(), qty: t.decimal(10, 3) });
    expect((await read(beside('2026-04-25'), { into })).rows[0].qty).toBe('2.000');
    await expect(read(beside('25.04.2026'), { into })).rejects.toThrow(/ambiguous/);
  });

  test('are not settled by an address', async () => {
    await expect(read(fileOf(['ip', 'qty'], ['192.168.100.200', '2.500']))).rejects.toThrow(/ambiguous/);
  });
});

test('what an export writes fits its own table again, with a notice', async () => {
  const into = schema({ a: t.double(), b: t.decimal(9, 3) });
  const exported = await read('a,b\n1.234,2.000\n', { into });
  expect(exported.rows).toEqual([{ a: 1.234, b: '2.000' }]);
  expect(exported.notices).toMatch(/"2.000" was read as a fraction/);
});

test.each(['0,5', '1.234,50'])("an export's text %s does not change its numbers", async (text) => {
  const into = schema({ a: t.string(), b: t.double() });
  expect((await read(`a,b\n"${text}",1.234\n`, { into })).rows).toEqual([{ a: text, b: 1.234 }]);
});

test('text in JSON settles no mark', async () => {
  const into = schema({ pos: t.string(), n: t.long() });
  await expect(read('{"pos":"1.1","n":"2.000"}', { name: 'a.jsonl', into })).rejects.toThrow(/decimalMark/);
});

test.each([
  ['a.jsonl', '{"n":"2.000"}', t.long()],
  ['a.csv', 'n\n"[""2.000""]"\n', t.list(t.long())],
])('a string in JSON may be thousands too: %s', async (name, content, type) => {
  await expect(read(content, { name, into: schema({ n: type }) })).rejects.toThrow(/thousands.*decimalMark/);
});

test.each([
  ['a title over years', 'Revenue,,\nregion,2024,2025\nNorth,10,20\n', ['2024', '2025', 'region'], 1],
  ['a title over dates', 'Stock\nitem,2026-01-31,2026-02-28\ntea,1,2\n', ['item', '2026-01-31', '2026-02-28'], 1],
  ['a title over two columns', 'Report,\nname,qty\nBob,3\n', ['name', 'qty'], 1],
  ['a title and a gap over text', 'Report\n\nname,city\nBob,Paris\n', ['name', 'city'], 1],
  ['a padded title over text', 'Report,,\na,b,c\nx,y,z\n', ['a', 'b', 'c'], 1],
  ['a long preamble', `${'note,,\n'.repeat(12)}\na,b,c\n1,2,3\n`, ['a', 'b', 'c'], 1],
  ['a first row of n/a', 'name,qty\nBob,n/a\nAl,3\nCy,4\n', ['name', 'qty'], 3],
  ['a last column with no name', 'a,b,\n1,2,x\n3,4,y\n', ['a', 'b', 'column_3'], 2],
  ['a blank line after every row', 'a,b\n\nx,1\n\ny,z\n\nq,2\n', ['a', 'b'], 3],
])('the header is clear with %s', async (_, content, names, rowCount) => {
  const { types, rows } = await read(content);
  expect(Object.keys(types)).toEqual(names);
  expect(rows).toHaveLength(rowCount);
});

const TAGS = 'tags\nred\nblue\nred;blue\ngreen;grey\npink;teal\n';

test.each([
  ['lists in one column', TAGS, 1, 5],
  ['lists in one column, after a null', 'tags\nred\n\na|b\nc|d\ne|f\n', 1, 4],
  ['no header', '1,x\n2,y\n', 0, 2],
  ['no header, and an amount like a year', 'Bob,2000\nAl,15\n', 0, 2],
  ['a title over two columns of text', 'Report,\nwho,where\nBob,Paris\nAl,Rome\n', 2, 2],
  ['a title as wide as the table', 'Report,Q3\nname,qty\nBob,3\nAl,4\n', 2, 2],
  ['details as wide as the table', 'Report,Sales\nYear,2026\n\nname,qty\nBob,3\n', 4, 1],
  ['a row of units over years', 'Revenue,EUR,EUR\nregion,2024,2025\nNorth,10,20\n', 2, 1],
  ['a title over numbers as names', 'Sizes,,\nitem,38,40\nshoe,1,2\n', 2, 1],
  ['a title and a gap, as wide as a table of text', 'Report,Q3\n\nname,city\nBob,Paris\n', 3, 1],
  ['a title and a page number over years', 'Revenue,,Page 1\nregion,2020,2025\nNorth,10,20\nSouth,1,2\n', 2, 2],
  ['sparse rows of text at the top', 'name,,\nBob,,\nCy,x,y\nDi,z,w\nEd,a,b\n', 1, 4],
  ['a title over one column', 'Report\nqty\n1\n2\n', 2, 2],
  ['a second table below the first', 'a,b\n1,2\n\nx,y,z\n1,2,3\n', 4, 1],
])('the header is asked for with %s', async (_, content, headerLine, rowCount) => {
  await expect(read(content)).rejects.toThrow(`{ headerLine: ${headerLine} }`);
  expect((await read(content, { headerLine })).rows).toHaveLength(rowCount);
});

test("a table's one column settles that lists are not split", async () => {
  expect((await read(TAGS, { into: schema({ tags: t.string() }) })).rows).toHaveLength(5);
});

test("rows above the table's names are not dropped", async () => {
  const into = schema({ name: t.string(), qty: t.long() });
  await expect(read('Al,4\nname,qty\nBob,3\n', { into })).rejects.toThrow(/headerLine: 2/);
});

describe('text', () => {
  const polish = Buffer.from('city\r\nRadom\r\n\xa3\xf3d\x9f\r\n', 'latin1');

  test('that is not UTF-8 is never guessed at', async () => {
    const failure = read(polish);
    await expect(failure).rejects.toThrow(/line 3: the text is not valid utf-8.*encoding/);
    await expect(failure).rejects.toMatchObject({ file: 'in.csv', line: 3 });
    await expect(read(Buffer.from('a,b\n1,2\n', 'utf16le'))).rejects.toThrow(/encoding: "utf-16le"/);
  });

  test.each([
    [polish, 'windows-1250', 'Łódź'],
    [Buffer.from('city\n\x80\n', 'latin1'), 'windows-1252', '€'],
    [Buffer.from('city\nŁódź\n', 'utf16le'), 'utf-16le', 'Łódź'],
    [Buffer.from('\ufeffcity\nŁódź\n'), 'windows-1250', 'Łódź'],
  ])('is read by its mark, or else by the option: %#', async (content, encoding, city) => {
    expect((await read(content, { encoding })).rows.at(-1)).toEqual({ city });
  });
});
