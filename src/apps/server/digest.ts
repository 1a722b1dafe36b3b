import { sha256 } from '@noble/hashes/sha2.js';
import { encodeUtf8 } from '#platform';

export function digestOf(text: string): Uint8Array {
  return sha256(encodeUtf8(text));
}

/** Takes as long wherever they differ. */
export function isSameDigest(a: Uint8Array, b: Uint8Array): boolean {
  return a.reduce((difference, byte, i) => difference | (byte ^ b[i]), 0) === 0;
}
