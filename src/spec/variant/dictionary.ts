import { decodeValidUtf8, encodeUtf8 } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { readUnsigned, truncated, unsignedSize, writeUnsigned } from './layout.js';

const VERSION = 1;

/** The field names in a variant's metadata, by id. */
export function decodeDictionary(metadata: Uint8Array): string[] {
  const header = readUnsigned(metadata, 0, 1, metadata.length);
  const version = header & 15;
  if (version < VERSION) throw new CorruptFileError('a variant has no version');
  if (version > VERSION) throw new UnsupportedFeatureError(`variant encoding version ${version} is not supported`);
  const size = (header >>> 6) + 1;
  const count = readUnsigned(metadata, 1, size, metadata.length);
  const first = 1 + size * (count + 2);
  const names: string[] = [];
  for (let id = 0; id < count; id++) {
    const start = first + readUnsigned(metadata, 1 + size * (id + 1), size, metadata.length);
    const end = first + readUnsigned(metadata, 1 + size * (id + 2), size, metadata.length);
    if (start > end || end > metadata.length) throw truncated();
    names.push(decodeString(metadata.subarray(start, end)));
  }
  return names;
}

export function encodeDictionary(names: readonly string[]): Uint8Array {
  const encoded = names.map(encodeUtf8);
  const total = encoded.reduce((sum, name) => sum + name.length, 0);
  const size = unsignedSize(Math.max(total, names.length));
  const first = 1 + size * (names.length + 2);
  const metadata = new Uint8Array(first + total);
  metadata[0] = VERSION | ((size - 1) << 6);
  writeUnsigned(metadata, 1, size, names.length);
  let offset = 0;
  for (const [id, name] of encoded.entries()) {
    metadata.set(name, first + offset);
    offset += name.length;
    writeUnsigned(metadata, 1 + size * (id + 2), size, offset);
  }
  return metadata;
}

/** Gives out field ids, adding the names that it has not seen. */
export class Dictionary {
  readonly names: string[];
  readonly #ids = new Map<string, number>();

  constructor(names: readonly string[] = []) {
    this.names = names.slice();
    for (let id = 0; id < names.length; id++) this.#ids.set(names[id], id);
  }

  idOf(name: string): number {
    let id = this.#ids.get(name);
    if (id === undefined) {
      id = this.names.push(name) - 1;
      this.#ids.set(name, id);
    }
    return id;
  }
}

export function nameOf(names: readonly string[], id: number): string {
  if (id >= names.length) throw new CorruptFileError('a variant field is not in its dictionary');
  return names[id];
}

export function decodeString(bytes: Uint8Array): string {
  const text = decodeValidUtf8(bytes);
  if (text === undefined) throw new CorruptFileError('a variant string is not valid UTF-8');
  return text;
}

/** The order of an object's fields: by UTF-8 bytes, which is by code point. */
export function compareNames(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) as number) - (b.codePointAt(i) as number);
  }
  return a.length - b.length;
}
