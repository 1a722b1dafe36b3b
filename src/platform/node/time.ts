/** A steady clock. `performance.now()` is one too, but its first use loads several modules. */
export function clockMs(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1000 + nanoseconds / 1e6;
}

/** Kept from the start, so that a user's test which fakes the timers does not stop reads and writes. */
const realSetImmediate = setImmediate;

/** Calls back once the timers and the I/O that are due have had their turn. */
export function afterPendingEvents(callback: () => void): void {
  realSetImmediate(callback);
}
