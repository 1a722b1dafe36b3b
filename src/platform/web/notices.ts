/** Until the returned function is called, a page asks before it closes. A Worker is not told of its end. */
export function reportAtExit(describe: () => string): () => void {
  if (!('onbeforeunload' in globalThis)) return () => {};
  const report = (event: Event) => {
    warn(describe());
    event.preventDefault();
  };
  addEventListener('beforeunload', report);
  return () => removeEventListener('beforeunload', report);
}

export function warn(message: string): void {
  console.warn(`icecore: ${message}`);
}
