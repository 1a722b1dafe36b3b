// Table and catalog properties that protect data are honoured or refused.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { loadCatalog, schema, t } from '../../src/index.js';
import { checkNotEncrypted } from '../../src/spec/encryption.js';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { startFaultProxy } from '../support/fault-proxy.js';

const UNSUPPORTED = { name: 'UnsupportedFeatureError' };
const folder = mkdtempSync(join(tmpdir(), 'icecore-protected-'));
let server;
beforeAll(async () => {
  server = await startFaultProxy();
});
afterEach(() => server.reset());
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

describe('an encrypted table', () => {
  test('gets no data file', async () => {
    const catalog = await loadCatalog('test', { warehouse: folder });
    await catalog.createNamespace('db');
    const properties = { 'encryption.key-id': 'master' };
    const table = await catalog.createTable('db.a', { schema: schema({ id: t.int() }), formatVersion: 3, properties });
    const before = readdirSync(join(folder, 'db'), { recursive: true });
    await expect(table.append([{ id: 1 }])).rejects.toThrow('encryption.key-id');
    await expect(table.overwrite([{ id: 1 }])).rejects.toMatchObject(UNSUPPORTED);
    expect(readdirSync(join(folder, 'db'), { recursive: true })).toEqual(before);
    await catalog.close();
  });

  test('is known by its keys too', () => {
    const withKeys = (keys) => () => checkNotEncrypted({ properties: {}, unknownFields: { 'encryption-keys': keys } });
    expect(withKeys([{ 'key-id': 'k' }])).toThrow('encryption keys');
    expect(withKeys([])).not.toThrow();
  });
});

test('s3.delete-enabled=false keeps the files in S3, and no others', async () => {
  const io = openFileIO({ 's3.endpoint': server.url, 's3.anonymous': 'true', 's3.delete-enabled': 'false' });
  await io.write('memory://v/f', new Uint8Array(1));
  expect(io.deleteRefusal('s3a://b/f')).toContain('s3.delete-enabled');
  expect(io.deleteRefusal('memory://v/f')).toBeUndefined();
  await expect(io.delete(['memory://v/f', 's3://b/f'])).rejects.toMatchObject({ code: 'STORAGE' });
  expect(server.requests).toEqual([]);
  expect(await io.size('memory://v/f')).toBe(1);
  await io.delete(['memory://v/f']);
});

describe("Java's catalog keys", () => {
  const basic = { 'rest.auth.basic.username': 'ann', 'rest.auth.basic.password': 'pw' };
  const aws = { 'rest.signing-region': 'us-east-1', 'rest.access-key-id': 'id', 'rest.secret-access-key': 'made-up' };

  async function headersWith(properties) {
    server.inject({ status: 200, body: '{}' });
    await (await loadCatalog('test', { uri: server.url, ...properties })).close();
    return server.requests[0].headers;
  }

  test.each([
    [{ 'rest.auth.type': 'none', token: 't' }, undefined],
    [{ 'rest.auth.type': 'OAuth2', token: 't' }, 'Bearer t'],
    [{ 'rest.auth.type': 'basic', ...basic }, `Basic ${btoa('ann:pw')}`],
    [{ 'rest.auth.type': 'sigv4', ...aws }, expect.stringMatching(/^AWS4-HMAC-SHA256 Credential=id\//)],
  ])('%j signs in', async (properties, authorization) => {
    expect((await headersWith(properties)).authorization).toEqual(authorization);
  });

  test('SigV4 carries its delegate along', async () => {
    const types = { 'rest.auth.type': 'sigv4', 'rest.auth.sigv4.delegate-auth-type': 'basic' };
    expect((await headersWith({ ...types, ...basic, ...aws }))['original-authorization']).toBe(
      `Basic ${btoa('ann:pw')}`,
    );
  });

  test.each([
    { 'rest.auth.type': 'google' },
    { 'rest.auth.type': 'com.example.Manager' },
    { 'rest.client.tls.configurer-impl': 'com.example.Pinning' },
    { 'catalog-impl': 'com.example.Catalog' },
  ])('%j is refused', async (properties) => {
    await expect(headersWith(properties)).rejects.toMatchObject(UNSUPPORTED);
    expect(server.requests).toEqual([]);
  });
});

test("a catalog's table-default and table-override properties reach its new tables", async () => {
  const catalog = await loadCatalog('c', {
    type: 'in-memory',
    'table-default.owner': 'nobody',
    'table-default.encryption.key-id': 'master',
    'table-override.gc.enabled': 'false',
  });
  await catalog.createNamespace('db');
  const properties = { owner: 'me', 'gc.enabled': true };
  const table = await catalog.createTable('db.t', { schema: schema({ id: t.int() }), properties });
  expect(table.properties()).toMatchObject({ owner: 'me', 'gc.enabled': 'false' });
  await expect(table.append([{ id: 1 }])).rejects.toMatchObject(UNSUPPORTED);
});
