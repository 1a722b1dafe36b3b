// One look at a table's folders, for all that a job must know before it deletes: who else needs which file.

import {
  type Claim,
  listClaims,
  metadataFolders,
  ofKind,
  readClaims,
  registeredFiles,
} from '../../engine/metadata/claims.js';
import { metadataFolder, readMetadataFile } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { distinctManifests, liveEntries } from '../../engine/metadata/walk.js';
import { type FileInfo, unlessMissing } from '../../storage/file-io.js';
import { canonicalLocation, fileName, pathBelow } from '../../storage/locations.js';
import { throwIfAborted } from '../../support/errors.js';
import { type MetadataVersion, type Standing, unloggedVersions } from './metadata-versions.js';
import type { MaintenanceOptions } from './options.js';
import { statisticsFiles } from './reachable-files.js';
import { type Reload, storedState } from './stored-state.js';

export interface Survey {
  /** As its metadata file has it, loaded after the listing, so that a commit made meanwhile counts. */
  readonly table: TableState;
  /** By canonical location. */
  readonly listed: ReadonlyMap<string, FileInfo>;
  readonly claims: readonly Claim[];
  readonly versions: readonly MetadataVersion[];
}

const TAKE_OVER = 'if no other does any more, take the table over when you remove its orphans';
export const OTHER_CATALOG = `another catalog has this table too, and may need it; ${TAKE_OVER}`;
export const UNKNOWN_COMMIT =
  'it is of a commit that this catalog lacks: one that failed, is under way, or was made through another catalog';

/** The metadata folder is always listed: others that share the table's files show themselves there. */
export async function survey(
  known: TableState,
  reload: Reload,
  folders: readonly string[],
  { signal, onProgress }: MaintenanceOptions,
): Promise<Survey> {
  const listed = new Map<string, FileInfo>();
  for (const folder of outermost([...folders, ...metadataFolders(known.metadata)])) {
    for await (const file of known.io.list(folder)) {
      throwIfAborted(signal);
      listed.set(canonicalLocation(file.location), file);
      if (listed.size % 1000 === 0) onProgress?.({ step: 'listing files', done: listed.size, total: listed.size });
    }
  }
  const table = await storedState(await reload(), reload);
  const claims = await listClaims(table);
  const roots = innerTables(table, listed.keys());
  const outer = [...listed]
    .filter(([key]) => !roots.some((root) => key.startsWith(`${root}/`)))
    .map(([, file]) => file);
  return { table, listed, claims, versions: await unloggedVersions(table, outer, claims, signal) };
}

/** Those that are provably this table's, which a table without a UUID cannot have. */
export function pastVersions({ versions }: Survey): MetadataVersion[] {
  return versions.filter(({ standing, uuid }) => standing === 'past' && uuid !== '');
}

function outermost(folders: readonly string[]): string[] {
  const kept: string[] = [];
  for (const folder of folders.toSorted((a, b) => canonicalLocation(a).length - canonicalLocation(b).length))
    if (kept.every((outer) => pathBelow(outer, folder) === undefined)) kept.push(folder);
  return kept;
}

/** The folders of the other tables among some canonical locations. */
export function innerTables({ metadata }: TableState, locations: Iterable<string>): string[] {
  const roots = new Set<string>();
  for (const location of locations) {
    const root = /^(.*)\/metadata\/[^/]+\.metadata\.json(\.gz)?$/.exec(location)?.[1];
    if (root) roots.add(root);
  }
  return [...roots].filter(
    (root) => pathBelow(root, metadataFolder(metadata)) !== '/metadata' && pathBelow(root, metadata.location) !== '',
  );
}

/** Tells why a file is claimed, or is reached from a metadata file of one of these standings, if it is. */
export async function claimReasons(
  { table, claims, versions }: Survey,
  standings: readonly Standing[],
  signal?: AbortSignal,
): Promise<(location: string) => string | undefined> {
  const { io } = table;
  const added = new Set(await readClaims(io, ofKind(claims, 'added')));
  const lent = new Set(await readClaims(io, ofKind(claims, 'lent')));
  const locationsOf = (wanted: Standing[]) =>
    versions
      .filter(({ standing }) => wanted.includes(standing) && standings.includes(standing))
      .map((each) => each.location);
  const forked = await reachedFrom(table, [...(await registeredFiles(io, claims)), ...locationsOf(['forked'])], signal);
  const unsure = await reachedFrom(table, locationsOf(['stray', 'later']), signal);
  return (location) => {
    if (added.has(fileName(location))) return 'it was given to addFiles, so it is yours to delete';
    if (lent.has(fileName(location))) return `another table took it with addFiles; ${TAKE_OVER}`;
    if (forked.has(canonicalLocation(location))) return OTHER_CATALOG;
    return unsure.has(canonicalLocation(location)) ? UNKNOWN_COMMIT : undefined;
  };
}

/** The metadata files and all that they reach, by canonical location. What is missing has expired since. */
export async function reachedFrom(
  table: TableState,
  metadataLocations: readonly string[],
  signal?: AbortSignal,
): Promise<Set<string>> {
  const reached = new Set<string>();
  const isNew = (location: string) => reached.size < reached.add(canonicalLocation(location)).size;
  for (const location of metadataLocations) {
    throwIfAborted(signal);
    const metadata = isNew(location) && (await readMetadataFile(table.io, location).catch(unlessMissing));
    if (!metadata) continue;
    const other = { ...table, metadata };
    for (const file of statisticsFiles(metadata)) isNew(file.location);
    const snapshots = metadata.snapshots.filter(
      ({ manifestList }) => manifestList === undefined || isNew(manifestList),
    );
    const listed = await distinctManifests(other, snapshots, unlessMissing);
    const manifests = listed.filter(({ manifestPath }) => isNew(manifestPath));
    for await (const entries of liveEntries(other, manifests, unlessMissing))
      for (const { file } of entries) isNew(file.filePath);
  }
  return reached;
}
