// Writes a moved table's manifests, lists and position deletes anew, with the paths of its new place. No file is
// overwritten, and snapshots keep their ids, times, sequence numbers and row ids.

import { encodePositionDeletes } from '../../engine/files/delete-writer.js';
import { fileNamer } from '../../engine/files/file-locations.js';
import { metadataFolder, nextMetadataLocation, writeMetadataFile } from '../../engine/metadata/metadata-file.js';
import {
  type DataFile,
  fileIdentity,
  isDeletionVector,
  type ManifestEntry,
  type ManifestFile,
  type TableState,
} from '../../engine/metadata/model.js';
import { readManifest } from '../../engine/metadata/read-manifest.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { distinctManifests, liveEntries } from '../../engine/metadata/walk.js';
import { encodeManifest, encodeManifestList } from '../../engine/metadata/write-manifest.js';
import { DeleteLoader } from '../../engine/read/delete-loader.js';
import { compareStrings } from '../../spec/datum.js';
import { newFileId } from '../../spec/file-id.js';
import { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, type StatisticsFile, specById, type TableMetadata } from '../../spec/table-metadata.js';
import type { FileIO } from '../../storage/file-io.js';
import { unlessMissing } from '../../storage/file-io.js';
import { joinLocation } from '../../storage/locations.js';
import { type Relocation, relocated, relocatingFileIO } from '../../storage/relocating-file-io.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { NoSuchFileError, throwIfAborted } from '../../support/errors.js';
import type { MaintenanceOptions } from './options.js';

const PATH_PROPERTIES = [
  'write.data.path',
  'write.metadata.path',
  'write.folder-storage.path',
  'write.object-storage.path',
];
/** The summary's sizes that a rewritten delete file changes, and the statuses of the entries that count toward each. */
const SIZES = {
  'total-files-size': ['added', 'existing'],
  'added-files-size': ['added'],
  'removed-files-size': ['deleted'],
};

interface MovedManifest {
  readonly manifest: ManifestFile | undefined;
  readonly growth: readonly { readonly entry: ManifestEntry; readonly bytes: number }[];
}

export class Relocator {
  /** The new files. In a dry run they are made, and not stored. */
  readonly written: { location: string; size: number }[] = [];
  readonly #old: TableState;
  readonly #io: FileIO;
  readonly #move: (location: string) => string;
  readonly #options: MaintenanceOptions;
  readonly #metadata: TableMetadata;
  readonly #deletes = new Map<string, DataFile>();
  readonly #id: string;

  /** `table.metadataLocation` is the file at the new place. */
  constructor(table: TableState, relocation: Relocation, options: MaintenanceOptions) {
    this.#old = { ...table, io: relocatingFileIO(table.io, relocation) };
    this.#io = table.io;
    this.#move = (location) => relocated(relocation, location);
    this.#options = options;
    this.#id = newFileId(table.metadata.tableUuid);
    this.#metadata = movedMetadata(table, this.#move);
  }

  /** The table with a metadata file that only its catalog has yet to point to. */
  async run(): Promise<TableState> {
    const old = this.#old;
    const manifests = await distinctManifests(old, old.metadata.snapshots);
    await this.#moveFiles(manifests);
    const moved = new Map<string, MovedManifest>();
    await mapConcurrently(manifests.entries(), 8, async ([number, manifest]) => {
      moved.set(manifest.manifestPath, await this.#moveManifest(manifest, number));
      this.#options.onProgress?.({ step: 'rewriting manifests', done: moved.size, total: manifests.length });
    });
    const snapshots = await mapConcurrently(old.metadata.snapshots, 8, (snapshot) =>
      this.#moveSnapshot(snapshot, moved),
    );
    const metadata = { ...this.#metadata, snapshots };
    const metadataLocation = nextMetadataLocation(metadata, old.metadataLocation);
    await writeMetadataFile(
      { ...old.io, write: (location, bytes) => this.#store(location, bytes) },
      metadataLocation,
      metadata,
    );
    return { name: old.name, metadata, metadataLocation, io: this.#io };
  }

  async #store(location: string, bytes: Uint8Array): Promise<void> {
    throwIfAborted(this.#options.signal);
    this.written.push({ location, size: bytes.length });
    if (!this.#options.dryRun) await this.#io.write(location, bytes);
  }

  /** Checks that every file came along, and rewrites those that hold paths. */
  async #moveFiles(manifests: readonly ManifestFile[]): Promise<void> {
    const paths = new Set<string>();
    const deletes = new Map<string, Map<string, ManifestEntry>>();
    for await (const entries of liveEntries(this.#old, manifests)) {
      for (const entry of entries) {
        const { filePath, content } = entry.file;
        if (this.#move(filePath) !== filePath) paths.add(this.#move(filePath));
        if (content === 'position-deletes')
          deletes.set(filePath, (deletes.get(filePath) ?? new Map()).set(fileIdentity(entry.file), entry));
      }
    }
    await mapConcurrently(paths, 16, async (path) => {
      throwIfAborted(this.#options.signal);
      if ((await this.#io.size(path).catch(unlessMissing)) === undefined)
        throw new NoSuchFileError(
          `${path} is missing, so ${this.#old.name} was not relocated. Copy all of its files first.`,
        );
    });
    await mapConcurrently(deletes.values(), 4, (entries) => this.#moveDeletes([...entries.values()]));
  }

  /** The entries of one stored file: several only for deletion vectors. */
  async #moveDeletes(entries: readonly ManifestEntry[]): Promise<void> {
    const [metadata, { file }] = [this.#metadata, entries[0]];
    const loader = new DeleteLoader(this.#old, currentSchema(metadata));
    const keep = (old: DataFile, changes: Partial<DataFile>) =>
      this.#deletes.set(fileIdentity(old), { ...this.#movedFile(old), splitOffsets: undefined, ...changes });
    if (isDeletionVector(file)) {
      const { writeDeletionVectors } = await import('../../formats/puffin/deletion-vector.js');
      const vectors = await mapConcurrently(entries, 8, async (entry) => ({
        referencedDataFile: this.#move(entry.file.referencedDataFile ?? ''),
        positions: (await loader.load('', [entry])).positions,
      }));
      const { bytes, blobs } = writeDeletionVectors(vectors);
      const filePath = fileNamer(metadata)({ specId: 0, fields: [] }, [], '-deletes.puffin');
      for (const [i, { offset, length }] of blobs.entries())
        keep(entries[i].file, {
          filePath,
          fileSizeInBytes: bytes.length,
          contentOffset: offset,
          contentSizeInBytes: length,
        });
      return this.#store(filePath, bytes);
    }
    const deleted = [...(await loader.readPositions(entries[0]))]
      .map(([path, positions]) => [this.#move(path), Float64Array.from(positions).sort()] as const)
      .sort(([a], [b]) => compareStrings(a, b));
    const { bytes, metrics } = await encodePositionDeletes(metadata, deleted);
    const filePath = fileNamer(metadata)(specById(metadata, file.specId), file.partition, '-deletes.parquet');
    keep(file, { filePath, fileSizeInBytes: bytes.length, fileFormat: 'PARQUET', ...metrics });
    return this.#store(filePath, bytes);
  }

  #movedFile(file: DataFile): DataFile {
    const { filePath, referencedDataFile: referenced } = file;
    const paths = { filePath: this.#move(filePath), referencedDataFile: referenced && this.#move(referenced) };
    return this.#deletes.get(fileIdentity(file)) ?? { ...file, ...paths };
  }

  async #moveManifest(old: ManifestFile, number: number): Promise<MovedManifest> {
    // Row ids that entries inherit must stay unwritten: an earlier snapshot may list this manifest without any.
    const before = await readManifest(this.#old, { ...old, firstRowId: undefined });
    if (before.length === 0) return { manifest: undefined, growth: [] };
    const entries = before.map((entry) => ({ ...entry, file: this.#movedFile(entry.file) }));
    const location = joinLocation(metadataFolder(this.#metadata), `${this.#id}-m${number}.avro`);
    const stamp = { snapshotId: old.addedSnapshotId, sequenceNumber: old.sequenceNumber };
    const { bytes, manifest } = await encodeManifest(this.#metadata, location, entries, stamp);
    await this.#store(location, bytes);
    const sizeOf = ({ file }: ManifestEntry) => file.contentSizeInBytes ?? file.fileSizeInBytes;
    const growth = entries.map((entry, i) => ({ entry, bytes: sizeOf(entry) - sizeOf(before[i]) }));
    return { manifest, growth: growth.filter((each) => each.bytes !== 0) };
  }

  async #moveSnapshot(snapshot: Snapshot, moved: ReadonlyMap<string, MovedManifest>): Promise<Snapshot> {
    const summary = { ...snapshot.summary };
    const manifests = (await readManifestList(this.#old, snapshot)).flatMap(({ manifestPath, firstRowId }) => {
      const { manifest, growth } = moved.get(manifestPath) as MovedManifest;
      for (const { entry, bytes } of growth) {
        for (const [key, statuses] of Object.entries(SIZES)) {
          const counts =
            statuses.includes(entry.status) && (statuses.length > 1 || entry.snapshotId === snapshot.snapshotId);
          if (counts && key in summary) summary[key] = String(Number(summary[key]) + bytes);
        }
      }
      return manifest ? [{ ...manifest, firstRowId }] : [];
    });
    const metadata = this.#metadata;
    const manifestList = joinLocation(metadataFolder(metadata), `snap-${snapshot.snapshotId}-0-${this.#id}.avro`);
    // A snapshot from before an upgrade to v3 has no row ids.
    const formatVersion = metadata.formatVersion > 2 && snapshot.firstRowId === undefined ? 2 : metadata.formatVersion;
    await this.#store(manifestList, await encodeManifestList({ ...metadata, formatVersion }, manifests, snapshot));
    return new Snapshot({ ...snapshot, summary, manifestList, manifests: undefined });
  }
}

function movedMetadata({ metadata, metadataLocation }: TableState, move: (location: string) => string): TableMetadata {
  const moveStatistics = (file: StatisticsFile): StatisticsFile => {
    const statisticsPath = move(file.statisticsPath);
    return { ...file, statisticsPath, json: { ...file.json, 'statistics-path': statisticsPath } };
  };
  const properties = Object.entries(metadata.properties).map(([key, value]) => [
    key,
    PATH_PROPERTIES.includes(key) ? move(value) : value,
  ]);
  const log = [...metadata.metadataLog, { metadataFile: metadataLocation, timestampMs: metadata.lastUpdatedMs }];
  return {
    ...metadata,
    location: move(metadata.location),
    lastUpdatedMs: Math.max(Date.now(), metadata.lastUpdatedMs),
    properties: Object.fromEntries(properties),
    metadataLog: log.map((entry) => ({ ...entry, metadataFile: move(entry.metadataFile) })),
    statistics: metadata.statistics.map(moveStatistics),
    partitionStatistics: metadata.partitionStatistics.map(moveStatistics),
  };
}
