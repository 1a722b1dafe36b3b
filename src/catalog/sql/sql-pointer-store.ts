import type { Properties } from '../../storage/file-io.js';
import { namespaceExists, namespaceNotEmpty } from '../catalog-errors.js';
import type { Namespace } from '../identifiers.js';
import { childNamespaces, joined } from '../pointer/dotted-namespaces.js';
import { OWN_TABLE_DEFAULTS, type PointerStore } from '../pointer/pointer-store.js';
import type { SqlDatabase, SqlStatement } from './database.js';
import { SqlPointers } from './sql-pointers.js';
import { type SqlOptions, SqlTables } from './sql-tables.js';

/** The row that makes a namespace exist while it has no other property. */
const MARKER = 'exists';

export class SqlPointerStore implements PointerStore {
  readonly tableDefaults = OWN_TABLE_DEFAULTS;
  readonly tables: SqlPointers;
  readonly views: SqlPointers;
  readonly #sql: SqlTables;
  readonly #catalog: string;

  constructor(database: SqlDatabase, catalogName: string, options: SqlOptions) {
    this.#sql = new SqlTables(database, options);
    this.#catalog = catalogName;
    this.tables = new SqlPointers('TABLE', this.#sql, catalogName, this);
    this.views = new SqlPointers('VIEW', this.#sql, catalogName, this);
  }

  /** Every catalog that shares the database. */
  async catalogNames(): Promise<string[]> {
    const sql = 'SELECT catalog_name FROM iceberg_namespace_properties UNION SELECT catalog_name FROM iceberg_tables';
    return (await this.#sql.query(sql, [])).map((row) => row.catalog_name as string).sort();
  }

  async createNamespace(namespace: Namespace, properties: Properties): Promise<void> {
    const name = joined(namespace);
    await this.#sql.create();
    const rows = Object.entries({ ...properties, [MARKER]: 'true' }).map(([key, value]) =>
      this.#insertProperty(name, key, value),
    );
    const isTaken = (await this.#allNamespaces()).includes(name);
    if (isTaken || !(await this.#sql.database.execute(rows))) throw namespaceExists(namespace);
  }

  async listNamespaces(parent: Namespace): Promise<Namespace[]> {
    return childNamespaces(await this.#allNamespaces(), parent);
  }

  async loadNamespaceProperties(namespace: Namespace): Promise<Record<string, string>> {
    const sql =
      'SELECT property_key, property_value FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ?';
    const rows = await this.#sql.query(sql, [this.#catalog, joined(namespace)]);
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
    const isDone = await this.#sql.database.execute([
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
    if (!(await this.#sql.database.execute([{ sql, parameters: [...key, ...key], mustChange: true }])))
      throw namespaceNotEmpty(namespace);
  }

  close(): Promise<void> {
    return this.#sql.database.close();
  }

  async #allNamespaces(): Promise<string[]> {
    const sql = `SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?
      UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?`;
    return (await this.#sql.query(sql, [this.#catalog, this.#catalog])).map((row) => row.namespace as string);
  }

  #insertProperty(namespace: string, key: string, value: string): SqlStatement {
    const sql =
      'INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) VALUES (?, ?, ?, ?)';
    return { sql, parameters: [this.#catalog, namespace, key, value] };
  }
}
