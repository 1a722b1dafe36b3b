// V8 marks a thread's whole heap for each 64 MB of buffers that the thread gains. Bulk work avoids that by handing its
// buffers on, or by freeing them here as soon as they are spent.
import type { MessagePort } from 'node:worker_threads';
import { transferable } from '../shared/transferable.js';
import { allocate } from './bytes.js';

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

/** Just under the largest block that glibc's allocator learns from. */
const LARGE_BLOCK = 2 ** 25 - 2 ** 16;
let isReused = false;

/**
 * Fresh pages are a third of a large result's time. Once a block has been freed, glibc keeps twice its size of freed
 * memory in each thread's arena, for the next result. The block is never touched, so it costs nothing with any allocator.
 */
export function reuseFreedMemory(): void {
  if (!isReused) release([allocate(LARGE_BLOCK)]);
  isReused = true;
}
