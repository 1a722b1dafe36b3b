// SQLite with real file locks, so that PyIceberg and Java can share the file: Node's own where it has one, else libsql.

import { clockMs } from '#platform';
import type { SqlDatabase, SqlStatement, SqlValue } from '../../catalog/sql/database.js';
import { IN_MEMORY } from '../../catalog/sql/sqlite-uri.js';
import { sleep } from '../../support/concurrency.js';
import {
  CatalogError,
  CatalogOutageError,
  CommitStateUnknownError,
  IcebergError,
  messageOf,
} from '../../support/errors.js';
import { importOptional } from './packages.js';

const { existsSync, mkdirSync } = process.getBuiltinModule('node:fs');
const { dirname } = process.getBuiltinModule('node:path');

interface Statement {
  all(...parameters: unknown[]): unknown[];
  run(...parameters: unknown[]): { changes: number | bigint };
}

interface Connection {
  prepare(sql: string): Statement;
  exec(sql: string): void;
  close(): void;
}

/** SQLite's own waiting blocks the event loop, so it is brief, and the rest of the waiting is done here. */
const [BLOCKING_WAIT_MS, TOTAL_WAIT_MS] = [15, 60_000];

/** A connection that writes this often keeps its journal file: making and deleting one takes longer than the commit. */
const WRITES_OF_A_BUSY_WRITER = 8;

let isBuiltIn = false;

async function connect(path: string): Promise<Connection> {
  // Node 22 and 24 announce that their SQLite is experimental, which is nothing that a user can act on.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  let builtIn: typeof import('node:sqlite') | undefined;
  try {
    builtIn = process.getBuiltinModule('node:sqlite');
  } finally {
    process.emitWarning = emitWarning;
  }
  isBuiltIn = builtIn !== undefined;
  if (builtIn) return new builtIn.DatabaseSync(path) as Connection;
  const libsql = await importOptional<{ default: new (path: string) => Connection }>(
    'libsql',
    'A SQLite catalog on this runtime',
  );
  return new libsql.default(path);
}

export function openSqlite(path: string): SqlDatabase {
  return new SqliteDatabase(path);
}

class SqliteDatabase implements SqlDatabase {
  readonly #path: string;
  readonly #statements = new Map<string, Statement>();
  #connection: Promise<Connection> | undefined;
  #writes = 0;

  constructor(path: string) {
    this.#path = path;
  }

  async columnsOf(table: string): Promise<string[]> {
    if (!this.#connection && !existsSync(this.#path)) return [];
    return (await this.query('SELECT name FROM pragma_table_info(?)', [table])).map(({ name }) =>
      String(name).toLowerCase(),
    );
  }

  query(sql: string, parameters: readonly SqlValue[]): Promise<Record<string, SqlValue>[]> {
    return this.#whenUnlocked((connection) => {
      const read = () => this.#prepared(connection, sql).all(...parameters) as Record<string, SqlValue>[];
      return isBuiltIn ? read() : whileReading(connection, read);
    });
  }

  execute(statements: readonly SqlStatement[]): Promise<boolean> {
    return this.#whenUnlocked((connection) => {
      if (this.#writes === WRITES_OF_A_BUSY_WRITER) keepJournal(connection);
      this.#writes++;
      // Below EXTRA, a power cut just after a commit can bring its journal back, and so undo it.
      connection.exec('PRAGMA synchronous = EXTRA; BEGIN EXCLUSIVE');
      let isCommitting = false;
      try {
        const run = ({ sql, parameters = [], mustChange }: SqlStatement) =>
          this.#prepared(connection, sql).run(...parameters).changes > 0 || !mustChange;
        isCommitting = statements.every(run);
        connection.exec(isCommitting ? 'COMMIT' : 'ROLLBACK');
        return isCommitting;
      } catch (error) {
        rollBack(connection);
        if (/UNIQUE constraint failed/.test(messageOf(error))) return false;
        if (!isCommitting || isLocked(error)) throw error;
        throw new CommitStateUnknownError(`The catalog ${this.#path} failed while committing: ${messageOf(error)}`, {
          cause: error,
        });
      }
    });
  }

  async close(): Promise<void> {
    const [opening, wasBusy] = [this.#connection, this.#writes > WRITES_OF_A_BUSY_WRITER];
    [this.#connection, this.#writes] = [undefined, 0];
    this.#statements.clear();
    const connection = await opening?.catch(() => undefined);
    try {
      if (connection && wasBusy && journalMode(connection) === 'persist')
        connection.exec('PRAGMA journal_mode = DELETE');
    } catch {
      // A journal that stays is empty, and the next writer takes it over.
    }
    connection?.close();
  }

  #prepared(connection: Connection, sql: string): Statement {
    const statement = this.#statements.get(sql) ?? connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  async #open(): Promise<Connection> {
    if (this.#path !== IN_MEMORY) mkdirSync(dirname(this.#path), { recursive: true });
    const connection = await connect(this.#path);
    connection.exec(`PRAGMA busy_timeout = ${BLOCKING_WAIT_MS}`);
    return connection;
  }

  async #whenUnlocked<T>(work: (connection: Connection) => T): Promise<T> {
    for (const deadline = clockMs() + TOTAL_WAIT_MS; ; await sleep(Math.random() * 10)) {
      try {
        this.#connection ??= this.#open();
        return work(await this.#connection);
      } catch (error) {
        if (error instanceof IcebergError) throw error;
        if (isLocked(error) && clockMs() < deadline) continue;
        const Failure = isLocked(error) || /disk is full/.test(messageOf(error)) ? CatalogOutageError : CatalogError;
        throw new Failure(`Cannot use the catalog ${this.#path}: ${messageOf(error)}`, { cause: error });
      }
    }
  }
}

function journalMode(connection: Connection): unknown {
  return (connection.prepare('PRAGMA journal_mode').all()[0] as { journal_mode: unknown }).journal_mode;
}

/** Under a lock, as another program may put the file into WAL mode, which is not this connection's to change. */
function keepJournal(connection: Connection): void {
  whileReading(connection, () => {
    if (journalMode(connection) === 'delete') connection.exec('PRAGMA journal_mode = PERSIST');
  });
}

/** In libsql, a prepared statement that meets a lock stays open and blocks all writers. So the lock is taken first. */
function whileReading<T>(connection: Connection, read: () => T): T {
  try {
    connection.exec('BEGIN; SELECT 1 FROM sqlite_master LIMIT 0');
    return read();
  } finally {
    rollBack(connection);
  }
}

function isLocked(error: unknown): boolean {
  return /database (table |schema )?is locked/.test(messageOf(error));
}

function rollBack(connection: Connection): void {
  try {
    connection.exec('ROLLBACK');
  } catch {
    // After some failures SQLite has already rolled back.
  }
}
