// What the metadata files are that lie in a table's folders and that its metadata log does not name.

import { isPlacedAsVersion } from '../../engine/files/own-files.js';
import { type Claim, isInSeveralCatalogs, ofKind, unlessUnreadable } from '../../engine/metadata/claims.js';
import {
  isMetadataFile,
  metadataFolder,
  metadataVersion,
  readJsonFile,
  readMetadataFile,
} from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { metadataFromJson } from '../../spec/metadata-json.js';
import { findSnapshot, type TableMetadata } from '../../spec/table-metadata.js';
import type { FileInfo } from '../../storage/file-io.js';
import { canonicalLocation, fileName, pathBelow } from '../../storage/locations.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { throwIfAborted } from '../../support/errors.js';
import { isPlainObject } from '../../support/options.js';
import { metadataFiles } from './reachable-files.js';

/**
 * - `past`: an earlier version of this table.
 * - `stray`: a commit that failed, the only commit of a catalog that left no claim, or a user's copy. They look alike.
 * - `later`: the same, but ahead of this catalog, so it may also be a commit that is under way.
 * - `forked`: a commit of another catalog.
 * - `table`, `view`: of something else in the same folder.
 */
export type Standing = 'past' | 'stray' | 'later' | 'forked' | 'table' | 'view';

export interface MetadataVersion extends FileInfo {
  readonly standing: Standing;
  readonly uuid: string;
  readonly updatedMs: number;
  /** The version that it was built on, where that was read. */
  readonly parent?: string;
}

/** `table` must have been loaded after the listing. A torn file, which nothing ever pointed to, is left out. */
export async function unloggedVersions(
  table: TableState,
  listed: Iterable<FileInfo>,
  claims: readonly Claim[],
  signal?: AbortSignal,
): Promise<MetadataVersion[]> {
  const folder = metadataFolder(table.metadata);
  // The log may spell the folder in another way, through a link.
  const names = new Set(metadataFiles(table).map(({ location }) => `/${fileName(location)}`));
  const logged = new Set(metadataFiles(table).map(({ location }) => canonicalLocation(location)));
  const files = new Map<string, FileInfo>();
  for (const file of listed) {
    if (!isMetadataFile(file.location) || names.has(pathBelow(folder, file.location) ?? '')) continue;
    if (!logged.has(canonicalLocation(file.location))) files.set(canonicalLocation(file.location), file);
  }
  const ancestors = await takeAncestors(table, files, signal);
  const describe = describer(table);
  const others = (
    await mapConcurrently(files.values(), 8, (file) => {
      throwIfAborted(signal);
      return describe(file);
    })
  ).filter((each) => each !== undefined);
  return [...ancestors, ...withDeadEnds(withForks(others, claims), [...ancestors, ...metadataFiles(table)])];
}

/** Each file's log names a hundred before it, so few are read to prove a long past. */
async function takeAncestors(
  { io, metadata }: TableState,
  files: Map<string, FileInfo>,
  signal: AbortSignal | undefined,
): Promise<MetadataVersion[]> {
  const ancestors: MetadataVersion[] = [];
  let oldest: string | undefined = metadata.metadataLog[0]?.metadataFile;
  while (oldest && files.size > 0) {
    throwIfAborted(signal);
    const earlier: TableMetadata | undefined = await readMetadataFile(io, oldest).catch(unlessUnreadable);
    oldest = undefined;
    for (const { metadataFile, timestampMs } of earlier?.tableUuid === metadata.tableUuid ? earlier.metadataLog : []) {
      const file = files.get(canonicalLocation(metadataFile));
      if (!file) continue;
      files.delete(canonicalLocation(metadataFile));
      ancestors.push({ ...file, standing: 'past', uuid: metadata.tableUuid, updatedMs: timestampMs });
      oldest ??= file.location;
    }
  }
  return ancestors;
}

/** Judges a file without the help of any other. */
function describer(table: TableState): (file: FileInfo) => Promise<MetadataVersion | undefined> {
  const { io, metadata, metadataLocation } = table;
  const current = { metadataFile: metadataLocation, timestampMs: metadata.lastUpdatedMs };
  const oldest = metadata.metadataLog[0] ?? current;
  const taken = new Set(metadata.snapshots.map((snapshot) => snapshot.sequenceNumber).filter((number) => number > 0));
  const diverges = ({ snapshots }: TableMetadata) =>
    snapshots.some(
      ({ snapshotId, sequenceNumber }) =>
        (taken.has(sequenceNumber) || sequenceNumber > metadata.lastSequenceNumber) &&
        !findSnapshot(metadata, snapshotId),
    );
  return async (file) => {
    const json = await readJsonFile(io, file.location, (json) => json).catch(unlessUnreadable);
    if (!isPlainObject(json)) return undefined;
    const uuid = String(json['table-uuid'] ?? json['view-uuid'] ?? '');
    if (uuid.toLowerCase() !== metadata.tableUuid.toLowerCase())
      return { ...file, uuid, standing: 'view-uuid' in json ? 'view' : 'table', updatedMs: file.modifiedMs };
    const version = metadataFromJson(json);
    const since = (entry: typeof current) => {
      const numbers =
        (metadataVersion(file.location) ?? Number.NaN) - (metadataVersion(entry.metadataFile) ?? Number.NaN);
      return Number.isNaN(numbers) ? version.lastUpdatedMs - entry.timestampMs : numbers;
    };
    const described = {
      ...file,
      uuid,
      updatedMs: version.lastUpdatedMs,
      parent: version.metadataLog.at(-1)?.metadataFile,
    };
    if (since(current) > 0) return { ...described, standing: 'later' };
    // Earlier by its number and later by its time, it is on another line.
    if (since(oldest) < 0 && version.lastUpdatedMs > oldest.timestampMs) return { ...described, standing: 'forked' };
    const isPast = since(oldest) < 0 && !diverges(version) && isPlacedAsVersion(metadata, file.location);
    return { ...described, standing: isPast ? 'past' : 'stray' };
  };
}

/** Nobody builds on a commit that failed, so a child of a version that this catalog never had is another catalog's. */
function withForks(versions: readonly MetadataVersion[], claims: readonly Claim[]): MetadataVersion[] {
  const isAside = ({ standing }: MetadataVersion) => ['stray', 'later', 'forked'].includes(standing);
  const offLine = new Set(versions.map(({ location }) => fileName(location)));
  const isShared = isInSeveralCatalogs(claims);
  const lastDropMs = ofKind(claims, 'dropped').reduce((last, claim) => Math.max(last, claim.madeMs), 0);
  return versions.map((version) => {
    if (version.standing === 'table' || version.standing === 'view') return version;
    if (isShared) return { ...version, standing: 'forked' };
    // The catalog that made it has dropped the table since.
    if (isAside(version) && version.updatedMs <= lastDropMs) return { ...version, standing: 'stray' };
    return isAside(version) && offLine.has(fileName(version.parent ?? ''))
      ? { ...version, standing: 'forked' }
      : version;
  });
}

/** An old version that nothing follows, or whose number a known one has, may be where another catalog stands. */
function withDeadEnds(versions: readonly MetadataVersion[], line: readonly { location: string }[]): MetadataVersion[] {
  const numbersOf = (files: typeof line) => new Set(files.map(({ location }) => metadataVersion(location)));
  const known = numbersOf(line);
  const past = numbersOf(versions.filter(({ standing }) => standing === 'past'));
  return versions.map((version) => {
    const number = metadataVersion(version.location) ?? Number.NaN;
    const isPassed = !known.has(number) && (known.has(number + 1) || past.has(number + 1));
    return version.standing === 'past' && !isPassed ? { ...version, standing: 'stray' } : version;
  });
}
