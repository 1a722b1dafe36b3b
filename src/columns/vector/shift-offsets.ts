import { Kernels } from './kernels.js';

/** So many stay in the processor's cache. Fewer than an eighth do not repay being copied to the kernels. */
const BLOCK = 4096;
/** Its own, as a caller may be using the thread's. */
let kernels: Kernels | undefined;

/** Copies the offsets into `to` from `at` on, each greater by `shift`. */
export function shiftOffsets(from: Int32Array, shift: number, to: Int32Array, at: number): void {
  if (from.length < BLOCK / 8) {
    for (let i = 0; i < from.length; i++) to[at + i] = from[i] + shift;
    return;
  }
  kernels ??= new Kernels();
  for (let start = 0; start < from.length; start += BLOCK) {
    const block = from.subarray(start, start + BLOCK);
    const words = kernels.words(0, block.length);
    words.set(block);
    kernels.run.addToWords(0, block.length * 4, shift);
    to.set(words, at + start);
  }
}
