// Streamed reads and writes of any length, from one small file of orders.
import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { arrowFile, pyicebergTable } from './inputs.js';
import { newTable, registered } from './tables.js';

/** Appends `copies` times 2M rows in one commit, by repeating the batches, which hold a tenth of that. */
export async function appendCopies(table, batches, copies) {
  await table.append(
    (function* () {
      for (let copy = 0; copy < copies * 10; copy++) yield* batches;
    })(),
  );
}

export async function newTableAndBatches({ input, folder }, options) {
  const source = await registered(folder, input.metadata);
  return { table: await newTable(folder, source.schema(), options), batches: (await source.scan().toArrow()).batches };
}

/** Times the work, and notes the longest stall of the event loop during it. */
export async function timeWithStalls({ time, note }, work) {
  const delays = monitorEventLoopDelay({ resolution: 2 });
  delays.enable();
  const result = await time(work);
  delays.disable();
  note(`longest stall ${Math.round(delays.max / 1e6)} ms`);
  return result;
}

/** A workload of 20M rows against 2M. `side(copies)` makes a side whose evidence is `[copies, rows]`. */
export function growth(title, side) {
  return {
    title: `${title}: 20M rows, against a tenth of them`,
    baseline: 'tenth',
    atMost: 11,
    maxMegabytes: 512,
    repeats: 3,
    prepare: async ({ size }) => ({
      ...(await pyicebergTable(await arrowFile('orders', size(200_000)))),
      rows: size(2_000_000),
    }),
    sides: { icecore: side(10), tenth: side(1) },
    check: ([copies, rows], input) => assert.equal(rows, copies * input.rows),
  };
}

export const appending = (options) => (copies) => ({
  async repeat(context) {
    const { table, batches } = await newTableAndBatches(context, options);
    await timeWithStalls(context, () => appendCopies(table, batches, copies));
    return [copies, await table.scan({ rowFilter: 'quantity != 100' }).count()];
  },
});
