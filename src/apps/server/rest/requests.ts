// Names, pages and bodies, from a request.

import type { Context } from 'hono';
import { decodeUtf8, encodeUtf8, fromHex, toHex } from '#platform';
import { dotted, type Namespace, type TableName, toNamespace, toTableName } from '../../../catalog/identifiers.js';
import { NAMESPACE_SEPARATOR } from '../../../catalog/rest/wire-names.js';
import { WireObject } from '../../../spec/wire.js';
import { CorruptFileError, NoSuchFileError, ValidationError } from '../../../support/errors.js';
import { type Json, parseJson } from '../../../support/json.js';

/** The parts of `/v1/namespaces/{namespace}/tables/{table}`. Java writes a space as `+`, and a plus as `%2B`. */
function pathPart({ req }: Context, index: number): string {
  try {
    return decodeURIComponent(req.path.split('/')[index].replaceAll('+', ' '));
  } catch {
    throw new ValidationError('A name in the path is not percent-encoded UTF-8.');
  }
}

export function splitNamespace(text: string): Namespace {
  return toNamespace(text.split(NAMESPACE_SEPARATOR));
}

export function namespaceOf(context: Context): Namespace {
  return splitNamespace(pathPart(context, 3));
}

/** The table or view of the path, or the one called `name` in its namespace. */
export function nameOf(context: Context, name: string = pathPart(context, 5)): TableName {
  return toTableName([...namespaceOf(context), name]);
}

export function flagOf({ req }: Context, name: string): boolean {
  const value = req.query(name)?.toLowerCase() ?? 'false';
  if (value !== 'true' && value !== 'false') throw new ValidationError(`${name} must be true or false.`);
  return value === 'true';
}

/** Far beyond any real schema, and far below what would overflow the stack of a later reader. */
const DEEPEST = 300;

export async function bodyOf({ req }: Context): Promise<Json> {
  const bytes = await req.arrayBuffer();
  let json: Json;
  try {
    json = parseJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    // The parser's message would quote the body.
    throw new ValidationError("The request's body is not JSON in UTF-8.");
  }
  const membersOf = (value: Json | undefined) => (typeof value === 'object' && value ? Object.values(value) : []);
  for (let [level, depth] = [membersOf(json), 0]; level.length > 0; level = level.flatMap(membersOf)) {
    if (++depth > DEEPEST) throw new ValidationError(`The request's body is nested more than ${DEEPEST} deep.`);
  }
  return json;
}

export async function wireOf(context: Context): Promise<WireObject> {
  return new WireObject(await bodyOf(context), 'the request');
}

export function checkIdentifier(inBody: TableName | undefined, inPath: TableName): void {
  if (inBody && dotted(inBody) !== dotted(inPath)) {
    throw new ValidationError(`The body is about ${dotted(inBody)}, but the path names ${dotted(inPath)}.`);
  }
}

/** A file that a client names is its mistake if it is bad. The reader's own message could quote the file. */
export function readNamedFile<T>(location: string, reading: Promise<T>): Promise<T> {
  return reading.catch((error) => {
    if (error instanceof NoSuchFileError) throw new ValidationError(`There is no file ${location}.`);
    throw error instanceof CorruptFileError
      ? new ValidationError(`${location} is no metadata file of that kind.`)
      : error;
  });
}

const DEFAULT_PAGE_SIZE = 1000;

/** A token holds the last name of its page, so that names which come and go cause no gap or repeat. */
export function pageOf({ req }: Context, names: readonly string[]): { names: string[]; next: string | null } {
  const sorted = names.toSorted();
  const [token, size = `${DEFAULT_PAGE_SIZE}`] = [req.query('pageToken'), req.query('pageSize')];
  if (!/^[1-9]\d*$/.test(size)) throw new ValidationError('pageSize must be a whole number of at least 1.');
  // A client that sends no token may not know of pages, and gets everything.
  if (token === undefined) return { names: sorted, next: null };
  const last = decodeUtf8(fromHex(token));
  const tokenOf = (name: string) => toHex(encodeUtf8(name));
  if (tokenOf(last) !== token) throw new ValidationError('The pageToken is not one that this server gave out.');
  const rest = sorted.filter((name) => name > last);
  const page = rest.slice(0, Number(size));
  return { names: page, next: rest.length > page.length ? tokenOf(page[page.length - 1]) : null };
}
