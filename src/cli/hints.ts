// What to try next, where the command line knows more than the library.
import type { Catalog } from '../catalog/catalog.js';
import { absoluteLocation, isLocal, localPath } from '../storage/locations.js';
import { NoSuchFileError, NoSuchNamespaceError, NoSuchTableError } from '../support/errors.js';
import type { Table } from '../table/table.js';
import { catalogsBeside } from './open.js';

/** `opened` is a table that was opened from a path, without `--relocate`. */
export async function hintFor(error: unknown, catalog?: Catalog, opened?: Table): Promise<string | undefined> {
  if (error instanceof NoSuchFileError && opened) return relocationHint(opened);
  if (!catalog || !(error instanceof NoSuchTableError || error instanceof NoSuchNamespaceError)) return undefined;
  const names = await catalogsBeside(catalog);
  if (names.length > 0 && !names.includes(catalog.name)) {
    return `The database has no catalog "${catalog.name}". Choose one with --catalog: ${names.join(', ')}.`;
  }
  if ((await catalog.listNamespaces()).length > 0) return undefined;
  return 'This catalog is empty. Name another with --warehouse or --uri, or fill it with "icecore import".';
}

export function relocationHint(table: Table): string | undefined {
  const plain = (location: string) => (isLocal(location) ? localPath(location) : location).replace(/\/+$/, '');
  const folder = plain(absoluteLocation(table.metadataLocation)).replace(/([/\\]metadata)?[/\\][^/\\]*$/, '');
  if (plain(table.location()) === folder) return undefined;
  return `The table records its place as ${table.location()}. To read this copy, add: --relocate ${shellWord(`${table.location()}=${folder}`)}`;
}

/** As a POSIX shell must be given it. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
