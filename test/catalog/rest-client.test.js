// The REST client against mocks that answer as the real services are known to.
import { inspect } from 'node:util';
import { loadCatalog } from 'icecore';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { metadataToText } from '../../src/spec/metadata-json.js';
import { defineTable, newTableMetadata } from '../../src/spec/new-table.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { fails, IDS } from './catalog-contract.js';

/** `on('GET /path', json)` answers every request that starts so. The first that matches wins. */
async function mock() {
  const server = await startFaultProxy();
  onTestFinished(server.stop);
  const matching = (route) => (request) => `${request.method} ${request.url}`.startsWith(route);
  return {
    url: server.url,
    on: (route, json, more) =>
      server.inject({ when: matching(route), status: 200, body: JSON.stringify(json), times: Infinity, ...more }),
    seen: (route = '') => server.requests.filter(matching(route)),
  };
}

async function open(server, properties, config = {}) {
  server.on('GET /v1/config', config);
  const catalog = await loadCatalog('rest', { uri: server.url, 'rest.retry.min-wait-ms': 1, ...properties });
  onTestFinished(() => catalog.close());
  return catalog;
}

describe('requests', () => {
  test("follow the server's prefix, separator and pages", async () => {
    const server = await mock();
    const path = '/v1/arn%3Aaws%2Flake/a/namespaces/x.y%20z/tables';
    const page = (name) => ({ identifiers: [{ namespace: ['x', 'y z'], name }] });
    server.on(`GET ${path}?pageToken=a%26b`, { ...page('t2'), nextPageToken: 'last' });
    server.on(`GET ${path}?pageToken=last`, { ...page('t3'), 'next-page-token': null });
    server.on(`GET ${path}`, { ...page('t1'), 'next-page-token': 'a&b' });
    const overrides = { prefix: 'arn%3Aaws%2Flake/a', 'namespace-separator': '%2E' };
    const catalog = await open(server, { warehouse: 'arn:aws/lake', prefix: 'mine' }, { overrides });
    expect((await catalog.listTables(['x', 'y z'])).map((parts) => parts.at(-1))).toEqual(['t1', 't2', 't3']);
    expect(server.seen()[0].url).toBe('/v1/config?warehouse=arn%3Aaws%2Flake');
  });

  test('end where pages go in a circle', async () => {
    const server = await mock();
    server.on('GET /v1/namespaces', { namespaces: [['a']], 'next-page-token': 'again' });
    await expect((await open(server)).listNamespaces()).rejects.toThrow('repeats a page');
  });

  test('are not sent to an endpoint that the server does not advertise', async () => {
    const server = await mock();
    const catalog = await open(server, {}, { endpoints: ['GET /v1/{prefix}/namespaces'] });
    await fails(catalog.renameTable('a.b', 'a.c'), 'UnsupportedFeatureError');
    expect(server.seen()).toHaveLength(1);
  });

  test('are repeated after a failure only if that is harmless', async () => {
    const server = await mock();
    for (const fault of [{ status: 429 }, { status: 503 }, { drop: true }])
      server.on('GET /v1/n', {}, { ...fault, times: 1 });
    server.on('GET /v1/namespaces', { namespaces: [['a']] });
    server.on('DELETE', {}, { status: 503 });
    const catalog = await open(server);
    expect(await catalog.listNamespaces()).toEqual([['a']]);
    await fails(catalog.dropTable('a.b'), 'CommitStateUnknownError');
    expect(server.seen('DELETE')).toHaveLength(1);
  });
});

describe('authentication', () => {
  test('OAuth2 renews a token that runs out, and one that is refused', async () => {
    const [server, issuer] = [await mock(), await mock()];
    for (const n of [1, 2, 3]) issuer.on('POST /token', { access_token: `token-${n}`, expires_in: 3600 }, { times: 1 });
    server.on('POST /v1/namespaces', {}, { status: 419, times: 1 });
    server.on('POST /v1/namespaces', { namespace: ['a'] });
    const own = { credential: 'id:se:cret', scope: 'ALL', 'header.X-Realm': 'realm' };
    const catalog = await open(server, { ...own, 'oauth2-server-uri': `${issuer.url}/token` });
    vi.setSystemTime(Date.now() + 3_590_000);
    onTestFinished(() => vi.useRealTimers());
    await catalog.createNamespace('a');
    expect(server.seen().map(({ headers }) => headers.authorization)).toEqual(
      [1, 2, 3].map((n) => `Bearer token-${n}`),
    );
    expect(String(issuer.seen()[0].body)).toBe(
      'grant_type=client_credentials&client_id=id&client_secret=se%3Acret&scope=ALL',
    );
    expect([server, issuer].map((each) => each.seen()[0].headers['x-realm'])).toEqual(['realm', undefined]);
  });

  test('basic credentials and SigV4 go together, and the delegation header can be left out', async () => {
    const server = await mock();
    await open(server, {
      ...{ 'auth.type': 'basic', 'auth.basic.username': 'u', 'auth.basic.password': 'p' },
      ...{ 'rest.sigv4-enabled': true, 'rest.signing-name': 's3tables', 'rest.signing-region': 'eu-west-1' },
      ...{ 'client.access-key-id': 'KEY', 'client.secret-access-key': 'made-up' },
      'header.X-Iceberg-Access-Delegation': '',
    });
    const { headers } = server.seen()[0];
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=KEY\/\d{8}\/eu-west-1\/s3tables\//);
    expect([headers['original-authorization'], headers['x-iceberg-access-delegation']]).toEqual([
      'Basic dTpw',
      undefined,
    ]);
  });

  test('a token follows neither a redirect nor a uri from the server', async () => {
    const [server, other] = [await mock(), await mock()];
    server.on('GET /v1/namespaces', {}, { status: 307, headers: { location: `${other.url}/v1/namespaces` } });
    const catalog = await open(server, { token: 'made-up' }, { overrides: { uri: other.url } });
    await expect(catalog.listNamespaces()).rejects.toThrow('Redirects are not followed');
    expect(other.seen()).toEqual([]);
  });

  test('an error holds no secret, though the server quotes them', async () => {
    const server = await mock();
    server.on('POST /v1/oauth/tokens', { access_token: 'hidden-token' });
    const error = { type: 'ForbiddenException', message: 'no hidden-token, hidden-secret or hidden-key', code: 403 };
    server.on('GET /v1/namespaces', { error }, { status: 403 });
    const catalog = await open(server, { credential: 'id:hidden-secret', 'header.X-Api-Key': 'hidden-key' });
    const shown = inspect(await catalog.listNamespaces().catch((error) => error));
    expect(shown).toContain('ForbiddenException');
    expect(shown).not.toContain('hidden');
  });

  test('a token with a line break is refused', async () => {
    await fails(open(await mock(), { token: 'made-up\nx: y' }), 'ValidationError');
  });
});

describe('delegated access', () => {
  const TABLE = '/v1/namespaces/db/tables/t';
  const keys = (id) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'made-up' });
  const keysUsed = (store) => store.seen().map(({ headers }) => /Credential=(\w+)/.exec(headers.authorization)[1]);

  function tableResult(store, { config, properties, ...more }) {
    const metadata = newTableMetadata(defineTable(IDS, { properties }), 's3://bucket/t', 'uuid', 0);
    return {
      'metadata-location': 's3://bucket/t/metadata/0.metadata.json',
      metadata: JSON.parse(metadataToText(metadata)),
      config: { 's3.endpoint': store.url, 's3.region': 'auto', ...config },
      ...more,
    };
  }
  const reader = async (catalog) => {
    const { io } = handleOf(await catalog.loadTable('db.t')).state;
    return () => io.read('s3://bucket/t/data/a');
  };

  test('vended credentials are renewed from their endpoint before they expire', async () => {
    const [server, store] = [await mock(), await mock()];
    const vended = (id, lifeMs) => ({
      'storage-credentials': [
        {
          prefix: 's3://bucket/t',
          config: { ...keys(id), 's3.session-token-expires-at-ms': `${Date.now() + lifeMs}` },
        },
      ],
    });
    store.on('GET', 'bytes');
    server.on(`GET ${TABLE}/credentials`, vended('SECOND', 7_200_000));
    server.on(`GET ${TABLE}`, tableResult(store, { ...vended('FIRST', 3_600_000), config: keys('FALLBACK') }));
    const endpoints = ['', '/credentials'].map((end) => `GET /v1/{prefix}/namespaces/{namespace}/tables/{table}${end}`);
    const read = await reader(await open(server, keys('OWN'), { endpoints }));
    await read();
    vi.setSystemTime(Date.now() + 3_500_000);
    onTestFinished(() => vi.useRealTimers());
    await read();
    expect(keysUsed(store)).toEqual(['FIRST', 'SECOND']);
  });

  test('credentials with no expiry are renewed by loading the table, whose own properties count for nothing', async () => {
    const [server, store, other] = [await mock(), await mock(), await mock()];
    const properties = { 's3.endpoint': other.url, 's3.proxy-uri': other.url };
    store.on('GET', '<Code>ExpiredToken</Code>', { status: 400, times: 1 });
    store.on('GET', 'bytes');
    for (const id of ['FIRST', 'SECOND']) {
      server.on(`GET ${TABLE}`, tableResult(store, { config: keys(id), properties }), { times: 1 });
    }
    await (await reader(await open(server)))();
    expect([keysUsed(store), other.seen()]).toEqual([['FIRST', 'SECOND'], []]);
  });

  test.each([
    ['the catalog', false, 'Bearer made-up'],
    ['another host', true, undefined],
  ])('requests are signed remotely by %s', async (_, isOther, authorization) => {
    const [server, store] = [await mock(), await mock()];
    const signer = isOther ? await mock() : server;
    store.on('GET', 'bytes');
    signer.on('POST', { uri: `${store.url}/bucket/t/data/a`, headers: { Authorization: ['signed'] } });
    const signing = { properties: { a: 'b' }, headers: { 'X-Signer': ['1'] } };
    const config = isOther ? { 's3.signer.uri': signer.url } : {};
    server.on(`GET ${TABLE}`, tableResult(store, { config, 'remote-signing-config': signing }));
    await (await reader(await open(server, { token: 'made-up' })))();
    const [{ url, headers, body }] = signer.seen('POST');
    expect(url).toBe(isOther ? '/v1/aws/s3/sign' : `${TABLE}/sign`);
    expect([headers.authorization, headers['x-signer']]).toEqual([authorization, '1']);
    expect(JSON.parse(body)).toMatchObject({ method: 'GET', region: 'auto', properties: { a: 'b' } });
    expect(store.seen()[0].headers.authorization).toBe('signed');
  });
});
