// A catalog's copy of the metadata may leave things out: Glue's has no statistics and no metadata log.
import { readMetadataFile } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { findSnapshot } from '../../spec/table-metadata.js';
import { canonicalLocation } from '../../storage/locations.js';
import { NoSuchFileError } from '../../support/errors.js';
import { metadataFiles, reachableFiles, statisticsFiles } from './reachable-files.js';

export type Reload = () => Promise<TableState>;

/** The table as its metadata file has it, which is what every deletion is decided from. */
export async function storedState(table: TableState, reload?: Reload): Promise<TableState> {
  if (table.metadataLocation === '') return table;
  try {
    const metadata = await readMetadataFile(table.io, table.metadataLocation);
    // A catalog may add properties of its own, such as gc.enabled.
    const properties = { ...metadata.properties, ...table.metadata.properties };
    return { ...table, metadata: { ...metadata, properties } };
  } catch (error) {
    // Later commits may have deleted the file.
    const newer = error instanceof NoSuchFileError ? await reload?.() : undefined;
    if (!newer || newer.metadataLocation === table.metadataLocation) throw error;
    return storedState(newer, reload);
  }
}

/** Whether `now` needs a file that the snapshots of `judged` were found not to. */
export async function neededSince(judged: TableState, now: TableState): Promise<(location: string) => boolean> {
  const unforeseen = now.metadata.snapshots.filter(({ snapshotId }) => !findSnapshot(judged.metadata, snapshotId));
  const named = [...statisticsFiles(now.metadata), ...metadataFiles(now)];
  const needed = new Set(named.map((file) => canonicalLocation(file.location)));
  for await (const file of reachableFiles(now, unforeseen)) needed.add(canonicalLocation(file.location));
  return (location) => needed.has(canonicalLocation(location));
}
