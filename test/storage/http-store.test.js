import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { inspect, promisify } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { FROM_SOURCE } from '../support/source.js';
import { expectSameBytes, listed, noise } from './store-contract.js';

const bytes = noise(1000);
const open = (properties) => openFileIO({ 'http.retry.min-wait-ms': '1', ...properties });
const server = createServer(({ url, headers }, response) => {
  const [, start, end] = (/(\d+)-(\d+)/.exec(headers.range ?? '') ?? []).map(Number);
  if (url.startsWith('/missing')) response.writeHead(404).end();
  else if (!headers.range || url === '/no-ranges') response.end(bytes);
  else if (start >= bytes.length) response.writeHead(416).end();
  else {
    const range = `bytes ${start}-${Math.min(end, bytes.length - 1)}/${bytes.length}`;
    response.writeHead(206, { 'content-range': range }).end(bytes.subarray(start, end + 1));
  }
});
let proxy;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy = await startFaultProxy(`http://127.0.0.1:${server.address().port}`);
});
beforeEach(() => proxy.reset());
afterAll(async () => {
  await proxy.stop();
  server.close();
});

test.each(['f', 'no-ranges'])('reads ranges and the size of /%s', async (name) => {
  const [io, location] = [open(), `${proxy.url}/${name}`];
  expectSameBytes(await io.read(location), bytes);
  expectSameBytes(await io.read(location, { offset: 990, length: 10 }), bytes.subarray(990));
  expect(await io.size(location)).toBe(1000);
  for (const offset of [991, 2000]) {
    await expect(io.read(location, { offset, length: 10 })).rejects.toMatchObject({ code: 'CORRUPT_FILE' });
  }
});

test('sends a path literally, and keeps a query out of messages', async () => {
  const error = await open()
    .read(`${proxy.url}/missing/../a b#%2F?sig=hush`)
    .catch((failure) => failure);
  expect(proxy.requests.map(({ url }) => url)).toEqual(['/missing/../a%20b%23%252F?sig=hush']);
  expect(error.code).toBe('NO_SUCH_FILE');
  expect(inspect(error)).not.toContain('hush');
});

test.each([
  { status: 429, headers: { 'retry-after': '0.01' } },
  { status: 503 },
  { drop: true },
  { shortBody: true },
  { hang: true },
  { status: 206, headers: { 'content-range': 'bytes 10-11/1000' }, body: 'ab' },
  { status: 206, headers: { 'content-range': 'bytes 0-3/1000' }, body: 'abcd' },
  { status: 302, headers: { location: '/elsewhere' } },
])('gets the right bytes after %j', async (fault) => {
  const injected = proxy.inject({ ...fault, times: 2 });
  const io = open({ 'http.request-timeout': '0.2' });
  expectSameBytes(await io.read(`${proxy.url}/f`, { offset: 10, length: 4 }), bytes.subarray(10, 14));
  expect(injected.hits).toBe(2);
});

test('gives up after its retries, and does not retry a refusal', async () => {
  const io = open({ 'http.retry.num-retries': '2' });
  proxy.inject({ status: 500, times: 3 });
  proxy.inject({ status: 403 });
  await expect(io.read(`${proxy.url}/f`)).rejects.toThrow(/HTTP 500.*Retries did not help/);
  await expect(io.read(`${proxy.url}/f`)).rejects.toThrow('HTTP 403');
  expect(proxy.requests).toHaveLength(4);
});

test('fetches immutable metadata once, and anything else each time', async () => {
  const io = open();
  const names = ['m.avro', 'v1.metadata.json', 'version-hint.text'];
  for (const name of names) await Promise.all([io.read(`${proxy.url}/${name}`), io.read(`${proxy.url}/${name}`)]);
  for (const name of names) await io.read(`${proxy.url}/${name}`);
  expect(names.map((name) => proxy.requests.filter(({ url }) => url === `/${name}`).length)).toEqual([1, 1, 3]);
});

test('is read-only and cannot list', async () => {
  await expect(open().write(`${proxy.url}/f`, bytes)).rejects.toThrow('read-only');
  await expect(open().delete([`${proxy.url}/f`])).rejects.toThrow('read-only');
  await expect(listed(open(), proxy.url)).rejects.toThrow('Name the metadata file');
});

test('tunnels through a proxy', async () => {
  const tunnelled = [];
  const tunnel = createServer().on('connect', ({ url }, socket) => {
    tunnelled.push(`http://${url}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(new URL(proxy.url).port, '127.0.0.1')).pipe(socket);
  });
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  const io = open({ 'http.proxy-uri': `http://127.0.0.1:${tunnel.address().port}` });
  expectSameBytes(await io.read(`${proxy.url}/f`), bytes);
  expect(tunnelled).toEqual([proxy.url]);
  io.close();
  tunnel.close();
});

test('an idle socket does not keep Node alive', async () => {
  const script = `
    const { openFileIO } = await import('${new URL('../../src/storage/open-file-io.js', import.meta.url)}');
    await openFileIO({}).read('${proxy.url}/f');
    setImmediate(() => console.log(process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind))));`;
  const { stdout } = await promisify(execFile)(process.execPath, [...FROM_SOURCE, '--input-type=module', '-e', script]);
  expect(stdout).toBe('[]\n');
});
