// Loading node:crypto is a fifth of the time to a reader's first row, so it waits until something is written.
const crypto = () => process.getBuiltinModule('node:crypto');

export function randomUUID(): string {
  return crypto().randomUUID();
}

export function randomFill(bytes: Uint8Array): Uint8Array {
  return crypto().randomFillSync(bytes);
}
