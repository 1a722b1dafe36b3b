import type { DataFile, ManifestEntry, TableState } from '../../engine/metadata/model.js';
import { readManifest } from '../../engine/metadata/read-manifest.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { isLive, READS_AT_ONCE } from '../../engine/metadata/walk.js';
import { chooseSnapshot, SNAPSHOT_CHOICES, type SnapshotChoice } from '../../engine/read/choose-snapshot.js';
import { partitionPath } from '../../spec/partition-path.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { MAIN_BRANCH, specById, type TableMetadata } from '../../spec/table-metadata.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { withJson } from '../../support/json.js';
import { checkOptions } from '../../support/options.js';

export interface AnatomyFile {
  readonly location: string;
  readonly content: DataFile['content'];
  /** Whether the snapshot added the file, shares it with earlier snapshots, or removed it. */
  readonly change: 'added' | 'shared' | 'removed';
  /** Such as `order_ts_day=2026-08-03`; empty for an unpartitioned file. */
  readonly partition: string;
  readonly recordCount: number;
  readonly sizeInBytes: number;
}

export interface AnatomyManifest {
  readonly location: string;
  readonly content: 'data' | 'deletes';
  readonly change: 'added' | 'shared';
  readonly sizeInBytes: number;
  readonly files: readonly AnatomyFile[];
}

/** The five links, from the catalog's row down to the files of one snapshot. */
export interface Anatomy {
  readonly catalog: {
    readonly identifier: string;
    readonly metadataLocation: string;
    readonly previousMetadataLocation: string | null;
  };
  readonly metadata: {
    readonly location: string;
    readonly formatVersion: number;
    readonly tableUuid: string;
    readonly currentSchemaId: number;
    readonly currentSnapshotId: bigint | null;
  };
  /** `null` for a table that has none yet. */
  readonly snapshot: Snapshot | null;
  readonly manifestList: { readonly location: string } | null;
  readonly manifests: readonly AnatomyManifest[];
  /** Metadata files and snapshots are those that the table retains; the rest are the chosen snapshot's. */
  readonly counts: {
    readonly metadataFiles: number;
    readonly snapshots: number;
    readonly manifestLists: number;
    readonly manifests: number;
    readonly dataFiles: number;
    readonly deleteFiles: number;
    /** In the data files, before deletes. */
    readonly records: number;
  };
  /** Data and delete files, by what the snapshot did with them. */
  readonly changes: Readonly<Record<AnatomyFile['change'], number>>;
}

export async function anatomyOf(table: TableState, choice: SnapshotChoice = {}): Promise<Anatomy> {
  checkOptions('anatomy', choice, SNAPSHOT_CHOICES);
  const { metadata, metadataLocation } = table;
  const { snapshot } = chooseSnapshot(metadata, choice);
  const manifests = snapshot ? await manifestsOf(table, snapshot) : [];
  const files = manifests.flatMap((manifest) => manifest.files);
  const having = (change: AnatomyFile['change']) => files.filter((file) => file.change === change).length;
  const live = files.filter((file) => file.change !== 'removed');
  const data = live.filter((file) => file.content === 'data');
  return {
    catalog: {
      identifier: table.name,
      metadataLocation,
      previousMetadataLocation: metadata.metadataLog.at(-1)?.metadataFile ?? null,
    },
    metadata: withJson({
      location: metadataLocation,
      formatVersion: metadata.formatVersion,
      tableUuid: metadata.tableUuid,
      currentSchemaId: metadata.currentSchemaId,
      currentSnapshotId: metadata.refs.get(MAIN_BRANCH)?.snapshotId ?? null,
    }),
    snapshot: snapshot ?? null,
    manifestList: snapshot?.manifestList ? { location: snapshot.manifestList } : null,
    manifests,
    counts: {
      metadataFiles: metadata.metadataLog.length + 1,
      snapshots: metadata.snapshots.length,
      manifestLists: snapshot?.manifestList ? 1 : 0,
      manifests: manifests.length,
      dataFiles: data.length,
      deleteFiles: live.length - data.length,
      records: data.reduce((sum, file) => sum + file.recordCount, 0),
    },
    changes: { added: having('added'), shared: having('shared'), removed: having('removed') },
  };
}

async function manifestsOf(table: TableState, snapshot: Snapshot): Promise<AnatomyManifest[]> {
  const isOwn = (entry: ManifestEntry) => entry.snapshotId === snapshot.snapshotId;
  return mapConcurrently(await readManifestList(table, snapshot), READS_AT_ONCE, async (manifest) => ({
    location: manifest.manifestPath,
    content: manifest.content,
    change: manifest.addedSnapshotId === snapshot.snapshotId ? 'added' : 'shared',
    sizeInBytes: manifest.manifestLength,
    // A shared manifest may still tell of files that an earlier snapshot removed.
    files: (await readManifest(table, manifest))
      .filter((entry) => isLive(entry) || isOwn(entry))
      .map((entry) => fileOf(table.metadata, entry.file, isOwn(entry) ? CHANGES[entry.status] : 'shared')),
  }));
}

const CHANGES = { added: 'added', existing: 'shared', deleted: 'removed' } as const;

function fileOf(metadata: TableMetadata, file: DataFile, change: AnatomyFile['change']): AnatomyFile {
  return {
    location: file.filePath,
    content: file.content,
    change,
    partition: partitionPath(metadata, specById(metadata, file.specId), file.partition),
    recordCount: file.recordCount,
    sizeInBytes: file.contentSizeInBytes ?? file.fileSizeInBytes,
  };
}
