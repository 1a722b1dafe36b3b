import { loadCatalog, schema, t, UnsupportedFeatureError } from 'icecore';
import { openStream } from 'icecore/stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { filesHolding } from '../maintenance/support.js';
import { column, newCatalog } from '../support/warehouse.js';

// Nothing is compressed, so that a search of the bytes finds every copy. Companions get it from the catalog.
const PLAIN = {
  'table-default.write.parquet.compression-codec': 'uncompressed',
  'table-default.write.avro.compression-codec': 'uncompressed',
};
const at = (second) => new Date(Date.UTC(2026, 7, 3, 0, 0, second)).toISOString();
const upsert = (id, email, second) => ({ op: 'upsert', row: { id, email, changed_at: at(second) } });

async function mirror(options) {
  const { warehouse } = await newCatalog();
  const open = async () => {
    const catalog = await loadCatalog('test', { warehouse, ...PLAIN });
    onTestFinished(() => catalog.close());
    return catalog;
  };
  const stream = await openStream(await open(), 'db.people', {
    id: 'cdc',
    key: 'id',
    sequenceBy: 'changed_at',
    history: true,
    ...options,
  });
  const commit = async (...changes) => {
    await stream.apply(changes);
    await stream.flush();
  };
  return { warehouse, catalog: await open(), stream, commit };
}

test.each([2, 3])(
  'a row goes from a v%i mirror, its versions, marks and rejects, and the stream goes on',
  async (formatVersion) => {
    const { warehouse, catalog, stream, commit } = await mirror({ formatVersion });
    await commit(upsert('zz-ann', 'zz-old@example.com', 1), upsert('bob', 'bob@example.com', 1));
    await commit(upsert('zz-ann', 'zz-new@example.com', 2), { op: 'upsert', row: { id: 'zz-ann', changed_at: at(3) } });
    await stream.writeJson(Buffer.from('{"id":"zz-ann","email":\n{"id":"bob","email":\n'));
    await stream.writeJson(Buffer.from('{"id":"zz-ann","town":"Köln"}', 'latin1'));
    await stream.flush();

    const table = await catalog.loadTable('db.people');
    const report = await table.maintenance.erase({ email: 'zz-new@example.com' });
    expect(report).toMatchObject({ remaining: [], rowsDeleted: 1 });
    expect(report.companions.map(({ table }) => table)).toEqual(
      ['rejects', 'marks', 'versions'].map((role) => `db.people_${role}`),
    );
    expect(filesHolding(warehouse, 'zz-')).toEqual([]);

    await commit(upsert('bob', 'bob@example.org', 4), upsert('cy', 'cy@example.com', 4));
    await stream.close();
    const read = async (name, field) => column(await catalog.loadTable(`db.${name}`), field);
    expect(await read('people', 'email')).toEqual(['bob@example.org', 'cy@example.com']);
    expect(await read('people_versions', 'email')).toEqual(['bob@example.com', 'bob@example.org', 'cy@example.com']);
    expect(await read('people_rejects', 'text')).toEqual(['{"id":"bob","email":']);
  },
);

test('an erasure beside a stream that compacts and expires leaves no trace, and loses nothing else', async () => {
  const failures = [];
  const { warehouse, catalog, stream, commit } = await mirror({
    properties: { 'icecore.stream-max-snapshots': 3 },
    onEvent: (event) => event.type === 'retry' && failures.push(event.error),
  });
  let second = 0;
  const step = () => commit(upsert(`key-${++second % 7}`, `mail-${second}`, second));
  await commit(upsert('zz-ann', 'zz-ann@example.com', 0), upsert('key-0', 'mail-0', 0));
  // Enough for the file with the row to be replaced and to expire, so that it waits to be deleted.
  while (second < 40) await step();

  let isErasing = true;
  const erasing = (await catalog.loadTable('db.people')).maintenance.erase({ id: 'zz-ann' }).finally(() => {
    isErasing = false;
  });
  while (isErasing && second < 100) await step();
  expect(await erasing).toMatchObject({ remaining: [], rowsDeleted: 1 });
  await step();
  await stream.close();

  expect(failures).toEqual([]);
  expect(filesHolding(warehouse, 'zz-')).toEqual([]);
  const [table, versions] = [await catalog.loadTable('db.people'), await catalog.loadTable('db.people_versions')];
  const mails = Array.from({ length: second + 1 }, (_, index) => `mail-${index}`);
  expect(await column(table, 'email')).toEqual(mails.slice(-7).sort());
  expect(await column(versions, 'email')).toEqual(mails.toSorted());
  for (const each of [table, versions]) expect((await each.verify({ deep: true })).problems).toEqual([]);
});

test.each([
  ['lands', 'mail-1', /^$/],
  ['lands with a matching row', 'zz-ann@example.com', /^$/],
  ['hangs', 'zz-ann@example.com', /was kept: .* a commit that this catalog lacks/],
])('an erasure meets the files of a commit that then %s', async (fate, email, remaining) => {
  const { catalog, warehouse } = await newCatalog();
  const stream = await openStream(catalog, 'db.people', { id: 'cdc', key: 'id' });
  await stream.apply([upsert('bob', 'mail-0', 0)]);
  await stream.flush();

  // The stream's next commit has written all its files, and waits to move the pointer.
  const { tables } = backendOf(catalog).home;
  const swap = tables.swap.bind(tables);
  const release = await new Promise((resolve) => {
    vi.spyOn(tables, 'swap').mockImplementationOnce((swaps) => new Promise(resolve).then(() => swap(swaps)));
    stream.apply([upsert('ann', email, 1)]).then(() => stream.flush());
  });

  const other = await loadCatalog('test', { warehouse });
  onTestFinished(() => other.close());
  const { io } = backendOf(other);
  const list = io.list.bind(io);
  let looks = 0;
  vi.spyOn(io, 'list').mockImplementation(async function* (folder) {
    if (folder.endsWith('/people') && ++looks === 2 && fate !== 'hangs') {
      release();
      await stream.flush();
    }
    yield* list(folder);
  });
  const report = await (await other.loadTable('db.people')).maintenance.erase({ email: 'zz-ann@example.com' });
  expect(looks).toBeGreaterThan(1);
  expect(report.remaining.join('\n')).toMatch(remaining);
  expect(report.rowsDeleted).toBe(fate === 'lands with a matching row' ? 1 : 0);
  if (report.ok) expect(await column(await other.loadTable('db.people'), 'email')).not.toContain('zz-ann@example.com');
  release();
  await stream.close();
});

test('an erasure reports a file that was there before it, and that a commit takes up while it waits', async () => {
  const { catalog, warehouse } = await newCatalog();
  await catalog.createTable('db.people', { schema: schema({ email: t.string() }) });
  const row = { email: 'zz-ann@example.com' };
  const open = async () => {
    const own = await loadCatalog('test', { warehouse });
    onTestFinished(() => own.close());
    return { table: await own.loadTable('db.people'), ...backendOf(own).home };
  };
  const [first, second, eraser] = [await open(), await open(), await open()];
  /** Resolves, once the call is made, to what lets it go on or fail. */
  const hold = (owner, name) =>
    new Promise((held) => {
      const original = owner[name].bind(owner);
      vi.spyOn(owner, name).mockImplementationOnce((...given) =>
        new Promise((go, fail) => held({ go, fail })).then(() => original(...given)),
      );
    });

  const firstSwap = hold(first.tables, 'swap');
  const failing = first.table.append([row]).catch(() => {});
  // The second has written its data file, and waits to load the table for its commit.
  let secondLoad;
  const landing = second.table.append([row], { onProgress: () => (secondLoad ??= hold(second.tables, 'get')) });
  const secondSwap = hold(second.tables, 'swap');
  await vi.waitUntil(() => secondLoad !== undefined);
  await Promise.all([firstSwap, secondLoad]);

  const list = eraser.io.list.bind(eraser.io);
  let looks = 0;
  vi.spyOn(eraser.io, 'list').mockImplementation(async function* (folder) {
    if (folder.endsWith('/people') && ++looks === 2) {
      (await firstSwap).fail(new Error('killed'));
      (await secondLoad).go();
      await Promise.all([failing, secondSwap]);
    }
    yield* list(folder);
  });
  const { ok, remaining } = await eraser.table.maintenance.erase(row);
  expect({ ok, remaining }).toEqual({ ok: false, remaining: [expect.stringMatching(/\.parquet was kept: .* lacks/)] });
  (await secondSwap).go();
  await landing;
});

test("a stream's upkeep keeps what a consumer has yet to read", async () => {
  const { catalog, stream, commit } = await mirror({
    history: false,
    properties: { 'icecore.stream-max-snapshots': 2 },
  });
  await commit(upsert('a', 'mail-0', 0));
  const table = await catalog.loadTable('db.people');
  const commits = table.follow({ consumer: 'billing', key: 'id' });
  await (await commits.next()).value.acknowledge();
  for (let second = 1; second <= 40; second++) await commit(upsert('a', `mail-${second}`, second));
  await stream.close();
  const seen = [];
  for await (const { changes } of commits) {
    seen.push(
      ...(await changes.toArray()).filter((row) => row._change_type === 'UPDATE_AFTER').map((row) => row.email),
    );
    if (seen.length === 40) break;
  }
  expect(seen).toEqual(Array.from({ length: 40 }, (_, index) => `mail-${index + 1}`));
});

test.each(['before', 'during'])(
  'a commit that only the versions got %s an erasure is first taken back',
  async (when) => {
    const { catalog, warehouse } = await newCatalog();
    const backend = backendOf(catalog);
    const commitTables = backend.commitTables.bind(backend);
    let isCut = false;
    backend.commitTables = async (changes) => {
      if (changes.length > 1) throw new UnsupportedFeatureError('One table at a time.');
      if (isCut && changes[0].table.name === 'people') throw new Error('killed');
      return commitTables(changes);
    };
    const open = () => openStream(catalog, 'db.people', { id: 'cdc', key: 'id', history: true });
    const stream = await open();
    await stream.apply([upsert('ann', 'ann@example.com', 1), upsert('bob', 'bob@example.com', 1)]);
    await stream.flush();
    async function cut() {
      isCut = true;
      await stream.apply([upsert('bob', 'bob@example.org', 2)]);
      await expect(stream.close()).rejects.toThrow('killed');
      isCut = false;
    }

    const eraser = await loadCatalog('test', { warehouse });
    onTestFinished(() => eraser.close());
    const { maintenance } = await eraser.loadTable('db.people');
    if (when === 'before') await cut();
    else {
      const other = backendOf(eraser);
      const send = other.commitTables.bind(other);
      vi.spyOn(other, 'commitTables').mockImplementationOnce((changes) => cut().then(() => send(changes)));
    }
    await expect(maintenance.erase({ id: 'ann' })).rejects.toThrow('Open the stream');
    await (await open()).close();
    expect(await maintenance.erase({ id: 'ann' })).toMatchObject({ ok: true, rowsDeleted: 1 });
    const resumed = await open();
    await resumed.apply([upsert('bob', 'bob@example.org', 2)]);
    await resumed.close();
    expect(await column(await catalog.loadTable('db.people_versions'), 'email')).toEqual([
      'bob@example.com',
      'bob@example.org',
    ]);
  },
);
