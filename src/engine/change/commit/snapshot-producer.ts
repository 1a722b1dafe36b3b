// The one snapshot producer. It is fed a description of the change.

import { randomFill } from '#platform';
import { Snapshot, type SnapshotOperation } from '../../../spec/snapshot.js';
import { branchHead, MAIN_BRANCH, type TableMetadata } from '../../../spec/table-metadata.js';
import type { TableUpdate } from '../../../spec/updates.js';
import { viewOf } from '../../../support/bytes.js';
import { type DataFile, type ManifestEntry, type ManifestFile, mayHaveLiveFiles } from '../../metadata/model.js';
import { encodeManifestList, type NewEntry, type Stamp } from '../../metadata/write-manifest.js';
import type { Draft } from './draft.js';
import { keepList, takeList } from './last-lists.js';
import { merged, withCounts, withoutFiles, writeManifests } from './manifest-edits.js';
import { summaryOf } from './summary.js';

/** Where a snapshot goes, and what its summary says besides the counts. */
export interface SnapshotTarget {
  readonly branch?: string;
  /** Adds the snapshot without moving the branch, for write-audit-publish. */
  readonly isStaged?: boolean;
  readonly properties?: Readonly<Record<string, string>>;
}

export interface SnapshotChange extends SnapshotTarget {
  /** From `newSnapshotId`, and the same in every attempt. */
  readonly snapshotId: bigint;
  readonly operation: SnapshotOperation;
  readonly added?: readonly DataFile[];
  /** The added files are those of an earlier snapshot, and were never orphans. */
  readonly reusesFiles?: boolean;
  /** For rewritten files, which must not escape the equality deletes committed since they were read. */
  readonly dataSequenceNumber?: number;
  /** Data and delete files. It is a `CommitConflictError` if one is no longer live. */
  readonly removed?: readonly ManifestEntry[];
  /** Replaces the manifests that are carried over, in place of merging them. */
  readonly rewriteManifests?: (manifests: readonly ManifestFile[], stamp: Stamp) => Promise<ManifestFile[]>;
}

export function newSnapshotId(): bigint {
  return viewOf(randomFill(new Uint8Array(8))).getBigUint64(0) >> 1n || 1n;
}

/** Stages a snapshot on the draft. Its time is provisional until the draft is sealed. */
export async function produceSnapshot(draft: Draft, change: SnapshotChange): Promise<Snapshot> {
  const { snapshotId, operation, added = [], branch = MAIN_BRANCH } = change;
  const { metadata } = draft;
  const parent = branchHead(metadata, branch);
  const sequenceNumber = metadata.formatVersion > 1 ? metadata.lastSequenceNumber + 1 : 0;
  const stamp = { snapshotId, sequenceNumber };
  const entries = added.map(
    (file): NewEntry => ({
      status: 'added',
      snapshotId,
      sequenceNumber: change.dataSequenceNumber ?? sequenceNumber,
      fileSequenceNumber: sequenceNumber,
      file,
    }),
  );
  const inherited = (await withCounts(draft, await takeList(draft, parent))).filter(mayHaveLiveFiles);
  const kept = await withoutFiles(
    draft,
    inherited,
    change.removed ?? [],
    change.dataSequenceNumber ?? sequenceNumber,
    stamp,
  );
  const carried = await (change.rewriteManifests?.(kept.manifests, stamp) ?? merged(draft, kept.manifests, stamp));
  const { manifests, lineage } = withRowIds(metadata, [...(await writeManifests(draft, entries, stamp)), ...carried]);

  const manifestList = draft.manifestListLocation(snapshotId);
  const snapshot = new Snapshot({
    snapshotId,
    parentSnapshotId: parent?.snapshotId,
    sequenceNumber,
    timestampMs: Date.now(),
    manifestList,
    schemaId: metadata.currentSchemaId,
    summary: { operation, ...summaryOf(metadata, parent, manifests, added, kept.removed), ...change.properties },
    ...lineage,
  });
  draft.addFile(manifestList, await encodeManifestList(metadata, manifests, snapshot));
  keepList(draft, manifestList, manifests);
  if (!change.reusesFiles) for (const file of added) draft.newFiles.push(file);
  const move: TableUpdate = {
    action: 'set-snapshot-ref',
    refName: branch,
    ref: { ...metadata.refs.get(branch), type: 'branch', snapshotId },
  };
  draft.stage([{ action: 'add-snapshot', snapshot }, ...(change.isStaged ? [] : [move])]);
  return snapshot;
}

/** In v3, every data manifest without row ids gets a range large enough for all of its live rows. */
function withRowIds(
  { formatVersion, nextRowId }: TableMetadata,
  all: readonly ManifestFile[],
): { manifests: readonly ManifestFile[]; lineage?: { firstRowId: bigint; addedRows: number } } {
  if (formatVersion < 3) return { manifests: all };
  let addedRows = 0;
  const manifests = all.map((manifest) => {
    if (manifest.content !== 'data' || manifest.firstRowId !== undefined) return manifest;
    const firstRowId = nextRowId + BigInt(addedRows);
    addedRows += (manifest.addedRowsCount ?? 0) + (manifest.existingRowsCount ?? 0);
    return { ...manifest, firstRowId };
  });
  return { manifests, lineage: { firstRowId: nextRowId, addedRows } };
}
