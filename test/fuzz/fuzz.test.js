import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { FROM_SOURCE } from '../support/source.js';

const INPUTS = {
  filters: 1000,
  sql: 1000,
  metadata: 400,
  avro: 400,
  parquet: 600,
  puffin: 3000,
  variant: 5000,
  csv: 100,
};
const SCALE = Number(process.env.FUZZ_SCALE ?? (process.env.MODE === 'long' ? 50 : 1));
const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 1);
const HANG_MS = 20_000;

function fuzz(name, count) {
  const current = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(new URL('fuzz-worker.js', import.meta.url), {
    workerData: { name, first: FIRST_SEED, count, current },
    resourceLimits: { maxOldGenerationSizeMb: 256, stackSizeMb: 1 },
    execArgv: FROM_SOURCE,
  });
  let watchdog;
  return new Promise((resolve, reject) => {
    let last = -1;
    watchdog = setInterval(() => {
      if (current[0] === last) reject(new Error(`seed ${last} hangs`));
      last = current[0];
    }, HANG_MS);
    worker.on('message', resolve).on('error', (cause) => reject(new Error(`seed ${current[0]} crashes`, { cause })));
  }).finally(() => {
    clearInterval(watchdog);
    return worker.terminate();
  });
}

test.each(Object.keys(INPUTS))(
  'damaged %s: read, or refused with a typed error',
  { timeout: 120_000 * SCALE },
  async (name) => {
    const { accepted, refused, failures } = await fuzz(name, INPUTS[name] * SCALE);
    console.log(`${name}: ${accepted + refused} inputs, ${refused} refused`);
    expect(failures).toEqual([]);
    // Otherwise the inputs are too broken, or too whole, to test the parser.
    expect(Math.min(accepted, refused)).toBeGreaterThan(0);
  },
);
