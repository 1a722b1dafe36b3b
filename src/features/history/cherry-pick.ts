// Applying a whole commit from elsewhere in the table's history to a branch.

import type { Draft } from '../../engine/change/commit/draft.js';
import { newSnapshotId, produceSnapshot } from '../../engine/change/commit/snapshot-producer.js';
import { isComputedSummaryKey } from '../../engine/change/commit/summary.js';
import { fileIdentity, isDeletionVector, type ManifestEntry } from '../../engine/metadata/model.js';
import { referencedDataFile } from '../../engine/read/delete-index.js';
import { planFiles } from '../../engine/read/plan-files.js';
import { IDEMPOTENCY_KEY, INTERMEDIATE, type Snapshot, toSnapshotId } from '../../spec/snapshot.js';
import { branchHead, findSnapshot, isAncestorOf, MAIN_BRANCH, requireSnapshot } from '../../spec/table-metadata.js';
import { CommitConflictError, NoSuchSnapshotError, ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { type Commit, commitOf } from './commits.js';
import { changedFiles, type FileChanges, haveSameDeletes } from './file-changes.js';
import { LiveFileCache } from './live-file-cache.js';
import { originOf, takenIn } from './merge/ancestry.js';
import { MERGED_BRANCH, MERGED_SNAPSHOT, SOURCE_ID } from './merge/summary-keys.js';
import { keyOnBothSides } from './picked-keys.js';
import { moveBranch } from './refs.js';

// The summary keys that other engines use for the same purpose.
const WAP_ID = 'wap.id';
const PUBLISHED_WAP_ID = 'published-wap-id';
const TRY_MERGE = 'To combine them by rows, merge a branch that has it, with mergeBranch or "icecore merge".';
const NOT_COPIED = [WAP_ID, INTERMEDIATE, IDEMPOTENCY_KEY, 'partition-summaries-included'];

export async function publish(draft: Draft, wapId: string, branch?: string): Promise<void> {
  const commits = new Set(
    draft.metadata.snapshots
      .filter(({ summary }) => typeof wapId === 'string' && summary[WAP_ID] === wapId)
      .map((snapshot) => commitOf(draft.metadata, snapshot).snapshot.snapshotId),
  );
  if (commits.size === 0)
    throw new NoSuchSnapshotError(`${draft.name} has no snapshot with the wap.id ${describeValue(wapId)}.`);
  if (commits.size > 1) {
    throw new ValidationError(
      `Several commits have the wap.id ${describeValue(wapId)}: ${[...commits].join(', ')}. Cherry-pick one by its id.`,
    );
  }
  await cherryPick(draft, [...commits][0], branch);
}

export async function cherryPick(draft: Draft, id: bigint | string, branch: string = MAIN_BRANCH): Promise<void> {
  const commit = commitOf(draft.metadata, requireSnapshot(draft.metadata, toSnapshotId(id)));
  const head = branchHead(draft.metadata, branch);
  checkNotApplied(draft, commit.snapshot, branch);
  if (commit.steps[0].parentSnapshotId === head?.snapshotId) return moveBranch(draft, branch, commit.snapshot);
  if (commit.isBaseExpired) {
    throw new NoSuchSnapshotError(
      `The state before snapshot ${commit.snapshot.snapshotId} has expired, so what it changed is not known.`,
    );
  }
  // A merge brings only what its parent lacked. So its copy takes in the merged branch only where that parent is, as when it was staged.
  const staysMerge = !commit.base || isAncestorOf(draft.metadata, commit.base.snapshotId, head);
  const omitted = staysMerge ? NOT_COPIED : [...NOT_COPIED, MERGED_BRANCH, MERGED_SNAPSHOT];
  const files = new LiveFileCache(draft);
  for (const step of commit.steps) {
    const changes = await changedFiles(files, findSnapshot(draft.metadata, step.parentSnapshotId), step);
    checkPortable(draft, changes, commit.snapshot);
    await produceSnapshot(draft, {
      reusesFiles: true,
      branch,
      snapshotId: newSnapshotId(),
      operation: step.operation,
      // New rows take their row ids from the new snapshot.
      added: [...changes.added, ...changes.addedDeletes].map(({ file }) => ({ ...file, firstRowId: undefined })),
      removed: await entriesToRemove(draft, branch, changes, commit.snapshot),
      properties: copiedSummary(step, omitted),
    });
  }
  await checkKeys(draft, files, commit, branch);
}

/** Copied files get a new sequence number, and become part of a snapshot in today's format version. */
function checkPortable({ metadata }: Draft, { added, addedDeletes }: FileChanges, picked: Snapshot): void {
  const escapes = added.some((task) => task.deletes.some(({ file }) => file.content === 'equality-deletes'));
  const isOutdated =
    metadata.formatVersion >= 3 &&
    addedDeletes.some(({ file }) => file.content === 'position-deletes' && !isDeletionVector(file));
  if (!escapes && !isOutdated) return;
  const reason = escapes
    ? 'the files that it rewrote would escape an equality delete'
    : 'it adds position delete files, which format version 3 forbids';
  throw new ValidationError(`Snapshot ${picked.snapshotId} cannot be cherry-picked: ${reason}. Make the change again.`);
}

/** Judges the branch as it is with the commit applied. */
async function checkKeys(draft: Draft, files: LiveFileCache, commit: Commit, branch: string): Promise<void> {
  const key = await keyOnBothSides(draft, commit, async () => {
    const own = await changedFiles(files, commit.base, commit.snapshot);
    const beyond = await changedFiles(files, commit.snapshot, branchHead(draft.metadata, branch));
    // The copies have other sequence numbers, and so are among the differences too.
    const paths = new Set(own.added.map(({ file }) => file.filePath));
    return { picked: own.added, gained: beyond.added.filter(({ file }) => !paths.has(file.filePath)) };
  });
  if (key === undefined) return;
  throw new CommitConflictError(
    `Snapshot ${commit.snapshot.snapshotId} cannot be applied to "${branch}": both have written a row with ${key}. ${TRY_MERGE}`,
  );
}

function checkNotApplied({ metadata }: Draft, picked: Snapshot, branch: string): void {
  const { snapshotId, summary } = picked;
  const [origin, wapId] = [originOf(metadata, picked), summary[WAP_ID]];
  for (const ancestor of takenIn(metadata, branchHead(metadata, branch))) {
    const isSame = originOf(metadata, ancestor) === origin;
    if (isSame || (wapId && [ancestor.summary[WAP_ID], ancestor.summary[PUBLISHED_WAP_ID]].includes(wapId))) {
      throw new ValidationError(
        `Snapshot ${snapshotId} is already published on "${branch}", as snapshot ${ancestor.snapshotId}.`,
      );
    }
  }
}

/** Every file that the commit took rows from must be on the branch, with the very rows that the commit saw in it. */
async function entriesToRemove(
  draft: Draft,
  branch: string,
  { added, removed, altered, removedDeletes }: FileChanges,
  picked: Snapshot,
): Promise<ManifestEntry[]> {
  const tasks = await planFiles(draft, branchHead(draft.metadata, branch));
  const live = new Map(tasks.map((task) => [task.file.filePath, task]));
  const conflict =
    added.find(({ file }) => live.has(file.filePath)) ??
    [...removed, ...altered.map(({ before }) => before)].find((seen) => {
      const now = live.get(seen.file.filePath);
      return !now || !haveSameDeletes(seen, now);
    });
  if (conflict) {
    throw new CommitConflictError(
      `Snapshot ${picked.snapshotId} cannot be applied to "${branch}": both have changed ${conflict.file.filePath}. ${TRY_MERGE}`,
    );
  }
  // A delete file that is about several data files may still be needed on this branch, and does no harm.
  const superseded = new Set(
    removedDeletes.filter(({ file }) => referencedDataFile(file) !== undefined).map(({ file }) => fileIdentity(file)),
  );
  return [
    ...removed.map(({ file }) => live.get(file.filePath) as ManifestEntry),
    ...tasks.flatMap((task) => task.deletes.filter(({ file }) => superseded.has(fileIdentity(file)))),
  ];
}

function copiedSummary({ snapshotId, summary }: Snapshot, omitted: readonly string[]): Record<string, string> {
  const own = Object.entries(summary).filter(
    ([key]) => !isComputedSummaryKey(key) && !omitted.includes(key) && !key.startsWith('partitions.'),
  );
  return {
    ...Object.fromEntries(own),
    [SOURCE_ID]: `${snapshotId}`,
    ...(summary[WAP_ID] !== undefined && { [PUBLISHED_WAP_ID]: summary[WAP_ID] }),
  };
}
