// A catalog that only maps names to metadata files, and so writes those files itself.
import { randomUUID } from 'node:crypto';
import type { TableChange } from '../commit/table-store.js';
import {
  metadataFolder,
  nextMetadataLocation,
  readMetadataFile,
  writeMetadataFile,
} from '../manifests/metadata-file.js';
import type { TableState } from '../manifests/model.js';
import { applyUpdates } from '../spec/apply-updates.js';
import { newTableMetadata, type TableDefinition } from '../spec/new-table.js';
import type { TableMetadata } from '../spec/table-metadata.js';
import { booleanProperty, integerProperty } from '../spec/table-properties.js';
import type { FileIO } from '../storage/file-io.js';
import { absoluteLocation, joinLocation } from '../storage/locations.js';
import { settleAll } from '../support/concurrency.js';
import { CommitFailedError, CommitStateUnknownError, NoSuchNamespaceError } from '../support/errors.js';
import type { CatalogBackend, Namespaces } from './backend.js';
import { noSuchTable, tableExists } from './catalog-errors.js';
import { dotted, folderName, type Namespace, type TableName } from './identifiers.js';

/** The one pointer store: names, and a compare-and-swap. A write whose outcome is lost is a `CommitStateUnknownError`. */
export interface PointerStore extends Namespaces {
  /** Set on new tables, where they are visible and can be changed. */
  readonly tableDefaults: Readonly<Record<string, string>>;
  listTables(namespace: Namespace): Promise<string[]>;
  getPointer(table: TableName): Promise<string | undefined>;
  /** `false` if the name is taken. */
  addPointer(table: TableName, state: TableState): Promise<boolean>;
  /** `false` if the pointer is no longer at `base`. */
  swapPointer(table: TableName, base: TableState, next: TableState): Promise<boolean>;
  /** `false` if `from` is gone or `to` is taken. */
  renamePointer(from: TableName, to: TableName): Promise<boolean>;
  removePointer(table: TableName): Promise<boolean>;
  close(): Promise<void>;
}

export class PointerCatalog implements CatalogBackend {
  readonly namespaces: Namespaces;
  readonly warehouse: string;
  readonly #pointers: PointerStore;
  readonly #io: FileIO;

  constructor(pointers: PointerStore, io: FileIO, warehouse: string) {
    this.namespaces = pointers;
    this.warehouse = absoluteLocation(warehouse);
    this.#pointers = pointers;
    this.#io = io;
  }

  listTables(namespace: Namespace): Promise<string[]> {
    return this.#pointers.listTables(namespace);
  }

  async tableExists(table: TableName): Promise<boolean> {
    return (await this.#pointers.getPointer(table)) !== undefined;
  }

  async createTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    const { location: home } = await this.#pointers.loadNamespaceProperties(table.namespace);
    if (await this.tableExists(table)) throw tableExists(table);
    const folder =
      location ??
      joinLocation(home ?? joinLocation(this.warehouse, folderName(table.namespace.join('.'))), folderName(table.name));
    const properties = { ...this.#pointers.tableDefaults, ...definition.properties };
    const metadata = newTableMetadata(
      { ...definition, properties },
      absoluteLocation(folder),
      randomUUID(),
      Date.now(),
    );
    const state = this.#stateOf(table, metadata, nextMetadataLocation(metadata, undefined));
    if (await this.#publish(state, Promise.resolve(), () => this.#pointers.addPointer(table, state))) return state;
    throw tableExists(table);
  }

  async registerTable(table: TableName, metadataLocation: string): Promise<TableState> {
    await this.#pointers.loadNamespaceProperties(table.namespace);
    const location = absoluteLocation(metadataLocation);
    const state = this.#stateOf(table, await readMetadataFile(this.#io, location), location);
    if (await this.#pointers.addPointer(table, state)) return state;
    throw tableExists(table);
  }

  async loadTable(table: TableName, known?: TableState): Promise<TableState> {
    const location = await this.#pointers.getPointer(table);
    if (location === undefined) throw await this.#noSuchTable(table);
    return location === known?.metadataLocation
      ? known
      : this.#stateOf(table, await readMetadataFile(this.#io, location), location);
  }

  /** The swap is from the very file that the updates were made for, so their requirements hold by themselves. */
  async commitTable(table: TableName, { base, updates, filesWritten }: TableChange): Promise<TableState> {
    const updated = applyUpdates(base.metadata, updates, Date.now());
    const log = [
      ...base.metadata.metadataLog,
      { metadataFile: base.metadataLocation, timestampMs: base.metadata.lastUpdatedMs },
    ];
    const dropped = log.splice(
      0,
      log.length - Math.max(1, integerProperty(updated.properties, 'write.metadata.previous-versions-max')),
    );
    const next = this.#stateOf(
      table,
      { ...updated, metadataLog: log },
      nextMetadataLocation(updated, base.metadataLocation),
    );
    if (!(await this.#publish(next, filesWritten, () => this.#pointers.swapPointer(table, base, next)))) {
      throw new CommitFailedError(`Another writer committed to ${next.name} first.`);
    }
    if (dropped.length > 0 && booleanProperty(updated.properties, 'write.metadata.delete-after-commit.enabled')) {
      const isOwn = (location: string) =>
        location.startsWith(`${metadataFolder(updated)}/`) &&
        /^[^/]*\.metadata\.json$/.test(location.slice(metadataFolder(updated).length + 1));
      await this.#io.delete(dropped.map((entry) => entry.metadataFile).filter(isOwn)).catch(() => {});
    }
    return next;
  }

  async renameTable(from: TableName, to: TableName): Promise<void> {
    if (!(await this.tableExists(from))) throw await this.#noSuchTable(from);
    await this.#pointers.loadNamespaceProperties(to.namespace);
    if (dotted(from) !== dotted(to) && (await this.#pointers.renamePointer(from, to))) return;
    throw (await this.tableExists(from)) ? tableExists(to) : await this.#noSuchTable(from);
  }

  async dropTable(table: TableName, purge: boolean): Promise<void> {
    // The files are found first, so that a table which cannot be read is left whole.
    const files = purge
      ? await (await import('../maintenance/purge.js')).filesToPurge(await this.loadTable(table))
      : [];
    if (!(await this.#pointers.removePointer(table))) throw await this.#noSuchTable(table);
    await this.#io.delete(files);
  }

  async close(): Promise<void> {
    this.#io.close?.();
    await this.#pointers.close();
  }

  #stateOf(table: TableName, metadata: TableMetadata, metadataLocation: string): TableState {
    return { name: dotted(table), metadata, metadataLocation, io: this.#io };
  }

  /** Makes the metadata file durable and then points to it. The file is removed again if it is certain that nothing does. */
  async #publish(state: TableState, filesWritten: Promise<void>, point: () => Promise<boolean>): Promise<boolean> {
    let mayBePointedTo = false;
    try {
      await settleAll([filesWritten, writeMetadataFile(this.#io, state.metadataLocation, state.metadata)]);
      mayBePointedTo = await point();
      return mayBePointedTo;
    } catch (error) {
      mayBePointedTo = error instanceof CommitStateUnknownError;
      throw error;
    } finally {
      if (!mayBePointedTo) await this.#io.delete([state.metadataLocation]).catch(() => {});
    }
  }

  async #noSuchTable(table: TableName): Promise<Error> {
    const siblings = await this.listTables(table.namespace).catch((error) =>
      error instanceof NoSuchNamespaceError ? [] : Promise.reject(error),
    );
    return noSuchTable(table, siblings);
  }
}
