import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../support/errors.js';
import type { TaskRunner } from '../shared/thread-task.js';
import { transferable } from '../shared/transferable.js';
import { release } from './release.js';

interface Request {
  readonly id: number;
  readonly name: string;
  readonly input: unknown;
  /** The result is to wait on a port until the caller takes it in. */
  readonly isDeferred: boolean;
}

/** With neither a result nor an error, the result is on the worker's own port. */
export type Reply =
  'ready' | { readonly id: number; readonly result?: unknown; readonly error?: { name: string; message: string } };

function reply(message: Reply, moved: readonly ArrayBufferView[] = []): void {
  parentPort?.postMessage(message, transferable(moved));
}

/** The worker's side of threads.ts. */
export function serveTasks(runners: Readonly<Record<string, TaskRunner>>): void {
  parentPort?.on('message', async ({ id, name, input, isDeferred }: Request) => {
    try {
      const { result, moved, spent } = await runners[name](input as never);
      if (isDeferred) {
        (workerData as MessagePort).postMessage(result, transferable(moved));
        reply({ id });
      } else reply({ id, result }, moved);
      release(spent);
    } catch (error) {
      reply({ id, error: { name: (error as Error).name, message: messageOf(error) } });
    }
  });
  reply('ready');
}
