import { expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { read } from './support.js';
import { number, text, workbook } from './workbook-builder.js';

async function valueOfCell(cell, { type, ...options } = {}) {
  const into = type && schema({ v: type });
  const { rows } = await read(workbook([[text('v')], [cell]], options), { name: 'a.xlsx', into });
  return rows[0].v;
}

test.each([
  ['<c t="inlineStr"><v>12</v><is><t>12</t></is></c>', 12n],
  ['<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>c</t></rPh></is><v>0</v></c>', 'ab'],
  ['<c t="inlineStr"><v>alone</v></c>', 'alone'],
  ['<c t="n"><v>7</v><is><t>seven</t></is></c>', 7n],
  ['<c t="str"><f>A1</f><v>a_x0009_b_x005F_x0041_</v></c>', 'a\tb_x0041_'],
  ['<c t="b"><v> 1 </v></c>', true],
  ['<c t="d"><v>2026-08-03</v></c>', '2026-08-03'],
  [text('a\r\nb&#13;c'), 'a\nb\rc'],
])('the cell %j is read as the format defines it', async (cell, value) => {
  expect(await valueOfCell(cell)).toBe(value);
});

test.each([
  ['yyyy-mm-dd', 46237, '2026-08-03'],
  ['yyyy-mm-dd', -1, '1899-12-29'],
  ['[Red]0.0 &quot;days&quot;', 2.5, 2.5],
  ['[h]:mm', 1.5, 1.5],
])('the format %s makes %d into %j', async (code, stored, value) => {
  expect(await valueOfCell(number(stored, 1), { formats: [code] })).toBe(value);
});

test.each([
  ['at the root', { folder: '' }],
  ['under other names', { folder: 'book/', main: 'main.xml' }],
  ['with Windows paths', { rename: (path) => path.replaceAll('/', '\\') }],
  ['with absolute paths in capitals', { rename: (path) => `/${path.toUpperCase()}` }],
  ['in UTF-16', { encode: (xml) => Buffer.from(`\ufeff${xml}`, 'utf16le') }],
])('parts are found %s', async (_, options) => {
  expect(await valueOfCell(text('Łódź'), options)).toBe('Łódź');
});

test.each([
  [0.1 + 0.2, '0.00', t.decimal(10, 2), '0.30'],
  [0.1 + 0.2, 'General', t.decimal(10, 2), '0.30'],
  [100.1 - 100, '#,##0.00', t.decimal(10, 2), '0.10'],
  [0.1 + 0.2 - 0.3, '0.00', t.decimal(10, 4), '0.0000'],
  [0.1 + 0.2 - 0.3, 'General', t.decimal(10, 2), '0.00'],
  [0.3 - 0.2 - 0.1, 'General', t.decimal(10, 2), '0.00'],
  [0.3 - 0.2 - 0.1, 'General', t.long(), 0n],
  [5.55e-17, 'General', t.decimal(10, 2), '0.00'],
  [100.1 - 100, 'General', t.decimal(10, 2), '0.10'],
  [1234567.1 - 1234567, 'General', t.decimal(10, 2), '0.10'],
  [1.1 * 100, 'General', t.long(), 110n],
  [0.1 + 0.2, '0.00', t.double(), 0.1 + 0.2],
  [0.1 + 0.2, '0.00', t.decimal(20, 17), '0.30000000000000004'],
])('%d shown as %s loses only the error of binary arithmetic: %#', async (stored, code, type, value) => {
  expect(await valueOfCell(number(stored, 1), { formats: [code], type })).toBe(value);
});

test.each([
  [0.305, '0.00'],
  [1e-9, 'General'],
  [6.626e-34, 'General'],
  [0.1000000001, 'General'],
])('%d shown as %s has real digits that a decimal(10, 2) would lose', async (stored, code) => {
  const options = { formats: [code], type: t.decimal(10, 2) };
  await expect(valueOfCell(number(stored, 1), options)).rejects.toThrow(/decimal places/);
});

test('a note far down beside the table gets a column', async () => {
  const body = Array.from({ length: 150 }, (_, i) => [number(i)]);
  const { rows } = await read(workbook([[text('v')], ...body, [number(150), text('note')]]), { name: 'a.xlsx' });
  expect(rows.at(-1)).toEqual({ v: 150n, column_2: 'note' });
});
