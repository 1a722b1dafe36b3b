/** In a Worker it advances only with I/O. */
export function clockMs(): number {
  return performance.now();
}

/** Calls back once the timers and the I/O that are due have had their turn. */
export function afterPendingEvents(callback: () => void): void {
  // A browser delays nested timers by 4 ms, and by a second in a hidden tab. A Worker has no channels.
  if (typeof MessageChannel === 'undefined' || !('location' in globalThis)) {
    setTimeout(callback, 0);
    return;
  }
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    callback();
  };
  port2.postMessage(undefined);
}
