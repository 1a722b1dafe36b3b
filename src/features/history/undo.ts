import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { branchHead, MAIN_BRANCH, type TableMetadata } from '../../spec/table-metadata.js';
import { CommitConflictError, NoSuchSnapshotError, ValidationError } from '../../support/errors.js';
import { commitsOf } from './commits.js';
import { moveBranch } from './refs.js';

/** Undoes the last commit of `seen`, and never one that the caller has not seen. */
export async function undo(handle: TableHandle, seen: TableMetadata, branch: string = MAIN_BRANCH): Promise<Snapshot> {
  const expected = branchHead(seen, branch)?.snapshotId;
  const { result } = await handle.commit({
    apply(draft) {
      const { metadata, name } = draft;
      const head = branchHead(metadata, branch);
      if (head?.snapshotId !== expected) {
        throw new CommitConflictError(
          `The head of "${branch}" in ${name} has moved to ${head?.snapshotId}, so nothing was undone. Refresh the table and look at its log.`,
        );
      }
      const [commit] = commitsOf(metadata, head);
      if (!commit) throw new ValidationError(`${name} has no commit to undo.`);
      if (commit.isBaseExpired)
        throw new NoSuchSnapshotError(
          `The state before the last commit to ${name} has expired, so it cannot be undone.`,
        );
      if (!commit.base) {
        throw new ValidationError(
          `The first commit to ${name} cannot be undone, as no snapshot comes before it. To empty the table, overwrite it with no rows.`,
        );
      }
      moveBranch(draft, branch, commit.base);
      return commit.base;
    },
  });
  return result as Snapshot;
}
