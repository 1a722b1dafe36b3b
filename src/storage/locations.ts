import { HAS_DRIVE_LETTERS, resolvePath } from '#platform';
import { ValidationError } from '../support/errors.js';

/** The lower-case scheme of a location; `file` for a plain path. One letter is a Windows drive, not a scheme. */
function schemeOf(location: string): string {
  return /^([a-z][a-z0-9+.-]+):(?=\/)/i.exec(location)?.[1].toLowerCase() ?? 'file';
}

export function isLocal(location: string): boolean {
  return schemeOf(location) === 'file';
}

/** The path of a local location, in any of its spellings. Like Java and PyIceberg, it decodes nothing. */
export function localPath(location: string): string {
  if (location.includes('\0')) throw new ValidationError('A location cannot hold a NUL character.');
  const path = location.replace(/^file:(\/\/(localhost(?=\/))?)?(?=.)/i, '');
  return HAS_DRIVE_LETTERS ? path.replace(/^\/(?=[a-z]:)/i, '') : path;
}

const RESOLVED = /^file:\/\/(\/[^/.\0][^/\0]*)+$/;

/** The form that metadata records: a URI, absolute, with no slash at the end. */
export function absoluteLocation(location: string): string {
  if (!isLocal(location) || (!HAS_DRIVE_LETTERS && RESOLVED.test(location))) return withoutTrailingSlash(location);
  const path = resolvePath(localPath(location));
  return `file://${path.startsWith('/') ? '' : '/'}${path}`;
}

export function joinLocation(folder: string, ...parts: string[]): string {
  return [withoutTrailingSlash(folder), ...parts].join('/');
}

export function fileName(location: string): string {
  return location.slice(location.lastIndexOf('/') + 1);
}

export function withoutTrailingSlash(location: string): string {
  let end = location.length;
  while (end > 0 && location[end - 1] === '/') end--;
  return location.slice(0, end);
}

const SCHEME_ALIASES = new Map([
  ['s3a', 's3'],
  ['s3n', 's3'],
  ['gcs', 'gs'],
  ['abfs', 'abfss'],
  ['wasb', 'abfss'],
  ['wasbs', 'abfss'],
]);

/** One scheme for all those that name the same store. */
export function canonicalScheme(location: string): string {
  const scheme = schemeOf(location);
  return SCHEME_ALIASES.get(scheme) ?? scheme;
}

/** One spelling for all the equivalent ones, to compare locations by. An object's key is left as it is. */
export function canonicalLocation(location: string): string {
  if (isLocal(location)) return absoluteLocation(location);
  const scheme = canonicalScheme(location);
  const rest = location.slice(location.indexOf(':'));
  // An Azure account serves the same files under two host names.
  return scheme + (scheme === 'abfss' ? rest.replace(/^(:\/\/[^/.]+)\.blob\./, '$1.dfs.') : rest);
}

/** What follows `folder` in `location`: empty, or starting with a slash. `undefined` if it lies elsewhere. */
export function pathBelow(folder: string, location: string): string | undefined {
  const prefix = withoutTrailingSlash(canonicalLocation(folder));
  const whole = canonicalLocation(location);
  return whole === prefix || whole.startsWith(`${prefix}/`) ? whole.slice(prefix.length) : undefined;
}
