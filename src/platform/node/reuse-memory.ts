import { allocate } from './bytes.js';
import { release } from './release.js';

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
