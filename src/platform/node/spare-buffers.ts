// V8 marks its whole heap whenever a thread's buffers have grown by some 16 MB. The many that a partitioned write fills
// and empties are therefore used again, also by the next write.
import { allocate } from './bytes.js';
import { MEMORY } from './memory.js';
import { release } from './release.js';

const LEAST_BYTES = 4096;
const ROUND_MS = 30_000;

/** By size. The size that has not come back for the longest is first. */
const spares = new Map<number, ArrayBufferLike[]>();
const lent = new WeakSet<ArrayBufferLike>();
let spareBytes = 0;
/** The least that `spareBytes` has been in this round: what nobody has needed. */
let unusedBytes = 0;
let round: NodeJS.Timeout | undefined;

/** Uninitialised bytes, at the start of a buffer that may be up to a quarter longer. */
export function borrow(length: number): Uint8Array {
  if (length < LEAST_BYTES) return allocate(length);
  const step = 2 ** (29 - Math.clz32(length));
  const size = Math.ceil(length / step) * step;
  const spare = spares.get(size)?.pop();
  // Spares of other sizes make way, if there are more than the row groups in flight give back.
  if (spare) spareBytes -= size;
  else keepAtMost(Math.max(spareBytes - size, MEMORY.writesInFlight));
  unusedBytes = Math.min(unusedBytes, spareBytes);
  const buffer = spare ?? allocate(size).buffer;
  lent.add(buffer);
  return new Uint8Array(buffer, 0, length);
}

/** As `release`, but it keeps the buffers that were borrowed. */
export function giveBack(views: readonly ArrayBufferView[]): void {
  release(views.filter(({ buffer }) => !lent.has(buffer)));
  for (const { buffer } of views) {
    if (!lent.delete(buffer)) continue;
    const size = buffer.byteLength;
    const alike = spares.get(size) ?? [];
    alike.push(buffer);
    spares.delete(size);
    spares.set(size, alike);
    spareBytes += size;
  }
  keepAtMost(MEMORY.writeBuffers + MEMORY.writesInFlight);
  if (!round) startRound();
}

function startRound(): void {
  unusedBytes = spareBytes;
  round = spareBytes > 0 ? setTimeout(endRound, ROUND_MS).unref() : undefined;
}

function endRound(): void {
  keepAtMost(spareBytes - unusedBytes);
  startRound();
}

function keepAtMost(bytes: number): void {
  const freed: Uint8Array[] = [];
  for (const [size, alike] of spares) {
    if (spareBytes <= bytes) break;
    for (; spareBytes > bytes && alike.length > 0; spareBytes -= size)
      freed.push(new Uint8Array(alike.pop() as ArrayBuffer));
  }
  release(freed);
}
