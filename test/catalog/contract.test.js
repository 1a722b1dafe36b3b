import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCatalog } from 'icecore';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { serve } from '../../src/apps/server/index.js';
import { catalogContract } from './catalog-contract.js';

const folder = mkdtempSync(join(tmpdir(), 'icecore-test-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

async function open(properties) {
  const catalog = await loadCatalog('test', properties);
  onTestFinished(() => catalog.close());
  return catalog;
}

describe('SQLite', () => catalogContract(() => open({ warehouse: join(folder, 'sqlite') })));

describe('in memory', () => {
  const catalog = loadCatalog('test', { type: 'in-memory' });
  catalogContract(() => catalog);
});

describe("REST, on icecore's server", () => {
  let served;
  let server;
  beforeAll(async () => {
    served = await loadCatalog('served', { warehouse: join(folder, 'served') });
    server = await serve(served, { port: 0, tokens: ['made-up-token'] });
  });
  afterAll(() => server.close().then(() => served.close()));
  catalogContract(() => open({ uri: server.url, token: 'made-up-token', 'rest-page-size': 2 }));
});
