import { once } from 'node:events';
import { request } from 'node:http';
import { serve } from 'icecore/server';
import { expect, onTestFinished, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { startServer } from '../support/serve.js';
import { newCatalog } from '../support/warehouse.js';
import { clientOf } from './support.js';

test('icecore serve listens on loopback, takes tokens from the environment, logs, and ends on SIGTERM', async () => {
  const { warehouse } = await newCatalog();
  const env = { ICECORE_SERVER_TOKEN: 'old-secret, new-secret', ICECORE_SERVER_READ_ONLY_TOKEN: 'read-secret' };
  const { url, stop } = await startServer(['--warehouse', warehouse], { cwd: warehouse, env });
  onTestFinished(() => stop('SIGKILL'));
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const call = clientOf(fetch, url);
  for (const token of ['wrong-secret', 'read-secret', 'new-secret']) {
    await call('DELETE /v1/namespaces/db', undefined, { authorization: `Bearer ${token}` });
  }
  const { status, stderr } = await stop();
  expect(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).status),
  ).toEqual([401, 403, 204]);
  expect(stderr).not.toContain('secret');
  expect(status).toBe(0);
});

test('another address is refused without a token, and so is an empty token', async () => {
  const { warehouse } = await newCatalog();
  const open = await cliFor(warehouse).run('serve', '--no-token', '--host', '192.0.2.1');
  expect(open).toMatchObject({ status: 1, stderr: expect.stringContaining('needs a token') });
  const empty = await cliFor(warehouse, { env: { ICECORE_SERVER_TOKEN: '' } }).run('serve');
  expect(empty).toMatchObject({ status: 2, stderr: expect.stringContaining('empty token') });
});

test('a port in use is named', async () => {
  const { catalog } = await newCatalog();
  const server = await serve(catalog, { port: 0 });
  onTestFinished(server.close);
  await expect(serve(catalog, { port: Number(new URL(server.url).port) })).rejects.toThrow('the port is in use');
});

test('a request that is under way at shutdown is answered', async () => {
  const { catalog } = await newCatalog();
  const server = await serve(catalog, { port: 0 });
  const sending = request(`${server.url}/v1/namespaces`, {
    method: 'POST',
    headers: { expect: '100-continue', authorization: `Bearer ${server.token}` },
  });
  await once(sending, 'continue');
  const closed = server.close();
  sending.end('{"namespace":["late"]}');
  const [response] = await once(sending, 'response');
  response.resume();
  await closed;
  expect([response.statusCode, await catalog.namespaceExists('late')]).toEqual([200, true]);
  await expect(fetch(`${server.url}/health`)).rejects.toThrow();
});

test('a body over the limit gets its answer on a real socket', async () => {
  const { catalog } = await newCatalog();
  const server = await serve(catalog, { port: 0, maxBodyBytes: 100, noToken: true });
  onTestFinished(server.close);
  const call = clientOf(fetch, server.url);
  expect((await call('POST /v1/namespaces', ' '.repeat(5000))).status).toBe(413);
  expect((await call('POST /v1/namespaces', { namespace: ['a'] })).status).toBe(200);
});
