import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { FROM_SOURCE } from '../support/source.js';
import { temporaryFolder } from '../support/warehouse.js';

const ROUNDS = process.env.MODE === 'long' ? 1001 : 21;
/** Compiled code would grow for hundreds of rounds, and hide a leak. */
const FLAGS = ['--expose-gc', '--no-opt', '--no-maglev', '--no-sparkplug', '--no-lazy-feedback-allocation'];

test('mixed work leaks no memory, descriptors or workers, and the process ends', {
  timeout: ROUNDS * 3000,
}, async () => {
  const script = fileURLToPath(new URL('soak-run.js', import.meta.url));
  const env = { ...process.env, ICECORE_WORKERS: '1' };
  const run = [script, temporaryFolder(), ROUNDS];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...FROM_SOURCE, ...FLAGS, ...run], { env });
  console.log(`held after 11 rounds and after ${ROUNDS}: ${stdout}`);
  // Node warns here of a file that only the garbage collector closed.
  expect(stderr).toBe('');
  const [warm, end] = JSON.parse(stdout);
  expect(end.heapUsed - warm.heapUsed).toBeLessThan(2 ** 19);
  expect(end.arrayBuffers - warm.arrayBuffers).toBeLessThan(2 ** 20);
  expect(end.descriptors).toBeLessThanOrEqual(warm.descriptors);
  expect(end.started).toBeGreaterThan(0);
  expect(end.workers).toBeLessThanOrEqual(1);
});
