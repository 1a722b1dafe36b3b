import type { ManifestEntry, ManifestFile, TableState } from '../manifests/model.js';
import { readManifest } from '../manifests/read-manifest.js';
import { readManifestList } from '../manifests/read-manifest-list.js';
import type { Snapshot } from '../spec/snapshot.js';
import { mapAhead } from '../support/concurrency.js';

export const READS_AT_ONCE = 16;

/** The entries of the snapshots' manifests, deleted ones included: a piece for each manifest, and each manifest once. */
export async function* entriesOf(
  table: TableState,
  snapshots: readonly Snapshot[],
  content?: ManifestFile['content'],
): AsyncGenerator<ManifestEntry[]> {
  const manifests = new Map<string, ManifestFile>();
  for await (const listed of mapAhead(snapshots, READS_AT_ONCE, (snapshot) => readManifestList(table, snapshot))) {
    for (const manifest of listed) {
      if (!content || manifest.content === content) manifests.set(manifest.manifestPath, manifest);
    }
  }
  yield* mapAhead(manifests.values(), READS_AT_ONCE, (manifest) => readManifest(table, manifest));
}

export function isLive(entry: ManifestEntry): boolean {
  return entry.status !== 'deleted';
}
