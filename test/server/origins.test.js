import { createHandler } from 'icecore/server';
import { expect, test } from 'vitest';
import { startServer } from '../support/serve.js';
import { temporaryFolder } from '../support/warehouse.js';
import { newServer } from './support.js';

const PAGE = 'https://app.example';
const OPTIONS = { tokens: ['t'], allowedOrigins: ['https://App.example:443/'] };
const from = (origin, headers) => ({ origin, 'sec-fetch-site': 'cross-site', ...headers });
const PREFLIGHT = { 'access-control-request-method': 'DELETE', 'access-control-request-headers': 'authorization' };
const TOKEN = { authorization: 'Bearer t' };

test('a preflight from an allowed page needs no token, and allows no remembered password', async () => {
  const { call } = await newServer(OPTIONS);
  const { status, headers } = await call('OPTIONS /v1/namespaces/db', undefined, from(PAGE, PREFLIGHT));
  expect(status).toBe(204);
  expect(headers.get('access-control-allow-origin')).toBe(PAGE);
  expect(headers.get('access-control-allow-methods')).toContain('DELETE');
  expect(headers.get('access-control-allow-headers')).toBe('authorization');
  expect(headers.has('access-control-allow-credentials')).toBe(false);
});

test.each([
  ['/v1/config', TOKEN, 200],
  ['/v1/config', {}, 401],
  ['/v1/namespaces/none', TOKEN, 404],
])('an allowed page can read the answer to %s with %j', async (path, given, expected) => {
  const { call } = await newServer(OPTIONS);
  const { status, headers } = await call(`GET ${path}`, undefined, from(PAGE, given));
  expect(status).toBe(expected);
  expect(headers.get('access-control-allow-origin')).toBe(PAGE);
  expect(headers.get('access-control-expose-headers')).toContain('etag');
});

test.each([
  [{ tokens: ['t'] }, PAGE, '/v1/config'],
  [OPTIONS, 'http://app.example', '/v1/config'],
  [OPTIONS, 'https://app.example:8443', '/v1/config'],
  [OPTIONS, 'https://app.example.other.example', '/v1/config'],
  [OPTIONS, 'null', '/v1/config'],
  [OPTIONS, PAGE, '/'],
])('with %j, a page of %s is kept out of %s', async (options, origin, path) => {
  const { call } = await newServer(options);
  for (const method of ['OPTIONS', 'GET']) {
    const { status, headers } = await call(`${method} ${path}`, undefined, from(origin, { ...PREFLIGHT, ...TOKEN }));
    expect(status).toBe(403);
    expect(headers.has('access-control-allow-origin')).toBe(false);
  }
});

test('what is no list of origins is refused', async () => {
  const { catalog } = await newServer();
  const wrong = ['*', 'null', 'app.example', 'https://*.example', `${PAGE}/page`, 'https://a:b', 7];
  for (const allowedOrigins of [PAGE, ...wrong.map((origin) => [origin])]) {
    expect(() => createHandler(catalog, { allowedOrigins })).toThrow('Allowed origins must be');
  }
});

test('--allow-origin lets a page in', async () => {
  const warehouse = temporaryFolder();
  const server = await startServer(['--warehouse', warehouse, '--quiet', '--allow-origin', PAGE], { cwd: warehouse });
  const response = await fetch(`${server.url}/v1/config`, { method: 'OPTIONS', headers: from(PAGE, PREFLIGHT) });
  await server.stop();
  expect(response.headers.get('access-control-allow-origin')).toBe(PAGE);
});
