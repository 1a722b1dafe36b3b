import type * as Api from '@duckdb/node-api';
import type * as Native from '@duckdb/node-bindings';
import { importOptional } from '#platform/packages';
import { Lru } from '../../../support/lru.js';
import { quoteText } from '../syntax/tokens.js';
import { Scratch } from './scratch.js';
import { POOL_THREADS } from './thread-pool.js';

export interface DatabaseOptions {
  readonly memoryBytes?: number;
  /** DuckDB can then open no file outside these folders. */
  readonly folders?: readonly string[];
  /** How many connections are kept for the next query. */
  readonly idleConnections: number;
}

/** A native connection, and the statements that it has prepared. Those are destroyed only while it is idle. */
export interface Link {
  readonly connection: Api.DuckDBConnection;
  readonly prepared: Lru<Api.DuckDBPreparedStatement>;
}

const PREPARED_EACH = 32;

/** An instance of DuckDB. Its queries share its threads and its memory limit, and it holds no data between them. */
export class Database {
  readonly api: typeof Api;
  readonly native: typeof Native;
  readonly options: DatabaseOptions;
  readonly #instance: Api.DuckDBInstance;
  readonly #spill: Scratch;
  readonly #idle: Link[] = [];
  #lent = 0;
  #onUnused: (() => void) | undefined;
  #closed: Promise<void> | undefined;

  private constructor(
    api: typeof Api,
    native: typeof Native,
    instance: Api.DuckDBInstance,
    spill: Scratch,
    options: DatabaseOptions,
  ) {
    this.api = api;
    this.native = native;
    this.#instance = instance;
    this.#spill = spill;
    this.options = options;
  }

  static async open(options: DatabaseOptions): Promise<Database> {
    const api = await importOptional<typeof Api>('@duckdb/node-api', 'SQL');
    const native = (await importOptional<{ default: typeof Native }>('@duckdb/node-bindings', 'SQL')).default;
    const { memoryBytes, folders } = options;
    const spill = new Scratch().removeAtExit();
    const settings = [
      // Both would otherwise follow the machine's locale.
      "SET GLOBAL TimeZone = 'UTC'",
      "SET GLOBAL Calendar = 'gregorian'",
      // One of them is the caller's. A query that is only polled needs another.
      "SET GLOBAL threads = greatest(2, current_setting('threads'))",
      ...(folders
        ? [`SET allowed_directories = [${folders.map(quoteText).join(', ')}]`, 'SET enable_external_access = false']
        : []),
      'SET lock_configuration = true',
    ];
    return POOL_THREADS.run(async () => {
      const instance = await api.DuckDBInstance.create(':memory:', {
        autoinstall_known_extensions: 'false',
        autoload_known_extensions: 'false',
        allow_community_extensions: 'false',
        allow_persistent_secrets: 'false',
        enable_external_file_cache: 'false',
        temp_directory: spill.path,
        // Queries take turns on DuckDB's threads.
        scheduler_process_partial: 'true',
        ...(memoryBytes !== undefined && { memory_limit: `${memoryBytes}B` }),
      });
      const connection = await instance.connect();
      try {
        (await connection.run(settings.join('; '))).closeSync();
      } finally {
        connection.closeSync();
      }
      return new Database(api, native, instance, spill, options);
    });
  }

  get isRetired(): boolean {
    return this.#closed !== undefined;
  }

  async borrow(): Promise<Link> {
    this.#lent++;
    try {
      return (
        this.#idle.pop() ?? {
          connection: await POOL_THREADS.run(() => this.#instance.connect()),
          prepared: new Lru(PREPARED_EACH, (statement) => statement.destroySync()),
        }
      );
    } catch (error) {
      this.#returned();
      throw error;
    }
  }

  giveBack(link: Link, isReusable: boolean): void {
    if (isReusable && !this.isRetired && this.#idle.length < this.options.idleConnections) this.#idle.push(link);
    else disconnect(link);
    this.#returned();
  }

  #returned(): void {
    if (--this.#lent === 0) this.#onUnused?.();
  }

  /** It closes when its last query has ended. */
  retire(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    for (const link of this.#idle.splice(0)) disconnect(link);
    if (this.#lent > 0) {
      await new Promise<void>((resolve) => {
        this.#onUnused = resolve;
      });
    }
    this.#instance.closeSync();
    await this.#spill.remove();
  }
}

function disconnect({ connection, prepared }: Link): void {
  prepared.clear();
  connection.closeSync();
}
