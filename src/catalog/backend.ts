import type { TableChange } from '../commit/table-store.js';
import type { TableState } from '../manifests/model.js';
import type { TableDefinition } from '../spec/new-table.js';
import type { Properties } from '../storage/file-io.js';
import type { Namespace, TableName } from './identifiers.js';

/** Namespaces, as every kind of catalog has them. Each call throws the `NoSuch...` or `...AlreadyExists` error that fits. */
export interface Namespaces {
  createNamespace(namespace: Namespace, properties: Properties): Promise<void>;
  /** Those one level below `parent`, which is empty for the top. */
  listNamespaces(parent: Namespace): Promise<Namespace[]>;
  loadNamespaceProperties(namespace: Namespace): Promise<Record<string, string>>;
  updateNamespaceProperties(namespace: Namespace, updates: Properties, removals: readonly string[]): Promise<void>;
  /** Only if it is empty. */
  dropNamespace(namespace: Namespace): Promise<void>;
}

/** What a kind of catalog implements. `Catalog` checks the arguments and makes the tables. */
export interface CatalogBackend {
  readonly namespaces: Namespaces;
  listTables(namespace: Namespace): Promise<string[]>;
  tableExists(table: TableName): Promise<boolean>;
  createTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState>;
  registerTable(table: TableName, metadataLocation: string): Promise<TableState>;
  /** May return `known` itself, if it is still current. */
  loadTable(table: TableName, known?: TableState): Promise<TableState>;
  /** With the outcomes of `TableStore.commit`. */
  commitTable(table: TableName, change: TableChange): Promise<TableState>;
  renameTable(from: TableName, to: TableName): Promise<void>;
  dropTable(table: TableName, purge: boolean): Promise<void>;
  close(): Promise<void>;
}
