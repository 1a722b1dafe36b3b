// What to try next, where the command line knows more than the library.

import type { Catalog } from '../../api/catalog.js';
import type { Table } from '../../api/table.js';
import { absoluteLocation, isLocal, localPath } from '../../storage/locations.js';
import { NoSuchFileError, NoSuchNamespaceError, NoSuchTableError } from '../../support/errors.js';
import { suggest } from '../../support/options.js';
import { shellWord } from './flag-words.js';
import { catalogsBeside } from './open.js';

export interface Attempt {
  readonly catalog?: Catalog;
  /** The identifier that was last looked up. */
  readonly asked?: string;
  /** A table that was opened from a path, without `--relocate`. */
  readonly opened?: Table;
}

/** There is no `error` where a command reported faults itself. */
export async function hintFor(error: unknown, { catalog, asked, opened }: Attempt): Promise<string | undefined> {
  if (opened && (error === undefined || error instanceof NoSuchFileError)) return relocationHint(opened);
  if (!catalog || !(error instanceof NoSuchTableError || error instanceof NoSuchNamespaceError)) return undefined;
  const namespaces = (await catalog.listNamespaces()).map(([name]) => name);
  if (namespaces.length === 0) return otherCatalogsHint(catalog);
  const first = asked?.split('.')[0];
  if (first !== undefined && namespaces.includes(first)) return undefined;
  const advice = suggest(first ?? '', namespaces, 'The namespaces are');
  return first === undefined ? advice : `There is no namespace ${first}. ${advice}`;
}

/** For a catalog that is empty. */
export async function otherCatalogsHint(catalog: Catalog): Promise<string> {
  const names = await catalogsBeside(catalog);
  return names.length > 0
    ? `The database has no catalog "${catalog.name}". Choose one with --catalog: ${names.join(', ')}.`
    : 'The catalog is empty. Choose another with --warehouse or --uri, or fill it with "icecore import".';
}

export function relocationHint(table: Table): string | undefined {
  const plain = (location: string) => (isLocal(location) ? localPath(location) : location).replace(/\/+$/, '');
  const folder = plain(absoluteLocation(table.metadataLocation)).replace(/([/\\]metadata)?[/\\][^/\\]*$/, '');
  if (plain(table.location()) === folder) return undefined;
  return `The table records its place as ${table.location()}. To read this copy, add: --relocate ${shellWord(`${table.location()}=${folder}`)}`;
}
