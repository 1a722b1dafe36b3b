import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../../support/errors.js';
import { release, transferable } from '../../../support/release.js';
import { type Reply, type Request, TASKS } from './tasks.js';

function reply(message: Reply, moved: readonly ArrayBufferView[] = []): void {
  parentPort?.postMessage(message, transferable(moved));
}

parentPort?.on('message', async ({ id, name, input }: Request) => {
  try {
    const { result, moved, spent } = await TASKS[name](input as never);
    if (name === 'decode') {
      (workerData as MessagePort).postMessage(result, transferable(moved));
      reply({ id });
    } else reply({ id, result }, moved);
    release(spent);
  } catch (error) {
    reply({ id, error: { name: (error as Error).name, message: messageOf(error) } });
  }
});
reply('ready');
