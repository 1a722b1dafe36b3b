// What queries share: DuckDB, and in a session the caches.
import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import type { Table } from '../../api/table.js';
import { handledLater } from '../../support/concurrency.js';
import { ValidationError } from '../../support/errors.js';
import { Lru } from '../../support/lru.js';
import { Connection } from './duckdb/connection.js';
import { Database, type DatabaseOptions } from './duckdb/database.js';
import { Lease, ReadCache } from './read/read-cache.js';
import { OPEN_FILES } from './read/temp-file.js';

export interface EngineOptions {
  readonly isConfined: boolean;
  readonly memoryBytes: number | undefined;
  readonly cacheBytes: number;
  readonly connections: number;
  /** A local folder that holds only tables. */
  readonly warehouse: string | undefined;
}

const MOST_TABLES = 256;

export function closedSession(): Error {
  return new ValidationError('The session is closed. Make another with createSession().');
}

export class Engine {
  /** For `sql()`. It keeps nothing between queries, and may read any file. */
  static readonly shared: Engine = new Engine();

  /** Whether SQL may reach nothing but tables. */
  readonly isConfined: boolean;
  readonly cache: ReadCache | undefined;
  /** Handles of the catalog's tables, as refreshing one costs less than loading it. */
  readonly tables: Lru<Table> | undefined;
  #options: DatabaseOptions = { idleConnections: 0 };
  #database: Promise<Database> | undefined;
  readonly #retiring = new Set<Promise<void>>();
  #isClosed = false;

  constructor(options?: EngineOptions) {
    this.isConfined = options?.isConfined ?? false;
    if (!options) return;
    const { memoryBytes, connections, warehouse } = options;
    this.cache = new ReadCache(options.cacheBytes, true);
    this.tables = new Lru(MOST_TABLES);
    // Below OPEN_FILES, DuckDB follows the link to any file that has a name, and then refuses it.
    const folders = [this.cache.scratch.path, OPEN_FILES, ...(warehouse === undefined ? [] : realPaths(warehouse))];
    this.#options = { memoryBytes, idleConnections: connections, folders: this.isConfined ? folders : undefined };
  }

  newLease(): Lease {
    return new Lease(this.cache);
  }

  /** `folders` hold the data files that the query reads. */
  async connect(signal: AbortSignal | undefined, folders: Iterable<string> = []): Promise<Connection> {
    this.#allow(folders);
    for (;;) {
      if (this.#isClosed) throw closedSession();
      const opening = this.#database ?? Database.open(this.#options);
      this.#database = opening;
      const database = await opening.catch((error) => {
        if (this.#database === opening) this.#database = undefined;
        throw error;
      });
      if (!database.isRetired) return new Connection(database, await database.borrow(), signal);
      if (this.#database === opening) this.#retire();
    }
  }

  /** An instance cannot be given more folders, so another takes its place. */
  #allow(wanted: Iterable<string>): void {
    const { folders } = this.#options;
    if (!folders) return;
    const added = [...wanted].filter((each) => !folders.some((folder) => (each + sep).startsWith(folder + sep)));
    if (added.length === 0) return;
    this.#options = { ...this.#options, folders: [...folders, ...added] };
    this.#retire();
  }

  #retire(): void {
    if (!this.#database) return;
    const retiring = this.#database.then(
      (database) => database.retire(),
      () => {},
    );
    this.#database = undefined;
    this.#retiring.add(retiring);
    handledLater(retiring.finally(() => this.#retiring.delete(retiring)));
  }

  /** Waits for the queries that still run. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#retire();
    this.tables?.clear();
    try {
      await Promise.all(this.#retiring);
    } finally {
      await this.cache?.close();
    }
  }
}

/** None for a folder that is not there yet. */
function realPaths(folder: string): string[] {
  try {
    return [realpathSync(folder)];
  } catch {
    return [];
  }
}
