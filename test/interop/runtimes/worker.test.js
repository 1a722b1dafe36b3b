// What only a Worker does: serve a catalog from D1, reach R2 by a binding, and share objects between requests.
import { once } from 'node:events';
import { get } from 'node:http';
import { json } from 'node:stream/consumers';
import { loadCatalog } from 'icecore';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { python } from '../support/python.js';
import { expectSameRows } from '../support/rows.js';
import { item, items } from './contract/items.js';
import { runCase } from './contract/run-case.js';
import { TABLE_CASES } from './contract/tables.js';
import { DATES, startWorkerd } from './hosts.js';

let worker;
let rest;
let outside;
let spaces = 0;
const newSpace = () => `space${spaces++}`;

beforeAll(async () => {
  worker = await startWorkerd(DATES.current);
  rest = { uri: worker.url, token: worker.token };
  outside = {
    ...rest,
    's3.endpoint': worker.url,
    's3.region': 'auto',
    's3.resolve-region': 'false',
    's3.access-key-id': 'made-up',
    's3.secret-access-key': 'made-up',
    's3.delete-enabled': 'false',
  };
});

afterAll(async () => {
  await python.close();
  await worker?.stop();
});

const D1 = { type: 'd1', warehouse: 's3://lake/wh' };
const COMMITS = ['commits a transaction to all its tables or to none', 'loses none of several racing commits'];

describe('a Worker as a catalog server', () => {
  test.each(COMMITS)('for a client on Node, %s', (name) =>
    runCase(TABLE_CASES, { name, catalog: outside, space: newSpace() }),
  );

  test.each([...COMMITS, 'compacts, expires, and removes orphans'])(
    'for a Worker with buckets and no keys, %s',
    (name) => worker.run({ name, catalog: rest, space: newSpace() }),
  );

  test('gives PyIceberg a table that it wrote through its bindings', async () => {
    const space = newSpace();
    await worker.run({ name: 'write', catalog: D1, space });
    const code = 'load_catalog("lake", **outside).load_table(name).scan().to_arrow()';
    expectSameRows(await python.run(code, { outside, name: `${space}.t` }), items(2, 1000));
  });

  test('wants its token', async () => {
    await expect(loadCatalog('lake', { uri: worker.url })).rejects.toThrow('HTTP 401');
  });

  test('says what to set for a name that it does not know', async () => {
    const headers = { host: 'lake.example', authorization: `Bearer ${worker.token}` };
    const [response] = await once(get(`${worker.url}/v1/config`, { headers }), 'response');
    expect((await json(response)).error.message).toContain("allowedHosts: ['lake.example']");
  });
});

describe.each(Object.values(DATES))('requests that share a catalog and a table, as of %s', (date) => {
  let shared;
  beforeAll(async () => {
    shared = date === DATES.current ? worker : await startWorkerd(date);
    return () => shared === worker || shared.stop();
  });

  async function sharedTable() {
    const name = `${newSpace()}.t`;
    const ask = (work, details) => shared.share({ name, work, ...details });
    await ask('create');
    return ask;
  }

  test('append, upsert and scan all at once', async () => {
    const ask = await sharedTable();
    await Promise.all(items(0, 12).flatMap(({ id }) => [ask(id % 3 ? 'append' : 'upsert', { id }), ask('scan')]));
    expectSameRows(await ask('scan'), items(0, 12));
  });

  describe.each(['pausedStream', 'pausedTransaction'])('%s', (work) => {
    async function interrupted(ask, details, meanwhile) {
      const writing = ask(work, details);
      writing.catch(() => {});
      await ask('awaitPause');
      if (meanwhile) await ask(meanwhile);
      await ask('scan');
      await ask('append', { id: 1 });
      await ask('resume');
      return writing;
    }

    if (work === 'pausedTransaction') {
      test("does not rest on another request's scan of another handle", async () => {
        const ask = await sharedTable();
        await interrupted(ask, { id: 0 }, 'load');
        expectSameRows(await ask('scan'), items(0, 2));
      });
    }

    test('rests on its own scan', async () => {
      const ask = await sharedTable();
      await expect(interrupted(ask, { id: 0, reads: true })).rejects.toThrow('CommitConflictError');
      expect(await ask('scan')).toEqual([item(1)]);
    });
  });

  test('go on after one has ended in the middle of its commit', async () => {
    const ask = await sharedTable();
    await ask('abandonCommit', { id: 0 });
    await ask('append', { id: 1 });
    expect(await ask('scan')).toEqual([item(1)]);
  });

  test('go on after one has ended in the middle of a read that they share', async () => {
    const space = newSpace();
    await shared.run({ name: 'write', catalog: D1, space });
    const ask = (work) => shared.share({ name: `${space}.t`, work });
    await ask('load');
    await ask('abandonScan');
    expectSameRows(await ask('scan'), items(2, 1000));
  });
});
