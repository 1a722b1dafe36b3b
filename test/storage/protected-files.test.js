// Store properties that protect data are honoured, or refused before anything is sent.
import { createHash } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { withJdbcTls } from '../../src/catalog/sql/jdbc-tls.js';
import { azureAccount } from '../../src/storage/remote/azure-account.js';
import { impersonationOf } from '../../src/storage/remote/gcs-access.js';
import { scriptedStore } from './scripted-store.js';
import { MIB, noise } from './store-contract.js';

const at = scriptedStore();
const { open, answer, answerAll, sent } = at;
const digest = (name, bytes) => createHash(name).update(bytes).digest('base64');
const KEY_BYTES = Buffer.alloc(32, 7);
const KEY = KEY_BYTES.toString('base64');
const UPLOAD = '<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>';

/** Makes five requests: a whole file, and then the start, two parts and the end of an upload. */
async function writeBothWays(properties) {
  answerAll({ body: UPLOAD });
  await open(properties).write('s3://b/small', noise(9));
  await open(properties).write('s3://b/large', new Uint8Array(5 * MIB + 1));
}

describe('S3', () => {
  test.each([
    [{ 's3.sse.type': 's3' }, 'x-amz-server-side-encryption', 'AES256'],
    [{ 's3.sse.type': 'dsse-kms' }, 'x-amz-server-side-encryption', 'aws:kms:dsse'],
    [{ 's3.sse.type': 'kms', 's3.sse.key': 'k' }, 'x-amz-server-side-encryption-aws-kms-key-id', 'k'],
    [{ 's3.acl': 'bucket-owner-full-control' }, 'x-amz-acl', 'bucket-owner-full-control'],
    [{ 's3.write.tags.a b': 'c&d', 's3.write.tags.e': '' }, 'x-amz-tagging', 'a%20b=c%26d&e='],
    [{ 's3.write.storage-class': 'STANDARD_IA' }, 'x-amz-storage-class', 'STANDARD_IA'],
  ])('%j holds for every new object', async (properties, name, value) => {
    await writeBothWays(properties);
    expect(sent(name)).toEqual([value, value, undefined, undefined, undefined]);
  });

  test("a customer's key goes with every write and read, and stays out of errors", async () => {
    const properties = { 's3.sse.type': 'custom', 's3.sse.key': KEY };
    answer({ status: 403, body: `<Error><Message>${KEY}</Message></Error>` });
    await expect(open(properties).read('s3://b/f')).rejects.toThrow('(***)');
    answer({ headers: { 'content-length': 0 } });
    await open(properties).size('s3://b/f');
    await writeBothWays(properties);
    expect(sent('x-amz-server-side-encryption-customer-key')).toEqual(Array(7).fill(KEY));
    expect(sent('x-amz-server-side-encryption-customer-key-md5')).toEqual(Array(7).fill(digest('md5', KEY_BYTES)));
  });

  test('s3.checksum-enabled sends the MD5 of each file and part', async () => {
    await writeBothWays({ 's3.checksum-enabled': 'true', 's3.anonymous': 'true' });
    const puts = at.server.requests.filter(({ method }) => method === 'PUT');
    expect(puts).toHaveLength(3);
    for (const { headers, body } of puts) expect(headers['content-md5']).toBe(digest('md5', body));
  });

  test('a file gets its delete tags first, and keeps its own', async () => {
    answer({ body: '<Tagging><TagSet><Tag><Key>a</Key><Value>1</Value></Tag></TagSet></Tagging>' });
    answerAll();
    await open({ 's3.delete.tags.gone': 'yes' }).delete(['s3://b/f']);
    expect(at.server.requests.map(({ method }) => method)).toEqual(['GET', 'PUT', 'DELETE']);
    expect(String(at.server.requests[1].body)).toContain(
      '<Tag><Key>a</Key><Value>1</Value></Tag><Tag><Key>gone</Key><Value>yes</Value></Tag>',
    );
  });

  test('vended properties can forbid deletes, also that of an aborted file', async () => {
    answerAll();
    const io = open({}, { credentials: async () => [{ prefix: 's3://b', config: { 's3.delete-enabled': 'false' } }] });
    const file = await io.create('s3://b/f');
    await file.close();
    await file.abort();
    await expect(io.delete(['s3://b/f'])).rejects.toThrow('s3.delete-enabled');
    expect(at.server.requests.map(({ method }) => method)).toEqual(['PUT']);
  });

  describe('a role', () => {
    const role = {
      'client.factory': 'org.apache.iceberg.aws.AssumeRoleAwsClientFactory',
      'client.assume-role.arn': 'arn:aws:iam::1:role/writer',
      'client.assume-role.external-id': 'outer',
      'client.assume-role.session-name': 'job',
      'client.assume-role.timeout-sec': '900',
      'client.assume-role.tags.team': 'red',
    };
    const signers = () => sent('authorization').map((header) => /Credential=(\w+)/.exec(header)[1]);
    const grant = (id) => ({
      when: ({ method }) => method === 'POST',
      body: `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>${id}</AccessKeyId>
        <SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>
        <Expiration>${new Date(Date.now() + 900_000).toISOString()}</Expiration>
        </Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    });

    test("is assumed by Java's keys, and again before it expires", async () => {
      vi.useFakeTimers({ toFake: ['Date'] });
      answer(grant('first'));
      answerAll({ when: ({ method }) => method === 'GET' });
      const io = open(role);
      await Promise.all([io.read('s3://b/f'), io.read('s3://b/g')]);
      vi.setSystemTime(Date.now() + 700_000);
      answer(grant('second'));
      await io.read('s3://b/f');
      expect(signers()).toEqual(['own', 'first', 'first', 'own', 'second']);
      expect(Object.fromEntries(new URLSearchParams(String(at.server.requests[0].body)))).toMatchObject({
        RoleArn: 'arn:aws:iam::1:role/writer',
        ExternalId: 'outer',
        RoleSessionName: 'job',
        DurationSeconds: '900',
        'Tags.member.1.Key': 'team',
        'Tags.member.1.Value': 'red',
      });
    });

    test('that is refused leaves the store alone', async () => {
      answer({ status: 404 });
      await expect(open(role).read('s3://b/f')).rejects.toThrow('could not be assumed');
      expect(at.server.requests).toHaveLength(1);
    });

    test('gives way to vended keys', async () => {
      answerAll();
      const config = { 's3.access-key-id': 'vended', 's3.secret-access-key': 'made-up' };
      await open(role, { credentials: async () => [{ prefix: 's3', config }] }).read('s3://b/f');
      expect(signers()).toEqual(['vended']);
    });
  });
});

describe('GCS', () => {
  test("sends a customer's keys", async () => {
    answerAll();
    const other = Buffer.alloc(32, 9);
    const io = open({ 'gcs.encryption-key': KEY, 'gcs.decryption-key': other.toString('base64') });
    await io.write('gs://b/f', noise(1));
    await io.read('gs://b/f');
    expect(sent('x-goog-encryption-key-sha256')).toEqual([digest('sha256', KEY_BYTES), digest('sha256', other)]);
  });

  test('reads which service account to impersonate', () => {
    const properties = { 'gcs.impersonate.service-account': 'writer', 'gcs.impersonate.delegates': 'a, b' };
    expect(impersonationOf(properties)).toEqual({
      targetPrincipal: 'writer',
      delegates: ['projects/-/serviceAccounts/a', 'projects/-/serviceAccounts/b'],
      targetScopes: ['https://www.googleapis.com/auth/cloud-platform'],
      lifetime: 3600,
    });
  });
});

describe('Azure', () => {
  const host = 'acct.dfs.core.windows.net';
  const blobs = 'https://acct.blob.core.windows.net';

  test.each([
    [{ [`adls.connection-string.${host}`]: `https://${host}/box` }, { endpoint: blobs }],
    [{ 'adls.connection-string.acct': `https://${host}?sig=s` }, { endpoint: blobs, sasToken: 'sig=s' }],
    [
      { 'adls.connection-string.acct': 'http://127.0.0.1:1/acct/', 'adls.sas-token.acct': 'sig=s' },
      { endpoint: 'http://127.0.0.1:1/acct', sasToken: 'sig=s' },
    ],
    [{ 'adls.connection-string': 'AccountName=acct;AccountKey=aw==' }, { endpoint: blobs, key: 'aw==' }],
    [
      { 'adls.connection-string': `BlobEndpoint=${blobs}/;SharedAccessSignature=sv=1&sig=s` },
      { endpoint: blobs, sasToken: 'sv=1&sig=s' },
    ],
    [{ 'adls.connection-string': 'AccountName=other;AccountKey=aw==' }, { endpoint: blobs }],
    [
      { 'adls.auth.shared-key.account.name': 'acct', 'adls.auth.shared-key.account.key': 'aw==' },
      { endpoint: blobs, key: 'aw==' },
    ],
  ])('reads %j', (properties, expected) => {
    expect(azureAccount(host, properties)).toEqual({ name: 'acct', ...expected });
  });

  test('a vended token keeps the configured endpoint', async () => {
    answerAll();
    const credentials = async () => [{ prefix: 'abfss', config: { 'adls.sas-token.acct': 'sig=s' } }];
    await open({ 'adls.connection-string.acct': `${at.server.url}/mine` }, { credentials }).read(`abfss://c@${host}/f`);
    expect(at.server.requests.map(({ url }) => url)).toEqual(['/mine/c/f?sig=s']);
  });
});

const NO_KEYS = { 'client.access-key-id': '', 'client.secret-access-key': '' };
test.each([
  ['s3://b/f', { 's3.sse.type': 'other' }, 's3.sse.type'],
  ['s3://b/f', { 's3.sse.key': 'k' }, 'would go unused'],
  ['s3://b/f', { 's3.sse.type': 'custom', 's3.sse.key': 'short' }, '32 bytes'],
  ['s3://b/f', { 's3.sse.type': 'custom', 's3.sse.key': KEY, 's3.sse.md5': 'x' }, 's3.sse.md5'],
  ['s3://b/f', { 's3.sse.type': 'kms', 's3.server-side-encryption': 'AES256' }, 'contradicts'],
  ['s3://b/f', { 's3.sse.context': 'x' }, 's3.sse.context'],
  ['s3://b/f', { 's3.write.table-tag-enabled': 'true' }, 'table-tag'],
  ['s3://b/f', { 's3.access-grants.enabled': 'true' }, 'access-grants'],
  ['s3://b/f', { 's3.access-points.b': 'arn' }, 'access-points'],
  ['s3://b/f', { 's3.client-factory-impl': 'com.example.F' }, 'client-factory-impl'],
  ['s3://b/f', { 'client.factory': 'com.example.F' }, 'client.factory'],
  ['s3://b/f', { 'client.credentials-provider': 'com.example.P' }, 'credentials-provider'],
  ['s3://b/f', { 's3.signer': 'Other' }, 's3.signer'],
  ['s3://b/f', { 's3.remote-signing-enabled': 'true', ...NO_KEYS }, 'Remote signing'],
  ['s3://b/f', { 'io-impl': 'com.example.SealedIO' }, 'io-impl'],
  ['gs://b/f', { 'gcs.kms-key-name': 'k' }, 'gcs.kms-key-name'],
  ['gs://b/f', { 'gcs.access': 'read_only' }, 'read_only'],
  ['gs://b/f', { 'gcs.consistency': 'md5' }, 'gcs.consistency'],
  ['abfs://c@account/f', { 'adls.encryption-scope': 's' }, 'adls.encryption-scope'],
  ['abfs://c@account/f', { 'adls.anon': '', 'adls.token': 't' }, 'in the clear'],
  ['abfs://c@account/f', { 'adls.auth.shared-key.account.name': 'account' }, 'Set both'],
])('writing %s under %j is refused', async (location, properties, message) => {
  for (const size of [1, 9 * MIB]) {
    await expect(open(properties).write(location, new Uint8Array(size))).rejects.toThrow(message);
  }
  expect(at.server.requests).toEqual([]);
});

test("Java's keys for a database's TLS join the URI, or are refused", () => {
  const properties = { 'jdbc.sslmode': 'verify-full', 'jdbc.user': 'u' };
  expect(withJdbcTls('jdbc:postgresql://h/d', properties)).toBe('jdbc:postgresql://h/d?sslmode=verify-full');
  expect(withJdbcTls('postgresql://h/d?sslmode=require', properties)).toBe('postgresql://h/d?sslmode=require');
  expect(() => withJdbcTls('postgresql://h/d', { 'jdbc.sslfactory': 'F' })).toThrow('jdbc.sslfactory');
});
