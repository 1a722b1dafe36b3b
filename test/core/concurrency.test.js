import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { AbortError, CommitConflictError, CommitStateUnknownError, schema, t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { reachableFiles } from '../../src/features/maintenance/reachable-files.js';
import { collect } from '../../src/support/concurrency.js';
import { CommitFailedError } from '../../src/support/errors.js';
import { interceptCommits, raceOnce } from '../support/raw-files.js';
import { column, filesIn, newTable } from '../support/warehouse.js';

/** Runs `body` in several processes, each with `table` and its own number `writer`; resolves to what each returns. */
function inProcesses(count, warehouse, body) {
  const program = `
    import { loadCatalog } from 'icecore';
    const table = await (await loadCatalog('test', { warehouse: process.argv[1] })).loadTable('db.t');
    console.log(JSON.stringify((await (${body})(table, Number(process.argv[2]))) ?? null));`;
  const run = (writer) =>
    promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, warehouse, String(writer)]);
  return Promise.all(Array.from({ length: count }, async (_, writer) => JSON.parse((await run(writer)).stdout)));
}

async function expectNoStrayFiles(table) {
  const { state } = handleOf(table);
  const reachable = (await collect(reachableFiles(state, table.snapshots()))).map(({ location }) => location);
  const known = new Set([
    ...reachable,
    table.metadataLocation,
    ...table.metadata.metadataLog.map((entry) => entry.metadataFile),
  ]);
  expect((await collect(state.io.list(table.location()))).filter(({ location }) => !known.has(location))).toEqual([]);
}

describe('many processes', () => {
  test('8 writers with 25 appends each all land', async () => {
    const { table, warehouse } = await newTable({ x: t.int() });
    const acknowledged = await inProcesses(
      8,
      warehouse,
      `async (table, writer) => {
      const ids = [];
      for (let i = 0; i < 25; i++) ids.push(String((await table.append([{ x: writer * 25 + i }])).snapshotId));
      return ids;
    }`,
    );
    await table.refresh();
    expect(await column(table, 'x')).toEqual(Array.from({ length: 200 }, (_, x) => x));
    expect(
      table
        .snapshots()
        .map(({ snapshotId }) => String(snapshotId))
        .sort(),
    ).toEqual(acknowledged.flat().sort());
    const times = table.history().map(({ timestampMs }) => timestampMs);
    expect(times.every((time, i) => i === 0 || time > times[i - 1])).toBe(true);
    expect(filesIn(warehouse).filter((name) => name.includes('snap-'))).toHaveLength(200);
  });

  test('4 writers with 25 increments each count to 100', async () => {
    const { table, warehouse } = await newTable({ id: t.int(), n: t.int() });
    await table.append([{ id: 1, n: 0 }]);
    await inProcesses(
      4,
      warehouse,
      'async (table) => { for (let i = 0; i < 25; i++) await table.update({ id: 1 }, ({ n }) => ({ n: n + 1 })); }',
    );
    expect(await column(await table.refresh(), 'n')).toEqual([100]);
    expect(filesIn(warehouse).filter((name) => name.endsWith('.parquet'))).toHaveLength(101);
  });

  test('a write with an idempotency key commits once, and all get its snapshot', async () => {
    const { table, warehouse } = await newTable({ x: t.int() });
    const ids = await inProcesses(
      4,
      warehouse,
      "async (table) => String((await table.append([{ x: 1 }], { idempotencyKey: 'k' })).snapshotId)",
    );
    expect(new Set(ids).size).toBe(1);
    expect(String((await table.delete('x = 1', { idempotencyKey: 'k' })).snapshot.snapshotId)).toBe(ids[0]);
    expect(await column(table, 'x')).toEqual([1]);
    expect(filesIn(warehouse).filter((name) => name.endsWith('.parquet'))).toHaveLength(1);
  });

  test('files written in several processes are committed once', async () => {
    const { table, warehouse, catalog } = await newTable({ x: t.long() }, { partitionBy: ['x'] });
    const written = await inProcesses(
      2,
      warehouse,
      '(table, writer) => table.writeFiles([{ x: 2n ** 60n + BigInt(writer) }])',
    );
    expect(await table.scan().count()).toBe(0);
    await table.commitFiles(written);
    expect(
      (await table.scan({ rowFilter: { x: 2n ** 60n + 1n } }).planFiles()).map(({ file }) => file.partition),
    ).toEqual([[2n ** 60n + 1n]]);
    await expect(table.commitFiles(written)).rejects.toThrow(/already in db\.t/);
    await expect((await catalog.createTable('db.u', { schema: table.schema() })).commitFiles(written)).rejects.toThrow(
      /another table/,
    );
    expect(await column(table, 'x')).toEqual([2n ** 60n, 2n ** 60n + 1n]);
  });
});

describe('a lost race', () => {
  async function racing(properties = {}) {
    const { table, reload } = await newTable({ x: t.int(), note: t.string().optional() }, { properties });
    await table.append([{ x: 1 }]);
    return { table, rival: await reload() };
  }

  test("keeps the other writer's rows", async () => {
    const { table, rival } = await racing();
    raceOnce(table, () => rival.append([{ x: 2 }]));
    const snapshot = await table.append([{ x: 3 }]);
    expect([await column(table, 'x'), snapshot.sequenceNumber]).toEqual([[1, 2, 3], 3]);
    await expectNoStrayFiles(table);
  });

  test('does not revive a replaced file, nor plan again without a conflict', async () => {
    const { table, rival } = await racing();
    raceOnce(table, () => rival.append([{ x: 2 }]));
    let calls = 0;
    await table.update({ x: 1 }, () => ({ note: `call ${++calls}` }));
    expect([await column(table, 'x'), await column(table, 'note')]).toEqual([
      [1, 2],
      ['call 1', null],
    ]);
  });

  test('does not bring back a row that the other writer deleted', async () => {
    const { table, rival } = await racing();
    raceOnce(table, () => rival.delete({ x: 1 }));
    expect(await table.update({ x: 1 }, { note: 'late' })).toMatchObject({ snapshot: undefined, rowsUpdated: 0 });
    expect(await column(table, 'x')).toEqual([]);
    await expectNoStrayFiles(table);
  });

  test.each([
    ['serializable', []],
    ['snapshot', [1]],
  ])('under %s isolation, a delete leaves %j of a racing append', async (level, left) => {
    const { table, rival } = await racing({ 'write.delete.isolation-level': level });
    raceOnce(table, () => rival.append([{ x: 1 }]));
    await table.delete({ x: 1 });
    expect(await column(table, 'x')).toEqual(left);
  });

  test('plans again if the snapshot that it reads is expired under it', async () => {
    const { table, rival } = await racing();
    const { store } = handleOf(table);
    const load = store.load;
    let loads = 0;
    store.load = async (known) => {
      const state = await load(known);
      if (++loads === 2) {
        await rival.overwrite([{ x: 1 }, { x: 2 }]);
        await rival.maintenance.expireSnapshots({ olderThan: new Date(), retainLast: 1 });
      }
      return state;
    };
    await table.delete({ x: 1 });
    expect([await column(table, 'x'), loads]).toEqual([[2], 3]);
  });

  test('lets two upserts of one new key leave one row', async () => {
    const { table, rival } = await racing();
    raceOnce(table, () => rival.upsert([{ x: 2, note: 'first' }], { key: 'x' }));
    expect(await table.upsert([{ x: 2, note: 'second' }], { key: 'x' })).toMatchObject({
      rowsInserted: 0,
      rowsUpdated: 1,
    });
    expect(await column(table, 'note')).toEqual(['second', null]);
  });

  test('ends in CommitConflictError where the table allows no retry', async () => {
    const { table, rival } = await racing({ 'commit.retry.num-retries': 0 });
    raceOnce(table, () => rival.append([{ x: 2 }]));
    await expect(table.append([{ x: 3 }])).rejects.toThrow(CommitConflictError);
    expect(await column(await table.refresh(), 'x')).toEqual([1, 2]);
    await expectNoStrayFiles(table);
  });

  test("replays a transaction's steps, though its callback runs once", async () => {
    const { table, rival } = await racing();
    raceOnce(table, () => rival.append([{ x: 5 }]));
    let runs = 0;
    const snapshot = await table.transaction(async (tx) => {
      runs++;
      await tx.append([{ x: 6 }, { x: 2 }]);
      await tx.delete('x > 4');
    });
    expect([runs, await column(table, 'x'), snapshot]).toEqual([1, [1, 2], table.currentSnapshot()]);
    await expectNoStrayFiles(table);
  });

  test("never puts a transaction's values in the column that another writer added", async () => {
    const { table, rival } = await racing();
    raceOnce(table, () => rival.updateSchema().addColumn('theirs', t.int().optional()).commit());
    const transaction = table.transaction(async (tx) => {
      await tx.updateSchema().addColumn('ours', t.int().optional()).commit();
      await tx.append([{ x: 2, ours: 7 }]);
    });
    await expect(transaction).rejects.toThrow(CommitConflictError);
    expect(await column(await table.refresh(), 'theirs')).toEqual([null]);
  });

  test('never writes to a new table of the same name', async () => {
    const { table, catalog } = await newTable({ x: t.int() });
    await catalog.dropTable('db.t');
    await catalog.createTable('db.t', { schema: schema({ x: t.int() }) });
    await expect(table.append([{ x: 1 }])).rejects.toThrow(/another table has its name/);
  });
});

describe('a lost answer', () => {
  test.each([CommitStateUnknownError, CommitFailedError])(
    'to a commit that landed (%o) ends in success, once',
    async (Failure) => {
      const { table } = await newTable({ x: t.int() });
      interceptCommits(table, async (change, commit) => {
        await commit(change);
        throw new Failure('lost');
      });
      await table.append([{ x: 1 }]);
      await table.setProperties({ owner: 'sales' });
      expect([await column(table, 'x'), table.snapshots().length, table.properties().owner]).toEqual([[1], 1, 'sales']);
    },
  );

  test('to a commit that lands later deletes nothing', async () => {
    const { table } = await newTable({ x: t.int() });
    let land;
    interceptCommits(table, async (change, commit) => {
      land = () => commit(change);
      throw new CommitStateUnknownError('timed out');
    });
    await expect(table.append([{ x: 1 }])).rejects.toThrow(CommitStateUnknownError);
    await land();
    expect(await column(await table.refresh(), 'x')).toEqual([1]);
  });
});

describe('a write that fails halfway leaves no commit and no file', () => {
  async function* rowsThen(end) {
    for (let x = 0; x < 70_000; x++) yield { x };
    end();
    yield { x: 0 };
  }
  const broken = () => {
    throw new Error('the source broke');
  };
  const controller = new AbortController();

  test.each([
    ['a stream that throws', (table) => table.append(rowsThen(broken)), 'the source broke'],
    [
      'an abort',
      (table) =>
        table.overwrite(
          rowsThen(() => controller.abort()),
          { signal: controller.signal },
        ),
      AbortError,
    ],
    ['duplicate keys', (table) => table.upsert([{ x: 4 }, { x: 4 }], { key: 'x' }), /Rows 0 and 1 .* x = 4/],
    [
      'a transaction that throws',
      (table) => table.transaction((tx) => tx.append([{ x: 1 }]).then(broken)),
      'the source broke',
    ],
    [
      'a swallowed step',
      (table) => table.transaction((tx) => Promise.allSettled([tx.append([{ x: 1 }]), tx.append([{ y: 1 }])])),
      /no column "y"/,
    ],
  ])('%s', async (_, write, error) => {
    const { table, warehouse } = await newTable(
      { x: t.int() },
      { partitionBy: ['bucket(3, x)'], properties: { 'write.target-file-size-bytes': 40_000 } },
    );
    const before = filesIn(warehouse);
    await expect(write(table)).rejects.toThrow(error);
    expect(filesIn(warehouse)).toEqual(before);
  });
});
