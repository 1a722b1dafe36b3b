import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { schema, t } from '../../src/spec/schema-builder.js';
import { read, scratch } from './support.js';

function folderOf(files) {
  const root = join(scratch(), 'run=1', 'out');
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

const PARTS = {
  'day=2026-08-03/city=S%C3%A3o%2FPaulo/part-0.csv': 'id\n1\n',
  'day=2026-08-04/city=7/part-0.csv': 'id\n2\n',
  'day=__HIVE_DEFAULT_PARTITION__/city=100%/part-0.csv': 'id\n3\n',
};
const ROWS = [
  { id: 1n, day: '2026-08-03', city: 'São/Paulo' },
  { id: 2n, day: '2026-08-04', city: '7' },
  { id: 3n, day: null, city: '100%' },
];

test('Hive-style folders give their columns, whether the folder or its files are named', async () => {
  const root = folderOf({ ...PARTS, _SUCCESS: '', '.part-0.csv.crc': 'x', 'README.md': 'Notes' });
  const whole = await read([root]);
  expect(whole.rows).toEqual(ROWS);
  expect(whole.types).toEqual({ id: 'long', day: 'date', city: 'string' });
  expect(whole.notices).toMatch(/left out 1 file .*README\.md/);
  expect((await read(Object.keys(PARTS).map((path) => join(root, path)))).rows).toEqual(ROWS);
});

test("a Parquet file gets its folder's column, and keeps its own", async () => {
  const parquet = readFileSync(new URL('../fixtures/ingest/pyarrow.parquet', import.meta.url));
  const { rows } = await read([folderOf({ 'kind=z/n=5/part-0.parquet': parquet })]);
  expect(rows).toMatchObject([
    { kind: 'a', n: 5n },
    { kind: null, n: 5n },
  ]);
});

test('a table decides the type, and gets a column only when asked', async () => {
  const root = folderOf({ 'month=08/z=n/a.csv': 'id\n1\n' });
  const into = schema({ id: t.int(), month: t.int() });
  expect(await read([root], { into })).toMatchObject({
    rows: [{ id: 1, month: 8 }],
    notices: expect.stringMatching(/no column "z"/),
  });
  expect((await read([root], { into, evolveSchema: true })).rows).toEqual([{ id: 1, month: 8, z: 'n' }]);
  const failure = read([root], { into: schema({ id: t.int(), z: t.int() }) });
  await expect(failure).rejects.toMatchObject({ file: join(root, 'month=08/z=n/a.csv'), column: 'z' });
});

test.each(['_delta_log/0.json', 'metadata/v1.metadata.json'])("a table's folder is refused: %s", async (path) => {
  await expect(read([folderOf({ [path]: '{}', 'data/a.csv': 'id\n1\n' })])).rejects.toThrow(/deleted rows/);
});

test('a folder without data is refused', async () => {
  await expect(read([folderOf({ _SUCCESS: '' })])).rejects.toThrow(/holds no file/);
});

test.each(['_delta_log/0.json', '.hoodie/hoodie.properties', 'metadata/00001-a.gz.metadata.json'])(
  'so is any part of a table with %s',
  async (path) => {
    const root = folderOf({ [path]: '{}', 'data/y=1/a.parquet': 'x' });
    const link = join(scratch(), 'link');
    symlinkSync(join(root, 'data'), link, 'junction');
    for (const part of [join(root, 'data'), join(root, 'data/y=1'), join(root, 'data/y=1/a.parquet'), link]) {
      await expect(read([part])).rejects.toThrow(/deleted rows/);
    }
  },
);

test('a data folder beside metadata of another kind is read', async () => {
  const root = folderOf({ 'metadata/about.json': '{}', 'data/a.csv': 'id\n1\n' });
  expect((await read([join(root, 'data')])).rows).toHaveLength(1);
});

test('a plain folder below a partition does not hide it', async () => {
  const root = folderOf({ 'y=2024/batch1/p.csv': 'id\n1\n' });
  for (const path of ['', 'y=2024', 'y=2024/batch1', 'y=2024/batch1/p.csv']) {
    expect((await read([join(root, path)])).rows).toEqual([{ id: 1n, y: 2024n }]);
  }
});

test('a partition further up counts where it differs or the table has it, and is told of otherwise', async () => {
  const files = { 'y=2024/a/b/p.csv': 'id\n1\n', 'y=2025/a/b/p.csv': 'id\n2\n' };
  const root = folderOf(files);
  const paths = Object.keys(files).map((path) => join(root, path));
  expect((await read(paths)).rows.map(({ y }) => y)).toEqual([2024n, 2025n]);
  expect((await read([paths[0]], { into: schema({ id: t.int(), y: t.int() }) })).rows).toEqual([{ id: 1, y: 2024 }]);
  expect((await read([paths[0]])).notices).toMatch(/"y=" lies too far above/);
});
