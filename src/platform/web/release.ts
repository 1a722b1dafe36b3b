import { transferable } from '../shared/transferable.js';

/** Frees the whole buffers behind the views, which nothing else may hold. Older browsers leave them to the collector. */
export function release(views: readonly ArrayBufferView[]): void {
  for (const buffer of transferable(views)) buffer.transfer?.(0);
}
