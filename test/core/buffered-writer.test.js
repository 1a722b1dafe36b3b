import { setImmediate as nextTurn } from 'node:timers/promises';
import { InvalidDataError, t } from 'icecore';
import { expect, test } from 'vitest';
import { interceptCommits } from '../support/raw-files.js';
import { column, newTable } from '../support/warehouse.js';

test('it commits by size, keeps the order, and tells each row its snapshot', async () => {
  const { table } = await newTable({ x: t.int() });
  const writer = table.bufferedWriter({ maxRows: 600, maxDelayMs: 60_000 });
  const receipts = await Promise.all(Array.from({ length: 1300 }, (_, x) => writer.write({ x })));
  await writer.close();
  expect(table.snapshots().map(({ summary }) => summary['added-records'])).toEqual(['600', '600', '100']);
  expect((await table.scan().toArray()).map(({ x }) => x)).toEqual(receipts.map((_, x) => x));
  expect(await receipts[600].durable).toBe(table.snapshots()[1]);
  await expect(writer.write({ x: 1 })).rejects.toThrow(/closed/);
});

test('it commits by time, and a bad row harms no other', async () => {
  const { table } = await newTable({ x: t.int() });
  const writer = table.bufferedWriter({ maxDelayMs: 5 });
  const { durable } = await writer.write([{ x: 1 }, { x: 2 }]);
  await expect(writer.write({ x: 'three' })).rejects.toThrow(InvalidDataError);
  await durable;
  expect(await column(table, 'x')).toEqual([1, 2]);
});

test('it holds writers back while a commit is slow, and fails for good once one fails', async () => {
  const { table } = await newTable({ x: t.int() });
  let fail;
  const isStuck = new Promise((resolve) => {
    interceptCommits(
      table,
      () =>
        new Promise((_, reject) => {
          fail = reject;
          resolve();
        }),
    );
  });
  const writer = table.bufferedWriter({ maxRows: 1 });
  const [first, second] = [await writer.write({ x: 1 }), await writer.write({ x: 2 })];
  const third = writer.write({ x: 3 });
  await isStuck;
  expect(await Promise.race([third, nextTurn('waiting')])).toBe('waiting');
  fail(new Error('the catalog is down'));
  const outcomes = await Promise.allSettled([first.durable, second.durable, third, writer.close()]);
  expect(outcomes.map(({ reason }) => reason?.message)).toEqual(Array(4).fill('the catalog is down'));
});

test.for(['append', 'overwrite', 'overwritePartitions', 'upsert'])(
  '%s writes the rows of an array that is emptied right after the call',
  async (call) => {
    const { table } = await newTable({ id: t.int() }, { identifierFields: ['id'], partitionBy: ['id'] });
    const buffer = [{ id: 1 }, { id: 2 }];
    const writing = table[call](buffer);
    buffer.length = 0;
    await writing;
    expect(await column(table, 'id')).toEqual([1, 2]);
  },
);
