// Only `main` has a snapshot log. Where a tag or another branch stood before it was rolled back, moved or removed, only the
// earlier metadata files tell.

import { unlessUnreadable } from '../../engine/metadata/claims.js';
import { readMetadataFile } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { MAIN_BRANCH, type TableMetadata } from '../../spec/table-metadata.js';
import { mapConcurrently } from '../../support/concurrency.js';

export interface FormerHead {
  readonly name: string;
  readonly isTag: boolean;
  readonly snapshotId: bigint;
  /** It was the head until then, at least. */
  readonly untilMs: number;
}

export async function formerHeads({ io, metadata }: TableState, sinceMs: number): Promise<FormerHead[]> {
  const { metadataLog, lastUpdatedMs, snapshots } = metadata;
  // A commit that adds a snapshot is stamped with its time, and that snapshot's parent tells the rest.
  const written = new Set(snapshots.map((snapshot) => snapshot.timestampMs));
  const versions = metadataLog
    .map(({ metadataFile }, i) => ({ metadataFile, untilMs: metadataLog[i + 1]?.timestampMs ?? lastUpdatedMs }))
    .filter(({ untilMs }, i) => untilMs > sinceMs && (!written.has(untilMs) || untilMs === metadataLog[i].timestampMs));
  const heads = await mapConcurrently(versions, 8, async ({ metadataFile, untilMs }) => {
    const earlier = await readMetadataFile(io, metadataFile).catch(unlessUnreadable);
    return [...(earlier?.refs ?? [])]
      .filter(([name]) => name !== MAIN_BRANCH)
      .map(([name, { type, snapshotId }]) => ({ name, isTag: type === 'tag', snapshotId, untilMs }));
  });
  return heads.flat();
}

/** The table property in which expiry notes, as `id@ms`, by when a snapshot had stopped being a head. */
export const LOOSE_ENDS = 'icecore.former-heads';

/**
 * The snapshots that nothing leads to, and that may have been a head after `sinceMs`, at a time that the metadata log
 * no longer covers. Each comes with the latest such time, which must be noted, or the log would move it on for ever.
 */
export function looseEnds(metadata: TableMetadata, sinceMs: number): Map<bigint, number> {
  const { snapshots, snapshotLog, refs, properties } = metadata;
  const noted = new Map(
    [...(properties[LOOSE_ENDS] ?? '').matchAll(/(-?\d+)@(\d+)/g)].map(([, id, ms]) => [BigInt(id), Number(ms)]),
  );
  const logStartMs = metadata.metadataLog[0]?.timestampMs ?? metadata.lastUpdatedMs;
  const explained = new Set([
    ...snapshots.map((snapshot) => snapshot.parentSnapshotId),
    ...[...snapshotLog, ...refs.values()].map((each) => each.snapshotId),
  ]);
  const ends = new Map<bigint, number>();
  for (const { snapshotId, timestampMs } of snapshots) {
    const untilMs = noted.get(snapshotId) ?? logStartMs;
    if (!explained.has(snapshotId) && timestampMs < untilMs && untilMs > sinceMs) ends.set(snapshotId, untilMs);
  }
  return ends;
}
