// Leaves each data file with at most one position delete file, or in v3 one deletion vector, of its own.
import type { Draft } from '../../engine/change/commit/draft.js';
import { newSnapshotId, produceSnapshot } from '../../engine/change/commit/snapshot-producer.js';
import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { contentSignature } from '../../engine/change/rows/operation.js';
import { writePositionDeletes } from '../../engine/files/delete-writer.js';
import {
  type DataFile,
  fileIdentity,
  isDeletionVector,
  type ManifestEntry,
  type TableState,
} from '../../engine/metadata/model.js';
import { referencedDataFile } from '../../engine/read/delete-index.js';
import { DeleteLoader } from '../../engine/read/delete-loader.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { currentSchema } from '../../spec/table-metadata.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { throwIfAborted } from '../../support/errors.js';
import { readBranchContents, unusedDeletes } from './branch-contents.js';
import { pack } from './compaction-plan.js';
import { checkJobOptions, freshState } from './options.js';
import { emptyReport, type RewriteOptions, type RewriteReport, withRewrite } from './rewrite-report.js';

interface DeletesPlan {
  /** With their position deletes only. */
  readonly tasks: readonly FileTask[];
  readonly rewritten: readonly ManifestEntry[];
  readonly dangling: readonly ManifestEntry[];
}

const POSITIONS_AT_ONCE = 2 ** 22;

export async function rewriteDeletes(handle: TableHandle, options: RewriteOptions): Promise<RewriteReport> {
  checkJobOptions('rewriteDeletes', options, ['branch']);
  const reportOf = ({ rewritten, dangling }: DeletesPlan, written: readonly DataFile[]) =>
    withRewrite(
      emptyReport(options),
      rewritten.map((entry) => entry.file),
      written,
      dangling.length,
      undefined,
    );
  if (options.dryRun) {
    const plan = await planDeletes(await freshState(handle, options), options);
    const report = reportOf(plan, []);
    return { ...report, filesWritten: plan.tasks.length, bytesWritten: report.bytesRewritten };
  }

  const snapshotId = newSnapshotId();
  const added: DataFile[] = [];
  let writtenFor: string | undefined;
  const discard = () =>
    handle.state.io.delete([...new Set(added.splice(0).map((file) => file.filePath))]).catch(() => {});
  const apply = async (draft: Draft) => {
    const plan = await planDeletes(draft, options);
    const basis = [draft.metadata.formatVersion, ...plan.tasks.map(contentSignature).sort()].join('\n');
    if (basis !== writtenFor) {
      await discard();
      for await (const files of mergeDeletes(draft, plan.tasks, options)) for (const file of files) added.push(file);
      writtenFor = basis;
    }
    const removed = [...plan.rewritten, ...plan.dangling];
    if (removed.length > 0)
      await produceSnapshot(draft, { snapshotId, operation: 'replace', branch: options.branch, added, removed });
    return reportOf(plan, added);
  };
  const { result, snapshot } = await handle.commit({ apply, discard }, { signal: options.signal });
  return { ...(result as RewriteReport), snapshots: snapshot ? [snapshot] : [] };
}

async function planDeletes(table: TableState, options: RewriteOptions): Promise<DeletesPlan> {
  const live = await readBranchContents(table, options);
  const isFinal = ({ file }: ManifestEntry) =>
    table.metadata.formatVersion >= 3 ? isDeletionVector(file) : referencedDataFile(file) !== undefined;
  const tasks = live.tasks
    .map((task) => ({ ...task, deletes: task.deletes.filter(({ file }) => file.content === 'position-deletes') }))
    .filter(({ deletes }) => deletes.length > 1 || !deletes.every(isFinal));
  const rewritten = new Map(tasks.flatMap(({ deletes }) => deletes.map((entry) => [fileIdentity(entry.file), entry])));
  return { tasks, rewritten: [...rewritten.values()], dangling: unusedDeletes(live.deletes, live.tasks) };
}

async function* mergeDeletes(
  table: TableState,
  tasks: readonly FileTask[],
  { signal, onProgress }: RewriteOptions,
): AsyncGenerator<DataFile[]> {
  const mostPositions = ({ file, deletes }: FileTask) =>
    Math.min(
      file.recordCount,
      deletes.reduce((sum, entry) => sum + entry.file.recordCount, 0),
    );
  let done = 0;
  for (const run of pack(tasks, POSITIONS_AT_ONCE, mostPositions)) {
    throwIfAborted(signal);
    const loader = new DeleteLoader(table, currentSchema(table.metadata));
    const deleted = await mapConcurrently(run, 8, async ({ file, deletes }) => ({
      dataFile: file,
      positions: (await loader.load(file.filePath, deletes)).positions,
    }));
    yield await writePositionDeletes(
      table,
      deleted.filter(({ positions }) => positions.length > 0),
    );
    done += run.length;
    onProgress?.({ step: 'rewriting deletes', done, total: tasks.length });
  }
}
