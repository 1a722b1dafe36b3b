import { createHandler } from 'icecore/server';
import { describe, expect, test } from 'vitest';
import { newServer, SCHEMA, TABLES } from './support.js';

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const password = (token) => ({ authorization: `Basic ${btoa(`anyone:${token}`)}` });
const NAMESPACE = ['POST /v1/namespaces', { namespace: ['new'] }];

describe('tokens', () => {
  const options = { tokens: ['writer'], readOnlyTokens: ['reader'] };

  test.each([
    ['none', {}, 401, 401],
    ['a wrong one', bearer('writer2'), 401, 401],
    ['a read-only one', bearer('reader'), 200, 403],
    ['a read-write one', bearer('writer'), 200, 200],
    ["one given as a browser's password", password('writer'), 200, 403],
    ['a wrong password', password(''), 401, 401],
  ])('%s', async (_, headers, reading, writing) => {
    const { call, catalog } = await newServer(options);
    expect((await call('GET /v1/namespaces', undefined, headers)).status).toBe(reading);
    expect((await call(...NAMESPACE, headers)).status).toBe(writing);
    expect(await catalog.namespaceExists('new')).toBe(writing === 200);
  });

  test('guard every path but the health route', async () => {
    const { call } = await newServer(options);
    expect((await call('GET /health')).body).toEqual({ status: 'ok' });
    for (const path of ['/', '/v1/config', '/nothing', '/health/x', '/v1/namespaces/a%0Ab', '//v1/namespaces']) {
      expect((await call(`GET ${path}`)).body.error, path).toMatchObject({ code: 401, type: 'NotAuthorizedException' });
    }
    expect((await call('GET /')).headers.get('www-authenticate')).toMatch(/^Basic/);
  });

  test('that failed to load are refused', async () => {
    const { catalog } = await newServer();
    for (const tokens of [undefined, [undefined], [''], 'secret']) {
      expect(() => createHandler(catalog, { tokens })).toThrow(/tokens/i);
    }
    expect(() => createHandler(catalog, { token: 'a' })).toThrow('Did you mean "tokens"?');
  });
});

test('a read-only server refuses every change that it lists, and takes scan reports', async () => {
  const { call, catalog } = await newServer({ readOnly: true });
  await catalog.createTable('db.metrics', { schema: SCHEMA });
  const changes = (await call('GET /v1/config')).body.endpoints.filter((each) => /^(POST|DELETE)/.test(each));
  expect(changes.length).toBeGreaterThan(10);
  for (const endpoint of changes) {
    const route = endpoint
      .replace('/{prefix}', '')
      .replace('{namespace}', 'db')
      .replace(/\{\w+\}/, 'metrics');
    const { status } = await call(route, { 'report-type': 'scan-report' });
    expect(status, endpoint).toBe(endpoint.endsWith('/metrics') ? 204 : 403);
  }
});

test.each([
  [{}, { host: '127.0.0.1:9' }, 200],
  [{}, { host: '[::1]:9' }, 200],
  [{}, { host: 'other.example' }, 403],
  [{}, { host: '127.0.0.1.other.example' }, 403],
  [{}, { host: '192.0.2.1' }, 403],
  [{ tokens: ['t'] }, { host: '192.0.2.1', ...bearer('t') }, 200],
  [{ tokens: ['t'] }, { host: 'other.example', ...bearer('t') }, 403],
  [{ allowedHosts: ['Lake.example'] }, { host: 'lake.example:443' }, 200],
  [{}, { origin: 'http://localhost:8181' }, 200],
  [{}, { origin: 'http://localhost:3000' }, 403],
  [{}, { origin: 'null' }, 403],
  [{}, { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'no-cors' }, 403],
  [{}, { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate' }, 200],
])('with %j, the headers %j get %i', async (options, headers, status) => {
  const { call } = await newServer(options);
  expect((await call('GET /v1/config', undefined, headers)).status).toBe(status);
});

test('a body over the limit is refused, whatever length it declares', async () => {
  const { call, handler } = await newServer({ maxBodyBytes: 100 });
  const large = { namespace: ['a'], properties: { a: 'x'.repeat(100) } };
  expect((await call('POST /v1/namespaces', large, { 'content-length': '5' })).status).toBe(413);
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(10)) });
  const request = new Request('http://localhost/v1/namespaces', { method: 'POST', body: endless, duplex: 'half' });
  expect((await handler(request)).status).toBe(413);
  expect((await call(...NAMESPACE)).status).toBe(200);
});

test('the log has each request on one line, without its token, query or body', async () => {
  const entries = [];
  const { call } = await newServer({ tokens: ['hunter2'], log: (entry) => entries.push(entry) });
  await call(
    'POST /v1/namespaces?token=hunter2',
    { namespace: ['a'], properties: { key: 'hunter2' } },
    bearer('hunter2'),
  );
  await call(`GET ${TABLES}/a%0Ab`, undefined, bearer('hunter2x'));
  expect(entries).toMatchObject([
    { method: 'POST', path: '/v1/namespaces', status: 200 },
    { method: 'GET', path: `${TABLES}/a%0Ab`, status: 401 },
  ]);
  expect(JSON.stringify(entries)).not.toContain('hunter2');
});
