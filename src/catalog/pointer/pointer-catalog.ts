// A catalog that only maps names to metadata files, and so writes those files itself.

import type { TableChange } from '../../engine/change/commit/table-store.js';
import { carryClaims, listClaims, registeredFiles } from '../../engine/metadata/claims.js';
import {
  metadataFolder,
  nextMetadataLocation,
  readMetadataFile,
  readPinnedMetadataFile,
  writeMetadataFile,
} from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { type CatalogedState, checkOnlyName, otherNameReason } from '../../engine/metadata/other-names.js';
import { applyUpdates, emptyMetadata } from '../../spec/apply-updates.js';
import { creationTimeOf, newTableUuid, writeStartOf } from '../../spec/file-id.js';
import { checkFormatVersion } from '../../spec/metadata-json.js';
import { newTableMetadata, type TableDefinition } from '../../spec/new-table.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { booleanProperty, integerProperty } from '../../spec/table-properties.js';
import type { TableUpdate } from '../../spec/updates.js';
import type { FileIO } from '../../storage/file-io.js';
import { absoluteLocation, fileName, pathBelow } from '../../storage/locations.js';
import { CommitFailedError, NoSuchNamespaceError, ValidationError } from '../../support/errors.js';
import type { CatalogBackend, NamedChange, Namespaces } from '../backend.js';
import { noSuchTable, tableExists } from '../catalog-errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import { folderFor, type PointerStore, publish, type Swap } from './pointer-store.js';
import { PointerViews } from './pointer-views.js';

interface Confinement {
  confine(io: FileIO): FileIO;
  keepInside(locations: readonly string[]): Promise<string[]>;
}

export class PointerCatalog implements CatalogBackend {
  readonly namespaces: Namespaces;
  readonly views: PointerViews;
  readonly #store: PointerStore;
  readonly #io: FileIO;
  readonly #warehouse: string | undefined;
  /** The UUIDs of the tables that a commit has found to have only one name. */
  readonly #alone = new Set<string>();

  constructor(store: PointerStore, io: FileIO, warehouse: string | undefined) {
    this.namespaces = store;
    this.views = new PointerViews(store, io, () => this.warehouse);
    this.#store = store;
    this.#io = io;
    this.#warehouse = warehouse && absoluteLocation(warehouse);
  }

  get warehouse(): string {
    if (this.#warehouse) return this.#warehouse;
    throw new ValidationError('The catalog has no warehouse. Set that property, or give a location.');
  }

  /** The pointers and, if there is one, the warehouse: what finding and mending a copy takes. */
  get home(): { store: PointerStore; tables: PointerStore['tables']; io: FileIO; warehouse: string | undefined } {
    return { store: this.#store, tables: this.#store.tables, io: this.#io, warehouse: this.#warehouse };
  }

  async refusal(state: TableState): Promise<Error | undefined> {
    const { metadata, metadataLocation } = state;
    const isHome = (folder: string | undefined) => !folder || pathBelow(folder, metadataLocation) !== undefined;
    if (isHome(this.#warehouse) && isHome(metadata.location)) return undefined;
    return (await import('../../features/maintenance/copies.js')).refusalOfCopy(state, this.#warehouse);
  }

  get io(): FileIO {
    return this.#io;
  }

  /** Where a new table or view of that name goes. */
  folderFor(name: TableName, chosen: string | undefined): Promise<string> {
    return folderFor(this.#store, () => this.warehouse, name, chosen);
  }

  listTables(namespace: Namespace): Promise<string[]> {
    return this.#store.tables.list(namespace);
  }

  async tableExists(table: TableName): Promise<boolean> {
    return (await this.#store.tables.get(table)) !== undefined;
  }

  async createTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    const state = await this.stageTable(table, definition, location);
    if (await this.#add(table, state)) return state;
    throw await this.#taken(table);
  }

  async stageTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    const folder = await folderFor(this.#store, () => this.warehouse, table, location);
    if (await this.tableExists(table)) throw tableExists(table);
    const properties = { ...this.#store.tableDefaults, ...definition.properties };
    const metadata = newTableMetadata({ ...definition, properties }, folder, newTableUuid(), Date.now());
    return this.#stateOf(table, metadata, nextMetadataLocation(metadata, undefined));
  }

  async commitCreation(table: TableName, updates: readonly TableUpdate[]): Promise<TableState> {
    const version = updates.find((update) => update.action === 'upgrade-format-version')?.formatVersion ?? 2;
    const made = applyUpdates(emptyMetadata(checkFormatVersion(version)), updates, Date.now());
    if (made.currentSchemaId < 0) throw new ValidationError(`The new table ${dotted(table)} needs a schema.`);
    const folder = await folderFor(this.#store, () => this.warehouse, table, made.location || undefined);
    const metadata = { ...made, location: folder, tableUuid: made.tableUuid || newTableUuid() };
    const state = this.#stateOf(table, metadata, nextMetadataLocation(metadata, undefined));
    if (await this.#add(table, state)) return state;
    throw new CommitFailedError(`Requirement failed: ${state.name} already exists.`);
  }

  async registerTable(table: TableName, metadataLocation: string, overwrite = false): Promise<TableState> {
    await this.#store.loadNamespaceProperties(table.namespace);
    const location = absoluteLocation(metadataLocation);
    const state = this.#stateOf(table, await readPinnedMetadataFile(this.#io, location), location);
    const base = overwrite && (await this.tableExists(table)) ? await this.loadTable(table) : undefined;
    if (!base && (await this.tableExists(table))) throw tableExists(table);
    const { checkNotRegistered, claimRegistration, claimDrop, pointAlone } = await import('./registrations.js');
    const check = () => checkNotRegistered(this.#store, table, state);
    await check();
    const { tables } = this.#store;
    const add = () => (base ? tables.swap([{ name: table, base, next: state }]) : tables.add(table, state));
    const stepBack = () => (base ? tables.swap([{ name: table, base: state, next: base }]) : tables.remove(table));
    const point = () => pointAlone(check, add, stepBack);
    const claims = (await this.refusal(state)) ? [] : await claimRegistration(state);
    if (!(await publish(this.#io, claims, [], point)))
      throw base ? new CommitFailedError(`Another writer committed to ${state.name} first.`) : await this.#taken(table);
    if (base && (await this.#isLastName(base))) await claimDrop(base);
    return state;
  }

  async loadTable(table: TableName, known?: TableState): Promise<TableState> {
    const location = await this.#store.tables.get(table);
    if (location === undefined) throw await this.#noSuchTable(table);
    return location === known?.metadataLocation
      ? known
      : this.#stateOf(table, await readMetadataFile(this.#io, location), location);
  }

  async commitTable(table: TableName, change: TableChange): Promise<TableState> {
    return (await this.commitTables([{ table, change }]))[0];
  }

  /** Each swap is from the very file that the updates were made for, so their requirements hold by themselves. */
  async commitTables(changes: readonly NamedChange[]): Promise<TableState[]> {
    const swaps = changes.map(({ table, change }) => this.#swapFor(table, change));
    const states = swaps.map(({ next }) => next);
    const written = changes.map(({ change }, i) => this.#prepare(change, states[i]));
    if (!(await this.#publish(states, written, () => this.#store.tables.swap(swaps)))) {
      throw new CommitFailedError(`Another writer committed to ${states.map(({ name }) => name).join(' or ')} first.`);
    }
    await Promise.allSettled(swaps.map(({ next, expired }) => this.#deleteExpired(next, expired)));
    return states;
  }

  async renameTable(from: TableName, to: TableName): Promise<void> {
    if (!(await this.tableExists(from))) throw await this.#noSuchTable(from);
    await this.#store.loadNamespaceProperties(to.namespace);
    if (dotted(from) !== dotted(to) && (await this.#store.tables.rename(from, to))) return;
    throw await ((await this.tableExists(from)) ? this.#taken(to) : this.#noSuchTable(from));
  }

  /** A server passes its warehouse as `confine`: what a client's files name is touched only inside it. */
  async dropTable(table: TableName, purge: boolean, confine?: Confinement): Promise<void> {
    if (purge) return this.#purge(table, confine);
    // A table that cannot be read can still be dropped.
    const state = await this.loadTable(table).catch(() => undefined);
    if (!(await this.#store.tables.remove(table))) throw await this.#noSuchTable(table);
    if (!state || !(await this.#isLastName(state))) return;
    await (await import('./registrations.js')).claimDrop({ ...state, io: confine?.confine(this.#io) ?? this.#io });
  }

  async close(): Promise<void> {
    this.#io.close?.();
    await this.#store.close();
  }

  /** The files are found first, so that a table which cannot be read is left whole. */
  async #purge(table: TableName, confine: Confinement | undefined): Promise<void> {
    const load = async () => ({ ...(await this.loadTable(table)), io: confine?.confine(this.#io) ?? this.#io });
    const state = await load();
    const refusal = await this.refusal(state);
    if (refusal) throw refusal;
    await checkOnlyName(state);
    const files = await (await import('../../features/maintenance/purge.js')).filesToPurge(state, load);
    const allowed = confine ? await confine.keepInside(files) : files;
    if (!(await this.#store.tables.remove(table))) throw await this.#noSuchTable(table);
    await this.#io.delete(allowed);
  }

  /** Whether this catalog is rid of the table's files once this name is gone. In doubt it is not. */
  async #isLastName(state: CatalogedState): Promise<boolean> {
    return !(await this.refusal(state)) && !(await otherNameReason(state).catch(() => 'unknown'));
  }

  /** What must be done before the catalog points to `next`. */
  async #prepare({ base, updates, filesWritten }: TableChange, next: TableState): Promise<void> {
    await filesWritten;
    // A server's clients cannot look for other names. Only a table from before their refusal is likely to have one.
    const isOld = creationTimeOf(base.metadata.tableUuid) === undefined;
    if (isOld && updates.some(({ action }) => action === 'remove-snapshots')) await checkOnlyName(next);
    await carryClaims(base, next);
  }

  async #deleteExpired(state: CatalogedState, expired: readonly string[]): Promise<void> {
    if (expired.length === 0) return;
    const { tableUuid } = state.metadata;
    // A second name that left no claim points to a file of the client that made it, so few commits need to look.
    const looks = !this.#alone.has(tableUuid) && expired.some((file) => writeStartOf(file, tableUuid) === undefined);
    const others = (looks && (await state.otherNames?.())) || [];
    if (looks && others.length === 0) this.#alone.add(tableUuid);
    const registered = await registeredFiles(this.#io, await listClaims(state));
    const inUse = new Set([...registered, ...others.map((other) => other.pointer)].map(fileName));
    await this.#io.delete(expired.filter((location) => !inUse.has(fileName(location))));
  }

  #stateOf(table: TableName, metadata: TableMetadata, metadataLocation: string): CatalogedState {
    const state = { name: dotted(table), metadata, metadataLocation, io: this.#io };
    const otherNames = async () => (await import('./registrations.js')).otherNames(this.#store, table, state);
    return { ...state, otherNames };
  }

  /** `expired` are the earlier metadata files to delete once the swap is done. */
  #swapFor(name: TableName, { base, updates }: TableChange): Swap<TableState> & { expired: string[] } {
    const updated = applyUpdates(base.metadata, updates, Date.now());
    const log = [
      ...base.metadata.metadataLog,
      { metadataFile: base.metadataLocation, timestampMs: base.metadata.lastUpdatedMs },
    ];
    const kept = Math.max(1, integerProperty(updated.properties, 'write.metadata.previous-versions-max'));
    const dropped = log.splice(0, log.length - kept).map((entry) => entry.metadataFile);
    const folder = `${metadataFolder(updated)}/`;
    const isOwn = (file: string) =>
      file.startsWith(folder) && /^[^/]*\.metadata\.json$/.test(file.slice(folder.length));
    const deletes = booleanProperty(updated.properties, 'write.metadata.delete-after-commit.enabled');
    const location = nextMetadataLocation(updated, base.metadataLocation);
    const next = this.#stateOf(name, { ...updated, metadataLog: log }, location);
    return { name, base, next, expired: deletes ? dropped.filter(isOwn) : [] };
  }

  #add(table: TableName, state: TableState): Promise<boolean> {
    return this.#publish([state], [], () => this.#store.tables.add(table, state));
  }

  #publish(states: TableState[], others: Promise<void>[], point: () => Promise<boolean>): Promise<boolean> {
    const writes = states.map((state) => writeMetadataFile(this.#io, state.metadataLocation, state.metadata));
    const locations = states.map((state) => state.metadataLocation);
    return publish(this.#io, locations, [...others, ...writes], point);
  }

  async #taken(table: TableName): Promise<Error> {
    return tableExists(table, await this.views.viewExists(table));
  }

  async #noSuchTable(table: TableName): Promise<Error> {
    const siblings = await this.listTables(table.namespace).catch((error) =>
      error instanceof NoSuchNamespaceError ? [] : Promise.reject(error),
    );
    return noSuchTable(table, siblings);
  }
}
