// The files in a table's folder that neither it nor any other table there refers to.

import { dataFolder, pathInTable } from '../../engine/files/file-locations.js';
import { isPlacedAsVersion, isWrittenFor } from '../../engine/files/own-files.js';
import { isInSeveralCatalogs } from '../../engine/metadata/claims.js';
import { isMetadataFile, metadataFolder } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { isForAnotherTable, writeStartOf } from '../../spec/file-id.js';
import type { FileInfo } from '../../storage/file-io.js';
import { canonicalLocation, fileName, pathBelow } from '../../storage/locations.js';
import { throwIfAborted, ValidationError } from '../../support/errors.js';
import type { KeptFile } from './delete-files.js';
import { claimReasons, innerTables, OTHER_CATALOG, pastVersions, reachedFrom, type Survey } from './folder-survey.js';
import type { Standing } from './metadata-versions.js';
import { metadataFiles, reachableFiles, statisticsFiles } from './reachable-files.js';
import { createdMs } from './table-age.js';

export interface Stray extends FileInfo {
  /** Whether its name and folder, or the content of a metadata file, proves that it was written for this table. */
  readonly isOwn: boolean;
  /** Why no job may delete it. */
  readonly whyKept: string | undefined;
}

export interface Strays {
  /** The state that they were judged by. */
  readonly table: TableState;
  readonly files: readonly Stray[];
  /** The other tables whose files were left out, by one location each. */
  readonly neighbours: readonly KeptFile[];
}

/** A file that is younger may be one that a running write is about to commit. */
export const DEFAULT_ORPHAN_AGE = '3d';

/** What the metadata files of the `spared` standings reach is kept. */
export async function findStrays(
  found: Survey,
  folders: readonly string[],
  spared: readonly Standing[],
  signal: AbortSignal | undefined,
): Promise<Strays> {
  const { table, listed, versions } = found;
  const { tableUuid } = table.metadata;
  if (table.metadataLocation === '')
    throw new ValidationError(
      `The catalog does not name the metadata file of ${table.name}, so its orphans cannot be told.`,
    );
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

  const neighbours = [...spareInnerTables(table, strays), ...(await spareOtherTables(found, spare, signal))];
  const files = [...strays.values()].filter(
    ({ location }) => folders.some((folder) => pathBelow(folder, location)) && couldBeTableFile(table, location),
  );
  const doubtful = files.find(({ location }) => unlisted.has(fileName(location)));
  if (doubtful) {
    throw new ValidationError(
      `${table.name} refers to ${unlisted.get(fileName(doubtful.location))}, which may be the file that is listed as ${doubtful.location}. It is not certain which files are orphans, so none was deleted. If the table was moved or copied, relocate it.`,
    );
  }

  const whyClaimed = await claimReasons(found, spared, signal);
  const bornMs = await createdMs(found);
  const placed = versions.filter(({ uuid, location }) => uuid !== '' && isPlacedAsVersion(table.metadata, location));
  const ownVersions = new Set([...pastVersions(found), ...placed].map((version) => version.location));
  const copied = repeatedNames(listed.keys());
  // Another catalog may keep its metadata anywhere, and its writes do not hear of a removal.
  const isShared = isInSeveralCatalogs(found.claims) ? OTHER_CATALOG : undefined;
  const judge = (file: FileInfo): Stray => {
    const { location, modifiedMs } = file;
    const isOwn =
      ownVersions.has(location) || (isWrittenFor(table.metadata, location) && !copied.has(fileName(location)));
    const isOthers = isForAnotherTable(location, tableUuid) ? 'it was written for another table' : undefined;
    const isOlder = !isOwn && modifiedMs < bornMs ? 'it is older than the table' : undefined;
    return { ...file, isOwn, whyKept: whyClaimed(location) ?? isOthers ?? isOlder ?? isShared };
  };
  return { table, files: files.map(judge), neighbours };
}

/** icecore gives no name twice, so one of each is somebody's copy. */
function repeatedNames(locations: Iterable<string>): Set<string> {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const location of locations) (seen.has(fileName(location)) ? repeated : seen).add(fileName(location));
  return repeated;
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

function spareInnerTables(table: TableState, strays: Map<string, FileInfo>): KeptFile[] {
  const roots = innerTables(table, strays.keys());
  for (const root of roots) for (const key of strays.keys()) if (key.startsWith(`${root}/`)) strays.delete(key);
  return roots.map((location) => ({ location, reason: 'it is the folder of another table' }));
}

/** A renamed or dropped table shares its folder with a new one of its old name. */
async function spareOtherTables(
  { table, versions, listed }: Survey,
  spare: (location: string) => void,
  signal: AbortSignal | undefined,
): Promise<KeptFile[]> {
  const others = versions.filter(({ standing }) => standing === 'table' || standing === 'view');
  const tables = others.filter(({ standing }) => standing === 'table').map((each) => each.location);
  for (const { location } of others) spare(location);
  for (const location of await reachedFrom(table, tables, signal)) spare(location);
  const owners = new Map(others.map(({ uuid, location }) => [uuid, location]));
  // The manifests of a commit that is under way there.
  for (const uuid of owners.keys())
    for (const key of listed.keys()) if (key.endsWith('.avro') && writeStartOf(key, uuid) !== undefined) spare(key);
  const reason = 'it is of another table or view in the same folder, whose files were all left alone';
  return [...owners.values()].map((location) => ({ location, reason }));
}
