// What goes over the wire, against a server that gives scripted answers.
import { inspect } from 'node:util';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { listed, noise } from './store-contract.js';

let server;
beforeAll(async () => {
  server = await startFaultProxy();
});
afterEach(() => {
  server.reset();
  vi.useRealTimers();
});
afterAll(() => server.stop());

const answer = (fault) => server.inject({ status: 200, body: 'x', ...fault });
const answerAll = () => answer({ times: Number.POSITIVE_INFINITY });
const sent = (name) => server.requests.map(({ headers }) => headers[name]);
const keys = (id) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'made-up' });
const keysUsed = () => sent('authorization').map((header) => /Credential=(\w+)/.exec(header)[1]);
const open = (properties, options) =>
  openFileIO(
    {
      's3.endpoint': server.url,
      's3.region': 'us-east-1',
      's3.retry.min-wait-ms': '1',
      ...keys('own'),
      'gcs.service.host': server.url,
      'adls.account-host': `${server.url}/account`,
      'adls.anon': 'true',
      ...properties,
    },
    options,
  );

describe('S3', () => {
  test('sends keys literally', async () => {
    answerAll();
    await open().read('s3a://b/x/../a b#%2F//+');
    expect(server.requests[0].url.split('?')[0]).toBe('/b/x/../a%20b%23%252F//%2B');
  });

  test('follows a bucket to its region, and remembers it', async () => {
    answer({ status: 301, headers: { 'x-amz-bucket-region': 'eu-west-1' } });
    answerAll();
    const io = open();
    await io.read('s3://b/f');
    await io.read('s3://b/f');
    expect(sent('authorization').map((header) => header.split('/')[2])).toEqual([
      'us-east-1',
      'eu-west-1',
      'eu-west-1',
    ]);
  });

  test('can be anonymous, and can ask for encryption', async () => {
    answerAll();
    await open({ 's3.anonymous': 'true', 's3.sse-kms-key-id': 'k' }).write('s3://b/f', noise(1));
    expect([sent('authorization'), sent('x-amz-server-side-encryption')]).toEqual([[undefined], ['aws:kms']]);
  });

  test('reports the keys that a bulk delete refused', async () => {
    const refusal = (code) => `<DeleteResult><Error><Key>g</Key><Code>${code}</Code></Error></DeleteResult>`;
    answer({ body: refusal('SlowDown') });
    answer({ body: refusal('AccessDenied') });
    await expect(open().delete(['s3://b/f', 's3://b/g'])).rejects.toThrow('among them g (AccessDenied)');
  });

  test('tells a missing bucket from a missing file', async () => {
    answer({ status: 404, body: '<Error><Code>NoSuchBucket</Code></Error>' });
    await expect(open().read('s3://b/f')).rejects.toMatchObject({ code: 'STORAGE' });
  });

  test('refuses locations that name no file', async () => {
    for (const location of ['s3://b', 's3://b/', 's3:/b/f', 's3://b?x/f', 's3://../f']) {
      await expect(open().delete([location])).rejects.toMatchObject({ code: 'VALIDATION' });
    }
    expect(server.requests).toEqual([]);
  });

  test('keeps secrets out of errors, even when the service quotes them', async () => {
    answer({ status: 403, body: '<Error><Code>AccessDenied</Code><Message>Bad hush-hush</Message></Error>' });
    const error = await open({ 's3.session-token': 'hush-hush' })
      .read('s3://b/f')
      .catch((failure) => failure);
    expect(error.message).toContain('s3://b/f: HTTP 403 AccessDenied (Bad ***)');
    expect(inspect(error, { depth: 9 })).not.toMatch(/hush|made-up/);
  });

  test('sends nothing to another host that a signer names', async () => {
    const other = await startFaultProxy();
    const signRequest = async () => ({ uri: `${other.url}/b/f`, headers: {} });
    await expect(open({}, { signRequest }).write('s3://b/f', noise(1))).rejects.toThrow('another host');
    expect(other.requests).toEqual([]);
    await other.stop();
  });
});

describe('GCS', () => {
  test('pages through a listing, with its token', async () => {
    const item = (name) => ({ name, size: '1', updated: '2026-01-01T00:00:00Z' });
    answer({ body: JSON.stringify({ items: [item('t/'), item('t/a')], nextPageToken: 'p+2' }) });
    answer({ body: JSON.stringify({ items: [item('t/b')] }), when: ({ url }) => url.endsWith('pageToken=p%2B2') });
    expect(await listed(open({ 'gcs.oauth2.token': 'tok' }), 'gs://b/t')).toEqual(['gs://b/t/a', 'gs://b/t/b']);
    expect(sent('authorization')).toEqual(['Bearer tok', 'Bearer tok']);
  });
});

describe('Azure', () => {
  test('pages through a listing, and leaves folders out', async () => {
    const blob = (name, metadata = '') =>
      `<Blob><Name>${name}</Name><Properties><Last-Modified>Thu, 01 Jan 2026 00:00:00 GMT</Last-Modified>
      <Content-Length>1</Content-Length></Properties><Metadata>${metadata}</Metadata></Blob>`;
    const page = (blobs, next) => ({
      headers: { 'content-type': 'application/xml' },
      body: `<EnumerationResults><Blobs>${blobs}</Blobs><NextMarker>${next}</NextMarker></EnumerationResults>`,
    });
    answer(page(blob('t/d', '<hdi_isfolder>true</hdi_isfolder>') + blob('t/d/a'), 'p2'));
    answer({ ...page(blob('t/e'), ''), when: ({ url }) => url.includes('marker=p2') });
    expect(await listed(open(), 'abfs://c@account/t')).toEqual(['abfs://c@account/t/d/a', 'abfs://c@account/t/e']);
  });

  test("sends an account's token to that account only", async () => {
    answer({ status: 202, body: '', times: 3 });
    const io = open({
      'adls.account-name': 'a',
      'adls.sas-token': 'sig=A',
      'adls.sas-token.b.dfs.core.windows.net': 'sig=B',
    });
    for (const account of 'abc') await io.delete([`wasbs://c@${account}.blob.core.windows.net/f`]);
    expect(server.requests.map(({ url }) => url.split('?')[1])).toEqual(['sig=A', 'sig=B', undefined]);
  });

  test('refuses a host that is not Azure, and dot segments', async () => {
    // Should the guard fail, the request ends at the scripted server.
    const io = open({ 'adls.account-host': '', 'adls.proxy-uri': server.url });
    await expect(io.read('abfss://c@storage.invalid/f')).rejects.toThrow('not an Azure');
    await expect(open().delete(['abfss://c@account/a/../f'])).rejects.toMatchObject({ code: 'VALIDATION' });
    expect(server.requests).toEqual([]);
  });
});

describe('vended credentials', () => {
  /** Vends v1, v2, ..., each good for an hour. */
  function provider() {
    const credentials = vi.fn(async () => {
      const expiry = { 's3.session-token-expires-at-ms': String(Date.now() + 3_600_000) };
      return [{ prefix: 's3', config: { ...keys(`v${credentials.mock.calls.length}`), ...expiry } }];
    });
    return credentials;
  }

  test('the longest prefix wins, and replaces the whole identity', async () => {
    answerAll();
    const credentials = async () => [
      { prefix: 's3://b/t/data', config: keys('data') },
      { prefix: 's3a://b', config: keys('bucket') },
    ];
    const io = open({ 's3.session-token': 'own-token' }, { credentials });
    for (const location of ['s3a://b/t/data/f', 's3://b/t/f', 's3://b2/f']) await io.read(location);
    expect(keysUsed()).toEqual(['data', 'bucket', 'own']);
    expect(sent('x-amz-security-token')).toEqual([undefined, undefined, 'own-token']);
  });

  test('are renewed once, shortly before they expire', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    answerAll();
    const credentials = provider();
    const io = open({}, { credentials });
    for (const minutes of [0, 50, 6]) {
      vi.setSystemTime(Date.now() + minutes * 60_000);
      await Promise.all([io.read('s3://b/f'), io.read('s3://b/g')]);
    }
    expect(keysUsed()).toEqual(['v1', 'v1', 'v1', 'v1', 'v2', 'v2']);
    expect(credentials.mock.calls).toEqual([[{ refresh: false }], [{ refresh: true }]]);
  });

  test('serve until they expire if renewal fails', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    answerAll();
    const credentials = provider();
    const io = open({}, { credentials });
    await io.read('s3://b/f');
    credentials.mockRejectedValue(new Error('the catalog is down'));
    vi.setSystemTime(Date.now() + 56 * 60_000);
    await io.read('s3://b/f');
    vi.setSystemTime(Date.now() + 5 * 60_000);
    await expect(io.read('s3://b/f')).rejects.toThrow('the catalog is down');
    expect(keysUsed()).toEqual(['v1', 'v1']);
  });

  test('are renewed after a refusal, but only once', async () => {
    answer({ status: 400, body: '<Error><Code>ExpiredToken</Code></Error>', times: 9 });
    await expect(open({}, { credentials: provider() }).read('s3://b/f')).rejects.toThrow('ExpiredToken');
    expect(keysUsed()).toEqual(['v1', 'v2']);
  });
});
