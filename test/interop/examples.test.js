// The examples for Workers and browsers, built as their README says.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadCatalog, schema, t } from 'icecore';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { inRoot } from '../support/source.js';
import { startWorker } from './runtimes/workerd.js';
import { scratchFolder } from './servers/launch.js';
import { openPage, startVite, viteBuild, wranglerBuild } from './support/bundlers.js';
import { launchChromium } from './support/chromium.js';

const scratch = scratchFolder('examples');
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe('the Worker', () => {
  // Adds what a request cannot otherwise reach: the cron trigger, an unset secret, and the bucket's keys.
  const HARNESS = `import worker from './index.js';
    export default {
      async fetch(request, env) {
        const { pathname } = new URL(request.url);
        if (pathname === '/unset') return worker.fetch(request, { ...env, TOKEN: undefined });
        if (pathname !== '/cron') return worker.fetch(request, env);
        await worker.scheduled({}, env);
        return Response.json((await env.LAKE.list()).objects.map(({ key }) => key));
      },
    };`;
  const odd = `o'brien" OR user != '<b>`;
  const events = [
    { at: '2026-08-03T10:00:00Z', type: 'view', user: 'ana' },
    { at: '2026-08-04T11:00:00Z', type: 'view', user: odd, detail: 'a\nb' },
    { at: '2026-08-04T12:00:00Z', type: 'order', user: 'ana' },
  ];
  let worker;
  const call = (path, init, token = 'secret') =>
    fetch(worker.url + path, { ...init, headers: { authorization: `Bearer ${token}` } });
  const post = (body) => call('/events', { method: 'POST', body });
  const found = async (query) =>
    (await (await call(`/events?${new URLSearchParams(query)}`)).text())
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const hoursOf = async (query) => (await found(query)).map(({ at }) => new Date(at).getUTCHours()).sort();

  beforeAll(async () => {
    const folder = join(scratch, 'worker');
    await wranglerBuild(inRoot('examples/worker'), folder);
    writeFileSync(join(folder, 'harness.js'), HARNESS);
    const config = JSON.parse(readFileSync(inRoot('examples/worker/wrangler.jsonc'), 'utf8'));
    const [r2, d1] = [config.r2_buckets, config.d1_databases].map((list) => list.map(({ binding }) => binding));
    worker = await startWorker(join(folder, 'harness.js'), { r2, d1, vars: { TOKEN: 'secret' } });
    // At once, so that they race to make the table and to commit.
    const answers = await Promise.all(events.map((event) => post(JSON.stringify([event]))));
    expect(answers.map(({ status }) => status)).toEqual([201, 201, 201]);
  });
  afterAll(() => worker?.stop());

  test('finds events by type, user and time', async () => {
    expect(await hoursOf({})).toEqual([10, 11, 12]);
    expect(await hoursOf({ type: 'view' })).toEqual([10, 11]);
    expect(await hoursOf({ user: 'ana', since: '2026-08-04T00:00:00Z' })).toEqual([12]);
    expect(await hoursOf({ limit: 2 })).toHaveLength(2);
  });

  test("takes a caller's text as a value", async () => {
    expect(await found({ user: odd })).toMatchObject([{ user: odd, detail: 'a\nb' }]);
  });

  test.for(['{', '{}', '[1]', '[null]', JSON.stringify([events[0], { at: 'soon', type: 'a', user: 'b' }])])(
    'refuses the body %s, and stores none of it',
    async (body) => {
      expect((await post(body)).status).toBe(400);
      expect(await hoursOf({})).toEqual([10, 11, 12]);
    },
  );

  test.for(['since=soon', 'limit=many', 'limit=-1'])('refuses the query %s', async (query) => {
    expect((await call(`/events?${query}`)).status).toBe(400);
  });

  test('needs its token, and is closed while it has none', async () => {
    expect((await fetch(`${worker.url}/events`)).status).toBe(401);
    expect((await call('/events', {}, 'other')).status).toBe(401);
    expect((await call('/unset', {}, 'undefined')).status).toBe(401);
  });

  test("joins a day's small files in R2 on its schedule", async () => {
    const event = { at: '2026-08-05T13:00:00Z', type: 'late', user: 'bo' };
    for (let count = 0; count < 5; count++) await post(JSON.stringify([event]));
    const keys = await (await call('/cron')).json();
    // The five stay for the week's history.
    expect(keys.filter((key) => /^warehouse\/.*2026-08-05.*\.parquet$/.test(key))).toHaveLength(6);
    expect(await hoursOf({ type: 'late' })).toEqual([13, 13, 13, 13, 13]);
  });
});

describe('the history page', () => {
  const site = join(scratch, 'site');
  let browser;
  let server;
  beforeAll(async () => {
    await viteBuild(inRoot('examples/history-page'), site);
    server = await startVite('preview', site);
    browser = await launchChromium();
  });
  afterAll(() => Promise.all([browser?.close(), server?.stop()]));

  const cellsOf = async (page, id) =>
    (
      await page
        .locator(`#${id} tr`)
        .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent).join('|')))
    )
      .slice(1)
      .sort();
  async function open(page, address) {
    await page.getByLabel('Address').fill(address);
    await page.getByRole('button', { name: 'Open' }).click();
  }

  test("travels through the sample's commits", async () => {
    const { page, problems } = await openPage(browser, server.url);
    await page.getByText('Commit 4 of 4').waitFor();
    expect(await cellsOf(page, 'changes')).toEqual(['DELETE|P002|snacks|0.6', 'INSERT|P002|health-snacks|0.68']);
    expect(await cellsOf(page, 'rows')).toEqual([
      'P001|beverages|0.4',
      'P002|health-snacks|0.68',
      'P004|electronics|2.1',
    ]);

    for (const position of ['2', '1', '0']) await page.getByRole('slider').fill(position);
    await page.getByText('Commit 1 of 4: append').waitFor();
    expect(await cellsOf(page, 'rows')).toEqual(['P001|beverages|0.4', 'P002|snacks|0.6', 'P003|beverages|0.35']);
    expect(await cellsOf(page, 'changes')).toHaveLength(3);
    expect(problems).toEqual([]);
  });

  test('opens a table over HTTP, and shows its text as text', async () => {
    const markup = '<img src=x>';
    const catalog = await loadCatalog('test', { warehouse: join(site, 'lake') });
    await catalog.createNamespace('db');
    const table = await catalog.createTable('db.t', {
      schema: schema({ [markup]: t.string(), id: t.long(), tags: t.list(t.long()) }),
    });
    await table.append([{ [markup]: markup, id: 2n ** 60n, tags: [2n ** 60n] }]);
    await table.append(Array.from({ length: 150 }, (_, id) => ({ [markup]: 'more', id, tags: [] })));
    await catalog.close();

    const { page } = await openPage(browser, server.url);
    await open(page, server.url + table.metadataLocation.split(site)[1]);
    await page.getByText('Commit 2 of 2').waitFor();
    expect(await cellsOf(page, 'rows')).toHaveLength(100);
    await page.getByRole('slider').fill('0');
    await page.getByText('Commit 1 of 2').waitFor();
    expect(await cellsOf(page, 'rows')).toEqual([`${markup}|1152921504606846976|[1152921504606846976]`]);
    expect(await page.locator('#rows th').first().textContent()).toBe(markup);
    expect(await page.locator('img').count()).toBe(0);
  });

  test('says why an address is no table', async () => {
    const { page } = await openPage(browser, server.url);
    await open(page, `${server.url}/none/metadata/1.metadata.json`);
    expect(await page.locator('#problem:not(:empty)').textContent()).toContain('1.metadata.json');
    expect(await page.getByRole('slider').isVisible()).toBe(false);
  });
});
