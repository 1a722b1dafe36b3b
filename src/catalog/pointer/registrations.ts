// Two names for one table delete each other's files. One catalog refuses that; between catalogs, claims tell of it.
import { writeClaim } from '../../engine/metadata/claims.js';
import { holdsTable, metadataFolder, readMetadataFile } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { canonicalLocation, canonicalScheme, pathBelow } from '../../storage/locations.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { CatalogError, IcebergError, NoSuchNamespaceError, ValidationError } from '../../support/errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import type { PointerStore } from './pointer-store.js';

interface OtherTable {
  readonly name: string;
  readonly pointer: string;
}

export async function checkNotRegistered(store: PointerStore, name: TableName, state: TableState): Promise<void> {
  const { metadata, io } = state;
  const refuse = (other: string, shared: string) =>
    new ValidationError(
      `${state.name} was not registered: ${other} in this catalog has the same ${shared}, and two tables that share files destroy each other's. Rename or drop ${other}, read the metadata file with openTable, or copy the folder and relocate the copy.`,
    );
  await mapConcurrently(await otherTables(store, name), 8, async (other) => {
    // A table that cannot be read is judged by its pointer alone.
    const known = await readMetadataFile(io, other.pointer).catch(unlessFailed);
    if (known && isSameTable(known, metadata)) throw refuse(other.name, 'table UUID');
    const isThere = known
      ? canonicalLocation(known.location) === canonicalLocation(metadata.location)
      : pathBelow(metadataFolder(metadata), other.pointer) !== undefined;
    if (isThere) throw refuse(other.name, `location, ${metadata.location}`);
  });
}

/** Other clients let a table have two names in one catalog, and leave no claim. */
export async function checkOnlyName(store: PointerStore, name: TableName, state: TableState): Promise<void> {
  for (const other of await otherTables(store, name)) {
    if (pathBelow(metadataFolder(state.metadata), other.pointer) === undefined) continue;
    const known = await readMetadataFile(state.io, other.pointer).catch(unlessFailed);
    if (!known || !isSameTable(known, state.metadata)) continue;
    throw new ValidationError(
      `${state.name} was left as it is: ${other.name} is another name of the same table, and needs its files. Drop one of the two without purge.`,
    );
  }
}

/** Resolves to the claim's location, if one could be left. Who cannot write to a table cannot delete from it either. */
export function claimRegistration(state: TableState): Promise<string[]> {
  return claim(state, 'registered', [state.metadataLocation]);
}

/** Without it, the table merely goes on being spared. */
export async function claimDrop(state: TableState): Promise<void> {
  await claim(state, 'dropped', []).catch(() => {});
}

async function claim(state: TableState, kind: 'registered' | 'dropped', values: string[]): Promise<string[]> {
  const folder = metadataFolder(state.metadata);
  // A table that came from elsewhere records a place that is not ours to write to.
  if (canonicalScheme(folder) !== canonicalScheme(state.metadataLocation)) return [];
  const isThere = pathBelow(folder, state.metadataLocation) || (await holdsTable(state.io, folder).catch(unlessFailed));
  const location = isThere && (await writeClaim(state, kind, values).catch(unlessFailed));
  return location ? [location] : [];
}

function isSameTable(a: TableMetadata, b: TableMetadata): boolean {
  return a.tableUuid !== '' && a.tableUuid.toLowerCase() === b.tableUuid.toLowerCase();
}

async function otherTables(store: PointerStore, except: TableName): Promise<OtherTable[]> {
  const tables: OtherTable[] = [];
  // Nobody need be allowed to list every namespace. What is missed here, claims still protect.
  const unlessHidden = (error: unknown) =>
    error instanceof NoSuchNamespaceError || error instanceof CatalogError ? [] : Promise.reject(error);
  const namespaces: Namespace[] = await store.listNamespaces([]).catch(unlessHidden);
  for (const namespace of namespaces) {
    for (const child of await store.listNamespaces(namespace).catch(unlessHidden)) namespaces.push(child);
    await mapConcurrently(await store.tables.list(namespace).catch(unlessHidden), 8, async (name) => {
      const table = { namespace, name };
      const pointer = dotted(table) === dotted(except) ? undefined : await store.tables.get(table);
      if (pointer) tables.push({ name: dotted(table), pointer });
    });
  }
  return tables;
}

function unlessFailed(error: unknown): undefined {
  if (!(error instanceof IcebergError)) throw error;
}
