import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const PAUSE_MS = 2;

/**
 * Asks an isolate's inspector for its memory again and again while `work` runs. Gives the work's `result`, the number of
 * `samples`, and the `heap` and `buffers` of the largest, in bytes. Garbage counts, and no collection is forced.
 */
export async function watchIsolate(inspectorUrl, work) {
  const socket = new WebSocket(inspectorUrl, { headers: { origin: 'http://localhost' } });
  const failed = Promise.race([once(socket, 'close'), once(socket, 'error')]).then(() => {
    throw new Error('The inspector closed its connection.');
  });
  const answers = new Map();
  socket.addEventListener('message', ({ data }) => {
    const { id, result } = JSON.parse(data);
    answers.get(id)?.(result);
  });
  function heapUsage(id) {
    socket.send(JSON.stringify({ id, method: 'Runtime.getHeapUsage' }));
    return Promise.race([new Promise((resolve) => answers.set(id, resolve)), failed]);
  }
  await Promise.race([once(socket, 'open'), failed]);

  let isWorking = true;
  async function watch() {
    let peak = { heap: 0, buffers: 0 };
    let samples = 0;
    while (isWorking) {
      const { usedSize, embedderHeapUsedSize, backingStorageSize: buffers } = await heapUsage(++samples);
      const heap = usedSize + embedderHeapUsedSize;
      if (Number.isNaN(heap + buffers)) throw new Error('The inspector does not report array buffers.');
      if (heap + buffers > peak.heap + peak.buffers) peak = { heap, buffers };
      await sleep(PAUSE_MS);
    }
    return { ...peak, samples };
  }
  const working = work().finally(() => {
    isWorking = false;
  });
  const [result, peak] = await Promise.all([working, watch()]).finally(() => socket.close());
  return { result, ...peak };
}
