import type { TableState } from '../../engine/metadata/model.js';
import { distinctManifests, liveEntries } from '../../engine/metadata/walk.js';
import type { Snapshot } from '../../spec/snapshot.js';
import type { TableMetadata } from '../../spec/table-metadata.js';

export interface ReachableFile {
  readonly kind: 'manifest-list' | 'manifest' | 'data' | 'deletes' | 'statistics' | 'metadata';
  readonly location: string;
  /** Where the file that points to it records it. */
  readonly size?: number;
}

/** Every file that the snapshots need; each manifest once. A list or manifest that cannot be read is an error. */
export async function* reachableFiles(
  table: TableState,
  snapshots: readonly Snapshot[],
): AsyncGenerator<ReachableFile> {
  const manifests = await distinctManifests(table, snapshots);
  for (const { manifestList } of snapshots) if (manifestList) yield { kind: 'manifest-list', location: manifestList };
  for (const { manifestPath, manifestLength } of manifests)
    yield { kind: 'manifest', location: manifestPath, size: manifestLength };
  for await (const entries of liveEntries(table, manifests)) {
    for (const { file } of entries)
      yield { kind: file.content === 'data' ? 'data' : 'deletes', location: file.filePath, size: file.fileSizeInBytes };
  }
}

export function statisticsFiles({ statistics, partitionStatistics }: TableMetadata): ReachableFile[] {
  return [...statistics, ...partitionStatistics].map((file) => ({ kind: 'statistics', location: file.statisticsPath }));
}

/** The current metadata file and those in its log. */
export function metadataFiles({ metadata, metadataLocation }: TableState): ReachableFile[] {
  const locations = [...metadata.metadataLog.map((entry) => entry.metadataFile), metadataLocation];
  return locations.map((location) => ({ kind: 'metadata', location }));
}
