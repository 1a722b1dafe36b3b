// What is known of files that never change. A session keeps it; otherwise it lasts for one run of a query.
import type { FileTask } from '../../../engine/read/file-task.js';
import type { ParquetFile } from '../../../formats/parquet/reader.js';
import { Lru } from '../../../support/lru.js';
import { Scratch } from '../duckdb/scratch.js';
import type { Footer } from './footers.js';
import { TempFile } from './temp-file.js';

const MIB = 2 ** 20;
/** A small file counts as this, which bounds their number. */
const LEAST_FILE_BYTES = MIB / 4;

export interface CachedFile {
  readonly file: TempFile;
}

/** How often a local file has been read. */
export interface FileUse {
  reads: number;
  readsToUnpack: number;
  parquet?: ParquetFile;
}

export class ReadCache {
  /** Whether it outlives a query, so that it may pay to learn more than that needs. */
  readonly isLasting: boolean;
  readonly diskBytes: number;
  readonly scratch: Scratch;
  /** All the files of small snapshots, by their number. */
  readonly tasks: Lru<readonly FileTask[]> = new Lru(20_000);
  readonly footers: Lru<Footer> = new Lru(64 * MIB);
  readonly positions: Lru<Float64Array> = new Lru(64 * MIB);
  readonly uses: Lru<FileUse> = new Lru(64 * MIB);
  readonly #files: Lru<CachedFile>;
  #isClosed = false;

  constructor(diskBytes: number, isLasting: boolean, scratch = new Scratch()) {
    this.isLasting = isLasting;
    this.diskBytes = diskBytes;
    this.scratch = scratch;
    this.#files = new Lru(diskBytes, ({ file }) => file.release());
  }

  find<Entry extends CachedFile>(key: string): Entry | undefined {
    return this.#files.get(key) as Entry | undefined;
  }

  keep(key: string, entry: CachedFile, bytes: number): void {
    if (this.#isClosed) return;
    entry.file.hold();
    this.#files.set(key, entry, Math.max(bytes, LEAST_FILE_BYTES));
  }

  drop(key: string): void {
    this.#files.delete(key);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    for (const part of [this.tasks, this.footers, this.positions, this.uses, this.#files]) part.clear();
    return this.scratch.remove();
  }
}

/** The files that one run of a query reads. They stay until it has ended, whatever the cache drops. */
export class Lease {
  readonly cache: ReadCache;
  /** The folders of those that DuckDB reads where they lie. */
  readonly folders = new Set<string>();
  /** What each copy is a copy of, by its path. */
  readonly origins = new Map<string, string>();
  /** The keys of the files whose use has been counted. */
  readonly counted = new Set<string>();
  unpackedBytes = 0;
  readonly #held = new Set<TempFile>();
  #isReleased = false;

  constructor(cache: ReadCache = new ReadCache(Number.POSITIVE_INFINITY, false)) {
    this.cache = cache;
  }

  newFile(): TempFile {
    const file = new TempFile(this.cache.scratch);
    this.#held.add(file);
    return file;
  }

  hold(file: TempFile): void {
    if (!this.#held.has(file)) this.#held.add(file.hold());
  }

  /** DuckDB's message, naming data files in the place of their copies. */
  withOrigins(message: string): string {
    return message.replace(/(?<=['"])[^'"]+(?=['"])/g, (path) => this.origins.get(path) ?? path);
  }

  /** Only once nothing adds to it, and DuckDB has stopped: the path of a released file may become another's. */
  async release(): Promise<void> {
    if (this.#isReleased) return;
    this.#isReleased = true;
    for (const file of this.#held) file.release();
    if (!this.cache.isLasting) await this.cache.close();
  }
}
