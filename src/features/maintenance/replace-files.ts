// Commits rewritten data files, leaving out each group that another writer has changed since it was read.
import type { Operation } from '../../engine/change/commit/operation.js';
import { newSnapshotId, produceSnapshot } from '../../engine/change/commit/snapshot-producer.js';
import { contentSignature } from '../../engine/change/rows/operation.js';
import type { DataFile, ManifestEntry } from '../../engine/metadata/model.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { readBranchContents, unusedDeletes } from './branch-contents.js';
import type { FileGroup } from './compaction-plan.js';
import type { RewriteOptions } from './rewrite-report.js';

export interface RewrittenGroup {
  readonly group: FileGroup;
  readonly written: readonly DataFile[];
}

/** One reading of a branch, which may be committed in several steps. */
export interface Reading {
  /** The new files get this sequence number, so that later equality deletes still reach them. */
  readonly sequenceNumber: number;
  /** The paths of the files written so far. Every delete up to `sequenceNumber` has been applied to them. */
  readonly written: ReadonlySet<string>;
}

export interface Replaced {
  readonly groups: readonly RewrittenGroup[];
  readonly deleteFilesDropped: number;
}

export function replaceFiles(
  rewritten: readonly RewrittenGroup[],
  reading: Reading,
  options: RewriteOptions,
  discard: () => Promise<void>,
): Operation<Replaced> {
  const snapshotId = newSnapshotId();
  return {
    discard,
    async apply(draft) {
      const live = await readBranchContents(draft, options);
      const now = new Map(live.tasks.map((task) => [task.file.filePath, task]));
      const groups = rewritten.filter(({ group, written }) =>
        group.every((task) => isUnchanged(task, now.get(task.file.filePath), written, reading)),
      );
      const replaced = new Set(
        groups.flatMap(({ group }) => group.map(({ file }) => now.get(file.filePath) as FileTask)),
      );
      const staying = live.tasks.filter((task) => !replaced.has(task) && !reading.written.has(task.file.filePath));
      const applied = live.deletes.filter((entry) => entry.sequenceNumber <= reading.sequenceNumber);
      const dropped = unusedDeletes(applied, staying);
      const removed = [...replaced, ...dropped];
      if (removed.length > 0) {
        await produceSnapshot(draft, {
          snapshotId,
          operation: 'replace',
          branch: options.branch,
          added: groups.flatMap(({ written }) => written),
          removed,
          dataSequenceNumber: reading.sequenceNumber,
        });
      }
      return { groups, deleteFilesDropped: dropped.length };
    },
  };
}

/** A later equality delete is no conflict, if the new files are in the partition that it is for. */
function isUnchanged(
  then: FileTask,
  now: FileTask | undefined,
  written: readonly DataFile[],
  reading: Reading,
): boolean {
  if (!now || now.sequenceNumber !== then.sequenceNumber) return false;
  const staysInForce = ({ file, sequenceNumber }: ManifestEntry) =>
    file.content === 'equality-deletes' &&
    sequenceNumber > reading.sequenceNumber &&
    (file.partition.length === 0 || file.specId === written[0]?.specId);
  return (
    contentSignature(then) === contentSignature({ ...now, deletes: now.deletes.filter((each) => !staysInForce(each)) })
  );
}
