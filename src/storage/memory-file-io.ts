import { concatBytes, copyOf } from '../support/bytes.js';
import { CorruptFileError, NoSuchFileError, StorageError } from '../support/errors.js';
import type { ByteRange, FileInfo, FileIO, OutputFile } from './file-io.js';
import { canonicalLocation, withoutTrailingSlash } from './locations.js';

interface StoredFile {
  readonly bytes: Uint8Array;
  readonly modifiedMs: number;
}

/** Files named `memory://volume/path`, which last as long as this object. */
export class MemoryFileIO implements FileIO {
  readonly #files = new Map<string, StoredFile>();

  async read(location: string, range?: ByteRange): Promise<Uint8Array> {
    const { bytes } = this.#find(location);
    const { offset, length } = range ?? { offset: 0, length: bytes.length };
    if (offset < 0 || length < 0 || offset + length > bytes.length) {
      throw new CorruptFileError(`${location} ends before byte ${offset + length}.`);
    }
    // A copy, as the caller may transfer it to a worker.
    return copyOf(bytes.subarray(offset, offset + length));
  }

  async size(location: string): Promise<number> {
    return this.#find(location).bytes.length;
  }

  async write(location: string, bytes: Uint8Array): Promise<void> {
    this.#add(location, [bytes]);
  }

  async create(location: string): Promise<OutputFile> {
    this.#checkNew(location);
    const written: Uint8Array[] = [];
    let closed = false;
    return {
      write: async (parts) => {
        for (const part of parts) written.push(part);
      },
      close: async () => {
        this.#add(location, written.splice(0));
        closed = true;
      },
      abort: async () => {
        written.length = 0;
        if (closed) await this.delete([location]);
      },
    };
  }

  async *list(folder: string): AsyncGenerator<FileInfo> {
    const given = withoutTrailingSlash(folder);
    const prefix = withoutTrailingSlash(canonicalLocation(folder));
    for (const [key, { bytes, modifiedMs }] of [...this.#files]) {
      if (key.startsWith(`${prefix}/`))
        yield { location: given + key.slice(prefix.length), size: bytes.length, modifiedMs };
    }
  }

  async delete(locations: readonly string[]): Promise<void> {
    for (const location of locations) this.#files.delete(canonicalLocation(location));
  }

  #find(location: string): StoredFile {
    const file = this.#files.get(canonicalLocation(location));
    if (!file) throw new NoSuchFileError(`There is no file ${location}.`);
    return file;
  }

  #add(location: string, parts: readonly Uint8Array[]): void {
    this.#checkNew(location);
    this.#files.set(canonicalLocation(location), { bytes: concatBytes(parts), modifiedMs: Date.now() });
  }

  #checkNew(location: string): void {
    if (this.#files.has(canonicalLocation(location))) throw new StorageError(`Cannot create ${location}: it exists.`);
  }
}
