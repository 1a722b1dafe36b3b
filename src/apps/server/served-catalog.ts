// The catalog as clients get it: confined to its warehouse, with the commits to one table taken in turn.

import { backendOf, type Catalog, propertiesOf } from '../../api/catalog.js';
import { tableExists } from '../../catalog/catalog-errors.js';
import { dotted, type TableName } from '../../catalog/identifiers.js';
import { sqliteFileOf } from '../../catalog/open-backend.js';
import { PointerCatalog } from '../../catalog/pointer/pointer-catalog.js';
import { CommitQueues } from '../../engine/change/commit/commit-queues.js';
import type { TableState } from '../../engine/metadata/model.js';
import { unlessMissing } from '../../storage/file-io.js';
import { isLocal } from '../../storage/locations.js';
import { NoSuchTableError, UnsupportedFeatureError } from '../../support/errors.js';
import { GuardedWarehouse } from './guarded-warehouse.js';
import { foldersOf, type Warehouse } from './warehouse.js';

const TABLES_KEPT = 64;

export class ServedCatalog {
  readonly catalog: Catalog;
  readonly backend: PointerCatalog;
  readonly warehouse: Warehouse;
  /** The least recently used comes first. The pointer is still read on every load. */
  readonly #recent = new Map<string, TableState>();
  readonly #turns = new CommitQueues();

  constructor(catalog: Catalog) {
    const backend = backendOf(catalog);
    if (!(backend instanceof PointerCatalog)) {
      throw new UnsupportedFeatureError('Only a SQL catalog can be served. Engines can use a REST catalog directly.');
    }
    this.catalog = catalog;
    this.backend = backend;
    this.warehouse = new GuardedWarehouse(backend.warehouse, sqliteFileOf(propertiesOf(catalog), backend.warehouse));
  }

  async loadTable(table: TableName): Promise<TableState> {
    const known = this.#recent.get(dotted(table));
    // Memory must not hide that the file is gone. Only on a local disk is it cheap to ask.
    const isGone =
      known &&
      isLocal(known.metadataLocation) &&
      (await known.io.size(known.metadataLocation).catch(unlessMissing)) === undefined;
    return this.remember(await this.backend.loadTable(table, isGone ? undefined : known));
  }

  findTable(table: TableName): Promise<TableState | undefined> {
    return this.loadTable(table).catch((error) =>
      error instanceof NoSuchTableError ? undefined : Promise.reject(error),
    );
  }

  remember(state: TableState): TableState {
    this.#recent.delete(state.name);
    this.#recent.set(state.name, state);
    if (this.#recent.size > TABLES_KEPT) this.#recent.delete(this.#recent.keys().next().value as string);
    return state;
  }

  /** Refuses a name that is taken by the other kind, and a folder outside the warehouse, be it given or implied. */
  async checkNewName(kind: 'Table' | 'View', name: TableName, given: string | undefined): Promise<void> {
    await this.warehouse.check([given]);
    await this.warehouse.check(foldersOf({ location: await this.backend.folderFor(name, given) }));
    if (kind === 'Table' && (await this.backend.views.viewExists(name))) throw tableExists(name, true);
  }

  /** Runs after all earlier work on any of the names, so that clients do not race each other for a pointer. */
  inTurn<T>(names: readonly TableName[], work: () => Promise<T>): Promise<T> {
    return this.#turns.run(names.map(dotted), work);
  }
}
