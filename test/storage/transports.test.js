// One contract for both transports, and what is each one's own.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { openTransport as openNode } from '../../src/platform/node/transport.js';
import { SilenceWatch } from '../../src/platform/web/silence-watch.js';
import { openTransport as openFetch } from '../../src/platform/web/transport.js';
import { readExactly } from '../../src/storage/remote/exact-range.js';
import { SharedCall } from '../../src/storage/shared-call.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { scriptedStore } from './scripted-store.js';
import { expectSameBytes, noise } from './store-contract.js';

const at = scriptedStore();
afterEach(() => vi.unstubAllGlobals());

const sendBy =
  (open) =>
  async (request, properties = {}) =>
    (await open(properties, 'http')).send({ method: 'GET', url: `${at.server.url}/f`, ...request });

describe.each([
  ['Node', sendBy(openNode)],
  ['fetch', sendBy(openFetch)],
])('the %s transport', (_, send) => {
  test('carries a request and its answer unchanged', async () => {
    const bytes = noise(200_000);
    at.answer({ status: 418, headers: { ETag: 'e' }, body: bytes });
    const path = '/a%20b%252F//c?x=%2B';
    const response = await send({ method: 'PUT', url: at.server.url + path, headers: { 'x-a': 'b' }, body: bytes });
    expect(response).toMatchObject({ status: 418, headers: { etag: 'e' } });
    expectSameBytes(response.body, bytes);
    expect(at.server.requests[0]).toMatchObject({ url: path, headers: { 'x-a': 'b', 'content-length': '200000' } });
  });

  test.each([
    ['HEAD', 200],
    ['GET', 304],
  ])('expects no body for %s with %i', async (method, status) => {
    at.answer({ status, headers: { 'content-length': 5 } });
    expect(await send({ method })).toMatchObject({ headers: { 'content-length': '5' }, body: { length: 0 } });
  });

  test('follows no redirect', async () => {
    at.answer({ status: 307, headers: { location: '/other' } });
    expect((await send({})).status).toBe(307);
    expect(at.server.requests).toHaveLength(1);
  });

  test.each([{ drop: true }, { hang: true }, { through: () => ({ status: 200, body: noise(9) }), shortBody: true }])(
    'may have sent a request that met %j',
    async (fault) => {
      at.server.inject(fault);
      await expect(send({ method: 'POST' }, { 'http.request-timeout': '0.2' })).rejects.toMatchObject({
        mayHaveBeenSent: true,
        transient: true,
      });
    },
  );
});

describe('only the Node transport', () => {
  test('knows that nothing was sent without a connection or a handshake', async () => {
    const stopped = await startFaultProxy();
    await stopped.stop();
    for (const url of [stopped.url, at.server.url.replace('http', 'https')]) {
      await expect(sendBy(openNode)({ method: 'POST', url })).rejects.toMatchObject({ mayHaveBeenSent: false });
    }
  });

  test('knows that a request on a kept connection may have been', async () => {
    const { send } = await openNode({}, 'http');
    at.answer({});
    at.server.inject({ drop: true });
    await send({ method: 'POST', url: at.server.url });
    await expect(send({ method: 'POST', url: at.server.url })).rejects.toMatchObject({ mayHaveBeenSent: true });
  });
});

describe('only the fetch transport', () => {
  const send = sendBy(openFetch);

  test('names CORS, and the headers to allow and expose', async () => {
    vi.stubGlobal('fetch', vi.fn().mockRejectedValue(new TypeError('Failed to fetch')));
    const headers = { authorization: 'hush', 'x-amz-date': 'd', host: 'h', 'user-agent': 'u' };
    await expect(send({ method: 'PUT', headers })).rejects.toThrow(
      /CORS.*method PUT and the headers authorization, x-amz-date, and an object store should expose etag, content-range/,
    );
  });

  test('lets a browser follow a hidden redirect only without credentials', async () => {
    vi.stubGlobal('fetch', async (_, { redirect }) => (redirect ? { type: 'opaqueredirect' } : new Response('x')));
    expect((await send({})).status).toBe(302);
    expect((await send({ isPublic: true })).status).toBe(200);
  });

  test('refuses what it cannot do', async () => {
    await expect(send({ url: `${at.server.url}/a/%2E./f` })).rejects.toThrow('another file');
    await expect(send({}, { 'http.proxy-uri': at.server.url })).rejects.toThrow('needs Node');
    await expect(openFetch({ 'ssl.cabundle': 'ca.pem' }, 'rest', { ca: 'ssl.cabundle' })).rejects.toThrow('need Node');
    expect(at.server.requests).toEqual([]);
  });
});

describe('where Content-Range is hidden', () => {
  test('a part is not taken for the whole file', async () => {
    const read = (size) =>
      readExactly('f', { offset: 2, length: 4 }, async () => ({ status: 206, headers: {}, body: noise(size) }));
    expectSameBytes(await read(4), noise(4));
    await expect(read(3)).rejects.toMatchObject({ code: 'CORRUPT_FILE' });
    await expect(read(9)).rejects.toThrow('9 bytes');
  });

  test('a size is found without reading the file', async () => {
    at.answer({ status: 206, body: 'x' });
    at.answer({ status: 206, headers: { 'content-length': 1000 }, when: ({ method }) => method === 'HEAD' });
    expect(await at.open().size(`${at.server.url}/f`)).toBe(1000);
  });
});

test('a queued request is not timed out while an earlier one is answered', () => {
  vi.useFakeTimers();
  const watch = new SilenceWatch(1000);
  const first = watch.begin(1);
  const queued = watch.begin(1);
  for (let step = 0; step < 5; step++) {
    vi.advanceTimersByTime(900);
    first.heard();
  }
  first.end();
  expect(queued.signal.aborted).toBe(false);
  vi.advanceTimersByTime(1000);
  expect(queued.signal.aborted).toBe(true);
});

test('callers outlast a shared call that never settles, with one more call', async () => {
  vi.useFakeTimers();
  const shared = new SharedCall();
  shared.run(() => new Promise(() => {}));
  const call = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 100, 'token')));
  const results = Promise.all([shared.run(call), shared.run(call)]);
  await vi.runAllTimersAsync();
  expect(await results).toEqual(['token', 'token']);
  expect(call).toHaveBeenCalledTimes(1);
});
