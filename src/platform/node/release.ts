// V8 marks a thread's whole heap for each 64 MB of buffers that the thread gains. Bulk work avoids that by handing its
// buffers on, or by freeing them here as soon as they are spent.
import type { MessagePort } from 'node:worker_threads';
import { transferable } from '../shared/transferable.js';

let nowhere: MessagePort | undefined;

/** Frees the whole buffers behind the views, which nothing else may hold. They are empty afterwards. */
export function release(views: readonly ArrayBufferView[]): void {
  const buffers = transferable(views);
  if (buffers.length === 0) return;
  if (!nowhere) {
    // A closed port still takes what is transferred, and drops it.
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  nowhere.postMessage(undefined, buffers);
}
