// The two tables that PyIceberg's SqlCatalog and Java's JdbcCatalog use, with or without the iceberg_type column.
import type { TableState } from '../../manifests/model.js';
import type { Properties } from '../../storage/file-io.js';
import { ValidationError } from '../../support/errors.js';
import { namespaceExists, namespaceNotEmpty, noSuchNamespace } from '../catalog-errors.js';
import type { Namespace, TableName } from '../identifiers.js';
import type { PointerStore } from '../pointer-catalog.js';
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

const ROW = 'catalog_name = ? AND table_namespace = ? AND table_name = ?';
/** The row that makes a namespace exist while it has no other property. */
const MARKER = 'exists';

/** `typed` has the iceberg_type column. */
type Layout = 'absent' | 'untyped' | 'typed';

export class SqlPointerStore implements PointerStore {
  readonly tableDefaults = {
    'commit.manifest-merge.enabled': 'true',
    'write.metadata.delete-after-commit.enabled': 'true',
  };
  readonly #database: SqlDatabase;
  readonly #catalog: string;
  #layout: Layout = 'absent';

  constructor(database: SqlDatabase, catalogName: string) {
    this.#database = database;
    this.#catalog = catalogName;
  }

  /** Every catalog that shares the database. */
  async catalogNames(): Promise<string[]> {
    const sql = 'SELECT catalog_name FROM iceberg_namespace_properties UNION SELECT catalog_name FROM iceberg_tables';
    return (await this.#query(sql, [])).map((row) => row.catalog_name as string).sort();
  }

  async createNamespace(namespace: Namespace, properties: Properties): Promise<void> {
    const name = joined(namespace);
    if ((await this.#probe()) === 'absent') await this.#database.execute(CREATE_TABLES);
    const rows = Object.entries({ ...properties, [MARKER]: 'true' }).map(([key, value]) =>
      this.#insertProperty(name, key, value),
    );
    const isTaken = (await this.#allNamespaces()).includes(name);
    if (isTaken || !(await this.#database.execute(rows))) throw namespaceExists(namespace);
  }

  async listNamespaces(parent: Namespace): Promise<Namespace[]> {
    const below = (await this.#allNamespaces())
      .map((name) => name.split('.'))
      .filter((parts) => parent.every((part, i) => parts[i] === part));
    if (below.length === 0 && parent.length > 0) throw noSuchNamespace(parent);
    const children = below
      .filter((parts) => parts.length > parent.length)
      .map((parts) => parts.slice(0, parent.length + 1).join('.'));
    return [...new Set(children)].sort().map((name) => name.split('.'));
  }

  async loadNamespaceProperties(namespace: Namespace): Promise<Record<string, string>> {
    const sql =
      'SELECT property_key, property_value FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ?';
    const rows = await this.#query(sql, [this.#catalog, joined(namespace)]);
    // A namespace also exists by having tables, or namespaces below it.
    if (rows.length === 0) await this.listNamespaces(namespace);
    return Object.fromEntries(
      rows.filter((row) => row.property_key !== MARKER).map((row) => [row.property_key, row.property_value ?? '']),
    );
  }

  async updateNamespaceProperties(
    namespace: Namespace,
    updates: Properties,
    removals: readonly string[],
  ): Promise<void> {
    await this.loadNamespaceProperties(namespace);
    const name = joined(namespace);
    const rows = Object.entries({ ...updates, [MARKER]: 'true' });
    const sql =
      'DELETE FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ? AND property_key = ?';
    const deletes = [...removals, ...rows.map(([key]) => key)].map((key) => ({
      sql,
      parameters: [this.#catalog, name, key],
    }));
    const isDone = await this.#database.execute([
      ...deletes,
      ...rows.map(([key, value]) => this.#insertProperty(name, key, value)),
    ]);
    if (!isDone) await this.updateNamespaceProperties(namespace, updates, removals);
  }

  async dropNamespace(namespace: Namespace): Promise<void> {
    if ((await this.listNamespaces(namespace)).length > 0) throw namespaceNotEmpty(namespace);
    const key = [this.#catalog, joined(namespace)];
    const sql = `DELETE FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ?
      AND NOT EXISTS (SELECT 1 FROM iceberg_tables WHERE catalog_name = ? AND table_namespace = ?)`;
    if (!(await this.#database.execute([{ sql, parameters: [...key, ...key], mustChange: true }])))
      throw namespaceNotEmpty(namespace);
  }

  async listTables(namespace: Namespace): Promise<string[]> {
    await this.loadNamespaceProperties(namespace);
    const sql = `SELECT table_name FROM iceberg_tables WHERE catalog_name = ? AND table_namespace = ?${await this.#onlyTables()}`;
    return (await this.#query(sql, [this.#catalog, joined(namespace)])).map((row) => row.table_name as string).sort();
  }

  async getPointer(table: TableName): Promise<string | undefined> {
    const [row] = await this.#query(
      `SELECT metadata_location FROM iceberg_tables WHERE ${ROW}${await this.#onlyTables()}`,
      this.#keyOf(table),
    );
    return row?.metadata_location ?? undefined;
  }

  async addPointer(table: TableName, { metadataLocation }: TableState): Promise<boolean> {
    const [column, value] = (await this.#probe()) === 'typed' ? [', iceberg_type', ", 'TABLE'"] : ['', ''];
    const sql = `INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location${column}) VALUES (?, ?, ?, ?${value})`;
    return this.#change(sql, [...this.#keyOf(table), metadataLocation]);
  }

  swapPointer(table: TableName, base: TableState, next: TableState): Promise<boolean> {
    const sql = `UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ? WHERE ${ROW} AND metadata_location = ?`;
    return this.#change(sql, [
      next.metadataLocation,
      base.metadataLocation,
      ...this.#keyOf(table),
      base.metadataLocation,
    ]);
  }

  async renamePointer(from: TableName, to: TableName): Promise<boolean> {
    const sql = `UPDATE iceberg_tables SET table_namespace = ?, table_name = ? WHERE ${ROW}${await this.#onlyTables()}`;
    return this.#change(sql, [joined(to.namespace), to.name, ...this.#keyOf(from)]);
  }

  async removePointer(table: TableName): Promise<boolean> {
    return this.#change(`DELETE FROM iceberg_tables WHERE ${ROW}${await this.#onlyTables()}`, this.#keyOf(table));
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  /** Reading never creates the tables, and an existing database is never altered. */
  async #probe(): Promise<Layout> {
    if (this.#layout === 'absent') {
      const columns = await this.#database.columnsOf('iceberg_tables');
      if (columns.length > 0) this.#layout = columns.includes('iceberg_type') ? 'typed' : 'untyped';
    }
    return this.#layout;
  }

  async #onlyTables(): Promise<string> {
    return (await this.#probe()) === 'typed' ? " AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)" : '';
  }

  async #query(sql: string, parameters: readonly SqlValue[]): Promise<Record<string, SqlValue>[]> {
    return (await this.#probe()) === 'absent' ? [] : this.#database.query(sql, parameters);
  }

  async #change(sql: string, parameters: readonly SqlValue[]): Promise<boolean> {
    return (await this.#probe()) !== 'absent' && this.#database.execute([{ sql, parameters, mustChange: true }]);
  }

  async #allNamespaces(): Promise<string[]> {
    const sql = `SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?
      UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?`;
    return (await this.#query(sql, [this.#catalog, this.#catalog])).map((row) => row.namespace as string);
  }

  #keyOf({ namespace, name }: TableName): string[] {
    return [this.#catalog, joined(namespace), name];
  }

  #insertProperty(namespace: string, key: string, value: string): SqlStatement {
    const sql =
      'INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) VALUES (?, ?, ?, ?)';
    return { sql, parameters: [this.#catalog, namespace, key, value] };
  }
}

function joined(namespace: Namespace): string {
  const odd = namespace.find((level) => level.includes('.'));
  if (odd)
    throw new ValidationError(`A SQL catalog joins the levels of a namespace with dots, so "${odd}" cannot be one.`);
  return namespace.join('.');
}
