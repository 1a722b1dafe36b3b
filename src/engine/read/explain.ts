import type { Snapshot } from '../../spec/snapshot.js';
import { mapConcurrently, settleAll } from '../../support/concurrency.js';
import { withJson } from '../../support/json.js';
import type { Expression } from '../expressions/expression.js';
import { formatExpression } from '../expressions/format.js';
import { fileIdentity, type TableState } from '../metadata/model.js';
import { DeleteLoader } from './delete-loader.js';
import { planFiles } from './plan-files.js';
import { openTask, type ReadOptions } from './read-tasks.js';

export interface KeptAndSkipped {
  readonly kept: number;
  readonly skipped: number;
}

/** What a scan would read and what it would skip. */
export interface ScanExplanation {
  /** `null` for a table without snapshots. */
  readonly snapshotId: bigint | null;
  readonly filter: string;
  readonly manifests: KeptAndSkipped;
  /** Data files, those of skipped manifests included. */
  readonly files: KeptAndSkipped;
  readonly deleteFiles: number;
  /** Of the kept files. */
  readonly rowGroups: KeptAndSkipped;
  /** The bytes of the pages that are kept, and the rest of the files in the kept manifests. */
  readonly bytes: KeptAndSkipped;
}

/** Reads manifests, footers and indexes, but no rows. */
export async function explainScan(
  table: TableState,
  snapshot: Snapshot | undefined,
  filter: Expression,
  options: ReadOptions,
): Promise<ScanExplanation> {
  const [manifests, files, rowGroups] = [0, 0, 0].map(() => ({ kept: 0, skipped: 0 }));
  let [allBytes, keptBytes] = [0, 0];
  const tasks = await planFiles(table, snapshot, filter, {
    signal: options.signal,
    observer: {
      manifest({ content, addedFilesCount = 0, existingFilesCount = 0 }, isKept) {
        manifests[isKept ? 'kept' : 'skipped']++;
        if (!isKept && content === 'data') files.skipped += addedFilesCount + existingFilesCount;
      },
      file({ file }, isKept) {
        files[isKept ? 'kept' : 'skipped']++;
        allBytes += file.fileSizeInBytes;
      },
    },
  });
  // A catalog that plans the scan does not name the files that it skips.
  if (table.planner)
    files.skipped = Math.max(files.skipped, Number(snapshot?.summary['total-data-files'] ?? 0) - files.kept);
  const loader = new DeleteLoader(table, options.schema);
  await mapConcurrently(tasks, 16, async (task) => {
    const opened = await openTask(table, task, loader, options);
    const kept = new Set(opened.pieces.map((piece) => piece.rowGroup)).size;
    const sizes = await settleAll(opened.pieces.map((piece) => piece.storedBytes()));
    rowGroups.kept += kept;
    rowGroups.skipped += opened.rowGroups - kept;
    // Pieces of one chunk each read its dictionary.
    keptBytes += Math.min(
      task.file.fileSizeInBytes,
      sizes.reduce((a, b) => a + b, 0),
    );
  });
  return withJson({
    snapshotId: snapshot?.snapshotId ?? null,
    filter: formatExpression(filter, options.schema),
    manifests,
    files,
    deleteFiles: new Set(tasks.flatMap((task) => task.deletes.map(({ file }) => fileIdentity(file)))).size,
    rowGroups,
    bytes: { kept: keptBytes, skipped: allBytes - keptBytes },
  });
}
