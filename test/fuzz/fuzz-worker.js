// Runs one target. The seed being tried is kept in shared memory, where it can be read after a hang or a crash.
import { parentPort, workerData } from 'node:worker_threads';
import { IcebergError } from 'icecore';
import { seeded } from '../support/random.js';
import { TARGETS } from './targets.js';

const MOST_BUFFER_BYTES = 256 * 2 ** 20;

const { name, first, count, current } = workerData;
const attempt = await TARGETS[name]();
const result = { accepted: 0, refused: 0, failures: [] };
for (let seed = first; seed < first + count && result.failures.length < 5; seed++) {
  Atomics.store(current, 0, seed);
  const before = process.memoryUsage().external;
  try {
    await attempt(seeded(seed));
    result.accepted++;
  } catch (error) {
    if (error instanceof IcebergError) result.refused++;
    else result.failures.push(`seed ${seed}: ${String(error?.stack).split('\n', 4).join('\n').slice(0, 600)}`);
  }
  const taken = process.memoryUsage().external - before;
  if (taken > MOST_BUFFER_BYTES) result.failures.push(`seed ${seed}: ${taken} bytes were allocated`);
}
parentPort.postMessage(result);
