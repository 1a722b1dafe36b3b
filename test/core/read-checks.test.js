import { PassThrough, Readable } from 'node:stream';
import { CommitConflictError, loadCatalog, schema, t } from 'icecore';
import { serve } from 'icecore/server';
import { sql } from 'icecore/sql';
import { describe, expect, onTestFinished, test } from 'vitest';
import { raceOnce } from '../support/raw-files.js';
import { column, newCatalog, newTable } from '../support/warehouse.js';

async function counters(options) {
  const made = await newTable({ id: t.int(), n: t.int() }, { identifierFields: ['id'], ...options });
  await made.table.append([1, 2].map((id) => ({ id, n: 0 })));
  return { ...made, rival: await made.reload() };
}

const SOURCES = {
  'a scan': (table) => table.scan(),
  'its batches': (table) => table.scan().batches(),
  'its Arrow table': (table) => table.scan().toArrow(),
  'a generator over it': (table) =>
    (async function* (scan) {
      for await (const row of scan) yield { ...row, n: row.n + 1 };
    })(table.scan()),
  'a slice of it': async (table) => (await table.scan().toArrow()).slice(1),
  'an empty Arrow table': (table) => table.scan({ rowFilter: { n: 7 } }).toArrow(),
  'an iterator that has begun': async (table) => {
    const rows = table.scan()[Symbol.asyncIterator]();
    await rows.next();
    return rows;
  },
  'its appends': (table) => table.incrementalScan(),
  'its versions': (table) => sql("SELECT id, n FROM versions('t') WHERE is_current", { tables: { t: table } }),
  'a query': (table) => sql('SELECT DISTINCT * FROM t', { tables: { t: table } }),
  "a query's batches": async (table) => (await sql('FROM s', { tables: { s: table.scan() } })).batches(),
  "a query's Arrow table": async (table) => (await sql('FROM t', { tables: { t: table } })).toArrow(),
};

describe('a write whose source reads its own table', () => {
  describe.each(['overwrite', 'overwritePartitions', 'upsert', 'merge'])('%s', (call) => {
    test.each(Object.keys(SOURCES))('from %s conflicts with a change to those rows', async (source) => {
      const { table, rival } = await counters({ partitionBy: ['bucket(1, id)'] });
      const data = await SOURCES[source](table);
      await rival.update({ id: 2 }, { n: 7 });
      await expect(table[call](data)).rejects.toThrow(CommitConflictError);
      expect(await column(await rival.refresh(), 'n')).toEqual([0, 7]);
    });
  });

  test('conflicts through a pipe that has begun to flow', async () => {
    const { table, rival } = await counters();
    await rival.append([{ id: 3, n: 0 }]);
    const writing = table.overwrite(Readable.from(table.scan()).pipe(new PassThrough({ objectMode: true })));
    await expect(writing).rejects.toThrow(CommitConflictError);
  });

  test('conflicts with columns that have swapped their names', async () => {
    const { table, rival } = await counters();
    await rival.updateSchema().renameColumn('n', 'old').addColumn('n', t.int().optional()).commit();
    await expect(table.upsert(table.scan())).rejects.toThrow(CommitConflictError);
  });

  test('conflicts with a commit that wins the race', async () => {
    const { table, rival } = await counters();
    raceOnce(table, () => rival.append([{ id: 3, n: 0 }]));
    await expect(table.overwrite(table.scan())).rejects.toThrow(CommitConflictError);
    expect(await column(await rival.refresh(), 'id')).toEqual([1, 2, 3]);
  });

  test('conflicts with a column that was added and filled', async () => {
    const { table, rival } = await counters();
    await rival.updateSchema().addColumn('note', t.string().optional()).commit();
    await rival.update({ id: 1 }, { note: 'keep' });
    await expect(table.overwrite(table.scan())).rejects.toThrow(CommitConflictError);
  });

  test('does not conflict with a compaction, or with other rows of the same file', async () => {
    const { table, rival } = await counters();
    await table.append([{ id: 3, n: 0 }]);
    const scan = table.scan({ rowFilter: 'id <> 2' });
    await rival.maintenance.compact();
    await rival.update({ id: 2 }, { n: 7 });
    await table.overwrite(scan, { rowFilter: 'id <> 2' });
    expect(await column(table, 'n')).toEqual([0, 0, 7]);
  });

  test('is a restore if the scan is pinned', async () => {
    const { table, rival } = await counters();
    await table.manageSnapshots().createTag('good').commit();
    for (const pin of [{ snapshotId: table.currentSnapshot().snapshotId }, { asOf: new Date() }, { ref: 'good' }]) {
      await rival.append([{ id: 3, n: 0 }]);
      await table.overwrite(table.scan(pin));
      expect(await column(table, 'id')).toEqual([1, 2]);
    }
  });

  test('is never refused if it appends', async () => {
    const { table, rival } = await counters();
    const scan = table.scan();
    await rival.delete({ id: 1 });
    await table.append(scan);
    expect(await column(table, 'id')).toEqual([1, 2, 2]);
  });
});

describe('a transaction', () => {
  test.each(['copy-on-write', 'merge-on-read'])('scans its own steps, with %s', async (mode) => {
    const { table, rival } = await counters({ properties: { 'write.update.mode': mode } });
    await table.transaction(async (tx) => {
      await tx.update({ id: 1 }, { n: 5 });
      await tx.append([{ id: 3, n: 3 }]);
      expect(await column(tx, 'n', { rowFilter: 'id <> 2' })).toEqual([3, 5]);
      // The update is planned again, and gives the rows that were read.
      await rival.update({ id: 2 }, { n: 7 });
    });
    expect(await column(table, 'n')).toEqual([3, 5, 7]);
  });

  const READS = {
    'its scan': (tx) => tx.scan().toArray(),
    'its count': (tx) => tx.scan({ rowFilter: { n: 0 } }).count(),
    "its handle's scan": (_, table) => table.scan({ selectedFields: ['n'] }).toArray(),
    'its versions': (_, table) => table.versions().toArray(),
    'a query': async (_, __, catalog) => (await sql('SELECT sum(n) FROM db.t', { catalog })).toArray(),
    "a step's count": async (tx) => (await tx.delete({ n: 0 })).rowsDeleted,
    "a step's snapshot": async (tx) => (await tx.delete({ n: 7 })).snapshot,
  };

  test.each(Object.keys(READS))('conflicts if %s would differ', async (name) => {
    const { table, rival, catalog } = await counters();
    const running = table.transaction(async (tx) => {
      await READS[name](tx, table, catalog);
      await rival.update({ id: 2 }, { n: 7 });
      await tx.append([{ id: 3, n: 3 }]);
    });
    await expect(running).rejects.toThrow(CommitConflictError);
    expect(await column(await rival.refresh(), 'n')).toEqual([0, 7]);
  });

  test('commits if only other columns, or counts that it did not look at, would differ', async () => {
    const { table, rival } = await counters();
    let result;
    await table.transaction(async (tx) => {
      await tx.scan({ selectedFields: ['id'] }).toArray();
      result = await tx.delete({ n: 0 });
      await rival.update({ id: 2 }, { n: 7 });
    });
    expect(structuredClone(result).rowsDeleted).toBe(1);
    expect(await column(table, 'id')).toEqual([2]);
  });

  test('does not rest on what other work reads through its handle meanwhile', async () => {
    const { table, rival } = await counters();
    let resume;
    const paused = new Promise((resolve) => {
      resume = resolve;
    });
    let running;
    await new Promise((started) => {
      running = table.transaction((tx) => tx.append([{ id: 3, n: 3 }]).then(() => started() ?? paused));
    });
    await table.scan().toArray();
    await rival.delete({ id: 1 });
    resume();
    await running;
    expect(await column(table, 'id')).toEqual([2, 3]);
  });

  test('with retry, loses no increment', async () => {
    const { table, reload } = await counters();
    const increment = async (tx) => {
      const [{ n }] = await tx.scan({ rowFilter: { id: 1 } }).toArray();
      await tx.upsert([{ id: 1, n: n + 1 }]);
    };
    await Promise.all(Array.from({ length: 8 }, async () => (await reload()).transaction(increment, { retry: true })));
    expect(await column(await table.refresh(), 'n')).toEqual([0, 8]);
  });

  test.each(['sql', 'rest'])('on two tables of a %s catalog allows no write skew', async (type) => {
    const { catalog: direct, warehouse } = await newCatalog();
    const server = await serve(direct, { port: 0 });
    onTestFinished(() => server.close());
    const open = () => loadCatalog('test', type === 'rest' ? { uri: server.url, token: server.token } : { warehouse });
    for (const name of ['db.a', 'db.b']) await direct.createTable(name, { schema: schema({ id: t.int() }) });
    const claim = async (names) => {
      const catalog = await open();
      onTestFinished(() => catalog.close());
      const tables = await Promise.all(names.map((name) => catalog.loadTable(name)));
      const ifOtherIsEmpty = async ([own, other]) => (await other.scan().count()) === 0 && own.append([{ id: 1 }]);
      await catalog.transaction(tables, ifOtherIsEmpty, { retry: true });
    };
    await Promise.all([claim(['db.a', 'db.b']), claim(['db.b', 'db.a'])]);
    const counts = await Promise.all(
      ['db.a', 'db.b'].map(async (name) => (await direct.loadTable(name)).scan().count()),
    );
    expect(counts.sort()).toEqual([0, 1]);
  });
});
