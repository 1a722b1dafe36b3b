import { setTimeout as sleep } from 'node:timers/promises';
import { withInspector } from './inspector.js';

const PAUSE_MS = 2;

/**
 * Asks an isolate for its memory again and again while `work` runs. Gives the work's `result`, the number of `samples`,
 * and the `heap` and `buffers` of the largest, in bytes. Garbage counts, and no collection is forced.
 */
export function watchIsolate(inspectorUrl, work) {
  return withInspector(inspectorUrl, async (send) => {
    let isWorking = true;
    const working = work().finally(() => {
      isWorking = false;
    });
    const [result, peak] = await Promise.all([working, peakWhile(() => isWorking, send)]);
    return { result, ...peak };
  });
}

async function peakWhile(isWorking, send) {
  let peak = { heap: 0, buffers: 0 };
  let samples = 0;
  for (; isWorking(); samples++) {
    const { usedSize, embedderHeapUsedSize, backingStorageSize: buffers } = await send('Runtime.getHeapUsage');
    const heap = usedSize + embedderHeapUsedSize;
    if (Number.isNaN(heap + buffers)) throw new Error('The inspector does not report array buffers.');
    if (heap + buffers > peak.heap + peak.buffers) peak = { heap, buffers };
    await sleep(PAUSE_MS);
  }
  return { ...peak, samples };
}
