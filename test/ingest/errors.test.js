import { expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { read } from './support.js';

const into = schema({ id: t.int(), at: t.struct({ x: t.int() }).optional() });

test.each([
  ['a.csv', 'id\n1\nx\n', { line: 3, column: 'id' }],
  ['a.csv', 'id,at\n,"{""x"":1}"\n', { line: 2, column: 'id' }],
  ['a.csv', 'id\n1\n2.000\n', { line: 3, column: 'id' }],
  ['a.csv', 'id,at\n1,\n2\n', { line: 3, column: 'at' }],
  ['a.csv', 'id,at\n1,"x\n', { line: 2, column: 2 }],
  ['a.csv', 'id,more\n1,2\n', { column: 'more' }],
  ['a.jsonl', '{"id":1}\n{"id":2,"at":{"x":null}}', { line: 2, column: 'at.x' }],
  ['a.jsonl', '{"id":1}\nnope', { line: 2 }],
  ['a.csv', '', {}],
  ['a.parquet', 'PAR1 and no more', {}],
])('an error in %s with %j has its position, and names no flag', async (name, content, position) => {
  const { file, line, column, message } = await read(content, { name, into }).catch((error) => error);
  expect({ file, line, column }).toEqual({ file: name, ...position });
  expect(message).not.toMatch(/--[a-z]/);
});

test('an encrypted Parquet file is called that, and a header that starts alike is not', async () => {
  const encrypted = Buffer.from('PARE\x20\0\0\0\x9c\xfe secret \x08\0\0\0PARE', 'latin1');
  await expect(read(encrypted, { name: 'a.parquet.encrypted' })).rejects.toThrow(/Parquet file .* is encrypted/);
  expect((await read('PARENT\nx\n', { name: 'data' })).rows).toEqual([{ PARENT: 'x' }]);
});
