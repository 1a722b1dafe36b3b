import { LocalFileIO } from '#platform/local-file-io';
import { settleAll } from '../support/concurrency.js';
import { UnsupportedFeatureError } from '../support/errors.js';
import { checkDeletable, deleteRefusal } from './delete-refusal.js';
import type { ByteRange, FileInfo, FileIO, OutputFile, Properties } from './file-io.js';
import { canonicalScheme } from './locations.js';
import { MemoryFileIO } from './memory-file-io.js';
import { isImmutableMetadata, MetadataCache } from './metadata-cache.js';
import type { FileIOOptions } from './store-options.js';
import { numberProperty } from './store-properties.js';

/** The store for a catalog's or table's properties. It routes by scheme, and loads a remote store on first use. */
export function openFileIO(properties: Properties, options: FileIOOptions = {}): FileIO {
  return new RoutingFileIO(properties, options);
}

/** Whether a read of a local file is no more than that: nothing wraps the store, to count, guard or redirect it. */
export function isPlainStore(io: FileIO): boolean {
  return plainStores.has(io) && io.read === RoutingFileIO.prototype.read;
}

const plainStores = new WeakSet<FileIO>();

class RoutingFileIO implements FileIO {
  readonly cacheBytes: number;
  readonly #properties: Properties;
  readonly #options: FileIOOptions;
  readonly #cache: MetadataCache;
  readonly #stores = new Map<string, FileIO>();

  constructor(properties: Properties, options: FileIOOptions) {
    plainStores.add(this);
    this.#properties = properties;
    this.#options = options;
    this.cacheBytes = numberProperty(properties, 'io.manifest.cache.max-total-bytes', 64 * 2 ** 20);
    this.#cache = new MetadataCache(this.cacheBytes);
    this.#stores.set('file', new LocalFileIO()).set('memory', options.memory ?? new MemoryFileIO());
  }

  read(location: string, range?: ByteRange): Promise<Uint8Array> {
    const load = async () => (await this.#storeFor(location)).read(location, range);
    return !range && isCached(location) ? this.#cache.read(location, load) : load();
  }

  async size(location: string): Promise<number> {
    return (await this.#storeFor(location)).size(location);
  }

  async write(location: string, bytes: Uint8Array): Promise<void> {
    await (await this.#storeFor(location)).write(location, bytes);
    if (isCached(location)) this.#cache.set(location, bytes);
  }

  async create(location: string): Promise<OutputFile> {
    const file = await (await this.#storeFor(location)).create(location);
    if (!isCached(location)) return file;
    const forget = () => this.#cache.delete(location);
    return {
      write: (parts) => file.write(parts),
      close: () => file.close().finally(forget),
      abort: () => file.abort().finally(forget),
    };
  }

  async *list(folder: string): AsyncGenerator<FileInfo> {
    yield* (await this.#storeFor(folder)).list(folder);
  }

  async delete(locations: readonly string[]): Promise<void> {
    const byStore = new Map<FileIO, string[]>();
    for (const location of locations) {
      checkDeletable(this.#properties, location);
      const store = await this.#storeFor(location);
      if (!byStore.get(store)?.push(location)) byStore.set(store, [location]);
    }
    try {
      await settleAll([...byStore].map(([store, group]) => store.delete(group)));
    } finally {
      for (const location of locations) if (isCached(location)) this.#cache.delete(location);
    }
  }

  deleteRefusal(location: string): string | undefined {
    return deleteRefusal(this.#properties, location);
  }

  // Only a store that is open already is asked, so that neither of these loads a remote one.
  async realPath(location: string): Promise<string | undefined> {
    return this.#stores.get(canonicalScheme(location))?.realPath?.(location);
  }

  async removeEmptyFolders(folder: string, isChosen: (name: string) => boolean): Promise<void> {
    await this.#stores.get(canonicalScheme(folder))?.removeEmptyFolders?.(folder, isChosen);
  }

  close(): void {
    for (const store of this.#stores.values()) store.close?.();
  }

  async #storeFor(location: string): Promise<FileIO> {
    const scheme = canonicalScheme(location);
    const known = this.#stores.get(scheme);
    if (known) return known;
    const { openRemoteStore } = await import('./remote/open-remote-store.js');
    const opened = await openRemoteStore(scheme, this.#properties, this.#options);
    if (!opened) {
      throw new UnsupportedFeatureError(
        `Cannot reach ${location}: the stores are file, memory, s3, gs, abfs, wasb and http. If the table was copied, relocate it.`,
      );
    }
    // Concurrent first uses settle on one store. The others have opened nothing yet.
    const store = this.#stores.get(scheme) ?? opened;
    this.#stores.set(scheme, store);
    return store;
  }
}

function isCached(location: string): boolean {
  return isImmutableMetadata(location) && !['file', 'memory'].includes(canonicalScheme(location));
}
