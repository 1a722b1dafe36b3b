// Two names for one table delete each other's files. One catalog refuses that; between catalogs, claims tell of it.
import { writeClaim } from '../../engine/metadata/claims.js';
import { holdsTable, metadataFolder, readMetadataFile } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { checkOnlyName as checkOnly, type NamedPointer } from '../../engine/metadata/other-names.js';
import { writeStartOf } from '../../spec/file-id.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { canonicalLocation, canonicalScheme, pathBelow } from '../../storage/locations.js';
import { mapConcurrently, sleep } from '../../support/concurrency.js';
import {
  CatalogError,
  CommitStateUnknownError,
  IcebergError,
  NoSuchNamespaceError,
  ValidationError,
} from '../../support/errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import type { PointerStore } from './pointer-store.js';

const MAX_ATTEMPTS = 8;

/**
 * No store can add a name on the condition that no other has the table. So it is added and then checked again: of two
 * that race, at least one sees the other, steps back, and starts anew. Resolves to what `point` does.
 */
export async function pointAlone(
  check: () => Promise<void>,
  point: () => Promise<boolean>,
  stepBack: () => Promise<unknown>,
): Promise<boolean> {
  for (let attempt = 1; await point(); attempt++) {
    try {
      await check();
      return true;
    } catch (error) {
      await stepBack().catch((cause) => {
        throw new CommitStateUnknownError(
          'The table may have been registered under a second name. Look, and drop it without purge if so.',
          { cause },
        );
      });
      if (attempt === MAX_ATTEMPTS) throw error;
    }
    await sleep(Math.random() * 20 * 2 ** attempt);
    await check();
  }
  return false;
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

export async function otherNames(store: PointerStore, name: TableName, state: TableState): Promise<NamedPointer[]> {
  const { metadata, io } = state;
  const names = await mapConcurrently(await otherTables(store, name), 8, async (other) => {
    const isBeside = pathBelow(metadataFolder(metadata), other.pointer) !== undefined;
    const isNear = isBeside || pathBelow(metadata.location, other.pointer) !== undefined;
    const isMarked = writeStartOf(other.pointer, metadata.tableUuid) !== undefined;
    // Most tables need not be read: their pointer shows a folder of their own.
    if (!isNear && !isMarked && /\/metadata\/[^/]+$/.test(other.pointer)) return [];
    const known = await readMetadataFile(io, other.pointer).catch(unlessFailed);
    if (!known || !isSameTable(known, metadata)) return [];
    // A relocated copy keeps its UUID.
    return isBeside || canonicalLocation(known.location) === canonicalLocation(metadata.location) ? [other] : [];
  });
  return names.flat();
}

/** For a table that the catalog does not have yet. */
export function checkOnlyName(store: PointerStore, name: TableName, state: TableState): Promise<void> {
  return checkOnly({ ...state, otherNames: () => otherNames(store, name, state) });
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

async function otherTables(store: PointerStore, except: TableName): Promise<NamedPointer[]> {
  const tables: NamedPointer[] = [];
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
