import { copyOf } from '../support/bytes.js';
import { Lru } from '../support/lru.js';
import { canonicalLocation } from './locations.js';
import { SharedCall } from './shared-call.js';

/** Manifests, manifest lists and metadata files never change once written. */
export function isImmutableMetadata(location: string): boolean {
  return /\.(avro|metadata\.json(\.gz)?)$/.test(location);
}

/** Whole files, up to a total size; the least recently used go first. */
export class MetadataCache {
  readonly #capacity: number;
  readonly #files: Lru<Uint8Array>;
  readonly #loading = new Map<string, SharedCall<Uint8Array>>();

  constructor(capacity: number) {
    this.#capacity = capacity;
    this.#files = new Lru(capacity);
  }

  /** Each caller gets a copy of its own, as it may transfer the bytes to a worker. */
  async read(location: string, load: () => Promise<Uint8Array>): Promise<Uint8Array> {
    const key = canonicalLocation(location);
    return copyOf(this.#files.get(key) ?? (await this.#load(key, load)));
  }

  set(location: string, bytes: Uint8Array): void {
    this.#keep(canonicalLocation(location), copyOf(bytes));
  }

  delete(location: string): void {
    this.#drop(canonicalLocation(location));
  }

  async #load(key: string, load: () => Promise<Uint8Array>): Promise<Uint8Array> {
    const loading = this.#loading.get(key) ?? new SharedCall<Uint8Array>();
    this.#loading.set(key, loading);
    try {
      const bytes = await loading.run(load);
      // A file that was deleted during the read must not come back.
      if (this.#loading.get(key) === loading) this.#keep(key, bytes);
      return bytes;
    } finally {
      if (this.#loading.get(key) === loading) this.#loading.delete(key);
    }
  }

  #keep(key: string, bytes: Uint8Array): void {
    this.#drop(key);
    // One large file, such as an Avro data file, must not push out all the rest.
    if (bytes.length > 0 && bytes.length <= this.#capacity / 4) this.#files.set(key, bytes, bytes.length);
  }

  #drop(key: string): void {
    this.#files.delete(key);
    this.#loading.delete(key);
  }
}
