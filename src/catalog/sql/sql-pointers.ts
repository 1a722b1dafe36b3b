import type { Namespaces } from '../backend.js';
import type { Namespace, TableName } from '../identifiers.js';
import { joined } from '../pointer/dotted-namespaces.js';
import type { Pointers, Swap } from '../pointer/pointer-store.js';
import type { SqlTables } from './sql-tables.js';

type Located = { readonly metadataLocation: string };

const ROW = 'catalog_name = ? AND table_namespace = ? AND table_name = ?';

/** The rows of iceberg_tables that are of one type. A row with no type is a table. */
export class SqlPointers implements Pointers<Located> {
  readonly #type: 'TABLE' | 'VIEW';
  readonly #sql: SqlTables;
  readonly #catalog: string;
  readonly #namespaces: Namespaces;

  constructor(type: 'TABLE' | 'VIEW', sql: SqlTables, catalogName: string, namespaces: Namespaces) {
    this.#type = type;
    this.#sql = sql;
    this.#catalog = catalogName;
    this.#namespaces = namespaces;
  }

  async list(namespace: Namespace): Promise<string[]> {
    await this.#namespaces.loadNamespaceProperties(namespace);
    const sql = `SELECT table_name FROM iceberg_tables WHERE catalog_name = ? AND table_namespace = ?${await this.#ofType()}`;
    const rows = await this.#sql.query(sql, [this.#catalog, joined(namespace)]);
    return rows.map((row) => row.table_name as string).sort();
  }

  async get(name: TableName): Promise<string | undefined> {
    const sql = `SELECT metadata_location FROM iceberg_tables WHERE ${ROW}${await this.#ofType()}`;
    return (await this.#sql.query(sql, this.#keyOf(name)))[0]?.metadata_location ?? undefined;
  }

  async add(name: TableName, { metadataLocation }: Located): Promise<boolean> {
    if (this.#type === 'VIEW') await this.#sql.allowViews();
    const [column, value] = (await this.#sql.layout()) === 'typed' ? [', iceberg_type', `, '${this.#type}'`] : ['', ''];
    const sql = `INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location${column}) VALUES (?, ?, ?, ?${value})`;
    return this.#sql.change([{ sql, parameters: [...this.#keyOf(name), metadataLocation] }]);
  }

  swap(swaps: readonly Swap<Located>[]): Promise<boolean> {
    const sql = `UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ? WHERE ${ROW} AND metadata_location = ?`;
    // Rows are locked in one order, so that two transactions never wait for each other.
    const order = ({ name }: Swap<Located>) => this.#keyOf(name).join('\0');
    return this.#sql.change(
      swaps
        .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
        .map(({ name, base, next }) => ({
          sql,
          parameters: [next.metadataLocation, base.metadataLocation, ...this.#keyOf(name), base.metadataLocation],
        })),
    );
  }

  async rename(from: TableName, to: TableName): Promise<boolean> {
    const sql = `UPDATE iceberg_tables SET table_namespace = ?, table_name = ? WHERE ${ROW}${await this.#ofType()}`;
    return this.#sql.change([{ sql, parameters: [joined(to.namespace), to.name, ...this.#keyOf(from)] }]);
  }

  async remove(name: TableName): Promise<boolean> {
    const sql = `DELETE FROM iceberg_tables WHERE ${ROW}${await this.#ofType()}`;
    return this.#sql.change([{ sql, parameters: this.#keyOf(name) }]);
  }

  async #ofType(): Promise<string> {
    if ((await this.#sql.layout()) === 'typed') return ` AND COALESCE(iceberg_type, 'TABLE') = '${this.#type}'`;
    return this.#type === 'TABLE' ? '' : ' AND 1 = 0';
  }

  #keyOf({ namespace, name }: TableName): string[] {
    return [this.#catalog, joined(namespace), name];
  }
}
