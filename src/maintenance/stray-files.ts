// The files in a table's folder that neither it nor any other table there refers to.

import { metadataFolder, metadataVersion, readJsonFile } from '../manifests/metadata-file.js';
import type { ManifestFile, TableState } from '../manifests/model.js';
import { readLiveEntries } from '../manifests/read-manifest.js';
import { readManifestList } from '../manifests/read-manifest-list.js';
import { metadataFromJson } from '../spec/metadata-json.js';
import type { FileInfo } from '../storage/file-io.js';
import { unlessMissing } from '../storage/file-io.js';
import { canonicalLocation, fileName, pathBelow } from '../storage/locations.js';
import { mapAhead } from '../support/concurrency.js';
import { CorruptFileError, throwIfAborted, ValidationError } from '../support/errors.js';
import { isPlainObject } from '../support/options.js';
import { dataFolder } from '../write/file-locations.js';
import type { KeptFile } from './delete-files.js';
import type { MaintenanceOptions } from './options.js';
import { isMetadataFile, pathInTable } from './ownership.js';
import { metadataFiles, reachableFiles, statisticsFiles } from './reachable-files.js';

export interface Strays {
  /** The state that they were judged by. */
  readonly table: TableState;
  readonly files: readonly FileInfo[];
  readonly kept: readonly KeptFile[];
}

/** A file that is younger may be one that a running write is about to commit. */
export const DEFAULT_ORPHAN_AGE = '3d';

/** The table is loaded after the listing, so that a commit made meanwhile counts. */
export async function findStrays(
  known: TableState,
  reload: () => Promise<TableState>,
  folders: readonly string[],
  { signal, onProgress }: MaintenanceOptions,
): Promise<Strays> {
  const listed = new Map<string, FileInfo>();
  // Another table that shares a folder shows itself by its metadata files.
  for (const folder of outermost([...folders, metadataFolder(known.metadata)])) {
    for await (const file of known.io.list(folder)) {
      throwIfAborted(signal);
      listed.set(canonicalLocation(file.location), file);
      if (listed.size % 1000 === 0) onProgress?.({ step: 'listing files', done: listed.size, total: listed.size });
    }
  }
  const table = await reload();
  const strays = new Map(listed);
  const unlisted = new Map<string, string>();
  const spare = (location: string) => {
    throwIfAborted(signal);
    const key = canonicalLocation(location);
    if (!strays.delete(key) && !listed.has(key)) unlisted.set(fileName(location), location);
  };
  for (const { location } of statisticsFiles(table.metadata)) spare(location);
  for (const { location } of metadataFiles(table)) spare(location);
  for await (const { location } of reachableFiles(table, table.metadata.snapshots)) spare(location);

  const kept = [...spareInnerTables(table, strays), ...(await spareOtherTables(table, strays, spare))];
  const files = [...strays.values()].filter(
    ({ location }) => folders.some((folder) => pathBelow(folder, location)) && couldBeTableFile(table, location),
  );
  const doubtful = files.find(({ location }) => unlisted.has(fileName(location)));
  if (doubtful) {
    throw new ValidationError(
      `${table.name} refers to ${unlisted.get(fileName(doubtful.location))}, which may be the file that is listed as ${doubtful.location}. It is not certain which files are orphans, so none was deleted. If the table was moved or copied, relocate it.`,
    );
  }
  return { table, files, kept };
}

function outermost(folders: readonly string[]): string[] {
  const kept: string[] = [];
  for (const folder of folders.toSorted((a, b) => canonicalLocation(a).length - canonicalLocation(b).length))
    if (kept.every((outer) => pathBelow(outer, folder) === undefined)) kept.push(folder);
  return kept;
}

/** Hidden files are other tools'. Outside the data and metadata folders there may be anything, even the catalog. */
function couldBeTableFile({ metadata }: TableState, location: string): boolean {
  const path = pathInTable(metadata, location);
  if (path === undefined || /\/[._][^/=]*(\/|$)|\/version-hint\.text$/.test(path)) return false;
  const isInside = (folder: string) =>
    pathBelow(folder, location) && pathBelow(folder, metadata.location) === undefined;
  return (
    [dataFolder(metadata), metadataFolder(metadata)].some(isInside) ||
    isMetadataFile(path) ||
    /\.(parquet|avro|orc|puffin|stats)$/.test(path)
  );
}

function spareInnerTables({ metadata }: TableState, strays: Map<string, FileInfo>): KeptFile[] {
  const roots = new Set<string>();
  for (const key of strays.keys()) {
    const root = isMetadataFile(key) ? /^(.*)\/metadata\/[^/]+$/.exec(key)?.[1] : undefined;
    if (root && pathBelow(root, metadataFolder(metadata)) !== '/metadata' && pathBelow(root, metadata.location) !== '')
      roots.add(root);
  }
  for (const root of roots) for (const key of strays.keys()) if (key.startsWith(`${root}/`)) strays.delete(key);
  return [...roots].map((location) => ({ location, reason: 'it is the folder of another table' }));
}

/**
 * A renamed or dropped table shares its folder with a new one of its old name, and a table that two catalogs know may
 * have later versions than this one. All that their metadata files reach is spared.
 */
async function spareOtherTables(
  table: TableState,
  strays: ReadonlyMap<string, FileInfo>,
  spare: (location: string) => void,
): Promise<KeptFile[]> {
  const locations = [...strays.values()].map((file) => file.location).filter(isMetadataFile);
  const version = metadataVersion(table.metadataLocation) ?? Number.POSITIVE_INFINITY;
  const others = new Map<string, KeptFile>();
  const seen = new Set<string | undefined>();
  const read = async (location: string) => ({ location, json: await readUnlessTorn(table, location) });
  for await (const { location, json } of mapAhead(locations, 8, read)) {
    if (!isPlainObject(json)) continue;
    const uuid = String(json['table-uuid'] ?? json['view-uuid'] ?? '');
    const isSame = uuid.toLowerCase() === table.metadata.tableUuid.toLowerCase();
    if (isSame && (metadataVersion(location) ?? 0) <= version) continue;
    spare(location);
    const owner = isSame ? 'a later version of this table' : 'another table or view in the same folder';
    others.set(uuid, { location, reason: `it is of ${owner}, whose files were all left alone` });
    if ('view-uuid' in json) continue;
    const other = { ...table, metadata: await readJsonFile(table.io, location, metadataFromJson) };
    for (const file of statisticsFiles(other.metadata)) spare(file.location);
    const manifests: ManifestFile[] = [];
    for (const snapshot of other.metadata.snapshots) {
      const list = snapshot.manifestList;
      if (list !== undefined && seen.has(list)) continue;
      if (list !== undefined) spare(list);
      seen.add(list);
      // What is missing here has expired since that version.
      for (const manifest of (await readManifestList(other, snapshot).catch(unlessMissing)) ?? []) {
        if (!seen.has(manifest.manifestPath)) manifests.push(manifest);
        seen.add(manifest.manifestPath);
      }
    }
    for (const manifest of manifests) spare(manifest.manifestPath);
    for await (const entries of mapAhead(manifests, 16, (each) => readLiveEntries(other, each).catch(unlessMissing)))
      for (const { file } of entries ?? []) spare(file.filePath);
  }
  return [...others.values()];
}

/** A write that was killed can leave half a metadata file, which nothing ever pointed to. */
function readUnlessTorn({ io }: TableState, location: string): Promise<unknown> {
  return readJsonFile(io, location, (json) => json).catch((error) =>
    error instanceof CorruptFileError ? undefined : unlessMissing(error),
  );
}
