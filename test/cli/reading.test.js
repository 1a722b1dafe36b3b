import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { loadCatalog, t } from 'icecore';
import { expect, test } from 'vitest';
import { cliFor, icecore, start } from '../support/cli.js';
import { filesIn, newTable, temporaryFolder } from '../support/warehouse.js';

const ROWS = [
  { id: 9007199254740993n, name: '=1+1' },
  { id: 2n, name: '東京' },
  { id: 3n, name: null },
];

async function filled(rows = ROWS) {
  const made = await newTable({ id: t.long(), name: t.string().optional() });
  return { ...made, first: await made.table.append(rows), ...cliFor(made.warehouse) };
}

test('scan prints aligned text, counting wide characters twice', async () => {
  const { ok } = await filled();
  expect((await ok('scan', 'db.t', '--select', 'name,id')).split('\n')).toEqual([
    'name                id',
    '────  ────────────────',
    '=1+1  9007199254740993',
    '東京                 2',
    'null                 3',
    '',
  ]);
});

test('scan prints every machine format exactly', async () => {
  const { run, ok } = await filled();
  expect(await ok('scan', 'db.t', '--output', 'jsonl', '--limit', 1)).toBe('{"id":9007199254740993,"name":"=1+1"}\n');
  const csv = await run('--output', 'csv', 'scan', 'db.t');
  expect(csv.stdout).toBe("id,name\n9007199254740993,'=1+1\n2,東京\n3,\n");
  expect(csv.stderr).toContain('--keep-formulas');
  expect(await ok('scan', 'db.t', '--output=csv', '--keep-formulas')).toContain(',=1+1\n');
  const arrow = tableFromIPC((await run('scan', 'db.t', '--output', 'arrow')).bytes);
  expect(arrow.toArray().map((row) => row.toJSON())).toEqual(ROWS);
  const file = new Uint8Array((await run('scan', 'db.t', '--output', 'parquet')).bytes).buffer;
  expect(await parquetReadObjects({ file, compressors })).toEqual(ROWS);
});

test('scan travels by id and by time', async () => {
  const { table, first, ok, run } = await filled();
  await table.overwrite([{ id: 7, name: 'new' }]);
  const count = (...flags) => ok('scan', 'db.t', '--count', ...flags);
  expect(await count('--snapshot-id', first.snapshotId)).toBe('3\n');
  expect(await count('--as-of', new Date(first.timestampMs).toISOString(), '--filter', 'id < 5')).toBe('2\n');
  expect(await count('--as-of', 'now')).toBe('1\n');
  expect((await run('scan', 'db.t', '--as-of', '2h ago')).stderr).toContain('history starts');
});

test('a narrow terminal cuts text, never numbers, and names the columns that it leaves out', async () => {
  const { warehouse } = await filled([{ id: 9007199254740993n, name: '東京'.repeat(20) }]);
  const within = (COLUMNS) => cliFor(warehouse, { env: { COLUMNS } }).run('scan', 'db.t');
  expect((await within('31')).stdout).toContain('\n9007199254740993  東京東京東京…\n');
  expect((await within('20')).stderr).toContain('No room for 1 column: name');
});

test('control characters never come out raw, and colour obeys NO_COLOR', async () => {
  const odd = '\x1b]0;x\x07\x9b31m\u202e';
  const { table, run, warehouse } = await filled([{ id: 1, name: `${odd}\r\n` }]);
  await table.setProperties({ [odd]: odd });
  await table.updateSchema().renameColumn('name', odd).setDoc('id', odd).commit();
  const lines = [['scan', 'db.t'], ['describe', 'db.t'], ['types', 'db.t'], ['scan', 'db.t', '--filter', odd], [odd]];
  for (const { stdout, stderr } of await Promise.all(lines.map((line) => run(...line)))) {
    expect(stdout + stderr).toContain('\\u202e');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  const scan = (env) => cliFor(warehouse, { env }).ok('scan', 'db.t');
  expect(await scan({ FORCE_COLOR: '1' })).toContain('\x1b[1m');
  expect(await scan({ FORCE_COLOR: '1', NO_COLOR: '1' })).not.toContain('\x1b');
});

test('a closed pipe ends the command quietly', async () => {
  const { warehouse } = await filled(Array.from({ length: 100_000 }, (_, id) => ({ id, name: `name ${id}` })));
  const { child, ended } = start(['scan', 'db.t', '--warehouse', warehouse], { cwd: warehouse });
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
});

test('wrong usage ends with 2, a failure with 1, and both suggest a name', async () => {
  const { run } = await filled();
  const cases = [
    [['scna'], 2, 'Did you mean scan?'],
    [['scan', 'db.t', '--limt', '1'], 2, 'Did you mean --limit?'],
    [['scan', 'db.t', '--as-of', 'soon'], 2, '2h ago'],
    [['scan', 'db.t', '--snapshot-id', ''], 2, 'whole number'],
    [['scan', 'db.t', '--ref', 'main', '--as-of', 'now'], 2, 'cannot be used with'],
    [['list', '--credentail=id:secret'], 2, "unknown option '--credentail'\n"],
    [['create', 'namespace', 'db'], 1, '--if-not-exists'],
    [['delete', './db/t', '--all'], 2, 'icecore register'],
    [['scan', 'db.tt'], 1, 'Did you mean "db.t"?'],
    [['scan', 'dbb.t'], 1, 'Did you mean "db"?'],
    [['scan', 'db.t', '--select', 'namme'], 1, 'Did you mean "name"?'],
  ];
  for (const [args, status, message] of cases) {
    expect(await run(...args)).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) });
  }
});

test('the only catalog of a database is chosen, and reading creates nothing', async () => {
  const { warehouse, run, ok } = await filled();
  expect(await ok('list')).toBe('db\n');
  const other = await loadCatalog('other', { warehouse });
  await other.createNamespace('more');
  await other.close();
  expect((await run('scan', 'db.t')).stderr).toContain('--catalog: other, test');
  expect(await ok('list', '--catalog', 'other')).toBe('more\n');
  const cwd = temporaryFolder();
  expect((await icecore(['scan', 'db.t'], { cwd })).status).toBe(1);
  expect(existsSync(join(cwd, 'warehouse'))).toBe(false);
});

test('a table that was moved is told the --relocate that reads it', async () => {
  const { warehouse, run, ok } = await filled();
  const [from, to] = [join(warehouse, 'db/t'), join(warehouse, 'copy')];
  cpSync(from, to, { recursive: true });
  rmSync(from, { recursive: true });
  const { status, stderr } = await run('scan', 'copy');
  const relocation = /--relocate (\S+)/.exec(stderr)[1];
  expect([status, relocation]).toEqual([1, `${pathToFileURL(from)}=${to}`]);
  expect((await run('verify', 'copy')).stderr).toContain(`--relocate ${relocation}`);
  expect(await ok('scan', 'copy', '--relocate', relocation, '--select', 'id', '--output', 'csv')).toContain('\n2\n3\n');
});

test('export writes whole files, and replaces one only when told to', async () => {
  const { warehouse, table, run, ok } = await filled();
  await ok('export', 'db.t', 'out.jsonl.gz', '--filter', 'id = 2');
  expect(gunzipSync(readFileSync(join(warehouse, 'out.jsonl.gz'))).toString()).toBe('{"id":2,"name":"東京"}\n');
  writeFileSync(join(warehouse, 'out.csv'), 'precious');
  expect((await run('export', 'db.t', 'out.csv')).status).toBe(2);
  expect((await run('export', 'db.t', 'out.txt')).stderr).toContain('--format');
  await ok('export', 'db.t', 'out.csv', '--yes', '--select', 'id', '--filter', 'id = 2');
  const [{ file }] = await table.scan().planFiles();
  rmSync(new URL(file.filePath));
  const before = filesIn(warehouse);
  expect((await run('export', 'db.t', 'out.csv', '--yes')).status).toBe(1);
  expect(readFileSync(join(warehouse, 'out.csv'), 'utf8')).toBe('id\n2\n');
  expect(filesIn(warehouse)).toEqual(before);
});
