// The two tables that PyIceberg's SqlCatalog and Java's JdbcCatalog use, with or without the iceberg_type column.
import { ValidationError } from '../../support/errors.js';
import type { SqlDatabase, SqlStatement, SqlValue } from './database.js';

const CREATE_TABLES: readonly SqlStatement[] = [
  {
    sql: `CREATE TABLE IF NOT EXISTS iceberg_tables (
      catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
      metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
      PRIMARY KEY (catalog_name, table_namespace, table_name))`,
  },
  {
    sql: `CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
      catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL,
      property_value VARCHAR(1000) NOT NULL, PRIMARY KEY (catalog_name, namespace, property_key))`,
  },
];

const ADD_TYPE: SqlStatement = { sql: 'ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)' };

/** `typed` has the iceberg_type column. */
export type Layout = 'absent' | 'untyped' | 'typed';

export interface SqlOptions {
  /** Whether the first write creates the two tables. */
  readonly mayCreate: boolean;
  /** Whether the first view adds the iceberg_type column. */
  readonly mayUpgrade: boolean;
}

/** Reading never creates or alters anything. */
export class SqlTables {
  readonly database: SqlDatabase;
  readonly #options: SqlOptions;
  #layout: Layout = 'absent';

  constructor(database: SqlDatabase, options: SqlOptions) {
    this.database = database;
    this.#options = options;
  }

  /** Another client may create or upgrade the tables at any time, so only the last stage is remembered. */
  async layout(): Promise<Layout> {
    if (this.#layout !== 'typed') {
      const columns = await this.database.columnsOf('iceberg_tables');
      if (columns.length > 0) this.#layout = columns.includes('iceberg_type') ? 'typed' : 'untyped';
    }
    return this.#layout;
  }

  async create(): Promise<void> {
    if (await this.#exist()) return;
    if (!this.#options.mayCreate) {
      throw new ValidationError(
        "The catalog's database has no table iceberg_tables, and init_catalog_tables is false.",
      );
    }
    await this.#reach(CREATE_TABLES);
  }

  async allowViews(): Promise<void> {
    if ((await this.layout()) === 'typed') return;
    if (!this.#options.mayUpgrade) {
      throw new ValidationError(
        "The catalog's database has no iceberg_type column, which views need. Set the catalog's property schema_version=v1 to add it, once every client that shares the database knows that column.",
      );
    }
    await this.#reach([ADD_TYPE]);
  }

  async query(sql: string, parameters: readonly SqlValue[]): Promise<Record<string, SqlValue>[]> {
    return (await this.#exist()) ? this.database.query(sql, parameters) : [];
  }

  /** All or none; `false` if one of them changes no row. */
  async change(statements: readonly SqlStatement[]): Promise<boolean> {
    return (await this.#exist()) && this.database.execute(statements.map((each) => ({ ...each, mustChange: true })));
  }

  async #exist(): Promise<boolean> {
    return this.#layout !== 'absent' || (await this.layout()) !== 'absent';
  }

  /** Losing a race to make the same change is no failure. */
  async #reach(statements: readonly SqlStatement[]): Promise<void> {
    const before = this.#layout;
    try {
      await this.database.execute(statements);
    } catch (error) {
      if ((await this.layout()) === before) throw error;
    }
  }
}
