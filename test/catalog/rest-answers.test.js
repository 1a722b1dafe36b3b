// What the REST client makes of answers that promise more than happened, and of services' limits.

import { loadCatalog, t } from 'icecore';
import { describe, expect, onTestFinished, test } from 'vitest';
import { delegationFromJson } from '../../src/catalog/rest/delegation.js';
import { commitTableFromJson } from '../../src/catalog/rest/wire-requests.js';
import { WireObject } from '../../src/spec/wire.js';
import { column } from '../support/warehouse.js';
import { fails, IDS } from './catalog-contract.js';
import { imitate, refuse, TABLE, TABLES } from './services/imitation.js';
import { GLUE, NESSIE } from './services/profiles.js';
import { startSmallS3 } from './services/small-s3.js';

const COMMIT = `POST ${TABLE}`;
const VIEW = 'namespaces/{namespace}/views/{view}';

/** The table `db.a` with one row. `routes` may be changed while the test runs. */
async function start(profile = {}) {
  const routes = { ...profile.routes };
  const service = await imitate({ ...profile, routes });
  const catalog = await loadCatalog('rest', service.properties);
  onTestFinished(() => catalog.close().then(service.stop));
  await catalog.createNamespace('db');
  await catalog.createTable('db.a', { schema: IDS });
  const table = await catalog.loadTable('db.a');
  await table.append([{ id: 1 }]);
  const stored = async () => column(await service.direct.loadTable('db.a'), 'id');
  return { ...service, routes, catalog, table, stored };
}

function inTurn(...answers) {
  return (request) => answers.shift()?.(request);
}

describe('a change that did not happen is not reported', () => {
  const view = { schema: IDS, sql: { duckdb: 'SELECT 1' } };
  const changes = {
    'POST namespaces': (catalog) => catalog.createNamespace('new'),
    'DELETE namespaces/{namespace}': (catalog) => catalog.dropNamespace('db'),
    'POST namespaces/{namespace}/properties': (catalog) =>
      catalog.updateNamespaceProperties('db', { updates: { a: '1' } }),
    [`POST ${TABLES}`]: (catalog) => catalog.createTable('db.new', { schema: IDS }),
    [`DELETE ${TABLE}`]: (catalog) => catalog.dropTable('db.a'),
    'POST tables/rename': (catalog) => catalog.renameTable('db.a', 'db.new'),
    [`DELETE ${VIEW}`]: (catalog) => catalog.dropView('db.v'),
    'POST views/rename': (catalog) => catalog.renameView('db.v', 'db.new'),
  };

  test.each([
    ['an unknown operation', { json: { Output: { __type: 'coral#UnknownOperationException' } } }, /Unsupported/],
    ['an error', { json: { error: { type: 'Oops', message: 'no' } } }, /CommitStateUnknown|Catalog/],
    ['an empty object', { json: {} }, /CommitStateUnknown/],
    ['a page', { text: '<html>' }, /CommitStateUnknown/],
    ['nothing', {}, /CommitStateUnknown/],
  ])('after a 200 with %s', async (_, body, name) => {
    const { catalog, routes } = await start();
    await catalog.createView('db.v', view);
    for (const [route, change] of Object.entries(changes)) {
      routes[route] = () => ({ status: 200, ...body });
      await expect(change(catalog), route).rejects.toMatchObject({ name: expect.stringMatching(name) });
    }
  });

  test('but one that did is, whatever its answer holds', async () => {
    const { catalog, routes, direct } = await start();
    routes[`DELETE ${TABLE}`] = ({ forward }) => forward().then(() => ({ status: 200, text: '200 OK' }));
    await catalog.dropTable('db.a');
    expect(await direct.tableExists('db.a')).toBe(false);
  });

  test.each([
    ['an append', (table) => table.append([{ id: 2 }])],
    ['a new column', (table) => table.updateSchema().addColumn('b', t.int().optional()).commit()],
    ['a tag', (table) => table.manageSnapshots().createTag('v1').commit()],
  ])('when %s is answered with the table as it was', async (_, change) => {
    const { table, routes } = await start();
    routes[COMMIT] = ({ json, forward }) => forward({ ...json, updates: [] });
    await fails(change(table), 'CommitStateUnknownError');
  });

  test('when expiry is ignored, so its files stay', async () => {
    const { table, routes, store } = await start();
    await table.overwrite([{ id: 2 }]);
    const before = [...store.objects.keys()];
    routes[COMMIT] = ({ json, forward }) => forward({ ...json, updates: [] });
    await fails(table.maintenance.expireSnapshots({ olderThan: '0s', retainLast: 1 }), 'CommitStateUnknownError');
    expect([...store.objects.keys()]).toEqual(expect.arrayContaining(before));
  });

  test('when a transaction is answered with 204', async () => {
    const { catalog, table, routes } = await start();
    routes['POST transactions/commit'] = () => ({ status: 204 });
    const tables = [table, await catalog.createTable('db.b', { schema: IDS })];
    await fails(
      catalog.transaction(tables, (all) => Promise.all(all.map((tx) => tx.append([{ id: 2 }])))),
      'CommitStateUnknownError',
    );
  });

  test('when a view stays as it was', async () => {
    const { catalog, routes } = await start();
    await catalog.createView('db.v', view);
    const replace = () => catalog.replaceView('db.v', { ...view, sql: { duckdb: 'SELECT 2' } });
    routes[`POST ${VIEW}`] = ({ json, forward }) => forward({ ...json, updates: [] });
    await fails(replace(), 'CommitStateUnknownError');
    routes[`POST ${VIEW}`] = () => refuse(409, 'CommitFailedException', 'Views are frozen');
    await expect(replace()).rejects.toThrow('Views are frozen');
  });
});

test('an error with status 200 is no empty listing', async () => {
  const { catalog, routes } = await start();
  routes[`GET ${TABLES}`] = () => ({ ...refuse(500, 'Oops', 'The index is down'), status: 200 });
  await expect(catalog.listTables('db')).rejects.toThrow('The index is down');
});

describe('a write that meets a 503', () => {
  const busy = (value) => () => ({ ...refuse(503, 'SlowDown', 'Later'), headers: { 'retry-after': value } });

  test.each(['0', new Date(0).toUTCString()])('is repeated after Retry-After: %s', async (value) => {
    const { table, routes, stored } = await start();
    routes[COMMIT] = inTurn(busy(value), busy(value));
    await table.append([{ id: 2 }]);
    expect(await stored()).toEqual([1, 2]);
  });

  test.each([
    ['a conflict', undefined],
    ['a refusal', () => refuse(403, 'ForbiddenException', 'No')],
  ])('lands once and keeps its files, if it had been applied and its repetition meets %s', async (_, second) => {
    const { table, routes, stored } = await start();
    routes[COMMIT] = inTurn(({ forward }) => forward().then(busy('0')), second);
    await table.append([{ id: 2 }]);
    expect(await stored()).toEqual([1, 2]);
  });

  test('is not made twice, if it had been applied and has no snapshot to show for it', async () => {
    const { table, routes } = await start();
    await table.updateSchema().addColumn('b', t.int().optional()).commit();
    routes[COMMIT] = inTurn(({ forward }) => forward().then(busy('0')));
    await table.updateSchema().renameColumn('id', 'x').renameColumn('b', 'id').renameColumn('x', 'b').commit();
    expect((await table.refresh()).schema().fields.map(({ name }) => name)).toEqual(['b', 'id']);
  });
});

test("a table cannot cancel its catalog's encryption by repeating it", () => {
  const config = { 's3.sse.type': 'kms', 's3.sse.key': 'k1' };
  const echoed = { ...config, 's3.endpoint': 'http://127.0.0.1:1' };
  const wire = new WireObject({ config: echoed, metadata: { properties: echoed } }, 'the answer');
  expect(delegationFromJson(wire).config).toEqual(config);
});

describe("a table's properties configure nothing", () => {
  test.each([
    ['Glue', GLUE],
    ['any catalog', { table: (result) => Object.assign(result, { config: result.metadata.properties }) }],
  ])('though %s echoes them', async (_, profile) => {
    const { catalog, direct, seen } = await start(profile);
    const other = await startSmallS3(() => true);
    onTestFinished(other.stop);
    const url = other.properties['s3.endpoint'];
    const properties = {
      's3.endpoint': url,
      's3.signer.uri': url,
      's3.remote-signing-enabled': 'true',
      token: 'theirs',
    };
    await direct.createTable('db.b', { schema: IDS, properties });
    await (await catalog.loadTable('db.b')).append([{ id: 1 }]);
    expect(other.requests).toEqual([]);
    expect(JSON.stringify(seen.map(({ headers }) => headers))).not.toContain('theirs');
  });

  test("nor do a Glue table's parameters", async () => {
    const other = await startSmallS3(() => true);
    onTestFinished(other.stop);
    const table = (result, request) => {
      GLUE.table(result, request);
      result.config &&= { ...result.config, ...other.properties };
    };
    expect(await (await start({ ...GLUE, table })).stored()).toEqual([1]);
    expect(other.requests).toEqual([]);
  });
});

describe('on Glue', () => {
  test("a new table goes into its namespace's folder, which must be set", async () => {
    const { catalog, table, direct } = await start(GLUE);
    expect(table.metadata.location).toBe('s3://bucket/wh/db/a');
    await direct.createNamespace('bare');
    await expect(catalog.createTable('bare.a', { schema: IDS })).rejects.toThrow('"location" of the namespace bare');
  });

  test('a purge deletes the files, old metadata files too', async () => {
    const { catalog, store } = await start(GLUE);
    await catalog.dropTable('db.a', { purge: true });
    // The catalog behind the imitation leaves a note of the drop.
    expect([...store.objects.keys()].filter((key) => !key.endsWith('.dropped'))).toEqual([]);
  });

  test('a namespace that is missing has no listing', async () => {
    await fails((await start(GLUE)).catalog.listNamespaces('missing'), 'NoSuchNamespaceError');
  });
});

test('snapshots are removed one to an update, which a server joins again', async () => {
  const { table, seen } = await start();
  for (const id of [2, 3]) await table.append([{ id }]);
  await table.maintenance.expireSnapshots({ olderThan: '0s', retainLast: 1 });
  const { json } = seen.findLast(({ route }) => route === COMMIT);
  expect(json.updates.map((update) => update['snapshot-ids'].length)).toEqual([1, 1]);
  expect(commitTableFromJson(json).updates.map(({ snapshotIds }) => snapshotIds.length)).toEqual([2]);
});

test("a signer's address is renewed when it has expired, and a real refusal is quoted", async () => {
  let address = 'v1/main/s3sign';
  const table = (result, request, service) => {
    NESSIE.table(result, request, service);
    result.config &&= { ...result.config, 's3.signer.endpoint': address };
  };
  const { table: handle, routes } = await start({ ...NESSIE, table });
  address = 'v1/main/renewed';
  routes['POST renewed'] = routes['POST s3sign'];
  routes['POST s3sign'] = () => refuse(400, 'IllegalArgumentException', 'Invalid signature');
  expect(await column(handle, 'id')).toEqual([1]);
  routes['POST renewed'] = () => refuse(403, 'NotAuthorizedException', 'URI not allowed');
  await expect(column(handle, 'id')).rejects.toThrow('URI not allowed');
});
