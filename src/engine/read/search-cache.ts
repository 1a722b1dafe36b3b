// A search reads few rows, so much of its time goes into the metadata that leads to them. That is kept for the next one.
import { MEMORY } from '#platform';
import { ParquetFile } from '../../formats/parquet/reader.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { partitionFields, specById } from '../../spec/table-metadata.js';
import type { FileIO } from '../../storage/file-io.js';
import { Lru } from '../../support/lru.js';
import { oncePer } from '../../support/once-per.js';
import type { ManifestEntry, ManifestFile, TableState } from '../metadata/model.js';
import { readManifest } from '../metadata/read-manifest.js';
import { readManifestList } from '../metadata/read-manifest-list.js';
import { openParquetFile } from './open-file.js';

/** Roughly what a parsed entry takes, besides the metrics of each column. */
const [ENTRY_BYTES, METRICS_BYTES] = [2048, 100];

/** The read that finds a small file's footer brings most of its rows too. */
const SMALL_FILE_BYTES = 2 ** 19;

export class SearchCache {
  /** Each store has its own, as another may not be allowed to read the same files. */
  static readonly of = oncePer((io: FileIO) => new SearchCache(io));
  readonly #capacity: number;
  readonly #kept: Lru<unknown>;

  private constructor({ cacheBytes = MEMORY.searchCache }: FileIO) {
    this.#capacity = Math.min(cacheBytes, MEMORY.searchCache);
    this.#kept = new Lru(this.#capacity);
  }

  manifestList(table: TableState, snapshot: Snapshot | undefined): Promise<readonly ManifestFile[]> {
    const load = () => readManifestList(table, snapshot);
    if (!snapshot?.manifestList) return load();
    return this.#remember(snapshot.manifestList, load, ({ length }) => (length + 1) * ENTRY_BYTES);
  }

  /** More manifests than fit would only push each other out, and are not kept. */
  readerOf(table: TableState, manifests: readonly ManifestFile[]): typeof readManifest {
    const { metadata } = table;
    const entryBytes = ENTRY_BYTES + metadata.lastColumnId * METRICS_BYTES;
    const entries = manifests
      .flatMap((manifest) => [manifest.addedFilesCount, manifest.existingFilesCount, manifest.deletedFilesCount])
      .reduce((sum: number, count) => sum + (count ?? Number.POSITIVE_INFINITY), 0);
    if (entries * entryBytes > this.#capacity / 2) return readManifest;
    return (_, manifest) => {
      // Entries inherit from the list, and their partition values take the table's current types.
      const { manifestPath, addedSnapshotId, sequenceNumber, firstRowId, partitionSpecId } = manifest;
      const types = JSON.stringify(partitionFields(metadata, specById(metadata, partitionSpecId)));
      const key = [addedSnapshotId, sequenceNumber, firstRowId, types, manifestPath].join();
      const load = () => readManifest(table, manifest);
      return this.#remember(key, load, ({ length }) => (length + 1) * entryBytes);
    };
  }

  /** Only the source is shared: it holds no read under way, which a Worker would drop with the request that began it. */
  async parquetFile(table: TableState, { snapshotId, file }: ManifestEntry): Promise<ParquetFile> {
    // A path may be added again, with other contents. Only the snapshot tells, and a catalog's plan does not name it.
    if (table.planner || file.fileSizeInBytes < SMALL_FILE_BYTES) return openParquetFile(table, file);
    const open = async () => (await openParquetFile(table, file)).source.keep();
    return new ParquetFile(await this.#remember(`${snapshotId} ${file.filePath}`, open, (source) => source.heldBytes));
  }

  clear(): void {
    this.#kept.clear();
  }

  #remember<T>(key: string, load: () => Promise<T>, weigh: (value: T) => number): Promise<T> {
    return (this.#kept as Lru<T>).remember(key, load, weigh);
  }
}
