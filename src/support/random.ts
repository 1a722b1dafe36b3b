// Loading node:crypto is a fifth of the time to a reader's first row, so it waits until something is written.
const crypto = () => process.getBuiltinModule('node:crypto');

export function randomUUID(): string {
  return crypto().randomUUID();
}

export function randomBytes(length: number): Buffer {
  return crypto().randomBytes(length);
}

export function randomFillSync(bytes: Uint8Array): Uint8Array {
  return crypto().randomFillSync(bytes);
}
