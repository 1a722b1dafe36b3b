import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadCatalog } from 'icecore';
import { afterEach, expect, test, vi } from 'vitest';
import { configuredCatalog } from '../../src/catalog/config.js';
import { icecore } from '../support/cli.js';
import { newCatalog, temporaryFolder } from '../support/warehouse.js';

afterEach(() => vi.unstubAllEnvs());

function configure(files, variables = {}) {
  const home = temporaryFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  const all = { HOME: home, USERPROFILE: home, PYICEBERG_HOME: '', ICECORE_HOME: '', ...variables };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  return home;
}

test('arguments come first, then our variables and file, then those of PyIceberg', async () => {
  configure(
    {
      '.pyiceberg.yaml': 'default-catalog: Prod\ncatalog:\n  Prod: {a: file, b: file, c: file, d: file, e: file}',
      '.icecore.yaml': 'catalog:\n  prod: {c: own file, d: own file, e: own file}',
    },
    {
      PYICEBERG_CATALOG__PROD__B: 'variable',
      PYICEBERG_CATALOG__PROD__C: 'variable',
      ICECORE_CATALOG__PROD__D: 'own variable',
      ICECORE_CATALOG__PROD__E: 'own variable',
    },
  );
  expect(await configuredCatalog(undefined, { e: 'argument' })).toEqual({
    name: 'Prod',
    properties: { a: 'file', b: 'variable', c: 'own file', d: 'own variable', e: 'argument' },
  });
  expect((await configuredCatalog('other', {})).properties).toEqual({});
});

test('keys are spelled as PyIceberg spells them, and values stay text', async () => {
  const file =
    'catalog:\n  c:\n    Token: 0123\n    s3.anonymous: no\n    auth:\n      oauth2:\n        client_id: 1e3';
  configure({ '.pyiceberg.yaml': file }, { PYICEBERG_CATALOG__C__S3__ACCESS_KEY_ID: 'Key' });
  expect((await configuredCatalog('c', {})).properties).toEqual({
    token: '0123',
    's3.anonymous': 'no',
    'auth.oauth2.client_id': '1e3',
    's3.access-key-id': 'Key',
  });
});

test('only the first file found is read', async () => {
  const PYICEBERG_HOME = temporaryFolder();
  writeFileSync(join(PYICEBERG_HOME, '.pyiceberg.yaml'), 'catalog: {c: {a: first}}');
  configure({ '.pyiceberg.yaml': 'catalog: {c: {a: home, b: home}}' }, { PYICEBERG_HOME });
  expect((await configuredCatalog('c', {})).properties).toEqual({ a: 'first' });
});

test.each(['catalog:\n  c:\n    token: hunter2: [', 'catalog:\n  c:\n    token: *hunter2', 'hunter2'])(
  'a broken file is named, and its secrets are not: %j',
  async (text) => {
    configure({ '.pyiceberg.yaml': text });
    const error = await loadCatalog('c').catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'ValidationError', message: expect.stringContaining('.pyiceberg.yaml') });
    expect(error.message).not.toContain('hunter2');
  },
);

test('the library and the command both find the configured catalog', async () => {
  const { warehouse } = await newCatalog();
  const uri = `sqlite:///${join(warehouse, 'catalog.db')}`;
  const cwd = configure({ '.pyiceberg.yaml': `default-catalog: test\ncatalog:\n  test:\n    uri: ${uri}` });
  const catalog = await loadCatalog();
  expect([catalog.name, await catalog.listNamespaces()]).toEqual(['test', [['db']]]);
  await catalog.close();
  expect((await icecore(['list'], { cwd })).stdout).toBe('db\n');
  const env = { PYICEBERG_CATALOG__DEFAULT__URI: uri };
  expect((await icecore(['list'], { cwd: warehouse, env })).stdout).toBe('db\n');
});
