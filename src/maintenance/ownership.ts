// Which files are a table's to delete.
import { metadataFolder } from '../manifests/metadata-file.js';
import type { TableState } from '../manifests/model.js';
import type { TableMetadata } from '../spec/table-metadata.js';
import { booleanProperty } from '../spec/table-properties.js';
import { canonicalLocation, joinLocation, pathBelow } from '../storage/locations.js';
import { ValidationError } from '../support/errors.js';
import { dataFolder } from '../write/file-locations.js';

export function isMetadataFile(location: string): boolean {
  return /\.metadata\.json(\.gz)?$/.test(location);
}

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

export function ownFolders(metadata: TableMetadata): string[] {
  return [metadata.location, dataFolder(metadata), metadataFolder(metadata)];
}

/** What follows the innermost of the table's folders in a location; `undefined` if it lies in none. */
export function pathInTable(metadata: TableMetadata, location: string): string | undefined {
  if (/(^|\/)\.\.(\/|$)/.test(location)) return undefined;
  const paths = ownFolders(metadata).flatMap((folder) => pathBelow(folder, location) || []);
  return paths.sort((a, b) => a.length - b.length)[0];
}

/** Tells why a file that the table refers to is not its own: it lies outside its folders, or in a table inside them. */
export function foreignReasons({ metadata, io }: TableState): (location: string) => Promise<string | undefined> {
  const tables = new Map<string, Promise<boolean>>();
  const isTable = async (folder: string) => {
    for await (const file of io.list(joinLocation(folder, 'metadata'))) if (isMetadataFile(file.location)) return true;
    return false;
  };
  return async (location) => {
    const path = pathInTable(metadata, location);
    if (path === undefined) return "it lies outside the table's folders";
    const inner = /^(.+)\/data\//.exec(path)?.[1];
    if (inner === undefined) return undefined;
    const folder = canonicalLocation(location).slice(0, -path.length) + inner;
    if (!tables.has(folder)) tables.set(folder, isTable(folder));
    return (await tables.get(folder)) ? `it belongs to the table at ${folder}` : undefined;
  };
}
