import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { ownFolders } from '../../engine/files/file-locations.js';
import { metadataFolders, ofKind, writeClaim } from '../../engine/metadata/claims.js';
import type { TableState } from '../../engine/metadata/model.js';
import { checkOnlyName, otherNameReason } from '../../engine/metadata/other-names.js';
import { canonicalLocation, pathBelow } from '../../storage/locations.js';
import { messageOf, StorageError, ValidationError } from '../../support/errors.js';
import { checkChoice, describeValue } from '../../support/options.js';
import { announceRemoval } from './announce-removal.js';
import { type DeletedFile, type DeletionReport, deleteFiles, type KeptFile } from './delete-files.js';
import { pastVersions, type Survey, survey } from './folder-survey.js';
import type { MetadataVersion, Standing } from './metadata-versions.js';
import { checkJobOptions, cutoffOf, freshState, type MaintenanceOptions } from './options.js';
import { checkOwnsFiles } from './ownership.js';
import { DEFAULT_ORPHAN_AGE, findStrays, type Stray } from './stray-files.js';
import { recordAge } from './table-age.js';

export interface OrphanOptions extends MaintenanceOptions {
  /** A time, or an age such as `'7d'`. The default is three days. A running write that began before it is refused. */
  readonly olderThan?: Date | string;
  /** Searches this folder of the table, such as its `write.data.path`, instead of its location. */
  readonly location?: string;
  /** Says that no other catalog or table uses this table's files any more, so that jobs stop sparing what they had. */
  readonly takeOver?: boolean;
}

const NOT_PROVEN = 'nothing shows that icecore wrote it for this table; remove-orphans deletes it';

export async function removeOrphanFiles(handle: TableHandle, options: OrphanOptions): Promise<DeletionReport> {
  checkJobOptions('removeOrphanFiles', options, ['olderThan', 'location', 'takeOver'], ['olderThan', 'location']);
  checkChoice('takeOver', options.takeOver, [true, false]);
  const askedMs = cutoffOf(options.olderThan ?? DEFAULT_ORPHAN_AGE);
  const known = await freshState(handle, options);
  checkOwnsFiles(known);
  await checkOnlyName(known);
  const { location = known.metadata.location } = options;
  // The whole of the enclosing folder is listed, as only that shows a table that lies between the two.
  const folders = [enclosingFolder(known, location)];
  const seen = await survey(known, () => handle.refresh(), folders, options);
  const found = options.takeOver ? takenOver(seen) : seen;
  const { table, files, neighbours } = await findStrays(found, folders, ['later', 'forked'], options.signal);

  const old = files.filter((file) => isOld(file, askedMs) && pathBelow(location, file.location));
  const going = await announceRemoval(handle, table, orphansAmong(old), askedMs, options);
  const withdrawn = seen.claims
    .filter((claim) => !found.claims.includes(claim))
    .map(({ location, size }): DeletedFile => ({ kind: 'metadata', location, size }));
  if (options.takeOver && !options.dryRun && seen.versions.some(({ standing }) => standing === 'forked')) {
    // The other catalog's metadata files may be too young to go, and must not count again.
    await writeClaim(table, 'registered', []);
    await writeClaim(table, 'dropped', []);
  }
  await keepAge(found, going, options);
  return deleteFiles(table, [...going, ...withdrawn], [...neighbours, ...keptAmong(old)], options);
}

/** What `maintain` deletes unasked: old orphans that are provably the table's, and metadata files past its log. */
export async function removeOwnOrphans(handle: TableHandle, options: MaintenanceOptions): Promise<DeletionReport> {
  const cutoffMs = cutoffOf(DEFAULT_ORPHAN_AGE);
  const known = await freshState(handle, options);
  const { location } = known.metadata;
  const reason = await otherNameReason(known);
  if (reason) return deleteFiles(known, [], [{ location, reason }], options);
  let found: Survey;
  try {
    found = await survey(known, () => handle.refresh(), [location], options);
  } catch (error) {
    // A managed store, such as S3 Tables, lets nobody list it.
    if (!(error instanceof StorageError)) throw error;
    return deleteFiles(known, [], [{ location, reason: `it was not searched: ${messageOf(error)}` }], options);
  }
  const folders = [location, ...metadataFolders(known.metadata)];
  const spared: Standing[] = ['stray', 'later', 'forked'];
  const { table, files, neighbours } = await findStrays(found, folders, spared, options.signal);
  const past = new Set(pastVersions(found).map((version) => version.location));
  const due = files
    .filter((file) => isOld(file, cutoffMs) || past.has(file.location))
    .map((file) => ({ ...file, whyKept: file.whyKept ?? (file.isOwn ? undefined : NOT_PROVEN) }));
  const orphans = orphansAmong(due).map(
    (file): DeletedFile => (past.has(file.location) ? { ...file, kind: 'metadata' } : file),
  );
  const going = await announceRemoval(handle, table, orphans, cutoffMs, options);
  await keepAge(found, going, options);
  return deleteFiles(table, going, [...neighbours, ...keptAmong(due)], options);
}

function enclosingFolder({ name, metadata }: TableState, location: unknown): string {
  const own = ownFolders(metadata);
  const folder = own.find((each) => typeof location === 'string' && pathBelow(each, location) !== undefined);
  if (folder !== undefined) return folder;
  throw new ValidationError(
    `The location ${describeValue(location)} is in none of the folders of ${name}: ${own.join(', ')}.`,
  );
}

/** As if no other catalog or table had ever had the files. */
function takenOver(found: Survey): Survey {
  const withdrawn = ofKind(found.claims, 'registered', 'dropped', 'lent');
  const { metadataLocation } = found.table;
  const standingOf = ({ standing, parent }: MetadataVersion): Standing => {
    if (standing !== 'forked' && standing !== 'later') return standing;
    // A child of the current version may be a commit that is under way.
    return parent && canonicalLocation(parent) === canonicalLocation(metadataLocation) ? 'later' : 'stray';
  };
  return {
    ...found,
    claims: found.claims.filter((claim) => !withdrawn.includes(claim)),
    versions: found.versions.map((version) => ({ ...version, standing: standingOf(version) })),
  };
}

async function keepAge(found: Survey, going: readonly DeletedFile[], { dryRun }: MaintenanceOptions): Promise<void> {
  const past = new Set(pastVersions(found).map((version) => version.location));
  const isLost = ({ location }: DeletedFile) => past.has(location) && !found.table.io.deleteRefusal?.(location);
  if (!dryRun && going.some(isLost)) await recordAge(found);
}

function isOld({ modifiedMs }: Stray, cutoffMs: number): boolean {
  return Math.floor(modifiedMs) <= cutoffMs;
}

function orphansAmong(strays: readonly Stray[]): DeletedFile[] {
  return strays.filter((file) => !file.whyKept).map(({ location, size }) => ({ kind: 'orphan', location, size }));
}

function keptAmong(strays: readonly Stray[]): KeptFile[] {
  return strays.flatMap(({ location, whyKept }) => (whyKept ? [{ location, reason: whyKept }] : []));
}
