import { createHash, createHmac, randomUUID } from 'node:crypto';
import {
  ContainerSASPermissions,
  generateBlobSASQueryParameters,
  StorageSharedKeyCredential,
} from '@azure/storage-blob';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { mapConcurrently } from '../../src/support/concurrency.js';
import { expectSameBytes, listed, MIB, noise, storeContract } from '../storage/store-contract.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { startAzurite } from './servers/azurite.js';
import { startGcs } from './servers/gcs.js';
import { startMoto } from './servers/moto.js';
import { startSeaweed } from './servers/seaweed.js';

const large = noise(10 * MIB + 100);
const isPart = ({ body }) => body.length === 5 * MIB;

const STORES = [
  {
    name: 'S3 on SeaweedFS',
    start: startSeaweed,
    family: 's3',
    endpointKey: 's3.endpoint',
    isCompletion: ({ method, url }) => method === 'POST' && url.includes('uploadId='),
    expired: { status: 400, body: '<Error><Code>ExpiredToken</Code></Error>' },
    aborts: 1,
    more: s3Tests,
  },
  {
    name: 'GCS on an emulator',
    start: startGcs,
    family: 'gcs',
    endpointKey: 'gcs.service.host',
    isCompletion: ({ headers }) => /\/\d+$/.test(headers['content-range'] ?? ''),
    expired: { status: 401 },
    aborts: 1,
  },
  {
    name: 'Azure on Azurite',
    start: startAzurite,
    family: 'adls',
    endpointKey: 'adls.blob-storage-authority',
    isCompletion: ({ url }) => url.includes('comp=blocklist'),
    expired: { status: 403, headers: { 'x-ms-error-code': 'AuthenticationFailed' } },
    aborts: 0,
    more: azureTests,
  },
];

describe.each(STORES)('$name', ({ start, family, endpointKey, isCompletion, expired, aborts, more }) => {
  const at = {};
  const open = (properties, options) => openFileIO({ ...at.proxied, ...properties }, options);

  beforeAll(async () => {
    at.server = await start();
    const [, scheme = '', host] = /^(http:\/\/)?(.*)/.exec(at.server.properties[endpointKey]);
    at.proxy = await startFaultProxy(`http://${host}`);
    at.direct = openFileIO(at.server.properties);
    at.proxied = {
      ...at.server.properties,
      [endpointKey]: scheme + new URL(at.proxy.url).host,
      [`${family}.retry.min-wait-ms`]: '1',
      [`${family}.multipart.part-size-bytes`]: String(5 * MIB),
    };
  });
  beforeEach(() => {
    at.proxy.reset();
    at.folder = `${at.server.warehouse}/${randomUUID()}`;
    at.file = `${at.folder}/f`;
  });
  afterAll(async () => {
    await at.proxy?.stop();
    await at.server?.stop();
  });

  storeContract(() => ({ io: at.direct, root: at.server.warehouse }));

  test.each([{ status: 429 }, { status: 503 }, { drop: true }, { loseAnswer: true }])(
    'every operation outlasts %j',
    async (fault) => {
      const io = open();
      const faulty = async (operation) => {
        const injected = at.proxy.inject({ ...fault, times: 2 });
        const result = await operation();
        expect(injected.hits).toBe(2);
        return result;
      };
      await faulty(() => io.write(at.file, noise(100)));
      expectSameBytes(await faulty(() => io.read(at.file)), noise(100));
      expect(await faulty(() => io.size(at.file))).toBe(100);
      expect(await faulty(() => listed(io, at.folder))).toEqual([at.file]);
      await faulty(() => io.delete([at.file, `${at.file}2`]));
      expect(await listed(at.direct, at.folder)).toEqual([]);
    },
  );

  test('a short body is read again', async () => {
    await at.direct.write(at.file, noise(100));
    for (const range of [undefined, { offset: 0, length: 100 }]) {
      at.proxy.inject({ shortBody: true });
      expectSameBytes(await open().read(at.file, range), noise(100));
    }
    expect(at.proxy.requests).toHaveLength(4);
  });

  test('a file of one part takes one request, and metadata that was written needs no read', async () => {
    const io = open();
    await io.write(`${at.file}.avro`, large.subarray(0, 5 * MIB));
    expectSameBytes(await io.read(`${at.file}.avro`), large.subarray(0, 5 * MIB));
    expect(at.proxy.requests).toHaveLength(1);
  });

  test('an upload has equal parts, and outlasts lost answers', async () => {
    const faults = [isPart, isCompletion].map((when) => at.proxy.inject({ loseAnswer: true, when }));
    await open().write(at.file, large);
    expect(faults.map(({ hits }) => hits)).toEqual([1, 1]);
    expect(at.proxy.requests.filter(({ body }) => body.length > 1000).every(isPart)).toBe(true);
    expectSameBytes(await at.direct.read(at.file), large);
  });

  test('credentials are renewed in the middle of an upload', async () => {
    const credentials = vi.fn(async () => [{ prefix: at.server.warehouse, config: { ...at.proxied } }]);
    at.proxy.inject({ ...expired, when: ({ body }) => body.length === 100 });
    await open({}, { credentials }).write(at.file, large);
    expect(credentials).toHaveBeenCalledTimes(2);
    expectSameBytes(await at.direct.read(at.file), large);
  });

  test('an upload that fails is aborted', async () => {
    at.proxy.inject({ status: 403, when: isPart });
    await expect(open().write(at.file, large)).rejects.toMatchObject({ code: 'STORAGE' });
    expect(at.proxy.requests.filter(({ method }) => method === 'DELETE')).toHaveLength(aborts);
    expect(await listed(at.direct, at.folder)).toEqual([]);
  });

  more?.(at, open);
});

function s3Tests(at, open) {
  test('lists and deletes more than a page, in few requests', async () => {
    const locations = Array.from({ length: 1002 }, (_, index) => `${at.folder}/${index}`).sort();
    await mapConcurrently(locations, 16, (location) => at.direct.write(location, noise(0)));
    expect(await listed(open(), at.folder)).toEqual(locations);
    await open().delete(locations);
    expect(at.proxy.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'POST', 'POST']);
    expect(await listed(at.direct, at.folder)).toEqual([]);
  });

  test.each([
    { status: 200, body: '<Error><Code>InternalError</Code><Message>Try again</Message></Error>' },
    { status: 404, body: '<Error><Code>NoSuchUpload</Code></Error>' },
  ])('a completion outlasts $body', async (fault) => {
    const when = ({ method, url }) => method === 'POST' && url.includes('uploadId=');
    if (fault.status === 404) at.proxy.inject({ loseAnswer: true, when });
    const injected = at.proxy.inject({ ...fault, when });
    await open().write(at.file, large);
    expect([injected.hits, await at.direct.size(at.file)]).toEqual([1, large.length]);
  });

  test('a wrong key is refused', async () => {
    await expect(open({ 's3.secret-access-key': 'wrong' }).read(at.file)).rejects.toThrow('SignatureDoesNotMatch');
  });

  test('takes keys from the environment', async () => {
    const { 's3.access-key-id': id, 's3.secret-access-key': secret, ...rest } = at.server.properties;
    vi.stubEnv('AWS_PROFILE', undefined).stubEnv('AWS_ACCESS_KEY_ID', id).stubEnv('AWS_SECRET_ACCESS_KEY', secret);
    await openFileIO(rest).write(at.file, noise(1)).finally(vi.unstubAllEnvs);
    expect(await at.direct.size(at.file)).toBe(1);
  });

  test('works with a remote signer and no keys', async () => {
    const signRequest = vi.fn(async (request) => signV4(request, at.server.properties));
    const io = openFileIO({ 's3.endpoint': at.proxy.url, 's3.region': 'us-east-1' }, { signRequest });
    const location = `${at.folder}/a b#%2F`;
    await io.write(location, large);
    expectSameBytes(await io.read(location, { offset: 5, length: 5 }), large.subarray(5, 10));
    expect(await listed(io, at.folder)).toEqual([location]);
    await io.delete([location, at.file]);
    expect(signRequest.mock.lastCall[0].body).toContain('a b#%2F');
    expect(await listed(at.direct, at.folder)).toEqual([]);
  });
}

function azureTests(at) {
  test('works with a SAS token, and with a connection string', async () => {
    const { 'adls.account-key': key, 'adls.account-name': name, ...rest } = at.server.properties;
    const grant = {
      containerName: 'warehouse',
      permissions: ContainerSASPermissions.parse('rw'),
      expiresOn: new Date(Date.now() + 600_000),
    };
    const sas = generateBlobSASQueryParameters(grant, new StorageSharedKeyCredential(name, key));
    await openFileIO({ ...rest, [`adls.sas-token.${name}.dfs.core.windows.net`]: String(sas) }).write(
      at.file,
      noise(9),
    );
    const string = `DefaultEndpointsProtocol=http;AccountName=${name};AccountKey=${key};BlobEndpoint=${at.proxy.url}/${name}`;
    expectSameBytes(await openFileIO({ 'adls.connection-string': string }).read(at.file), noise(9));
  });
}

describe('S3 on moto', () => {
  let server;
  beforeAll(async () => {
    server = await startMoto();
  });
  afterAll(() => server?.stop());

  test('keeps dot segments in keys', async () => {
    const io = openFileIO(server.properties);
    await io.write('s3://warehouse/t/a/../f', noise(1));
    expect(await listed(io, 's3://warehouse/t')).toEqual(['s3://warehouse/t/a/../f']);
  });

  test('lists and deletes keys that XML must escape', async () => {
    const io = openFileIO(server.properties);
    const locations = ['a +b', 'c<&>"', 'é%20'].map((name) => `s3://warehouse/odd/${name}`);
    for (const location of locations) await io.write(location, noise(1));
    expect(await listed(io, 's3://warehouse/odd')).toEqual(locations);
    await io.delete(locations);
    expect(await listed(io, 's3://warehouse/odd')).toEqual([]);
  });

  test('stores encryption, tags and a class with an upload', async () => {
    const asked = { 's3.sse.type': 's3', 's3.write.tags.a': 'b c', 's3.write.storage-class': 'STANDARD_IA' };
    const io = openFileIO({ ...server.properties, ...asked, 's3.checksum-enabled': 'true', 's3.acl': 'public-read' });
    await io.write('s3://warehouse/kept', large);
    const url = `${server.properties['s3.endpoint']}/warehouse/kept`;
    expect(Object.fromEntries((await fetch(url, { method: 'HEAD' })).headers)).toMatchObject({
      'x-amz-server-side-encryption': 'AES256',
      'x-amz-storage-class': 'STANDARD_IA',
    });
    expect(await (await fetch(`${url}?tagging`)).text()).toContain('<Value>b c</Value>');
  });

  test('assumes a role', async () => {
    const proxy = await startFaultProxy(server.properties['s3.endpoint']);
    vi.stubEnv('AWS_ENDPOINT_URL_STS', proxy.url);
    const role = { 's3.endpoint': proxy.url, 's3.role-arn': 'arn:aws:iam::123456789012:role/writer' };
    await openFileIO({ ...server.properties, ...role })
      .write('s3://warehouse/f', noise(1))
      .finally(vi.unstubAllEnvs);
    await proxy.stop();
    expect(String(proxy.requests[0].body)).toContain('Action=AssumeRole');
    expect(proxy.requests[1].headers).toHaveProperty('x-amz-security-token');
  });
});

/** Signature Version 4, as a catalog's signer would compute it. */
function signV4({ region, uri, method }, properties) {
  const { host, pathname, search } = new URL(uri);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const headers = { host, 'x-amz-content-sha256': 'UNSIGNED-PAYLOAD', 'x-amz-date': time };
  const names = Object.keys(headers).join(';');
  const lines = Object.entries(headers).map(([name, value]) => `${name}:${value}`);
  const query = search.slice(1).split('&').sort().join('&');
  const canonical = [method, pathname, query, ...lines, '', names, 'UNSIGNED-PAYLOAD'].join('\n');
  const scope = [time.slice(0, 8), region, 's3', 'aws4_request'];
  const text = ['AWS4-HMAC-SHA256', time, scope.join('/'), createHash('sha256').update(canonical).digest('hex')].join(
    '\n',
  );
  const signature = [...scope, text].reduce(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    `AWS4${properties['s3.secret-access-key']}`,
  );
  const credential = [properties['s3.access-key-id'], ...scope].join('/');
  headers.Authorization = `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${names}, Signature=${signature.toString('hex')}`;
  return { uri, headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]])) };
}
