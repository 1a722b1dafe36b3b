import type { ManifestFile, TableState } from '../manifests/model.js';
import { readLiveEntries } from '../manifests/read-manifest.js';
import { readManifestList } from '../manifests/read-manifest-list.js';
import type { Snapshot } from '../spec/snapshot.js';
import type { TableMetadata } from '../spec/table-metadata.js';
import { mapAhead } from '../support/concurrency.js';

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
  const manifests = new Map<string, ManifestFile>();
  for await (const listed of mapAhead(snapshots, 16, (snapshot) => readManifestList(table, snapshot))) {
    for (const manifest of listed) manifests.set(manifest.manifestPath, manifest);
  }
  for (const { manifestList } of snapshots) if (manifestList) yield { kind: 'manifest-list', location: manifestList };
  for (const { manifestPath, manifestLength } of manifests.values())
    yield { kind: 'manifest', location: manifestPath, size: manifestLength };
  for await (const entries of mapAhead(manifests.values(), 16, (manifest) => readLiveEntries(table, manifest))) {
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
