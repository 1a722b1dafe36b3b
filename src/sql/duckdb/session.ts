import type * as Api from '@duckdb/node-api';
import type * as Native from '@duckdb/node-bindings';
import { concatBatches } from '../../columns/select.js';
import { type Batch, byteSize } from '../../columns/vector.js';
import type { NestedField } from '../../spec/types.js';
import { IcebergError, messageOf, SqlError, throwIfAborted } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Bindings } from '../syntax/parameters.js';
import type { SqlNode } from '../syntax/tree.js';
import { typedValue } from './bound-values.js';
import { readChunk } from './read-chunk.js';
import { Scratch } from './scratch.js';

interface Database {
  readonly api: typeof Api;
  readonly native: typeof Native;
  readonly instance: Api.DuckDBInstance;
}

const BATCH = { rows: 65_536, bytes: 8 * 2 ** 20 };
let database: Promise<Database> | undefined;

/** One for the process, so that all queries share its threads and its memory limit. It holds no data between them. */
async function openDatabase(): Promise<Database> {
  const api = await importOptional('@duckdb/node-api', 'SQL', () => import('@duckdb/node-api'));
  const native = (await import('@duckdb/node-bindings')).default as typeof Native;
  const instance = await api.DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    allow_community_extensions: 'false',
    enable_external_file_cache: 'false',
    temp_directory: new Scratch().path,
  });
  const connection = await instance.connect();
  // Both would otherwise follow the machine's locale.
  await connection.run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET lock_configuration = true");
  connection.closeSync();
  return { api, native, instance };
}

/** A connection to DuckDB. Its temporary views are its own, and go when it is closed. */
export class Session {
  readonly #database: Database;
  readonly #connection: Api.DuckDBConnection;
  readonly #signal: AbortSignal | undefined;

  private constructor(opened: Database, connection: Api.DuckDBConnection, signal: AbortSignal | undefined) {
    this.#database = opened;
    this.#connection = connection;
    this.#signal = signal;
  }

  static async open(signal: AbortSignal | undefined): Promise<Session> {
    database ??= openDatabase();
    const opened = await database;
    return new Session(opened, await opened.instance.connect(), signal);
  }

  close(): void {
    this.#connection.closeSync();
  }

  async run(sql: string): Promise<void> {
    await this.#guard(async () => (await this.#connection.run(sql)).closeSync());
  }

  async parse(sql: string): Promise<SqlNode> {
    const serialize = 'SELECT json_serialize_sql($1::VARCHAR, skip_null := true, skip_empty := true)';
    const reader = await this.#guard(() => this.#connection.runAndReadAll(serialize, [sql]));
    const parsed: { error_type?: string; statements?: { node: SqlNode }[] } = JSON.parse(
      reader.getRows()[0][0] as string,
    );
    if (parsed.statements?.length === 1) return parsed.statements[0].node;
    // The parser's own error shows the place.
    await this.#guard(() => this.#connection.extractStatements(sql));
    throw new SqlError('This is not a single query. If it has a PIVOT, list its values: ON year IN (2025, 2026).');
  }

  /** The columns that a query would have. */
  async describe(sql: string, bindings: Bindings): Promise<{ name: string; type: Api.DuckDBType }[]> {
    const result = await this.#start(`FROM (\n${sql}\n) LIMIT 0`, bindings);
    const columns = result.columnNames().map((name, index) => ({ name, type: result.columnType(index) }));
    result.closeSync();
    return columns;
  }

  /** The query must give each column in the form that `readChunk` expects for its field. */
  async *batches(sql: string, bindings: Bindings, fields: readonly NestedField[]): AsyncGenerator<Batch> {
    const result = await this.#start(sql, bindings);
    try {
      const parts: Batch[] = [];
      let [rows, bytes] = [0, 0];
      for (;;) {
        const chunk = await this.#guard(() => result.fetchChunk());
        if (!chunk?.rowCount) break;
        const part = readChunk(this.#database.native, chunk, fields);
        parts.push(part);
        [rows, bytes] = [rows + part.length, bytes + byteSize(part)];
        if (rows < BATCH.rows && bytes < BATCH.bytes) continue;
        [rows, bytes] = [0, 0];
        yield concatBatches(parts.splice(0));
      }
      throwIfAborted(this.#signal);
      if (parts.length > 0) yield concatBatches(parts);
    } finally {
      result.closeSync();
    }
  }

  #start(sql: string, bindings: Bindings): Promise<Api.DuckDBResult> {
    return this.#guard(async () => {
      const statement = await this.#connection.prepare(sql);
      for (let index = 1; index <= statement.parameterCount; index++) {
        const { value, type } = typedValue(this.#database.api, bindings.get(statement.parameterName(index)));
        statement.bindValue(index, value, type);
      }
      throwIfAborted(this.#signal);
      return statement.stream();
    });
  }

  async #guard<T>(action: () => Promise<T>): Promise<T> {
    throwIfAborted(this.#signal);
    // An interrupt that comes just before a query starts is lost, so it is repeated.
    let timer: NodeJS.Timeout | undefined;
    const interrupt = () => {
      timer = setInterval(() => this.#connection.interrupt(), 10);
    };
    this.#signal?.addEventListener('abort', interrupt);
    try {
      return await action();
    } catch (error) {
      throwIfAborted(this.#signal);
      if (error instanceof IcebergError) throw error;
      throw new SqlError(messageOf(error).replace(/^Failed to extract statements: /, ''), { cause: error });
    } finally {
      clearInterval(timer);
      this.#signal?.removeEventListener('abort', interrupt);
    }
  }
}
