import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Glue } from '@aws-sdk/client-glue';
import { loadCatalog } from 'icecore';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Queue } from '../../src/support/concurrency.js';
import { catalogContract, fails, IDS, newName } from '../catalog/catalog-contract.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { column, temporaryFolder } from '../support/warehouse.js';
import { startMoto } from './servers/moto.js';
import { startPostgres } from './servers/postgres.js';
import { startSeaweed } from './servers/seaweed.js';
import { python } from './support/python.js';

process.env.AWS_EC2_METADATA_DISABLED = 'true';

let [postgres, moto, seaweed, glueLock, restLock] = [];
beforeAll(async () => {
  [postgres, moto, seaweed] = await Promise.all([startPostgres(), startMoto(), startSeaweed()]);
  glueLock = await oneAtATime(moto.properties['glue.endpoint'], checkVersionId);
  restLock = await oneAtATime(seaweed.restProperties.uri, (request, forward) => forward(request));
});
afterAll(() => Promise.all([glueLock, restLock, postgres, moto, seaweed].map((server) => server?.stop())));

/** Both moto and SeaweedFS 4.18 let two commits that overlap both succeed, which loses one, whoever the client is. */
async function oneAtATime(target, handle) {
  const [proxy, queue] = [await startFaultProxy(target), new Queue()];
  proxy.inject({ times: Infinity, through: (request, forward) => queue.run(() => handle(request, forward)) });
  return proxy;
}

/** Glue refuses an update that names an old version. moto ignores the version. */
async function checkVersionId(request, forward) {
  if (request.headers['x-amz-target'] !== 'AWSGlue.UpdateTable') return forward(request);
  const { DatabaseName, TableInput, VersionId } = JSON.parse(request.body);
  const { Table } = await glueSdk().getTable({ DatabaseName, Name: TableInput.Name });
  if (VersionId === undefined || VersionId === Table.VersionId) return forward(request);
  return { status: 400, body: '{"__type":"ConcurrentModificationException"}' };
}

function glueSdk() {
  const credentials = { accessKeyId: 'made-up', secretAccessKey: 'made-up' };
  return new Glue({ endpoint: moto.properties['glue.endpoint'], region: 'us-east-1', credentials });
}

async function open(properties) {
  const catalog = await loadCatalog('shared', properties);
  onTestFinished(() => catalog.close());
  return catalog;
}

async function newTable(properties) {
  const [catalog, ns] = [await open(properties), newName()];
  await catalog.createNamespace(ns);
  return { catalog, ns, table: await catalog.createTable([ns, 'ours'], { schema: IDS }) };
}

const onPostgres = () => ({
  ...seaweed.properties,
  uri: postgres.properties.uri.replace(':', '+psycopg2:'),
  warehouse: seaweed.warehouse,
});
const onGlue = () => ({
  type: 'glue',
  ...moto.properties,
  'glue.endpoint': glueLock.url,
  ...seaweed.properties,
  warehouse: seaweed.warehouse,
});
const onRest = () => ({ ...seaweed.restProperties, uri: restLock.url });

describe.each([
  ['PostgreSQL', onPostgres, []],
  ['Glue', onGlue, ['views', 'levels', 'transactions', 'oddNames']],
  ['REST', onRest, ['views', 'levels', 'transactions', 'oddNames', 'oddPaths', 'rename', 'register', 'properties']],
])('%s, over S3', (_, propertiesOf, lacks) => {
  catalogContract(() => open(propertiesOf()), lacks);

  test('PyIceberg shares the tables, both ways', async () => {
    const { catalog, ns, table } = await newTable(propertiesOf());
    await table.append([{ id: 1 }]);
    const seen = await python.run(
      `
      catalog = load_catalog("shared", **properties)
      ids = pa.schema([pa.field("id", pa.int32(), False)])
      ours = catalog.load_table((ns, "ours"))
      ours.append(pa.table({"id": [2]}, ids))
      catalog.create_table((ns, "theirs"), ids).append(pa.table({"id": [3]}, ids))
      sorted(ours.scan().to_arrow()["id"].to_pylist())`,
      { properties: propertiesOf(), ns },
    );
    expect(seen).toEqual([1, 2]);
    expect(await column(await table.refresh(), 'id')).toEqual([1, 2]);
    const theirs = await catalog.loadTable([ns, 'theirs']);
    expect(await column(theirs, 'id')).toEqual([3]);
    await theirs.overwrite([{ id: 4 }]);
    expect(await python.run('catalog.load_table((ns, "theirs")).scan().to_arrow()["id"].to_pylist()')).toEqual([4]);
  });

  test('a program ends by itself', async () => {
    const code = `const { loadCatalog } = await import('icecore');
      const catalog = await loadCatalog('shared', JSON.parse(process.argv[1]));
      await catalog.listNamespaces();
      console.log('done');
      setTimeout(() => console.log('still running'), 5000).unref();`;
    const args = ['--input-type=module', '-e', code, JSON.stringify(propertiesOf())];
    expect((await promisify(execFile)(process.execPath, args, { timeout: 60_000 })).stdout.trim()).toBe('done');
  });
});

describe.each([
  ['Glue', onGlue, 'glue.endpoint', ({ headers }) => headers['x-amz-target'] === 'AWSGlue.UpdateTable'],
  ['REST', onRest, 'uri', ({ method, url }) => method === 'POST' && url.endsWith('/ours')],
])('%s, through a faulty proxy', (_, propertiesOf, key, when) => {
  const conflict = { status: 409, body: '{"__type":"ConcurrentModificationException"}' };
  test.each([
    ['a lost answer', { loseAnswer: true }, 1],
    ['a short answer', { shortBody: true }, 1],
    ['a 503 after it landed', { status: 503, forward: true }, 1],
    ['a conflict with itself', { ...conflict, forward: true }, 1],
    ['throttling', { status: 429 }, 2],
  ])('a commit that meets %s lands once', async (_, fault, sends) => {
    const proxy = await startFaultProxy(propertiesOf()[key]);
    onTestFinished(proxy.stop);
    const { ns, table } = await newTable({ ...propertiesOf(), [key]: proxy.url });
    proxy.inject({ ...fault, when });
    await table.append([{ id: 1 }]);
    expect(proxy.requests.filter(when)).toHaveLength(sends);
    expect(await column(await (await open(propertiesOf())).loadTable([ns, 'ours']), 'id')).toEqual([1]);
  });
});

describe('PostgreSQL', () => {
  async function newDatabase() {
    const uri = await postgres.createDatabase(newName());
    const client = new pg.Client(uri);
    await client.connect();
    onTestFinished(() => client.end());
    return { client, uri, warehouse: temporaryFolder() };
  }

  test("Java's layout holds tables as it is, and views after the upgrade", async () => {
    const { client, uri, warehouse } = await newDatabase();
    await (await open({ uri, warehouse })).createNamespace('db');
    await client.query('ALTER TABLE iceberg_tables DROP COLUMN iceberg_type');
    const jdbc = { uri: `jdbc:${uri.replace('tester@', '')}`, 'jdbc.user': 'tester', warehouse };
    const catalog = await open(jdbc);
    await (await catalog.createTable('db.t', { schema: IDS })).append([{ id: 1 }]);
    const view = { schema: IDS, sql: { duckdb: 'FROM t' } };
    await expect(catalog.createView('db.v', view)).rejects.toThrow('schema_version=v1');
    await (await open({ ...jdbc, 'jdbc.schema-version': 'V1' })).createView('db.v', view);
    expect([await catalog.listTables('db'), await catalog.listViews('db')]).toEqual([[['db', 't']], [['db', 'v']]]);
  });

  test('a connection that the server ends is replaced', async () => {
    const { client, uri, warehouse } = await newDatabase();
    const { table } = await newTable({ uri: uri.replace('postgresql:', 'postgresql+psycopg2:'), warehouse });
    await client.query(
      'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
    );
    await table.append([{ id: 1 }]);
    expect(await column(table, 'id')).toEqual([1]);
  });

  test('an error names the database and not the password', async () => {
    const uri = `${postgres.properties.uri.replace('tester@', 'tester:made-up-password@')}_missing`;
    const error = await (await open({ uri })).listNamespaces().catch((error) => error);
    expect(error.message).toContain('postgres_missing');
    expect(error.stack).not.toContain('made-up-password');
  });
});

test('Glue keeps its own descriptions, and its tables of other formats', async () => {
  const { catalog, ns: DatabaseName, table } = await newTable(onGlue());
  const glue = glueSdk();
  const described = async () => (await glue.getTable({ DatabaseName, Name: 'ours' })).Table;
  const { StorageDescriptor, Parameters } = await described();
  StorageDescriptor.Columns[0].Comment = 'the key';
  await glue.updateTable({
    DatabaseName,
    TableInput: { Name: 'ours', Description: 'mine', StorageDescriptor, Parameters },
  });
  await table.append([{ id: 1 }]);
  expect(await described()).toMatchObject({
    Description: 'mine',
    StorageDescriptor: { Columns: [{ Type: 'int', Comment: 'the key', Parameters: { 'iceberg.field.id': '1' } }] },
  });
  await glue.createTable({ DatabaseName, TableInput: { Name: 'hive' } });
  await catalog.dropTable([DatabaseName, 'ours']);
  expect(await catalog.listTables(DatabaseName)).toEqual([]);
  await fails(catalog.dropTable([DatabaseName, 'hive']), 'NoSuchTableError');
  await fails(catalog.dropNamespace(DatabaseName), 'NamespaceNotEmptyError');
});
