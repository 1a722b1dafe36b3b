import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AbortError, loadCatalog, NoSuchSnapshotError, openTable, schema, TableAlreadyExistsError, t } from 'icecore';
import { expect, test } from 'vitest';
import { column, filesIn, newCatalog, newTable, temporaryFolder } from '../support/warehouse.js';

const editMetadata = (table, edit) =>
  writeFileSync(new URL(table.metadataLocation), edit(readFileSync(new URL(table.metadataLocation), 'utf8')));

test('one create and one append leave five files, named as PyIceberg names them', async () => {
  const { table, warehouse } = await newTable({ x: t.int() });
  const snapshot = await table.append([{ x: 1 }]);
  const shapes = filesIn(join(warehouse, 'db/t')).map((name) => name.replace(/\w{8}(-\w{4}){3}-\w{12}/, 'U'));
  expect(shapes.sort()).toEqual([
    'data/00000-0-U.parquet',
    'metadata/00000-U.metadata.json',
    'metadata/00001-U.metadata.json',
    'metadata/U-m0.avro',
    `metadata/snap-${snapshot.snapshotId}-0-U.avro`,
  ]);
  expect(Object.keys(snapshot.summary).join(' ')).toBe(
    'operation added-files-size added-data-files added-records total-data-files total-delete-files total-records total-files-size total-position-deletes total-equality-deletes',
  );
  expect(JSON.parse(JSON.stringify(snapshot)).snapshotId).toBe(String(snapshot.snapshotId));
});

test("an overwrite's empty state can be reached only by its id", async () => {
  const { table } = await newTable({ x: t.int() });
  const first = await table.append([{ x: 1 }]);
  const before = new Date();
  const last = await table.overwrite([{ x: 2 }]);
  expect(await column(table, 'x', { asOf: new Date() })).toEqual([2]);
  const [, empty] = table.snapshots();
  expect(table.snapshots().map(({ operation }) => operation)).toEqual(['append', 'delete', 'append']);
  expect(table.history().map(({ snapshotId }) => snapshotId)).toEqual(
    [first, empty, last].map(({ snapshotId }) => snapshotId),
  );
  expect([empty.summary['icecore.intermediate'], last.summary['icecore.intermediate']]).toEqual(['true', undefined]);
  expect(last.timestampMs - empty.timestampMs).toBe(1);
  for (const asOf of [before, empty.timestampMs]) expect(await column(table, 'x', { asOf })).toEqual([1]);
  expect(table.snapshotAsOfTimestamp(last.timestampMs, { inclusive: false })).toBe(
    table.snapshotById(first.snapshotId),
  );
  expect(await column(table, 'x', { snapshotId: String(empty.snapshotId) })).toEqual([]);
});

test('an overwrite by filter keeps the other rows, in two snapshots or by property in one', async () => {
  for (const [isSingle, operations] of [
    [false, ['overwrite', 'append']],
    [true, ['overwrite']],
  ]) {
    const { table } = await newTable({ x: t.int() }, { properties: { 'icecore.overwrite.single-snapshot': isSingle } });
    await table.append([{ x: 1 }, { x: 2 }]);
    await table.overwrite([{ x: 3 }], { rowFilter: { x: 2 } });
    expect(await column(table, 'x')).toEqual([1, 3]);
    expect(
      table
        .snapshots()
        .slice(1)
        .map(({ operation }) => operation),
    ).toEqual(operations);
  }
});

test('a scan pins its snapshot, and a handle advances only by its own commits and by refresh', async () => {
  const { table, reload } = await newTable({ x: t.int() });
  const [scan, other] = [table.scan(), await reload()];
  await table.append([{ x: 1 }]);
  expect([await scan.count(), await other.scan().count(), await (await other.refresh()).scan().count()]).toEqual([
    0, 0, 1,
  ]);
});

test('a failed look-up never means "today"', async () => {
  const { table } = await newTable({ x: t.int() });
  const { timestampMs } = await table.append([{ x: 1 }]);
  for (const option of ['snapshotId', 'asOf', 'ref'])
    expect(() => table.scan({ [option]: undefined })).toThrow(/is undefined/);
  for (const options of [{ snapshotId: 5n }, { asOf: timestampMs - 1 }, { ref: 'nope' }])
    expect(() => table.scan(options)).toThrow(NoSuchSnapshotError);
  expect(() => table.scan({ snapshotId: 5 })).toThrow(/no snapshot id/);
  expect(() => table.scan({ asof: 1 })).toThrow(/Did you mean "asOf"/);
  await expect(table.append([], { branch: 'nope' })).rejects.toThrow(/no branch or tag "nope"/);
  await expect(table.append([], { branch: null })).rejects.toThrow(/is null/);
});

test('64-bit ids and unknown fields survive a commit', async () => {
  const { table, reload } = await newTable({ x: t.int() });
  const { snapshotId } = await table.append([{ x: 1 }]);
  editMetadata(table, (text) =>
    text
      .replaceAll(`:${snapshotId}`, ':3055729675574597004')
      .replace('{', '{"future":{"id":9007199254740993},')
      .replace('"manifest-list"', '"later":1,"manifest-list"'),
  );
  const edited = await reload();
  expect(await column(edited, 'x', { snapshotId: 3055729675574597004n })).toEqual([1]);
  await edited.append([{ x: 2 }]);
  const text = readFileSync(new URL(edited.metadataLocation), 'utf8');
  for (const part of ['"parent-snapshot-id":3055729675574597004', '"future":{"id":9007199254740993}', '"later":1'])
    expect(text).toContain(part);
});

test.each(['', '"current-snapshot-id":null,', '"current-snapshot-id":-1,'])(
  '"no snapshot" can be spelled %j',
  async (spelling) => {
    const { table, reload } = await newTable({ x: t.int() });
    editMetadata(table, (text) => {
      expect(text).toContain('"current-snapshot-id":-1,');
      return text.replace('"current-snapshot-id":-1,', spelling);
    });
    const edited = await reload();
    expect([
      await edited.scan().toArray(),
      (await edited.scan().toArrow()).numRows,
      await edited.inspect.files(),
    ]).toEqual([[], 0, []]);
    await edited.append([{ x: 1 }]);
    expect(await column(edited, 'x')).toEqual([1]);
  },
);

test('a typed handle refuses a past that does not fit its rows', async () => {
  const { catalog } = await newCatalog();
  const table = await catalog.createTable('db.t', { schema: schema({ x: t.int() }) });
  const { snapshotId } = await table.append([{ x: 1 }]);
  await table.updateSchema().addColumn('y', t.int().optional()).commit();
  expect(() => table.scan({ snapshotId })).toThrow(/no column "y".*schema: 'current'.*schema: 'snapshot'/);
  expect(await table.scan({ snapshotId, schema: 'current' }).toArray()).toEqual([{ x: 1, y: null }]);
  expect(await table.scan({ snapshotId, schema: 'snapshot' }).toArray()).toEqual([{ x: 1 }]);
  await expect(catalog.loadTable('db.t', { schema: schema({ x: t.long() }) })).rejects.toThrow(/"x" is a int/);
});

test('a table that exists is refused, and leaves no file', async () => {
  const { catalog, warehouse } = await newTable({ x: t.int() });
  const before = filesIn(warehouse);
  await expect(catalog.createTable('db.t', { schema: schema({ x: t.int() }) })).rejects.toThrow(
    TableAlreadyExistsError,
  );
  expect(filesIn(warehouse)).toEqual(before);
});

test('reading creates no database and no folder', async () => {
  const warehouse = join(temporaryFolder(), 'none');
  const catalog = await loadCatalog('test', { warehouse });
  expect([await catalog.listNamespaces(), await catalog.tableExists('a.b')]).toEqual([[], false]);
  await expect(catalog.loadTable('a.b')).rejects.toThrow(/no table a\.b/);
  expect(existsSync(warehouse)).toBe(false);
});

test('a table folder opens by its version hint, or else by its newest metadata file, saying so', async () => {
  const { table } = await newTable({ x: t.int() });
  const created = table.metadataLocation;
  await table.append([{ x: 1 }]);
  const notices = [];
  const open = () => openTable(table.location(), { onNotice: (notice) => notices.push(notice) });
  expect(await column(await open(), 'x')).toEqual([1]);
  await expect((await open()).append([{ x: 2 }])).rejects.toThrow(/read-only/);
  writeFileSync(new URL(`${table.location()}/metadata/v7.metadata.json`), readFileSync(new URL(created)));
  writeFileSync(new URL(`${table.location()}/metadata/version-hint.text`), '7\n');
  expect(await column(await open(), 'x')).toEqual([]);
  expect(notices).toEqual(Array(2).fill(expect.stringMatching(/newest metadata file, 00001-/)));
});

test.each([
  ['manifest list', /snap-/],
  ['manifest', /-m0\.avro/],
  ['data file', /\.parquet/],
])('a missing %s is named with its link', async (link, pattern) => {
  const { table, warehouse } = await newTable({ x: t.int() });
  await table.append([{ x: 1 }]);
  const path = join(
    warehouse,
    filesIn(warehouse).find((name) => pattern.test(name)),
  );
  rmSync(path);
  await expect(table.scan().toArray()).rejects.toThrow(`The ${link} file://${path} is missing`);
});

test('a scan can be aborted, and left early', async () => {
  const { table } = await newTable({ x: t.int() });
  for (const x of [1, 2]) await table.append([{ x }]);
  await expect(table.scan({ signal: AbortSignal.abort() }).toArray()).rejects.toThrow(AbortError);
  for await (const row of table.scan()) {
    expect(row).toEqual({ x: 1 });
    break;
  }
});

test.each([[[]], [['--disallow-code-generation-from-strings']]])(
  'a program that used the workers ends by itself %j',
  (flags) => {
    const program = `
    import { loadCatalog, schema, t } from 'icecore';
    const catalog = await loadCatalog('test', { warehouse: process.argv[1] });
    await catalog.createNamespace('db');
    const table = await catalog.createTable('db.t', { schema: schema({ x: t.int() }) });
    await table.append(Array.from({ length: 150000 }, (_, x) => ({ x })));
    console.log(String((await table.scan().toArray()).at(-1).x));`;
    const output = execFileSync(process.execPath, [...flags, '--input-type=module', '-e', program, temporaryFolder()], {
      encoding: 'utf8',
      timeout: 25_000,
    });
    expect(output).toBe('149999\n');
  },
);
