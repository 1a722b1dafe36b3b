// Traces of erased rows in the files that no snapshot refers to any more, or ever did.

import { readdir, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { FALSE } from '../expressions/expression.js';
import { ParquetFile } from '../formats/parquet/reader.js';
import { unlessUnreadable } from '../manifests/claims.js';
import { isMetadataFile, readMetadataFile } from '../manifests/metadata-file.js';
import type { DataFile, ManifestEntry, ManifestFile, TableState } from '../manifests/model.js';
import { readManifest } from '../manifests/read-manifest.js';
import { readManifestList } from '../manifests/read-manifest-list.js';
import { residualOfFile } from '../scan/prune-files.js';
import { Snapshot } from '../spec/snapshot.js';
import { defaultSpec, findSnapshot, type TableMetadata } from '../spec/table-metadata.js';
import type { FileInfo } from '../storage/file-io.js';
import { canonicalLocation, fileName, isLocal, localPath } from '../storage/locations.js';
import { mapAhead, mapConcurrently } from '../support/concurrency.js';
import { AbortError, NoSuchFileError } from '../support/errors.js';
import { dataFolder, pathInTable } from '../write/file-locations.js';
import { type DeletedFile, type KeptFile, withSizes } from './delete-files.js';
import { cutoffOf } from './options.js';
import { foreignReasons } from './ownership.js';
import { type ReachableFile, statisticsFiles } from './reachable-files.js';
import { DEFAULT_ORPHAN_AGE, type Strays } from './stray-files.js';
import { freeTextOf, type TraceFinder } from './traces.js';

const UNCOMMITTED =
  'it is in no commit, and a running write or somebody else may need it; if none does, remove it as an orphan';

/** `after` is the table's metadata once the snapshots with traces have expired. */
export async function findLeftovers(
  { table, files: strays }: Strays,
  after: TableMetadata,
  finder: TraceFinder,
  whyClaimed: (location: string) => string | undefined,
): Promise<{ files: DeletedFile[]; kept: KeptFile[] }> {
  const logged = table.metadata.metadataLog
    .map((entry) => entry.metadataFile)
    .filter((each) => pathInTable(after, each));
  const unlogged = strays.filter((file) => file.isOwn && isMetadataFile(file.location)).map((file) => file.location);
  const past = new PastFiles(table, strays);
  const telling: ReachableFile[] = [];
  const read = async (location: string) => ({
    location,
    metadata: await readMetadataFile(table.io, location).catch(unlessUnreadable),
  });
  const tells = ({ snapshots }: TableMetadata) =>
    snapshots.some((each) => !findSnapshot(after, each.snapshotId) && freeTextOf(each).length > 0);
  for await (const { location, metadata } of mapAhead([...logged, ...unlogged], 8, read)) {
    // Only the log shows that a version was committed.
    if (metadata && logged.includes(location)) await past.add(metadata);
    if (metadata && tells(metadata)) telling.push({ kind: 'metadata', location });
  }
  const files: DeletedFile[] = [];
  const kept: KeptFile[] = [];
  for (const file of await withSizes(table, telling)) {
    const reason = whyClaimed(file.location);
    if (reason) kept.push({ location: file.location, reason });
    else files.push(file);
  }
  const whyForeign = foreignReasons(table);
  const cutoffMs = cutoffOf(DEFAULT_ORPHAN_AGE);
  await mapConcurrently(strays, 4, async (stray) => {
    const { location, size } = stray;
    const committed = past.files.get(location);
    const whyKept = stray.whyKept ?? (committed && (await whyForeign(committed)));
    if (committed && !whyKept) files.push(committed);
    else if (!(await mayHoldTrace(table, stray, finder))) return;
    else if (stray.isOwn && !whyKept && stray.modifiedMs <= cutoffMs) files.push({ kind: 'orphan', location, size });
    else kept.push({ location, reason: `it may hold a matching row, but ${whyKept ?? UNCOMMITTED}` });
  });
  return { files, kept };
}

/**
 * The strays that were once committed, and so belong to no running write: those that an interrupted job, an expiry
 * that deletes nothing, or a relocation left behind.
 */
class PastFiles {
  readonly files = new Map<string, DeletedFile>();
  readonly #table: TableState;
  readonly #strays: Map<string, FileInfo>;

  constructor(table: TableState, strays: readonly FileInfo[]) {
    this.#table = table;
    this.#strays = new Map(strays.map((file) => [identityOf(file.location), file]));
  }

  async add(metadata: TableMetadata): Promise<void> {
    const table = { ...this.#table, metadata };
    for (const { location } of statisticsFiles(metadata)) this.#claim('statistics', location);
    for (const snapshot of metadata.snapshots) {
      const manifestList = this.#claim('manifest-list', snapshot.manifestList ?? '');
      if (!manifestList) continue;
      const manifests = await readManifestList(table, new Snapshot({ ...snapshot, manifestList })).catch(
        unlessUnreadable,
      );
      for (const manifest of manifests ?? []) {
        const manifestPath = this.#claim('manifest', manifest.manifestPath);
        const entries =
          manifestPath && (await readManifest(table, { ...manifest, manifestPath }).catch(unlessUnreadable));
        for (const { file } of entries || []) this.#claim(file.content === 'data' ? 'data' : 'deletes', file.filePath);
      }
    }
  }

  /** Where the file is, if it is a stray that was not claimed before. */
  #claim(kind: DeletedFile['kind'], recorded: string): string | undefined {
    const stray = this.#strays.get(identityOf(recorded));
    if (!stray || this.files.has(stray.location)) return undefined;
    this.files.set(stray.location, { kind, location: stray.location, size: stray.size });
    return stray.location;
  }
}

/** The name of a manifest, a list or a delete file is unique, and finds it after a relocation too. */
function identityOf(location: string): string {
  const name = fileName(location);
  return /[0-9a-f]{12}.*(\.avro|-deletes\.\w+)$/.test(name) ? name : canonicalLocation(location);
}

async function mayHoldTrace(table: TableState, { location, size }: FileInfo, finder: TraceFinder): Promise<boolean> {
  const { metadata } = table;
  if (size === 0) return false;
  try {
    if (/-m\d+\.avro$/.test(location)) {
      const inline = new Snapshot({
        snapshotId: 0n,
        sequenceNumber: 0,
        timestampMs: 0,
        summary: {},
        manifests: [location],
      });
      const entries = await readManifest(table, (await readManifestList(table, inline))[0] as ManifestFile);
      return entries.some(({ file }) => residualOfFile(finder.filter, metadata, file) !== FALSE);
    }
    if (!location.endsWith('.parquet') || location.endsWith('-deletes.parquet')) return finder.isMentionedIn(location);
    const { specId, fields } = defaultSpec(metadata);
    const file: DataFile = {
      content: 'data',
      filePath: location,
      fileFormat: 'PARQUET',
      specId,
      partition: fields.map(() => null),
      recordCount: (await ParquetFile.open(table.io, location, size)).rowCount,
      fileSizeInBytes: size,
    };
    const entry: ManifestEntry = {
      status: 'added',
      snapshotId: 0n,
      sequenceNumber: 0,
      fileSequenceNumber: 0,
      file,
      manifestPath: '',
    };
    return (await finder.countIn(table, entry, finder.filter)) > 0;
  } catch (error) {
    if (error instanceof AbortError) throw error;
    // What cannot be read cannot be cleared.
    return !(error instanceof NoSuchFileError);
  }
}

/** On a disk, the folder of a partition outlives its files, and its name holds the partition's values. */
export async function removeEmptyPartitionFolders(metadata: TableMetadata): Promise<void> {
  const prune = async (folder: string): Promise<void> => {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) continue;
      await prune(join(folder, entry.name));
      if (entry.name.includes('=')) await rmdir(join(folder, entry.name)).catch(() => {});
    }
  };
  if (isLocal(dataFolder(metadata))) await prune(localPath(dataFolder(metadata)));
}
