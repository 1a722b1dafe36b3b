// Does the chain agree with itself? Every retained snapshot is walked, and each file is looked at once.
import { readMetadataFile } from '../../engine/metadata/metadata-file.js';
import { fileIdentity, type ManifestEntry, type ManifestFile, type TableState } from '../../engine/metadata/model.js';
import { readManifest } from '../../engine/metadata/read-manifest.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { isLive, READS_AT_ONCE } from '../../engine/metadata/walk.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { findSnapshot, type TableMetadata } from '../../spec/table-metadata.js';
import { type FileIO, withRead } from '../../storage/file-io.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { throwIfAborted, ValidationError } from '../../support/errors.js';
import { checkOptions, describeValue } from '../../support/options.js';
import { type Problem, Problems } from './problems.js';
import { contentFaults } from './verify-contents.js';
import { digestOf, type ManifestDigest, manifestFaults, totalFaults } from './verify-manifests.js';

export interface VerifyOptions {
  /** Also reads every data and delete file, and checks it against its metrics and its partition. */
  readonly deep?: boolean;
  readonly signal?: AbortSignal;
}

export interface Verification {
  readonly ok: boolean;
  readonly problems: Problem[];
  readonly checked: { readonly snapshots: number; readonly manifests: number; readonly files: number };
}

export async function verifyTable(state: TableState, options: VerifyOptions = {}): Promise<Verification> {
  checkOptions('verify', options, ['deep', 'signal']);
  if (options.deep !== undefined && typeof options.deep !== 'boolean')
    throw new ValidationError(`The option "deep" of verify is ${describeValue(options.deep)}. Give true or false.`);
  return new Verifier({ ...state, io: uncached(state.io) }, options).run();
}

/** Only whole reads are cached, and a cached copy would hide damage to the file itself. */
function uncached(io: FileIO): FileIO {
  return withRead(io, async (location, range) =>
    io.read(location, range ?? { offset: 0, length: await io.size(location) }),
  );
}

interface CheckedManifest extends ManifestDigest {
  readonly liveFiles: readonly string[];
}

class Verifier {
  readonly #table: TableState;
  readonly #options: VerifyOptions;
  readonly #problems = new Problems();
  readonly #manifests = new Map<string, Promise<CheckedManifest | undefined>>();
  readonly #files = new Set<string>();

  constructor(table: TableState, options: VerifyOptions) {
    this.#table = table;
    this.#options = options;
  }

  async run(): Promise<Verification> {
    const { io, metadata, metadataLocation } = this.#table;
    await this.#problems.reading('metadata file', metadataLocation, () => readMetadataFile(io, metadataLocation));
    this.#problems.add('metadata file', metadataLocation, metadataFaults(metadata));
    for (const { statisticsPath } of [...metadata.statistics, ...metadata.partitionStatistics])
      await this.#problems.reading('statistics file', statisticsPath, () => io.size(statisticsPath));
    await mapConcurrently(metadata.snapshots, 4, (snapshot) => this.#checkSnapshot(snapshot));
    const problems = this.#problems.list();
    const checked = { snapshots: metadata.snapshots.length, manifests: this.#manifests.size, files: this.#files.size };
    return { ok: problems.length === 0, problems, checked };
  }

  async #checkSnapshot(snapshot: Snapshot): Promise<void> {
    throwIfAborted(this.#options.signal);
    const { metadata, metadataLocation } = this.#table;
    const [link, location] = snapshot.manifestList
      ? (['manifest list', snapshot.manifestList] as const)
      : (['metadata file', metadataLocation] as const);
    const manifests = await this.#problems.reading(link, location, () => readManifestList(this.#table, snapshot));
    if (!manifests) return;
    const all = await mapConcurrently(manifests, 4, (manifest) => this.#checkManifest(manifest));
    const digests = all.filter((digest) => digest !== undefined);
    if (digests.length === all.length)
      this.#problems.add('metadata file', metadataLocation, totalFaults(snapshot, digests));
    this.#problems.add(link, location, listFaults(snapshot, manifests));
    // For every snapshot, this would cost the length of the history times the number of files.
    if ([...metadata.refs.values()].some((ref) => ref.snapshotId === snapshot.snapshotId)) {
      const twice = repeated(digests.flatMap((digest) => digest.liveFiles));
      const faults = twice.map((identity) => `leads to ${identity.split('\0')[0]} more than once`);
      this.#problems.add(link, location, faults);
    }
  }

  async #checkManifest(manifest: ManifestFile): Promise<CheckedManifest | undefined> {
    const { manifestPath } = manifest;
    if (!this.#manifests.has(manifestPath)) {
      const read = () => this.#readManifest(manifest);
      this.#manifests.set(manifestPath, this.#problems.reading('manifest', manifestPath, read));
    }
    const digest = await this.#manifests.get(manifestPath);
    if (!digest) return undefined;
    return this.#problems.reading('manifest', manifestPath, async () => {
      this.#problems.add('manifest', manifestPath, manifestFaults(this.#table.metadata, manifest, digest));
      return digest;
    });
  }

  async #readManifest(manifest: ManifestFile): Promise<CheckedManifest> {
    const entries = await readManifest(this.#table, manifest);
    const live = entries.filter(isLive);
    await mapConcurrently(live, this.#options.deep ? 2 : READS_AT_ONCE, (entry) => this.#checkFile(entry));
    const size = await this.#table.io.size(manifest.manifestPath);
    return { ...digestOf(size, entries), liveFiles: live.map(({ file }) => fileIdentity(file)) };
  }

  async #checkFile(entry: ManifestEntry): Promise<void> {
    throwIfAborted(this.#options.signal);
    const { file } = entry;
    if (this.#files.has(fileIdentity(file))) return;
    this.#files.add(fileIdentity(file));
    const link = file.content === 'data' ? 'data file' : 'delete file';
    await this.#problems.reading(link, file.filePath, async () => {
      const size = await this.#table.io.size(file.filePath);
      if (size !== file.fileSizeInBytes)
        this.#problems.add(link, file.filePath, [`has ${size} bytes, where its manifest says ${file.fileSizeInBytes}`]);
      if (this.#options.deep) this.#problems.add(link, file.filePath, await contentFaults(this.#table, entry));
    });
  }
}

function repeated<T>(items: readonly T[]): T[] {
  const seen = new Set<T>();
  return items.filter((item) => seen.size === seen.add(item).size);
}

/** Refs and the last sequence number were checked when the file was parsed. */
function* metadataFaults(metadata: TableMetadata): Generator<string> {
  for (const id of repeated(metadata.snapshots.map((snapshot) => snapshot.snapshotId)))
    yield `has snapshot ${id} twice`;
  for (const { snapshotId, parentSnapshotId, sequenceNumber, schemaId } of metadata.snapshots) {
    const numbered = `gives snapshot ${snapshotId} the sequence number ${sequenceNumber}`;
    const ofParent = findSnapshot(metadata, parentSnapshotId)?.sequenceNumber ?? 0;
    if (ofParent > 0 && sequenceNumber <= ofParent) yield `${numbered}, which is not above its parent's ${ofParent}`;
    if (schemaId !== undefined && !metadata.schemas.some((schema) => schema.schemaId === schemaId))
      yield `gives snapshot ${snapshotId} the schema ${schemaId}, which it lacks`;
  }
}

function* listFaults(snapshot: Snapshot, manifests: readonly ManifestFile[]): Generator<string> {
  for (const path of repeated(manifests.map((manifest) => manifest.manifestPath))) yield `lists ${path} twice`;
  for (const { manifestPath, sequenceNumber } of manifests) {
    if (sequenceNumber > snapshot.sequenceNumber)
      yield `gives ${manifestPath} the sequence number ${sequenceNumber}, above its snapshot's ${snapshot.sequenceNumber}`;
  }
}
