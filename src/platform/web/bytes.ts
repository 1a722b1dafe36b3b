// Each function gives what its twin in ../node/bytes.ts gives, where it is described.
export type TextBytes = Uint8Array & { readonly isTextBytes: true };

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const strictDecoder = new TextDecoder('utf-8', { ignoreBOM: true, fatal: true });
/** Up to this length, a loop is quicker than a call into the runtime. */
const SHORT_TEXT = 32;
const NOT_ASCII = /[\u0080-\uffff]/;

export function allocate(length: number): Uint8Array {
  return new Uint8Array(length);
}

export function isAscii(bytes: Uint8Array): boolean {
  let seen = 0;
  let at = 0;
  if (bytes.length > SHORT_TEXT) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (const last = bytes.length - 4; at <= last; at += 4) seen |= view.getInt32(at, true);
  }
  for (; at < bytes.length; at++) seen |= bytes[at];
  return (seen & 0x80808080) === 0;
}

export function isUtf8(bytes: Uint8Array): boolean {
  if (isAscii(bytes)) return true;
  try {
    strictDecoder.decode(unshared(bytes));
    return true;
  } catch (error) {
    if (error instanceof TypeError) return false;
    throw error;
  }
}

/** Browsers decode nothing in a `SharedArrayBuffer`. */
function unshared(bytes: Uint8Array): Uint8Array {
  return bytes.buffer instanceof ArrayBuffer ? bytes : new Uint8Array(bytes);
}

export function utf8Length(text: string): number {
  if (text.length > SHORT_TEXT && !NOT_ASCII.test(text)) return text.length;
  let length = text.length;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit < 0x80) continue;
    length += unit < 0x800 ? 1 : 2;
    if ((unit & 0xfc00) === 0xd800 && (text.charCodeAt(i + 1) & 0xfc00) === 0xdc00) i++;
  }
  return length;
}

export function encodeUtf8(text: string): Uint8Array {
  return encoder.encode(text);
}

export function writeUtf8(text: string, bytes: Uint8Array, at: number, length: number): void {
  if (length > SHORT_TEXT || length !== text.length) encoder.encodeInto(text, bytes.subarray(at, at + length));
  else for (let i = 0; i < length; i++) bytes[at + i] = text.charCodeAt(i);
}

export function decodeUtf8(bytes: Uint8Array): string {
  return decoder.decode(unshared(bytes));
}

export function textBytes(bytes: Uint8Array): TextBytes {
  return bytes as TextBytes;
}

export function utf8Between(bytes: TextBytes, start: number, end: number): string {
  return (end - start <= SHORT_TEXT ? shortText(bytes, start, end) : undefined) ?? asciiBetween(bytes, start, end);
}

/** Leaves what is ill-formed, or takes four bytes, to the runtime. */
function shortText(bytes: Uint8Array, start: number, end: number): string | undefined {
  const units: number[] = [];
  for (let at = start; at < end; ) {
    const lead = bytes[at++];
    if (lead < 0x80) {
      units.push(lead);
      continue;
    }
    if (lead < 0xc2 || lead > 0xef || at === end || (bytes[at] & 0xc0) !== 0x80) return undefined;
    let unit = ((lead & 0x1f) << 6) | (bytes[at++] & 0x3f);
    if (lead >= 0xe0) {
      if (at === end || (bytes[at] & 0xc0) !== 0x80) return undefined;
      unit = (unit << 6) | (bytes[at++] & 0x3f);
      if (unit < 0x800 || (unit & 0xf800) === 0xd800) return undefined;
    }
    units.push(unit);
  }
  return String.fromCharCode(...units);
}

export function asciiBetween(bytes: TextBytes, start: number, end: number): string {
  return decodeUtf8(bytes.subarray(start, end));
}

export function toHex(bytes: Uint8Array): string {
  let text = '';
  for (const byte of bytes) text += '0123456789abcdef'[byte >>> 4] + '0123456789abcdef'[byte & 15];
  return text;
}

export function fromHex(text: string): Uint8Array {
  const digits = text.search(/[^0-9a-f]|$/i);
  return new Uint8Array(digits >>> 1).map((_, i) => Number.parseInt(text.slice(2 * i, 2 * i + 2), 16));
}

export function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let at = 0; at < bytes.length; at += 4096) binary += String.fromCharCode(...bytes.subarray(at, at + 4096));
  return btoa(binary);
}

export function fromBase64(text: string): Uint8Array {
  const digits = text
    .split('=', 1)[0]
    .replaceAll('-', '+')
    .replaceAll('_', '/')
    .replace(/[^A-Za-z0-9+/]/g, '');
  const binary = atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** Row `n` holds the checksum of each byte when `n` zeros follow it, so that a step can take four bytes. */
const CRC_ROWS = new Int32Array(4 * 256);
for (let i = 0; i < CRC_ROWS.length; i++) {
  let sum = i < 256 ? i : CRC_ROWS[i - 256];
  for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  CRC_ROWS[i] = sum;
}

export function crc32(bytes: Uint8Array, before = 0): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let sum = ~before;
  let at = 0;
  for (const last = bytes.length - 4; at <= last; at += 4) {
    sum ^= view.getInt32(at, true);
    sum =
      CRC_ROWS[768 + (sum & 255)] ^
      CRC_ROWS[512 + ((sum >>> 8) & 255)] ^
      CRC_ROWS[256 + ((sum >>> 16) & 255)] ^
      CRC_ROWS[sum >>> 24];
  }
  for (; at < bytes.length; at++) sum = (sum >>> 8) ^ CRC_ROWS[(sum ^ bytes[at]) & 255];
  return ~sum >>> 0;
}
