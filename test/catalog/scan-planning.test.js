// Scans of tables whose catalog plans them.

import { loadCatalog, schema, t } from 'icecore';
import { sql } from 'icecore/sql';
import { expect, onTestFinished, test } from 'vitest';
import { PlannedStores } from '../../src/catalog/rest/planned-stores.js';
import { icecore } from '../support/cli.js';
import { column, temporaryFolder } from '../support/warehouse.js';
import { fails } from './catalog-contract.js';
import { imitate, refuse, TABLE } from './services/imitation.js';
import { keysOf } from './services/small-s3.js';

const SUBMIT = `POST ${TABLE}/plan`;
const POLL = `GET ${TABLE}/plan/{plan-id}`;
const CANCEL = `DELETE ${TABLE}/plan/{plan-id}`;
const PAGE = `POST ${TABLE}/tasks`;
const CREDENTIALS = `GET ${TABLE}/credentials`;

const ok = (json) => ({ status: 200, json });
const submitted = () => ok({ status: 'submitted', 'plan-id': 'p/1' });
const vended = (id) => ({ 'storage-credentials': [{ prefix: 's3://bucket/wh', config: keysOf(id) }] });

function fileToJson(file) {
  return {
    content: file.content,
    'file-path': file.filePath,
    'file-format': file.fileFormat.toLowerCase(),
    'spec-id': file.specId,
    partition: file.partition,
    'record-count': file.recordCount,
    'file-size-in-bytes': file.fileSizeInBytes,
    'first-row-id': file.firstRowId,
    'content-offset': file.contentOffset,
    'content-size-in-bytes': file.contentSizeInBytes,
  };
}

function pageOf(tasks, residual) {
  const deletes = tasks.flatMap((task) => task.deleteFiles);
  return {
    'delete-files': deletes.map(fileToJson),
    'file-scan-tasks': tasks.map(({ file, deleteFiles }) => ({
      'data-file': fileToJson(file),
      'delete-file-references': deleteFiles.map((each) => deletes.indexOf(each)),
      'residual-filter': residual,
    })),
  };
}

/** A table of the ids 1, 3, 4 and 5 in three files; 2 is deleted. No client may read a manifest. */
async function start({
  formatVersion = 2,
  keys = ['USER'],
  endpoints = [SUBMIT, POLL, CANCEL, PAGE, CREDENTIALS],
  properties,
} = {}) {
  const routes = { [CANCEL]: () => ({ status: 204 }) };
  const service = await imitate({
    routes,
    allows: ({ keyId, key }) => keys.includes(keyId) && !key.endsWith('.avro'),
    config: (config) => ({
      ...config,
      endpoints: [...config.endpoints, ...endpoints.map((route) => route.replace(' ', ' /v1/{prefix}/'))],
    }),
    table: (result) => Object.assign(result, { config: { 'scan-planning-mode': 'server' } }),
  });
  const catalog = await loadCatalog('rest', { ...service.properties, ...properties });
  onTestFinished(() => catalog.close().then(service.stop));
  await service.direct.createNamespace('db');
  const direct = await service.direct.createTable('db.a', {
    schema: schema({ id: t.int(), part: t.string() }),
    partitionBy: ['part'],
    formatVersion,
    properties: { 'write.delete.mode': 'merge-on-read' },
  });
  const first = await direct.append([...'aabbc'].map((part, i) => ({ id: i + 1, part })));
  await direct.delete({ id: 2 });
  const tasks = await direct.scan().planFiles();
  const completed = (more) => ok({ status: 'completed', 'plan-id': 'p/1', ...pageOf(tasks), ...more });
  routes[SUBMIT] = async ({ json }) =>
    completed(pageOf(await direct.scan({ snapshotId: json['snapshot-id'] }).planFiles()));
  const seen = (route) => service.seen.filter((request) => request.route === route);
  return { service, routes, table: await catalog.loadTable('db.a'), direct, first, tasks, completed, seen };
}

test.each([2, 3])(
  'scans, counts and time travel use the plan and its deletes, in version %i',
  async (formatVersion) => {
    const { table, first } = await start({ formatVersion });
    expect(await column(table, 'id')).toEqual([1, 3, 4, 5]);
    expect(await table.scan().count()).toBe(4);
    expect(await column(table, 'id', { snapshotId: first.snapshotId })).toEqual([1, 2, 3, 4, 5]);
    expect((await table.scan({ rowFilter: { part: 'b' } }).explain()).files).toEqual({ kept: 1, skipped: 2 });
  },
);

test('SQL uses the plan', async () => {
  const { service } = await start();
  const cwd = temporaryFolder();
  const names = Object.entries(service.properties).map(([key, value]) => [
    `PYICEBERG_CATALOG__DEFAULT__${key.replaceAll('.', '__').replaceAll('-', '_').toUpperCase()}`,
    value,
  ]);
  const query = 'SELECT sum(id)::int AS total FROM db.a WHERE id < 5';
  const { stdout, stderr } = await icecore(['sql', query, '--output', 'json'], { cwd, env: Object.fromEntries(names) });
  expect(stdout && JSON.parse(stdout), stderr).toEqual([{ total: 8 }]);
});

test('the filter is sent, and applied even if the server says that nothing is left of it', async () => {
  const { table, routes, tasks, completed, seen } = await start();
  routes[SUBMIT] = () => completed(pageOf(tasks, true));
  expect(await column(table, 'id', { rowFilter: "id > 3 AND _pos >= 0 AND part IN ('a', 'b')" })).toEqual([4]);
  expect(seen(SUBMIT)[0].json.filter).toEqual({
    type: 'and',
    left: { type: 'gt', term: 'id', value: 3 },
    right: { type: 'in', term: 'part', values: ['a', 'b'] },
  });
});

test("the server's own residual hides rows, and one that is not understood is refused", async () => {
  const { table, routes, tasks, completed } = await start();
  const idIs = (value) => ({ type: 'eq', left: { type: 'reference', id: 1 }, right: { type: 'literal', value } });
  const hidden = { type: 'or', left: idIs(3), right: { type: 'in', term: 'part', values: ['c'] } };
  routes[SUBMIT] = () => completed(pageOf(tasks, { type: 'not', child: hidden }));
  expect(await column(table, 'id')).toEqual([1, 4]);
  expect(await table.scan().count()).toBe(2);
  routes[SUBMIT] = () =>
    completed(pageOf(tasks, { type: 'eq', term: { type: 'transform', transform: 'bucket[2]', term: 'id' }, value: 1 }));
  await fails(column(table, 'id'), 'UnsupportedFeatureError');
});

test("SQL obeys the server's residual", async () => {
  const { table, routes, tasks, completed } = await start();
  routes[SUBMIT] = () => completed(pageOf(tasks, { type: 'eq', term: 'part', value: 'c' }));
  expect(await (await sql('SELECT id FROM a', { tables: { a: table } })).toArray()).toEqual([{ id: 5 }]);
});

test('an abort ends the wait for a catalog that does not answer', async () => {
  const { table, routes, seen } = await start();
  const controller = new AbortController();
  routes[SUBMIT] = submitted;
  routes[POLL] = () => controller.abort() ?? { ...refuse(503, 'SlowDown', 'Later'), headers: { 'retry-after': '1' } };
  await fails(column(table, 'id', { signal: controller.signal }), 'AbortError');
  expect([POLL, CANCEL].map((route) => seen(route).length)).toEqual([1, 1]);
});

test('a plan is waited for, and read page by page', async () => {
  const { table, routes, tasks, completed, seen } = await start();
  routes[SUBMIT] = submitted;
  routes[POLL] = () =>
    seen(POLL).length < 2 ? submitted() : completed({ ...pageOf([tasks[2]]), 'plan-tasks': ['x'] });
  routes[PAGE] = ({ json }) =>
    ok(json['plan-task'] === 'x' ? { ...pageOf([tasks[1]]), 'plan-tasks': ['y'] } : pageOf([tasks[0]]));
  expect(await column(table, 'id')).toEqual([1, 3, 4, 5]);
  expect(seen(POLL).map(({ parts }) => parts.at(-1))).toEqual(['p/1', 'p/1']);
  expect(seen(CANCEL)).toEqual([]);
});

test('a plan is cancelled when its scan is aborted', async () => {
  const { table, routes, seen } = await start();
  const controller = new AbortController();
  routes[SUBMIT] = submitted;
  routes[POLL] = () => controller.abort() ?? submitted();
  await fails(column(table, 'id', { signal: controller.signal }), 'AbortError');
  expect(seen(CANCEL)).toHaveLength(1);
});

test.each([
  ['takes too long', submitted, 'poll-timeout-ms'],
  [
    'fails',
    () => ok({ status: 'failed', error: { code: 500, type: 'Oops', message: 'Out of memory' } }),
    'Out of memory',
  ],
  ['is cancelled', () => ok({ status: 'cancelled' }), '"cancelled"'],
  ['is forgotten', () => refuse(404, 'NoSuchPlanIdException', 'Gone'), 'forgotten'],
  ['repeats a page', () => ok({ status: 'completed', 'plan-tasks': ['x'] }), 'repeats a page'],
  ['has no status', () => ok({}), 'no "status"'],
])('a plan that %s gives an error and no rows', async (_, poll, message) => {
  const { table, routes, seen } = await start({ properties: { 'rest-scan-planning.poll-timeout-ms': '200' } });
  Object.assign(routes, { [SUBMIT]: submitted, [POLL]: poll, [PAGE]: () => ok({ 'plan-tasks': ['x'] }) });
  await expect(column(table, 'id')).rejects.toThrow(message);
  expect(seen(CANCEL)).toHaveLength(1);
});

test('a task whose delete file is missing from its page is refused', async () => {
  const { table, routes, completed } = await start();
  routes[SUBMIT] = () => completed({ 'delete-files': [] });
  await expect(column(table, 'id')).rejects.toThrow('refers to delete file 0');
});

test("files are read with their plan's credentials, which are renewed by the plan's id", async () => {
  const keys = ['FIRST'];
  const { table, routes, completed, seen } = await start({ keys });
  routes[SUBMIT] = () => completed(vended('FIRST'));
  routes[CREDENTIALS] = () => ok(vended('SECOND'));
  expect(await column(table, 'id')).toEqual([1, 3, 4, 5]);
  keys[0] = 'SECOND';
  expect(await column(table, 'id')).toEqual([1, 3, 4, 5]);
  expect(seen(CREDENTIALS).map(({ query }) => query.get('planId'))).toEqual(['p/1']);
});

test("a plan's store is closed once later plans have taken its files and its reads have ended", async () => {
  const closed = [];
  const storeOf = (name) => ({ name, close: () => closed.push(name) });
  const stores = new PlannedStores(storeOf('own'));
  stores.assign(new Set(['a', 'b']), storeOf('first'));
  stores.assign(new Set(['a']), storeOf('second'));
  await stores.use('b', async ({ name }) => {
    stores.assign(new Set(['b']), undefined);
    expect(name).toBe('first');
    expect(closed).toEqual([]);
  });
  expect(closed).toEqual(['first']);
  stores.close();
  expect(closed).toEqual(['first', 'second', 'own']);
});

test('work that needs manifests is refused, and changes nothing', async () => {
  const { table, service } = await start({ formatVersion: 3 });
  const before = [...service.store.objects.keys()];
  const attempts = [
    () => table.append([{ id: 6, part: 'a' }]),
    () => table.delete({ id: 1 }),
    () => table.maintenance.compact(),
    () => table.maintenance.removeOrphanFiles({ olderThan: new Date(Date.now() + 1000) }),
    () => table.anatomy(),
  ];
  for (const attempt of attempts)
    await expect(attempt(), String(attempt)).rejects.toThrow('needs the manifests of db.a');
  expect([...service.store.objects.keys()]).toEqual(before);
});

test('row ids come from the plan, and a sequence number that it lacks is not made up', async () => {
  const { table, direct } = await start({ formatVersion: 3 });
  // Ids are given in the order in which the partitions' files were finished.
  const idsIn = async (each) =>
    new Map((await each.scan({ selectedFields: ['_row_id', 'id'] }).toArray()).map((row) => [row._row_id, row.id]));
  expect((await idsIn(table)).size).toBe(4);
  expect(await idsIn(table)).toEqual(await idsIn(direct));
  await expect(table.scan({ selectedFields: ['_last_updated_sequence_number'] }).toArray()).rejects.toThrow(
    'no sequence numbers',
  );
});

test('a catalog that demands planning and does not offer it is not gone around', async () => {
  await fails(column((await start({ endpoints: [] })).table, 'id'), 'UnsupportedFeatureError');
});
