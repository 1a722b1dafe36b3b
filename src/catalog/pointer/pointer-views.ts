// The views of a catalog that only maps names to metadata files.

import { randomUUID } from '#platform';
import { nextMetadataLocation, readJsonFile, writeJsonFile } from '../../engine/metadata/metadata-file.js';
import { type ViewMetadata, viewMetadataFromJson, viewMetadataToJson } from '../../spec/view-metadata.js';
import { applyViewUpdates, newViewMetadata, type ViewDefinition, type ViewUpdate } from '../../spec/view-updates.js';
import type { FileIO } from '../../storage/file-io.js';
import { absoluteLocation, pathBelow } from '../../storage/locations.js';
import { type Relocation, relocated } from '../../storage/relocating-file-io.js';
import { encodeUtf8, utf8Length } from '../../support/bytes.js';
import { CommitConflictError, CommitFailedError, ValidationError } from '../../support/errors.js';
import { stringifyJson } from '../../support/json.js';
import type { ViewState, Views } from '../backend.js';
import { noSuchView, viewExists } from '../catalog-errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import { folderFor, type PointerStore, publish } from './pointer-store.js';

export class PointerViews implements Views {
  readonly #store: PointerStore;
  readonly #io: FileIO;
  readonly #warehouse: () => string;

  constructor(store: PointerStore, io: FileIO, warehouse: () => string) {
    this.#store = store;
    this.#io = io;
    this.#warehouse = warehouse;
  }

  listViews(namespace: Namespace): Promise<string[]> {
    return this.#store.views.list(namespace);
  }

  async viewExists(view: TableName): Promise<boolean> {
    return (await this.#store.views.get(view)) !== undefined;
  }

  async createView(view: TableName, definition: ViewDefinition, location: string | undefined): Promise<ViewState> {
    const folder = await folderFor(this.#store, this.#warehouse, view, location);
    const state = nextState(view, newViewMetadata(definition, folder, randomUUID()), undefined);
    if (await this.#publish(state, () => this.#store.views.add(view, state))) return state;
    throw await this.#taken(view);
  }

  async registerView(view: TableName, metadataLocation: string): Promise<ViewState> {
    await this.#store.loadNamespaceProperties(view.namespace);
    const state = await this.#read(view, absoluteLocation(metadataLocation));
    if (await this.#store.views.add(view, state)) return state;
    throw await this.#taken(view);
  }

  async loadView(view: TableName): Promise<ViewState> {
    const location = await this.#store.views.get(view);
    if (location === undefined) throw noSuchView(view);
    return this.#read(view, location);
  }

  async commitView(view: TableName, base: ViewState, updates: readonly ViewUpdate[]): Promise<ViewState> {
    const next = nextState(view, applyViewUpdates(base.metadata, updates, Date.now()), base.metadataLocation);
    if (await this.#publish(next, () => this.#store.views.swap([{ name: view, base, next }]))) return next;
    throw new CommitFailedError(`Another writer committed to ${next.name} first.`);
  }

  /** The view's metadata file, which need not be readable. */
  pointerOf(view: TableName): Promise<string | undefined> {
    return this.#store.views.get(view);
  }

  /** Gives a view that was moved a metadata file that names its new place. Resolves to the size of that file's JSON. */
  async relocate(view: TableName, pointer: string, relocation: Relocation, dryRun: boolean): Promise<number> {
    const base = { ...(await this.#read(view, relocated(relocation, pointer))), metadataLocation: pointer };
    const { location, properties } = base.metadata;
    const folder = properties['write.metadata.path'];
    const moved = {
      location: relocated(relocation, location),
      properties: { ...properties, ...(folder && { 'write.metadata.path': relocated(relocation, folder) }) },
    };
    const next = nextState(view, { ...base.metadata, ...moved }, pointer);
    if (pathBelow(relocation.to, next.metadataLocation) === undefined) {
      throw new ValidationError(`${next.name} records its place as ${location}. Give a prefix of that as from.`);
    }
    const isMoved = dryRun || (await this.#publish(next, () => this.#store.views.swap([{ name: view, base, next }])));
    if (!isMoved) throw new CommitConflictError(`Another writer changed ${next.name} while it was relocated.`);
    return utf8Length(stringifyJson(viewMetadataToJson(next.metadata)));
  }

  async renameView(from: TableName, to: TableName): Promise<void> {
    if (!(await this.viewExists(from))) throw noSuchView(from);
    await this.#store.loadNamespaceProperties(to.namespace);
    if (dotted(from) !== dotted(to) && (await this.#store.views.rename(from, to))) return;
    throw (await this.viewExists(from)) ? await this.#taken(to) : noSuchView(from);
  }

  async dropView(view: TableName): Promise<void> {
    if (!(await this.#store.views.remove(view))) throw noSuchView(view);
  }

  async #read(view: TableName, metadataLocation: string): Promise<ViewState> {
    const metadata = await readJsonFile(this.#io, metadataLocation, viewMetadataFromJson);
    return { name: dotted(view), metadata, metadataLocation };
  }

  #publish({ metadata, metadataLocation }: ViewState, point: () => Promise<boolean>): Promise<boolean> {
    const written = writeJsonFile(this.#io, metadataLocation, encodeUtf8(stringifyJson(viewMetadataToJson(metadata))));
    return publish(this.#io, [metadataLocation], [written], point);
  }

  async #taken(view: TableName): Promise<Error> {
    return viewExists(view, (await this.#store.tables.get(view)) !== undefined);
  }
}

function nextState(view: TableName, metadata: ViewMetadata, previous: string | undefined): ViewState {
  return { name: dotted(view), metadata, metadataLocation: nextMetadataLocation(metadata, previous) };
}
