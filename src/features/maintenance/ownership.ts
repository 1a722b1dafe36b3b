// Which files are a table's to delete.

import { dataFolder, pathInTable } from '../../engine/files/file-locations.js';
import { holdsTable } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { hasPlainFileName, isForAnotherTable, writeStartOf } from '../../spec/file-id.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { booleanProperty } from '../../spec/table-properties.js';
import { canonicalLocation, joinLocation, pathBelow } from '../../storage/locations.js';
import { ValidationError } from '../../support/errors.js';

/** Why the table's own metadata does not show who else needs its files, if that is so. */
export function sharedFilesReason({ properties }: TableMetadata): string | undefined {
  if (Object.hasOwn(properties, 'nessie.commit.id'))
    return "it is in a Nessie catalog, whose other commits use files that this metadata does not list; use Nessie's own garbage collector";
  if (!booleanProperty(properties, 'gc.enabled'))
    return 'its property gc.enabled is false, so other tables may use its files; set it to true if none does';
  return undefined;
}

export function checkOwnsFiles({ name, metadata }: TableState): void {
  const reason = sharedFilesReason(metadata);
  if (reason) throw new ValidationError(`No file of ${name} may be deleted: ${reason}.`);
}

/** Tells why a file that the table refers to was not written for it, by its name and its place. */
export function foreignReasons({
  metadata,
  io,
}: TableState): (file: { readonly kind: string; readonly location: string }) => Promise<string | undefined> {
  const tables = new Map<string, Promise<boolean>>();
  const dataFolders = [dataFolder(metadata), joinLocation(metadata.location, 'data')];
  return async ({ kind, location }) => {
    const path = pathInTable(metadata, location);
    if (path === undefined) return "it lies outside the table's folders";
    if (writeStartOf(location, metadata.tableUuid) !== undefined) return undefined;
    if (isForAnotherTable(location, metadata.tableUuid)) return 'it was written for another table';
    if (kind === 'data' && dataFolders.every((folder) => pathBelow(folder, location) === undefined))
      return "it lies outside the table's data folder, so it was added rather than written";
    if (kind === 'data' && hasPlainFileName(location))
      return 'its name is not one that a table gives, so it was added rather than written';
    const inner = /^(.+)\/data\//.exec(path)?.[1];
    if (inner === undefined) return undefined;
    const folder = canonicalLocation(location).slice(0, -path.length) + inner;
    if (!tables.has(folder)) tables.set(folder, holdsTable(io, joinLocation(folder, 'metadata')));
    return (await tables.get(folder)) ? `it belongs to the table at ${folder}` : undefined;
  };
}
