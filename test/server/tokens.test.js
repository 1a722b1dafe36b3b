import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { serve } from 'icecore/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { keptToken } from '../../src/apps/server/token-file.js';
import { cliFor, icecore } from '../support/cli.js';
import { startServer } from '../support/serve.js';
import { newCatalog, temporaryFolder } from '../support/warehouse.js';
import { addSnapshot, clientOf, newServer } from './support.js';

const linkToken = ({ link }) => new URLSearchParams(new URL(link).hash.slice(1)).get('token');
const tokenFiles = (folder) => readdirSync(folder).filter((name) => name.endsWith('.icecore-token'));

/** The statuses of a read and of a write. */
async function access({ url }, token) {
  const call = clientOf(fetch, url);
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const read = await call('GET /explorer/api/tables', undefined, headers);
  const write = await call('POST /v1/namespaces/db/properties', { updates: { a: 'b' } }, headers);
  return [read.status, write.status];
}

async function served(options) {
  const { catalog, warehouse } = await newCatalog();
  const server = await serve(catalog, { port: 0, ...options });
  onTestFinished(server.close);
  return { ...server, warehouse };
}

async function started(warehouse, ...flags) {
  const server = await startServer(['--warehouse', warehouse, ...flags], { cwd: warehouse });
  onTestFinished(() => server.stop('SIGKILL'));
  return server;
}

describe('serve()', () => {
  test.each([{}, { tokens: [] }])('with %j makes a token, and a link that only reads', async (options) => {
    const server = await served(options);
    expect(await access(server)).toEqual([401, 401]);
    expect(await access(server, server.token)).toEqual([200, 200]);
    expect(await access(server, linkToken(server))).toEqual([200, 403]);
    expect(await access(server, (await served()).token)).toEqual([401, 401]);
    expect(tokenFiles(server.warehouse)).toEqual([]);
  });

  test("shows only the page's own files without a token", async () => {
    const { url } = await served();
    const statusOf = async (path) => (await fetch(url + path)).status;
    for (const path of ['/', '/explorer/main.js']) expect(await statusOf(path), path).toBe(200);
    for (const path of ['/v1/config', '/explorer/api/rows', '/sign-in', '/other'])
      expect(await statusOf(path), path).toBe(401);
  });

  test('adds nothing to the tokens that it is given', async () => {
    const server = await served({ readOnlyTokens: ['reader'] });
    expect(server).toMatchObject({ token: 'reader', link: `${server.url}/` });
    expect((await fetch(server.link)).status).toBe(401);
  });

  test('is open with noToken, which takes no token beside it', async () => {
    const server = await served({ noToken: true });
    expect(server.token).toBeUndefined();
    expect(await access(server)).toEqual([200, 200]);
    await expect(served({ noToken: true, tokens: ['a'] })).rejects.toThrow('Leave one of them out');
    await expect(served({ noToken: 'false' })).rejects.toThrow('true or false');
  });
});

describe('the commands', () => {
  test('keep a private token over restarts, and never print it unasked', async () => {
    const { warehouse } = await newCatalog();
    const first = await started(warehouse);
    expect(basename(first.tokenFile)).toMatch(/^catalog\.db\.\w+\.icecore-token$/);
    expect(statSync(first.tokenFile).mode & 0o777).toBe(0o600);
    expect(await access(first)).toEqual([401, 401]);
    expect(await access(first, first.token)).toEqual([200, 200]);
    const { stdout, stderr } = await first.stop();
    expect(stdout + stderr).not.toContain(first.token);

    const second = await started(warehouse);
    expect(await access(second, first.token)).toEqual([200, 200]);
    expect(await access(second, linkToken(first))).toEqual([401, 401]);
  });

  test('connect gives the token, also before the first start, and not for another machine', async () => {
    const { warehouse } = await newCatalog();
    const tokenFor = async (url, flags, env) => {
      const settings = await cliFor(warehouse, { env }).ok('connect', 'pyiceberg', '--server', url, ...flags);
      return Object.values(parse(settings).catalog)[0].token;
    };
    const early = await tokenFor('http://localhost:8181', ['--show-secrets']);
    const server = await started(warehouse);
    expect(early).toBe(server.token);
    expect(await tokenFor(server.url, [])).toBe(server.token);
    expect(await tokenFor(server.url, [], { ICECORE_SERVER_TOKEN: 'one' })).toBe('FILL_IN');
    expect(await tokenFor(server.url, ['--no-token'])).toBeUndefined();
    expect(await tokenFor('https://lake.example', ['--show-secrets'])).toBe('FILL_IN');
    expect(await tokenFor(server.url, ['--show-secrets'], { ICECORE_SERVER_TOKEN: 'one, two' })).toBe('one');
    const env = { ICECORE_CATALOG__DEFAULT__TOKEN: early };
    expect((await icecore(['--uri', server.url, 'list'], { cwd: warehouse, env })).stdout).toContain('db');
  });

  test('--no-token asks for none, and keeps none', async () => {
    const { warehouse } = await newCatalog();
    expect(await access(await started(warehouse, '--no-token'))).toEqual([200, 200]);
    expect(tokenFiles(warehouse)).toEqual([]);
  });

  test("a catalog that is no file has its token in the user's own folder", async () => {
    const home = temporaryFolder();
    const server = await started(home, '--uri', 'sqlite:///:memory:');
    expect(dirname(server.tokenFile)).toBe(join(home, '.local/state/icecore'));
    expect(statSync(server.tokenFile).mode & 0o777).toBe(0o600);
  });

  test('so has one beside which no token can be kept', async () => {
    const { catalog, warehouse } = await newCatalog();
    mkdirSync(join(warehouse, `catalog.db.${catalog.name}.icecore-token`));
    const server = await started(warehouse);
    expect(dirname(server.tokenFile)).toBe(join(warehouse, '.local/state/icecore'));
    expect(await cliFor(warehouse).ok('connect', 'duckdb')).toContain(server.token);
  });
});

describe("the token's file", () => {
  test('is made once by callers that start together', async () => {
    const { catalog, warehouse } = await newCatalog();
    const all = await Promise.all(Array.from({ length: 8 }, () => keptToken(catalog, () => {})));
    expect(new Set(all.map(({ token }) => token)).size).toBe(1);
    expect(tokenFiles(warehouse)).toHaveLength(1);
  });

  test.each([
    ['others can read', (file) => chmodSync(file, 0o644)],
    ['is empty', (file) => writeFileSync(file, '')],
    [
      'is a link',
      (file, other) => {
        rmSync(file);
        symlinkSync(other, file);
      },
    ],
  ])('is replaced when it %s', async (_, spoil) => {
    const { catalog, warehouse } = await newCatalog();
    const notices = [];
    const keep = () => keptToken(catalog, (notice) => notices.push(notice));
    const before = await keep();
    const other = join(warehouse, 'other');
    writeFileSync(other, before.token, { mode: 0o600 });
    spoil(before.file, other);
    expect((await keep()).token).not.toBe(before.token);
    expect(statSync(before.file).mode & 0o777).toBe(0o600);
    expect(notices).toEqual([expect.stringContaining('replaced')]);
    expect(readFileSync(other, 'utf8')).toBe(before.token);
  });

  test("is no client's to name, though it lies in the warehouse", async () => {
    const { catalog, warehouse, call, create, commit } = await newServer();
    const { file } = await keptToken(catalog, () => {});
    const alias = join(warehouse, 'alias.json');
    symlinkSync(file, alias);
    await create('t');
    for (const location of [file, `file://${file}`, alias]) {
      const registered = await call('POST /v1/namespaces/db/register', { name: 'r', 'metadata-location': location });
      expect(registered.status).toBe(403);
      expect((await commit('t', [addSnapshot(1, location)])).status).toBe(403);
      expect((await create('u', { location })).status).toBe(403);
    }
    expect(existsSync(file)).toBe(true);
  });
});
