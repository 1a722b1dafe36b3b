// What a Worker's requests do with the catalog and the table handles that they all share.
import { createItems, item } from '../contract/items.js';

const tables = new Map();
/** How far the requests that pause have come, and how far they may go. */
const marks = new Set();

async function reached(mark) {
  while (!marks.has(mark)) await new Promise((resolve) => setTimeout(resolve, 10));
}

async function pause(mark) {
  marks.add(`${mark} paused`);
  await reached(`${mark} resumed`);
}

/** The next request for a file whose name ends so is held, for good. */
let held;

export function withHolds(bucket) {
  const holding = (method) => async (key, argument) => {
    if (held?.method === method && key.endsWith(held.ending)) {
      const { name } = held;
      held = undefined;
      await pause(name);
    }
    return bucket[method](key, argument);
  };
  return new Proxy(bucket, {
    get: (_, name) => (['get', 'put'].includes(name) ? holding(name) : bucket[name].bind(bucket)),
  });
}

const WORK = {
  append: async (table, { id }) => void (await table.append([item(id)])),
  upsert: async (table, { id }) => void (await table.upsert([item(id)], { key: 'id' })),
  scan: async (table) => (await table.refresh()).scan().toArray(),

  /** With `reads`, what it writes rests on a scan of the table. */
  async pausedStream(table, { id, name, reads }) {
    async function* rows() {
      yield item(id + (reads ? await table.scan().count() : 0));
      await pause(name);
    }
    await table.overwrite(rows(), { rowFilter: { id } });
  },

  async pausedTransaction(table, { id, name, reads }) {
    await table.transaction(async (tx) => {
      await tx.append([item(id + (reads ? await table.scan().count() : 0))]);
      await pause(name);
    });
  },

  awaitPause: (_table, { name }) => reached(`${name} paused`),
  resume: (_table, { name }) => void marks.add(`${name} resumed`),

  // These answer while their work is under way, so the runtime drops it.
  async abandonCommit(table, { id, name }) {
    held = { name, method: 'put', ending: '.metadata.json' };
    table.append([item(id)]);
    await reached(`${name} paused`);
  },

  async abandonScan(table, { name }) {
    held = { name, method: 'get', ending: '.avro' };
    table.scan().toArray();
    await reached(`${name} paused`);
  },
};

export async function sharedWork(catalog, call) {
  if (call.work === 'create') return void tables.set(call.name, await createItems(catalog, call.name));
  if (call.work === 'load') return void tables.set(call.name, await catalog.loadTable(call.name));
  return WORK[call.work](tables.get(call.name), call);
}
