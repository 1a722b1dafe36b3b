import { md5 } from '@noble/hashes/legacy.js';
import { encodeUtf8, unshared } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';

const asBytes = (data: Uint8Array | string) => (typeof data === 'string' ? encodeUtf8(data) : data);

export async function sha256(data: Uint8Array | string): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest('SHA-256', unshared(asBytes(data))));
}

/** As `Content-MD5` spells it. Web crypto has no MD5. */
export function base64Md5(data: Uint8Array | string): string {
  return toBase64(md5(asBytes(data)));
}

/** For digests and keys, which are short. */
export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/** The bytes of a key that the property `name` gives in base64. */
export function decodeKey(name: string, text: string, length?: number): Uint8Array {
  try {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    if (length === undefined || bytes.length === length) return bytes;
  } catch {
    // Refused below, without quoting the key.
  }
  throw new ValidationError(`${name} must be a key${length ? ` of ${length} bytes` : ''} in base64.`);
}
