// A table's metadata cannot show who else needs its files. So whoever comes to need them leaves a claim beside it: a
// small file that is never changed, and that every job reads before it deletes.

import { newFileId, writeStartOf } from '../../spec/file-id.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { type FileInfo, type FileIO, unlessMissing } from '../../storage/file-io.js';
import { canonicalLocation, joinLocation } from '../../storage/locations.js';
import { encodeUtf8 } from '../../support/bytes.js';
import { collect, mapConcurrently } from '../../support/concurrency.js';
import { CorruptFileError } from '../../support/errors.js';
import type { Json } from '../../support/json.js';
import { metadataFolder, readJsonFile } from './metadata-file.js';
import type { TableState } from './model.js';

/**
 * | Kind         | Says                                            | Holds                          |
 * | ------------ | ----------------------------------------------- | ------------------------------ |
 * | `registered` | One more catalog has the table                  | The metadata file that it took |
 * | `dropped`    | One catalog fewer has it                        | Nothing                        |
 * | `added`      | The user gave these files to `addFiles`         | File names                     |
 * | `lent`       | Another table took these files with `addFiles`  | File names                     |
 * | `created`    | When the table began, if nothing else tells it  | A time                         |
 */
type ClaimKind = 'registered' | 'dropped' | 'added' | 'lent' | 'created';

export interface Claim extends FileInfo {
  readonly kind: ClaimKind;
  readonly madeMs: number;
}

const CLAIM_NAME = /\.(registered|dropped|added|lent|created)$/;

/** Where a table's claims are left. It ignores `write.metadata.path`, which each catalog can set in its own way. */
export function claimsHome({ location }: TableMetadata): string {
  return joinLocation(location, 'metadata');
}

/** Those who know only a table's files may have found it by its `write.metadata.path`. */
export function metadataFolders(metadata: TableMetadata): string[] {
  const [home, folder] = [claimsHome(metadata), metadataFolder(metadata)];
  return home === folder || canonicalLocation(home) === canonicalLocation(folder) ? [folder] : [home, folder];
}

function claimsFolder(folder: string): string {
  return joinLocation(folder, '.claims');
}

/**
 * What a claim's name is marked with. Registrations hold for one table at one place, and so not for a copy. Claims on
 * files hold for every table in the folder.
 */
function scopeOf(kind: ClaimKind, { metadata }: TableState): string {
  if (kind === 'added' || kind === 'lent') return '';
  return kind === 'created' ? metadata.tableUuid : metadata.tableUuid + canonicalLocation(claimsHome(metadata));
}

/** Resolves to its location. `folder` is the metadata folder of the table that is to honour it. */
export async function writeClaim(
  table: TableState,
  kind: ClaimKind,
  values: readonly string[],
  folder: string = claimsHome(table.metadata),
): Promise<string> {
  const location = joinLocation(claimsFolder(folder), `${newFileId(scopeOf(kind, table))}.${kind}`);
  await table.io.write(location, encodeUtf8(JSON.stringify(values)));
  return location;
}

export async function listClaims(table: TableState): Promise<Claim[]> {
  const listings = metadataFolders(table.metadata).map((folder) => collect(table.io.list(claimsFolder(folder))));
  return (await Promise.all(listings)).flat().flatMap((file) => {
    const kind = CLAIM_NAME.exec(file.location)?.[1] as ClaimKind | undefined;
    const madeMs = kind && writeStartOf(file.location, scopeOf(kind, table));
    return kind && madeMs !== undefined ? [{ ...file, kind, madeMs }] : [];
  });
}

/** For a commit that moves the table's folders: leaves again the claims that it would lose sight of. */
export async function carryClaims(base: TableState, next: TableState): Promise<void> {
  if (metadataFolders(base.metadata).join() === metadataFolders(next.metadata).join()) return;
  const seen = new Set((await listClaims(next)).map((claim) => claim.location));
  for (const claim of await listClaims(base))
    if (!seen.has(claim.location)) await writeClaim(next, claim.kind, await readClaims(base.io, [claim]));
}

export function ofKind(claims: readonly Claim[], ...kinds: ClaimKind[]): Claim[] {
  return claims.filter((claim) => kinds.includes(claim.kind));
}

/** What the claims hold. A torn one holds nothing: its maker was killed before it registered or added anything. */
export async function readClaims(io: FileIO, claims: readonly Claim[]): Promise<string[]> {
  const strings = (json: Json) => (Array.isArray(json) ? json.map(String) : []);
  const values = await mapConcurrently(claims, 16, ({ location }) =>
    readJsonFile(io, location, strings).catch(unlessUnreadable),
  );
  return values.flatMap((each) => each ?? []);
}

export function unlessUnreadable(error: unknown): undefined {
  return error instanceof CorruptFileError ? undefined : unlessMissing(error);
}

/** The catalog that created the table counts too, and leaves no claim. */
export function isInSeveralCatalogs(claims: readonly Claim[]): boolean {
  return ofKind(claims, 'registered').length > ofKind(claims, 'dropped').length;
}

/** The metadata files that another catalog may still point to. */
export async function registeredFiles(io: FileIO, claims: readonly Claim[]): Promise<string[]> {
  return isInSeveralCatalogs(claims) ? readClaims(io, ofKind(claims, 'registered')) : [];
}
