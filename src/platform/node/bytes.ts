const { isAscii, isUtf8 } = process.getBuiltinModule('node:buffer');
const { crc32: nativeCrc32 } = process.getBuiltinModule('node:zlib');

export { isAscii, isUtf8 };

/** Bytes that many strings are cut from. */
export type TextBytes = Uint8Array & { readonly isTextBytes: true };

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function plain(buffer: Buffer): Uint8Array {
  return new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
}

/** Uninitialised bytes that own their buffer, so they are aligned and can be transferred. Write every byte. */
export function allocate(length: number): Uint8Array {
  return length < 4096 ? new Uint8Array(length) : plain(Buffer.allocUnsafeSlow(length));
}

export function utf8Length(text: string): number {
  return Buffer.byteLength(text);
}

/** A lone surrogate becomes U+FFFD. */
export function encodeUtf8(text: string): Uint8Array {
  return plain(Buffer.from(text));
}

/** `length` is the text's `utf8Length`, for which there must be room. */
export function writeUtf8(text: string, bytes: Uint8Array, at: number, length: number): void {
  asBuffer(bytes).write(text, at, length);
}

/** Keeps a leading byte order mark. */
export function decodeUtf8(bytes: Uint8Array): string {
  return asBuffer(bytes).toString('utf8');
}

/** Over the same memory. */
export function textBytes(bytes: Uint8Array): TextBytes {
  return asBuffer(bytes) as Uint8Array as TextBytes;
}

export function utf8Between(bytes: TextBytes, start: number, end: number): string {
  return (bytes as Uint8Array as Buffer).toString('utf8', start, end);
}

/** For bytes that are known to be ASCII. */
export function asciiBetween(bytes: TextBytes, start: number, end: number): string {
  return (bytes as Uint8Array as Buffer).toString('latin1', start, end);
}

export function toHex(bytes: Uint8Array): string {
  return asBuffer(bytes).toString('hex');
}

/** Ends before the first pair that is not hexadecimal. */
export function fromHex(text: string): Uint8Array {
  return plain(Buffer.from(text, 'hex'));
}

export function toBase64(bytes: Uint8Array): string {
  return asBuffer(bytes).toString('base64');
}

/** Takes the URL alphabet too, skips other characters, and ends at padding. */
export function fromBase64(text: string): Uint8Array {
  return plain(Buffer.from(text, 'base64'));
}

/** `before` is the checksum of what precedes the bytes. */
export function crc32(bytes: Uint8Array, before = 0): number {
  return bytes.length === 0 ? before : nativeCrc32(bytes, before);
}
