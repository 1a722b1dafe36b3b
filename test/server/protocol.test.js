import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { parseJson } from '../../src/support/json.js';
import { filesIn } from '../support/warehouse.js';
import { addSnapshot, newServer, newView, SCHEMA, setProperties, TABLES, VIEWS, viewVersion } from './support.js';

const inDb = (name) => ({ namespace: ['db'], name });
const mainAt = (id) => ({ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': id });
const moveMain = (id) => ({ action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': id });

test('namespaces nest, and keep their properties', async () => {
  const { call } = await newServer();
  await call('POST /v1/namespaces', { namespace: ['db', 'a b'], properties: { x: '1' } });
  expect((await call('GET /v1/namespaces?parent=db')).body.namespaces).toEqual([['db', 'a b']]);
  const path = '/v1/namespaces/db%1Fa%20b';
  const { body } = await call(`POST ${path}/properties`, { updates: { y: '2' }, removals: ['x', 'z'] });
  expect(body).toEqual({ updated: ['y'], removed: ['x'], missing: ['z'] });
  expect((await call('GET /v1/namespaces/db%1Fa+b')).body).toEqual({
    namespace: ['db', 'a b'],
    properties: { y: '2' },
  });
  const statuses = [];
  for (const method of ['HEAD', 'DELETE', 'HEAD']) statuses.push((await call(`${method} ${path}`)).status);
  expect(statuses).toEqual([204, 204, 404]);
});

test.each(['a/b', '100%', '%2F', 'a+b c', 'ñ?#', '__proto__'])('a table may be called %s', async (name) => {
  const { call, create } = await newServer();
  const created = await create(name);
  expect((await call(`GET ${TABLES}/${encodeURIComponent(name)}`)).body).toEqual(created.body);
  expect((await call(`GET ${TABLES}`)).body.identifiers).toEqual([inDb(name)]);
});

test('pages neither skip nor repeat a name when others come and go', async () => {
  const { call, create } = await newServer();
  for (const name of 'abcde') await create(name);
  const page = async (token) => (await call(`GET ${TABLES}?pageSize=2&pageToken=${token}`)).body;
  const first = await page('');
  await call(`DELETE ${TABLES}/a`);
  const second = await page(first['next-page-token']);
  const third = await page(second['next-page-token']);
  expect([first, second, third].map((each) => each.identifiers.map(({ name }) => name).join(''))).toEqual([
    'ab',
    'cd',
    'e',
  ]);
  expect(third['next-page-token']).toBeNull();
  expect((await call(`GET ${TABLES}?pageSize=2`)).body.identifiers).toHaveLength(4);
});

test('a commit keeps 64-bit ids exact, and answers with what the file holds', async () => {
  const { call, create, commit, warehouse } = await newServer();
  await create('t');
  const id = 9223372036854775805n;
  const { body } = await commit('t', [addSnapshot(id, `${warehouse}/db/t/list.avro`), moveMain(id)], [mainAt(null)]);
  expect(body.metadata['current-snapshot-id']).toBe(id);
  expect(body.metadata).toEqual(parseJson(readFileSync(body['metadata-location'].slice(7), 'utf8')));
  expect((await call(`GET ${TABLES}/t`)).body).toEqual(body);
  const stale = await commit('t', [setProperties({ a: 'b' })], [mainAt(id - 1n)]);
  expect(stale.body.error).toMatchObject({ code: 409, type: 'CommitFailedException' });
});

test('a load sees commits made beside the server, and can leave out what the client has', async () => {
  const { call, catalog } = await newServer();
  const table = await catalog.createTable('db.t', { schema: SCHEMA });
  await table.append([{ id: 1 }]);
  const known = { 'if-none-match': (await call(`GET ${TABLES}/t`)).headers.get('etag') };
  expect((await call(`GET ${TABLES}/t`, undefined, known)).status).toBe(304);
  const { snapshotId } = await table.append([{ id: 2 }]);
  expect((await call(`GET ${TABLES}/t`, undefined, known)).body.metadata.snapshots).toHaveLength(2);
  const { snapshots } = (await call(`GET ${TABLES}/t?snapshots=refs`)).body.metadata;
  // One random id in a thousand is small enough to be parsed as a number.
  expect(snapshots.map((snapshot) => BigInt(snapshot['snapshot-id']))).toEqual([snapshotId]);
});

test('of concurrent commits on one requirement, exactly one lands; without one, all do', async () => {
  const { create, commit, catalog, warehouse } = await newServer();
  await create('t');
  const ids = [1, 2, 3, 4, 5, 6, 7, 8];
  const racing = ids.map((id) =>
    commit('t', [addSnapshot(id, `${warehouse}/db/t/${id}`), moveMain(id)], [mainAt(null)]),
  );
  expect((await Promise.all(racing)).map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(409)]);
  await Promise.all(ids.map((id) => commit('t', [setProperties({ [id]: 'set' })])));
  expect(Object.keys((await catalog.loadTable('db.t')).properties())).toEqual(expect.arrayContaining(ids.map(String)));
});

test.each([
  ['is tried again', [], 200],
  ['checks its requirements again', [mainAt(null)], 409],
])('a commit that loses the swap to a writer beside the server %s', async (_, requirements, status) => {
  const { commit, catalog } = await newServer();
  const table = await catalog.createTable('db.t', { schema: SCHEMA });
  const backend = backendOf(catalog);
  backend.commitTables = async (changes) => {
    delete backend.commitTables;
    await table.append([{ id: 1 }]);
    return backend.commitTables(changes);
  };
  expect((await commit('t', [setProperties({ a: 'b' })], requirements)).status).toBe(status);
  await table.refresh();
  expect([table.properties().a, await table.scan().count()]).toEqual([status === 200 ? 'b' : undefined, 1]);
});

test('a staged table exists only once it is committed', async () => {
  const { call, create, commit, warehouse } = await newServer();
  const { body } = await create('t', { 'stage-create': true });
  expect(body['metadata-location']).toBeUndefined();
  expect(filesIn(warehouse).filter((file) => file.startsWith('db'))).toEqual([]);
  const updates = [
    { action: 'assign-uuid', uuid: body.metadata['table-uuid'] },
    { action: 'add-schema', schema: body.metadata.schemas[0] },
    { action: 'set-current-schema', 'schema-id': -1 },
    { action: 'add-spec', spec: body.metadata['partition-specs'][0] },
    { action: 'set-default-spec', 'spec-id': -1 },
    { action: 'add-sort-order', 'sort-order': body.metadata['sort-orders'][0] },
    { action: 'set-default-sort-order', 'sort-order-id': -1 },
    { action: 'set-location', location: body.metadata.location },
  ];
  expect((await commit('t', updates, [{ type: 'assert-create' }])).status).toBe(200);
  expect((await commit('t', updates, [{ type: 'assert-create' }])).status).toBe(409);
  expect((await call(`GET ${TABLES}/t`)).body.metadata['table-uuid']).toBe(body.metadata['table-uuid']);
});

test('a transaction changes all of its tables or none', async () => {
  const { call, create } = await newServer();
  for (const name of 'ab') await create(name);
  const change = (name, requirements = []) => ({
    identifier: inDb(name),
    requirements,
    updates: [setProperties({ n: '1' })],
  });
  const transact = async (...changes) =>
    (await call('POST /v1/transactions/commit', { 'table-changes': changes })).status;
  const values = () =>
    Promise.all([...'ab'].map(async (name) => (await call(`GET ${TABLES}/${name}`)).body.metadata.properties.n));
  expect(await transact(change('a'), change('b', [mainAt(5)]))).toBe(409);
  expect(await transact(change('a'), change('missing'))).toBe(404);
  expect(await transact(change('a'), change('a'))).toBe(400);
  expect(await values()).toEqual([undefined, undefined]);
  expect(await transact(change('a'), change('b'))).toBe(204);
  expect(await values()).toEqual(['1', '1']);
});

test('a table is renamed, dropped, and registered again, also over another', async () => {
  const { call, create } = await newServer();
  const location = (await create('a')).body['metadata-location'];
  await create('c');
  expect((await call('POST /v1/tables/rename', { source: inDb('a'), destination: inDb('b') })).status).toBe(204);
  expect((await call(`DELETE ${TABLES}/b`)).status).toBe(204);
  const register = (more) =>
    call('POST /v1/namespaces/db/register', { name: 'c', 'metadata-location': location, ...more });
  expect((await register()).status).toBe(409);
  await register({ overwrite: true });
  expect((await call(`GET ${TABLES}/c`)).body['metadata-location']).toBe(location);
});

test('a view is created, replaced, renamed, dropped and registered', async () => {
  const { call } = await newServer();
  const uuid = (await call(`POST ${VIEWS}`, newView('v'))).body.metadata['view-uuid'];
  const updates = [
    { action: 'add-view-version', 'view-version': viewVersion('SELECT 2 AS id') },
    { action: 'set-current-view-version', 'view-version-id': -1 },
  ];
  const replace = (uuid) => call(`POST ${VIEWS}/v`, { requirements: [{ type: 'assert-view-uuid', uuid }], updates });
  expect((await replace(crypto.randomUUID())).status).toBe(409);
  const { body } = await replace(uuid);
  expect(body.metadata['current-version-id']).toBe(2);
  await call('POST /v1/views/rename', { source: inDb('v'), destination: inDb('w') });
  expect((await call(`GET ${VIEWS}`)).body.identifiers).toEqual([inDb('w')]);
  expect((await call(`DELETE ${VIEWS}/w`)).status).toBe(204);
  await call('POST /v1/namespaces/db/register-view', { name: 'x', 'metadata-location': body['metadata-location'] });
  expect((await call(`GET ${VIEWS}/x`)).body).toEqual(body);
});

test.each([
  ['GET /v1/namespaces/no', undefined, 404, 'NoSuchNamespaceException'],
  ['GET /v1/namespaces/no/tables', undefined, 404, 'NoSuchNamespaceException'],
  [`GET ${TABLES}/no`, undefined, 404, 'NoSuchTableException'],
  [`GET ${VIEWS}/t`, undefined, 404, 'NoSuchViewException'],
  ['GET /v1/nothing', undefined, 404, 'NotFoundException'],
  ['DELETE /v1/namespaces/db', undefined, 409, 'NamespaceNotEmptyException'],
  [`POST ${TABLES}`, { name: 't', schema: SCHEMA }, 409, 'AlreadyExistsException'],
  [`POST ${VIEWS}`, newView('t'), 409, 'AlreadyExistsException'],
  ['POST /v1/namespaces/db/properties', { updates: { a: '1' }, removals: ['a'] }, 422, 'UnprocessableEntityException'],
  ...[
    [`GET ${TABLES}/%ff`],
    [`GET ${TABLES}?pageSize=0`],
    [`GET ${TABLES}?pageToken=*`],
    [`DELETE ${TABLES}/t?purgeRequested=maybe`],
    [`POST ${TABLES}`, '{'],
    [`POST ${TABLES}`, `${'['.repeat(1000)}${']'.repeat(1000)}`],
    [`POST ${TABLES}`, { name: 'u' }],
    [`POST ${TABLES}`, { name: '', schema: SCHEMA }],
    [`POST ${TABLES}/t`, { updates: [{ action: 'explode' }] }],
    [`POST ${TABLES}/t`, { requirements: [{ type: 'assert-luck' }], updates: [] }],
    [`POST ${TABLES}/t`, { updates: [moveMain(7)] }],
    [`POST ${TABLES}/t`, { identifier: inDb('u'), updates: [] }],
  ].map(([route, body]) => [route, body, 400, 'BadRequestException']),
])('%s is refused with the error body (case %#)', async (route, request, code, type) => {
  const { call, create } = await newServer();
  const { body: before } = await create('t');
  const { status, body } = await call(route, request);
  expect([status, body]).toEqual([code, { error: { code, type, message: expect.any(String) } }]);
  expect((await call(`GET ${TABLES}/t`)).body).toEqual(before);
});
