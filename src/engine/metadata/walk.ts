// The walk from snapshots to manifests to entries. It decides what is deleted, so a file that cannot be read ends it
// with an error, unless the caller excuses that very failure.
import type { Snapshot } from '../../spec/snapshot.js';
import { mapAhead } from '../../support/concurrency.js';
import type { ManifestEntry, ManifestFile, TableState } from './model.js';
import { readManifest } from './read-manifest.js';
import { readManifestList } from './read-manifest-list.js';

export const READS_AT_ONCE = 16;

/** Such as `unlessMissing`. If it returns, the file counts as empty; it throws any failure that it does not excuse. */
export type Excuse = (error: unknown) => undefined;

export interface ManifestList {
  readonly snapshot: Snapshot;
  readonly manifests: readonly ManifestFile[];
}

/** In the order of the snapshots. */
export function manifestLists(
  table: TableState,
  snapshots: Iterable<Snapshot>,
  excuse?: Excuse,
): AsyncGenerator<ManifestList> {
  return mapAhead(snapshots, READS_AT_ONCE, async (snapshot) => ({
    snapshot,
    manifests: (await readManifestList(table, snapshot).catch(excuse)) ?? [],
  }));
}

/** Each manifest of the snapshots once, as the last of them lists it. */
export async function distinctManifests(
  table: TableState,
  snapshots: Iterable<Snapshot>,
  excuse?: Excuse,
): Promise<ManifestFile[]> {
  const byPath = new Map<string, ManifestFile>();
  for await (const { manifests } of manifestLists(table, snapshots, excuse)) {
    for (const manifest of manifests) byPath.set(manifest.manifestPath, manifest);
  }
  return [...byPath.values()];
}

/** A piece for each manifest, in order, with its deleted entries too. */
export function manifestEntries(
  table: TableState,
  manifests: Iterable<ManifestFile>,
  excuse?: Excuse,
): AsyncGenerator<ManifestEntry[]> {
  const read = async (manifest: ManifestFile) => (await readManifest(table, manifest).catch(excuse)) ?? [];
  return mapAhead(manifests, READS_AT_ONCE, read);
}

/** As `manifestEntries`, without the deleted ones. */
export async function* liveEntries(
  table: TableState,
  manifests: Iterable<ManifestFile>,
  excuse?: Excuse,
): AsyncGenerator<ManifestEntry[]> {
  for await (const entries of manifestEntries(table, manifests, excuse)) yield entries.filter(isLive);
}

/** The whole walk: a piece for each distinct manifest, with its deleted entries too. */
export async function* snapshotEntries(
  table: TableState,
  snapshots: Iterable<Snapshot>,
  content?: ManifestFile['content'],
): AsyncGenerator<ManifestEntry[]> {
  const manifests = await distinctManifests(table, snapshots);
  yield* manifestEntries(table, content ? manifests.filter((manifest) => manifest.content === content) : manifests);
}

export function isLive(entry: ManifestEntry): boolean {
  return entry.status !== 'deleted';
}
