// Rounds of mixed work, failures and abandoned scans. Prints what the process holds after a warm-up and at the end.
import { readdirSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { setImmediate as turn } from 'node:timers/promises';
import { loadCatalog } from 'icecore';
import { COLUMNS, MERGE_ON_READ, row } from './operations.js';

const [warehouse, rounds] = [process.argv[2], Number(process.argv[3])];
const workers = new Set();
let started = 0;
process.on('worker', (worker) => {
  started++;
  workers.add(worker.on('exit', () => workers.delete(worker)));
});

async function* failingRows() {
  yield row(1);
  throw new Error('The source failed.');
}

/** Every tenth round uses the worker threads, which only a larger write starts. */
const sizeOf = (round) => (round === 0 ? 100_000 : round % 10 === 0 ? 10_000 : 200);

async function work(round) {
  const catalog = await loadCatalog('test', { warehouse });
  await catalog.createNamespace('db', { ifNotExists: true });
  const table = await catalog.createTable('db.t', {
    schema: COLUMNS,
    formatVersion: 2 + (round % 2),
    properties: round % 3 ? MERGE_ON_READ : {},
  });
  await table.append(Array.from({ length: sizeOf(round) }, (_, id) => row(id, 'same')));
  await table.append(failingRows()).catch(() => {});
  await table.upsert([row(1, 'changed'), row(-1)], { key: 'id' });
  await table.delete({ id: 2 });
  for await (const _ of table.scan()) break;
  await table
    .scan({ signal: AbortSignal.abort() })
    .toArray()
    .catch(() => {});
  await table.changes({ from: table.snapshots()[0].snapshotId, key: 'id' }).toArray();
  await table.maintenance.compact({ rewriteAll: true });
  await table.maintenance.expireSnapshots({ olderThan: new Date(), retainLast: 1 });
  await catalog.dropTable('db.t', { purge: true });
  await catalog.close();
}

async function held() {
  // Buffers that were handed to a worker count here until it collects them, which a heap snapshot makes it do.
  for (const worker of workers) {
    worker.ref();
    await finished((await worker.getHeapSnapshot()).resume());
    worker.unref();
  }
  for (let pass = 0; pass < 3; pass++) {
    globalThis.gc();
    await turn();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const descriptors = process.platform === 'win32' ? 0 : readdirSync('/dev/fd').length;
  return { heapUsed, arrayBuffers, descriptors, workers: workers.size, started };
}

const measures = [];
for (let round = 0; round < rounds; round++) {
  await work(round);
  if (round === 10 || round === rounds - 1) measures.push(await held());
}
console.log(JSON.stringify(measures));
