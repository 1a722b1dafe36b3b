// Signatures and addresses, against those of AWS's own SDK, which here sends nothing.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Glue } from '@aws-sdk/client-glue';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadCatalog, schema, t } from '../../src/index.js';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { awsSettings } from '../../src/storage/remote/aws-settings.js';
import { awsSigner } from '../../src/storage/remote/aws-signature.js';
import { escapePath, queryString } from '../../src/storage/remote/http.js';
import { bucketAddress } from '../../src/storage/remote/s3-address.js';
import { scriptedStore } from './scripted-store.js';
import { listed } from './store-contract.js';

const at = scriptedStore();
const credentials = { accessKeyId: 'id', secretAccessKey: 'made-up', sessionToken: 'session' };
const region = 'eu-west-1';

test.each([
  ['s3', 'a/../b/./c//d'],
  ['s3', "a b+c%2F#?é😀!'()*~"],
  ['glue', 'v1/arn:aws:x/name\x1fspace/é b'],
])('the signature for %s of %j is that of the SDK', async (service, key) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const path = `/${escapePath(key)}`;
  const query = { prefix: 'a b+/=*', empty: '' };
  const request = { method: 'PUT', headers: { 'x-amz-acl': 'private' }, body: 'é' };
  const url = at.server.url + path + queryString(query);
  const ours = await awsSigner(service, async () => credentials)({ ...request, url }, region);
  const signer = await new (service === 's3' ? S3Client : Glue)({ region, credentials }).config.signer();
  const headers = { ...request.headers, host: new URL(url).host };
  const theirs = await signer.sign({ ...request, headers, path, query });
  expect(ours.headers.authorization).toBe(theirs.headers.authorization);
});

test.each([
  ['lake', {}],
  ['dotted.lake', {}],
  ['Old_Lake', {}],
  ['lake', { region: 'cn-north-1' }],
  ['lake', { region: 'us-gov-west-1', useFipsEndpoint: true }],
  ['lake', { useDualstackEndpoint: true }],
  ['lake--euw1-az1--x-s3', { disableS3ExpressSessionAuth: true }],
  ['lake', { endpoint: 'https://store.invalid' }],
  ['lake', { endpoint: 'https://127.0.0.1/base' }],
])('the address of %s with %j is that of the SDK', async (Bucket, config) => {
  vi.stubEnv('AWS_ENDPOINT_URL', undefined);
  const handle = vi.fn().mockRejectedValue(new Error('not sent'));
  const sdk = new S3Client({ region, credentials, maxAttempts: 1, requestHandler: { handle }, ...config });
  await expect(sdk.send(new GetObjectCommand({ Bucket, Key: 'k' }))).rejects.toThrow('not sent');
  const [{ hostname, path }] = handle.mock.lastCall;
  const { endpoint, useFipsEndpoint: usesFips, useDualstackEndpoint: usesDualStack } = config;
  const address = bucketAddress(Bucket, { 's3.path-style-access': 'false' }, { endpoint, usesFips, usesDualStack });
  expect(`${address.urlIn(config.region ?? region)}/k`).toBe(`https://${hostname}${path}`);
});

describe('with no properties', () => {
  const scope = () => /Credential=(\w+)\/\d+\/([\w-]+)/.exec(at.sent('authorization')[0]).slice(1);

  test("AWS's variables apply", async () => {
    at.answerAll();
    vi.stubEnv('AWS_ACCESS_KEY_ID', 'env').stubEnv('AWS_SECRET_ACCESS_KEY', 'made-up').stubEnv('AWS_REGION', region);
    await openFileIO({}).read('s3://b/f');
    expect(scope()).toEqual(['env', region]);
  });

  test('a profile gives keys, a region and an endpoint', async () => {
    at.answerAll();
    const folder = mkdtempSync(join(tmpdir(), 'icecore-aws-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const lines = [
      ...['[default]', 'region = us-west-2', '[profile lake]', 'region = ap-south-1 # near', 'services = own'],
      ...['aws_access_key_id = file', 'aws_secret_access_key = made-up'],
      ...['[services own]', 's3 =', `  endpoint_url = ${at.server.url}/own`],
    ];
    writeFileSync(join(folder, 'config'), lines.join('\n'));
    vi.stubEnv('AWS_CONFIG_FILE', join(folder, 'config')).stubEnv('AWS_ENDPOINT_URL', undefined);
    // Asked first, so that no request is made unless it would go to the scripted server.
    expect((await awsSettings({ 's3.profile-name': 'lake' }, 's3')).endpoint).toBe(`${at.server.url}/own`);
    await openFileIO({ 's3.profile-name': 'lake' }).read('s3://b/f');
    expect(scope()).toEqual(['file', 'ap-south-1']);
  });
});

describe('a listing', () => {
  test('decodes its keys', async () => {
    const contents = '<Key>t/a+b%2B%01&amp;</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified>';
    at.answer({
      body: `<ListBucketResult><EncodingType>url</EncodingType><Contents>${contents}</Contents></ListBucketResult>`,
    });
    expect(await listed(at.open(), 's3://b/t')).toEqual(['s3://b/t/a b+\x01&']);
  });

  test.each([
    '',
    '<html></html>',
    '<Error><Code>InternalError</Code></Error>',
    '<ListBucketResult><Contents>',
    '<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>',
  ])('is not empty because the answer is %j', async (body) => {
    at.answerAll({ body });
    await expect(listed(at.open({ 's3.retry.num-retries': '0' }), 's3://b/t')).rejects.toMatchObject({
      code: 'STORAGE',
    });
  });
});

describe('Glue', () => {
  const on = (operation, json, status = 200) =>
    at.answerAll({
      status,
      body: JSON.stringify(json),
      when: ({ headers }) => headers['x-amz-target'] === `AWSGlue.${operation}`,
    });
  const open = (more) =>
    loadCatalog('test', at.properties({ type: 'glue', 'glue.region': region, warehouse: 'memory://w', ...more }));

  async function created(properties, LocationUri) {
    on('GetDatabase', { Database: { Name: 'db', LocationUri } });
    on('GetTable', { __type: 'com.amazonaws.glue#EntityNotFoundException' }, 400);
    on('CreateTable', {});
    await (await open()).createTable('db.a', { schema: schema({ id: t.int() }), properties });
    return JSON.parse(at.server.requests.at(-1).body).TableInput;
  }

  test.each([
    [undefined, 'memory://w/db.db/a'],
    ['memory://home/', 'memory://home/a'],
  ])('puts a new table of a database at %s where Java does', async (home, location) => {
    expect((await created({}, home)).StorageDescriptor.Location).toBe(location);
  });

  test("learns of a table's other folders, and of none of its properties", async () => {
    const input = await created({ 'write.data.path': 'memory://data', 'icecore.idempotency-keys.0': 'long' });
    expect(input.StorageDescriptor.AdditionalLocations).toEqual(['memory://data']);
    expect(Object.keys(input.Parameters)).toEqual(['table_type', 'metadata_location']);
  });

  test('does not take an error for a success because its status is 200', async () => {
    on('CreateDatabase', { Output: { __type: 'com.amazon.coral.service#UnknownOperationException' } });
    await expect((await open()).createNamespace('db')).rejects.toMatchObject({ name: 'CommitStateUnknownError' });
    expect(at.server.requests).toHaveLength(1);
  });

  test("refuses to do without Lake Formation's credentials", async () => {
    await expect(open({ 'glue.lakeformation-enabled': 'true' })).rejects.toThrow('glue.lakeformation-enabled');
  });
});
