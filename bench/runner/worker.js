// The process of one JavaScript side. python/side.py is its counterpart.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeCatalogs } from '../support/tables.js';

/** The collector frees the last repeat's memory on other threads, which is no part of this one. */
const SETTLE_MS = 100;

const [url, key] = process.argv.slice(2);
const side = (await import(url)).default.sides[key];
const deferred = [];

/** On Linux, `maxRSS` starts at the size of the parent process. */
function peakBytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024;
}

const steps = {
  async build(context) {
    await side.build?.(context);
  },
  async repeat(context) {
    const sample = {};
    async function time(action) {
      globalThis.gc();
      await sleep(SETTLE_MS);
      const began = performance.now();
      const result = await action();
      sample.milliseconds = performance.now() - began;
      sample.peakBytes = peakBytes();
      return result;
    }
    const note = (text) => Object.assign(sample, { note: text });
    const weigh = (bytes) => Object.assign(sample, { bytes });
    const defer = (action) => deferred.push(action);
    const evidence = await side.repeat({ ...context, time, note, weigh, defer });
    return { ...sample, evidence };
  },
  async close() {
    for (const action of deferred.reverse()) await action();
  },
};

process.on('message', async ({ step, context }) => {
  try {
    process.send({ value: await steps[step](context).finally(closeCatalogs) });
  } catch (error) {
    process.send({ error: error.stack ?? String(error) });
  }
});
process.on('disconnect', () => process.exit());
process.send({});
