import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { loadCatalog } from 'icecore';
import { createHandler } from 'icecore/server';
import { expect, test } from 'vitest';
import { filesIn, temporaryFolder } from '../support/warehouse.js';
import { addSnapshot, clientOf, newServer, newView, SCHEMA, setProperties, TABLES, VIEWS } from './support.js';

const statistics = (path) => ({
  'snapshot-id': 1,
  'statistics-path': path,
  'file-size-in-bytes': 1,
  'file-footer-size-in-bytes': 1,
  'blob-metadata': [],
});

/** Every way in which a request can name a place. */
function requestsNaming(location) {
  const commit = (...updates) => [`POST ${TABLES}/t`, { requirements: [], updates }];
  const setLocation = { action: 'set-location', location };
  const keys = ['write.data.path', 'write.metadata.path', 'write.folder-storage.path', 'write.object-storage.path'];
  return [
    ['POST /v1/namespaces', { namespace: ['n'], properties: { location } }],
    ['POST /v1/namespaces/db/properties', { updates: { location } }],
    [`POST ${TABLES}`, { name: 'u', schema: SCHEMA, location }],
    [`POST ${TABLES}`, { name: 'u', schema: SCHEMA, location, 'stage-create': true }],
    [`POST ${TABLES}`, { name: 'u', schema: SCHEMA, properties: { 'write.metadata.path': location } }],
    [`POST ${TABLES}/u`, { requirements: [{ type: 'assert-create' }], updates: [setLocation] }],
    ['POST /v1/namespaces/db/register', { name: 'u', 'metadata-location': location }],
    ['POST /v1/namespaces/db/register-view', { name: 'u', 'metadata-location': location }],
    commit(setLocation),
    ...keys.map((key) => commit(setProperties({ [key]: location }))),
    commit(addSnapshot(1, location)),
    commit({ action: 'set-statistics', statistics: statistics(location) }),
    commit({ action: 'set-partition-statistics', 'partition-statistics': statistics(location) }),
    [
      'POST /v1/transactions/commit',
      { 'table-changes': [{ identifier: { namespace: ['db'], name: 't' }, updates: [setLocation] }] },
    ],
    [`POST ${VIEWS}`, newView('w', { location })],
    [`POST ${VIEWS}`, newView('w', { properties: { 'write.metadata.path': location } })],
    [`POST ${VIEWS}/v`, { updates: [setLocation] }],
  ];
}

test('no request can name a place outside the warehouse', async () => {
  const { call, create, warehouse } = await newServer();
  const outside = temporaryFolder();
  await create('t');
  await call(`POST ${VIEWS}`, newView('v'));
  symlinkSync(outside, join(warehouse, 'link'));
  symlinkSync(join(outside, 'missing'), join(warehouse, 'dangling'));
  const before = filesIn(warehouse);
  for (const location of [
    outside,
    `file://${outside}/a`,
    warehouse,
    `${warehouse}//`,
    `${warehouse}-sibling/a`,
    `${warehouse}/db/../../${basename(outside)}`,
    `file:${warehouse}/link/new/folder`,
    `${warehouse}/dangling/a`,
    `${warehouse}/catalog.db`,
    `${warehouse}/a\0`,
    `memory://volume${warehouse}/a`,
    'relative',
    '',
  ]) {
    for (const request of requestsNaming(location)) {
      expect((await call(...request)).status, JSON.stringify(request)).toBe(403);
    }
  }
  expect([filesIn(outside), filesIn(warehouse)]).toEqual([[], before]);
});

test('a place inside is taken in any spelling', async () => {
  const { create, warehouse } = await newServer();
  for (const [i, scheme] of ['', 'file://', 'file:'].entries()) {
    const { body } = await create(`t${i}`, { location: `${scheme}${warehouse}/a b/${i}` });
    expect(body.metadata.location).toBe(`${scheme || 'file://'}${warehouse}/a b/${i}`);
  }
});

test('a warehouse in a store is a prefix of whole folders', async () => {
  const catalog = await loadCatalog('test', { uri: 'sqlite:///:memory:', warehouse: 'memory://served/lake' });
  await catalog.createNamespace('db');
  const call = clientOf(createHandler(catalog));
  const create = async (path) =>
    (await call(`POST ${TABLES}`, { name: 't', schema: SCHEMA, location: `memory://served/${path}` })).status;
  expect([await create('lake2/t'), await create('lake/../t'), await create('lake/t')]).toEqual([403, 403, 200]);
});

test('a link in the place of a default folder is not followed', async () => {
  const { call, create, commit, warehouse } = await newServer();
  const outside = temporaryFolder();
  await create('t');
  mkdirSync(join(warehouse, 'db/u'));
  symlinkSync(outside, join(warehouse, 'db/u/metadata'));
  expect((await create('u')).status).toBe(403);
  expect((await call(`POST ${VIEWS}`, newView('u'))).status).toBe(403);
  renameSync(join(warehouse, 'db/t/metadata'), join(outside, 'moved'));
  symlinkSync(join(outside, 'moved'), join(warehouse, 'db/t/metadata'));
  expect((await commit('t', [setProperties({ a: 'b' })])).status).toBe(403);
  expect(filesIn(outside)).toHaveLength(1);
});

test('a registered file may not lead outside, and a file of another kind is not quoted', async () => {
  const { call, create, warehouse } = await newServer();
  const { metadata } = (await create('t')).body;
  const register = (text) => {
    writeFileSync(join(warehouse, 'db/x.json'), text);
    return call('POST /v1/namespaces/db/register', { name: 'u', 'metadata-location': join(warehouse, 'db/x.json') });
  };
  const log = [{ 'metadata-file': join(temporaryFolder(), 'a.metadata.json'), 'timestamp-ms': 1 }];
  expect((await register(JSON.stringify({ ...metadata, location: temporaryFolder() }))).status).toBe(403);
  expect((await register(JSON.stringify({ ...metadata, 'metadata-log': log }))).status).toBe(403);
  const { error } = (await register('hunter2')).body;
  expect(error.code).toBe(400);
  expect(error.message).not.toContain('hunter2');
});

test('a purge deletes nothing outside', async () => {
  const { call, catalog, warehouse } = await newServer();
  const outside = temporaryFolder();
  const table = await catalog.createTable('db.t', { schema: SCHEMA });
  await table.append([{ id: 1 }]);
  renameSync(join(warehouse, 'db/t/data'), join(outside, 'data'));
  symlinkSync(join(outside, 'data'), join(warehouse, 'db/t/data'));
  const [data] = filesIn(outside);
  expect((await call(`DELETE ${TABLES}/t?purgeRequested=True`)).status).toBe(204);
  expect(filesIn(join(warehouse, 'db/t/metadata'))).toEqual([]);
  expect(readFileSync(join(outside, data), 'latin1')).toMatch(/^PAR1/);
  expect(existsSync(join(warehouse, 'catalog.db'))).toBe(true);
});
