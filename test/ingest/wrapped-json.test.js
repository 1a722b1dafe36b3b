import { expect, test } from 'vitest';
import { onlyAtPath } from '../../src/apps/ingest/json/only-at-path.js';
import { schema, t } from '../../src/spec/schema-builder.js';
import { file, read } from './support.js';

const json = (value, options) => read(JSON.stringify(value, null, 1), { name: 'a.json', ...options });
const ITEMS = [{ id: 1 }, { id: 2 }];
const ROWS = [{ id: 1n }, { id: 2n }];
const into = schema({ id: t.long() });

test.each([
  [{ data: ITEMS }],
  [{ count: 2, next: null, errors: [], tags: ['a'], results: ITEMS }],
  [{ response: { status: 'ok', 'all.items': ITEMS } }],
])('the rows of %j are those of its array', async (wrapper) => {
  expect((await json(wrapper)).rows).toEqual(ROWS);
  expect((await json(wrapper, { into })).rows).toEqual(ROWS);
  expect((await json(wrapper, { into, evolveSchema: true })).rows).toEqual(ROWS);
});

test('a path chooses among several arrays', async () => {
  const wrapper = { included: [{ id: 9 }], page: { data: ITEMS } };
  await expect(json(wrapper)).rejects.toThrow('{ jsonPath: "included" } or { jsonPath: "page.data" }');
  expect((await json(wrapper, { jsonPath: 'page.data' })).rows).toEqual(ROWS);
  expect((await json(wrapper, { jsonPath: '$.page.data[*]' })).rows).toEqual(ROWS);
  expect((await json(wrapper, { jsonPath: '.' })).rows).toHaveLength(1);
  await expect(json(wrapper, { jsonPath: 'data' })).rejects.toThrow('has no array or object at "data"');
});

test('a row that has a list is not taken for a wrapper', async () => {
  const order = { id: 7, lines: [{ sku: 'a' }, { sku: 'b' }] };
  expect((await json([order])).rows).toHaveLength(1);
  expect((await read(JSON.stringify(order), { name: 'a.jsonl' })).rows).toHaveLength(1);
  expect((await json(order, { into, evolveSchema: true })).rows).toMatchObject([{ id: 7n }]);
  await expect(json({ id: 7, lines: ITEMS }, { into, evolveSchema: true })).rejects.toThrow(/not clear/);
});

test('a wrapper whose own keys are columns too is asked about', async () => {
  const table = schema({ id: t.long().optional(), name: t.string().optional(), data: t.string().optional() });
  await expect(json({ data: [{ id: 1, data: 'x' }] }, { into: table })).rejects.toThrow(/not clear/);
  await expect(json({ id: 7, name: 'page', rows: ITEMS }, { into: table })).rejects.toThrow(/not clear/);
});

test('an empty last page adds no row to a new table', async () => {
  const pages = [file('1.json', '{"data":[{"id":1},{"id":2}],"next":2}'), file('2.json', '{"data":[],"next":null}')];
  expect((await read(pages)).rows).toEqual(ROWS);
  expect((await json({ id: 1, tags: [] })).rows).toEqual([{ id: 1n, tags: [] }]);
});

test('pages, one after another, give all their rows', async () => {
  expect((await read('{"data":[{"id":1}]}\n{"data":[{"id":2}]}', { name: 'a.jsonl', into })).rows).toEqual(ROWS);
});

test('an empty array is no rows', async () => {
  expect((await json({ data: [], next: null }, { into, evolveSchema: true })).rows).toEqual([]);
});

test('a wrapped row keeps its line', async () => {
  await expect(json({ data: [{ id: 1 }, { id: 'x' }] }, { into })).rejects.toMatchObject({ line: 6, column: 'id' });
});

test('a wrapper that is cut short is refused', async () => {
  await expect(read('{"data":[{"id":1}]', { name: 'a.json', jsonPath: 'data' })).rejects.toThrow(/cut short/);
});

test('what is kept does not depend on where the chunks end', async () => {
  const wanted = [{ a: '}]"\\' }];
  const text = JSON.stringify({ x: '"é":[', é: { y: [{ '"': [] }], n: 1, '"': wanted }, z: { é: { '"': [{}] } } });
  for (let size = 1; size < 9; size++) {
    const bytes = Buffer.from(text);
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
      bytes.subarray(i * size, (i + 1) * size),
    );
    const kept = [];
    for await (const chunk of onlyAtPath('a.json', chunks, 'é."')) kept.push(chunk);
    expect(JSON.parse(Buffer.concat(kept))).toEqual(wanted);
  }
});

test('keys match exactly, also inside objects', async () => {
  const table = schema({ id: t.long().optional(), at: t.struct({ user_id: t.long().optional() }).optional() });
  const record = [{ _id: 7, ID: 8, at: { userId: 9 } }];
  expect((await json(record, { into: table, evolveSchema: true })).rows).toEqual([
    { id: null, at: { user_id: null, userId: 9 }, _id: 7n, ID: 8n },
  ]);
  await expect(json([{ ID: 1 }], { into: table })).rejects.toThrow('Did you mean "id"?');
  await expect(json([{ at: { userId: 1 } }], { into: table })).rejects.toThrow('no field "userId"');
});

test('a header _id is not id either', async () => {
  await expect(read('_id\n7\n', { into })).rejects.toThrow('no column "_id"');
});

test.each([
  [{ data: [], errors: [{ message: 'x' }] }],
  [{ data: null, errors: [{ message: 'x' }] }],
  [{ error: { details: [{ reason: 'x' }] } }],
  [{ users: [], links: [{ rel: 'self' }] }],
  [{ items: [], problems: [{ message: 'x' }] }],
])('what only accompanies the rows is not taken for them: %j', async (reply) => {
  await expect(json(reply)).rejects.toThrow(/not clear.*jsonPath/);
  await expect(json(reply, { into, evolveSchema: true })).rejects.toThrow(/not clear.*jsonPath/);
});

test('errors are rows when they are asked for', async () => {
  expect((await json({ data: [], errors: ITEMS }, { jsonPath: 'errors' })).rows).toEqual(ROWS);
  expect((await json({ errors: ITEMS }, { into })).rows).toEqual(ROWS);
});
