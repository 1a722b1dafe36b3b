import { Draft } from '../../engine/change/commit/draft.js';
import { writeManifests } from '../../engine/change/commit/manifest-edits.js';
import { newSnapshotId, produceSnapshot } from '../../engine/change/commit/snapshot-producer.js';
import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { type ManifestFile, mayHaveLiveFiles } from '../../engine/metadata/model.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { liveEntries } from '../../engine/metadata/walk.js';
import type { NewEntry } from '../../engine/metadata/write-manifest.js';
import { compareDatums } from '../../spec/datum.js';
import { branchHead, type TableMetadata } from '../../spec/table-metadata.js';
import { integerProperty } from '../../spec/table-properties.js';
import { throwIfAborted } from '../../support/errors.js';
import { checkJobOptions, freshState } from './options.js';
import { emptyReport, type RewriteOptions, type RewriteReport } from './rewrite-report.js';

export async function rewriteManifests(handle: TableHandle, options: RewriteOptions): Promise<RewriteReport> {
  checkJobOptions('rewriteManifests', options, ['branch']);
  const snapshotId = newSnapshotId();
  const apply = async (draft: Draft): Promise<RewriteReport> => {
    const small = joinableManifests(
      draft.metadata,
      await readManifestList(draft, branchHead(draft.metadata, options.branch)),
    );
    const entries = await entriesToCarryOver(draft, small, options);
    // Only writing them shows whether they become fewer.
    const trial = await writeManifests(new Draft(draft), entries, { snapshotId, sequenceNumber: 0 });
    if (trial.length >= small.length) return emptyReport(options);
    const written = options.dryRun ? trial : await replaceManifests(draft, small, entries, snapshotId, options.branch);
    const [bytesRewritten, bytesWritten] = [small, written].map(bytesOfManifests);
    return {
      ...emptyReport(options),
      filesRewritten: small.length,
      bytesRewritten,
      filesWritten: written.length,
      bytesWritten,
    };
  };
  if (options.dryRun) return apply(new Draft(await freshState(handle, options)));
  const { result, snapshot } = await handle.commit({ apply }, { signal: options.signal });
  return { ...(result as RewriteReport), snapshots: snapshot ? [snapshot] : [] };
}

export function bytesOfManifests(manifests: readonly ManifestFile[]): number {
  return manifests.reduce((sum, manifest) => sum + manifest.manifestLength, 0);
}

/** The small manifests that have another of their kind. */
export function joinableManifests({ properties }: TableMetadata, manifests: readonly ManifestFile[]): ManifestFile[] {
  const target = integerProperty(properties, 'commit.manifest.target-size-bytes');
  const small = manifests.filter((manifest) => mayHaveLiveFiles(manifest) && manifest.manifestLength < target / 2);
  const kindOf = (manifest: ManifestFile) => `${manifest.content},${manifest.partitionSpecId}`;
  const counts = new Map<string, number>();
  for (const kind of small.map(kindOf)) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return small.filter((manifest) => counts.get(kindOf(manifest)) !== 1);
}

/** The live entries in the order of their partitions, so that a filter can skip most of the manifests made of them. */
export async function entriesToCarryOver(
  draft: Draft,
  manifests: readonly ManifestFile[],
  { signal, onProgress }: RewriteOptions,
): Promise<NewEntry[]> {
  const all: NewEntry[] = [];
  let done = 0;
  for await (const entries of liveEntries(draft, manifests.toReversed())) {
    throwIfAborted(signal);
    for (const entry of entries) all.push({ ...entry, status: 'existing' });
    onProgress?.({ step: 'reading manifests', done: ++done, total: manifests.length });
  }
  return all.sort(byPartition);
}

function byPartition({ file: a }: NewEntry, { file: b }: NewEntry): number {
  let order = a.specId - b.specId;
  for (let i = 0; order === 0 && i < a.partition.length; i++) {
    const [x, y] = [a.partition[i], b.partition[i]];
    order = x === null || y === null ? Number(y === null) - Number(x === null) : compareDatums(x, y);
  }
  return order;
}

/** Stages a snapshot that has `entries` in place of the `old` manifests, and returns the new ones. */
export async function replaceManifests(
  draft: Draft,
  old: readonly ManifestFile[],
  entries: readonly NewEntry[],
  snapshotId: bigint,
  branch?: string,
): Promise<ManifestFile[]> {
  const paths = new Set(old.map((manifest) => manifest.manifestPath));
  let written: ManifestFile[] = [];
  await produceSnapshot(draft, {
    snapshotId,
    operation: 'replace',
    branch,
    async rewriteManifests(manifests, stamp) {
      written = await writeManifests(draft, entries, stamp);
      return [...written, ...manifests.filter((manifest) => !paths.has(manifest.manifestPath))];
    },
  });
  return written;
}
