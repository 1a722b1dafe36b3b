import type { TableState } from '../../engine/metadata/model.js';
import type { FileIO } from '../../storage/file-io.js';
import { absoluteLocation, joinLocation } from '../../storage/locations.js';
import { settleAll } from '../../support/concurrency.js';
import { CommitStateUnknownError } from '../../support/errors.js';
import type { Namespaces, ViewState } from '../backend.js';
import { folderName, type Namespace, type TableName } from '../identifiers.js';

export interface Swap<State> {
  readonly name: TableName;
  readonly base: State;
  readonly next: State;
}

/** Names of one kind, and a compare-and-swap. A write whose outcome is lost is a `CommitStateUnknownError`. */
export interface Pointers<State> {
  list(namespace: Namespace): Promise<string[]>;
  get(name: TableName): Promise<string | undefined>;
  /** `false` if the name is taken, by either kind. */
  add(name: TableName, state: State): Promise<boolean>;
  /** All or none: `false` if any pointer is no longer at its `base`. */
  swap(swaps: readonly Swap<State>[]): Promise<boolean>;
  /** `false` if `from` is gone or `to` is taken. */
  rename(from: TableName, to: TableName): Promise<boolean>;
  remove(name: TableName): Promise<boolean>;
}

/** For the new tables of the catalogs that icecore keeps itself. */
export const OWN_TABLE_DEFAULTS = {
  'commit.manifest-merge.enabled': 'true',
  'write.metadata.delete-after-commit.enabled': 'true',
};

/** The one pointer store, under SQLite, PostgreSQL, D1, Glue and memory. */
export interface PointerStore extends Namespaces {
  /** Set on new tables, where they are visible and can be changed. */
  readonly tableDefaults: Readonly<Record<string, string>>;
  /** Ends the name of a namespace's default folder. */
  readonly folderSuffix?: string;
  readonly tables: Pointers<TableState>;
  readonly views: Pointers<ViewState>;
  close(): Promise<void>;
}

/** Where a new table or view goes. It also checks that the namespace exists. */
export async function folderFor(
  store: PointerStore,
  warehouse: () => string,
  { namespace, name }: TableName,
  chosen: string | undefined,
): Promise<string> {
  const { location: home } = await store.loadNamespaceProperties(namespace);
  // Java spells a local URI with one slash, and expects it back that way.
  if (chosen && /^file:(\/[^/.][^/]*)+$/.test(chosen)) return chosen;
  const namespaceFolder = () => joinLocation(warehouse(), folderName(namespace.join('.')) + (store.folderSuffix ?? ''));
  return absoluteLocation(chosen ?? joinLocation(home ?? namespaceFolder(), folderName(name)));
}

/** Waits until the metadata files are durable, and points to them. They are removed again if it is certain that nothing does. */
export async function publish(
  io: FileIO,
  locations: readonly string[],
  writes: readonly Promise<void>[],
  point: () => Promise<boolean>,
): Promise<boolean> {
  let mayBePointedTo = false;
  try {
    await settleAll(writes);
    mayBePointedTo = await point();
    return mayBePointedTo;
  } catch (error) {
    mayBePointedTo = error instanceof CommitStateUnknownError;
    throw error;
  } finally {
    if (!mayBePointedTo) await io.delete(locations).catch(() => {});
  }
}
