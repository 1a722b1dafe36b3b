import { disposable } from '../../columns/vector/disposable.js';
import type { Batch, BytesVector } from '../../columns/vector/vector.js';
import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { rewrittenFields } from '../../engine/change/rows/plan.js';
import { writeDataFiles } from '../../engine/files/data-writer.js';
import { sortKeysOf } from '../../engine/files/partitioner.js';
import type { TableState } from '../../engine/metadata/model.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { readTasks } from '../../engine/read/read-tasks.js';
import { parseSortField } from '../../spec/sort-order.js';
import { currentSchema } from '../../spec/table-metadata.js';
import { checkTerm } from '../../spec/terms.js';
import { collect, mapAhead } from '../../support/concurrency.js';
import { ValidationError } from '../../support/errors.js';
import { checkChoice } from '../../support/options.js';
import { type BranchContents, readBranchContents, unusedDeletes } from './branch-contents.js';
import {
  bytesOfGroup,
  type CompactOptions,
  type FileGroup,
  pack,
  planGroups,
  targetSizeOf,
} from './compaction-plan.js';
import { checkCount, checkJobOptions, checkNames, freshState } from './options.js';
import { type Replaced, type RewrittenGroup, replaceFiles } from './replace-files.js';
import { emptyReport, type RewriteReport, withRewrite } from './rewrite-report.js';
import { zOrderKeys, zOrderPaths } from './z-order.js';

type Ordering = (group: FileGroup) => Promise<((batch: Batch) => BytesVector) | undefined>;

const OPTIONS = [
  'branch',
  'rowFilter',
  'sortBy',
  'zOrderBy',
  'rewriteAll',
  'targetFileSize',
  'minInputFiles',
  'partialProgress',
];
/** How often the files that other writers changed meanwhile are read again. */
const ROUNDS = 5;
const PARTIAL_COMMITS = 10;
/** Groups are rewritten side by side until their files add up to this, which bounds memory. */
const AT_ONCE = { groups: 8, bytes: 4 * 2 ** 20 };

export async function compact(handle: TableHandle, options: CompactOptions): Promise<RewriteReport> {
  checkJobOptions('compact', options, OPTIONS, ['rowFilter']);
  for (const name of ['targetFileSize', 'minInputFiles'] as const) checkCount(name, options[name]);
  for (const name of ['rewriteAll', 'partialProgress'] as const) checkChoice(name, options[name], [true, false]);
  for (const name of ['sortBy', 'zOrderBy'] as const) {
    checkNames(name, options[name]);
    if (options[name]?.length === 0) throw new ValidationError(`${name} needs at least one column.`);
  }
  if (options.sortBy && options.zOrderBy) throw new ValidationError('Give sortBy or zOrderBy, not both.');
  return compactChosen(handle, () => true, options);
}

/** Compacts among the files that `isChosen` picks. */
export async function compactChosen(
  handle: TableHandle,
  isChosen: (task: FileTask) => boolean,
  options: CompactOptions,
): Promise<RewriteReport> {
  let report = emptyReport(options);
  let stale: Set<string> | undefined;
  for (let round = 0; round < ROUNDS && stale?.size !== 0; round++) {
    const table = await freshState(handle, options);
    const ordering = orderingOf(table, options);
    const live = await readBranchContents(table, options);
    const tasks = live.tasks.filter((task) => stale?.has(task.file.filePath) ?? isChosen(task));
    const groups = planGroups(table.metadata, tasks, options);
    if (options.dryRun) return estimate(table, live, groups, options);

    stale = new Set();
    const reading = { sequenceNumber: live.sequenceNumber, written: new Set<string>() };
    const progress = { step: 'rewriting files', done: 0, total: groups.flat().length };
    const onFile = () => options.onProgress?.({ ...progress, done: ++progress.done });
    const perCommit = options.partialProgress ? bytesOfGroup(groups.flat()) / PARTIAL_COMMITS : Number.MAX_VALUE;
    // Even with nothing to rewrite, there may be delete files to drop.
    const steps = groups.length === 0 && live.deletes.length > 0 ? [[]] : pack(groups, perCommit, bytesOfGroup);
    for (const step of steps) {
      const rewritten = await rewriteGroups(table, step, ordering, onFile, options);
      for (const { written } of rewritten) for (const file of written) reading.written.add(file.filePath);
      const operation = replaceFiles(rewritten, reading, options, () => discard(table, rewritten));
      const { result, snapshot } = await handle.commit(operation, { signal: options.signal });
      const { groups: landed, deleteFilesDropped } = result as Replaced;
      const lost = rewritten.filter((each) => !landed.includes(each));
      await discard(table, lost);
      for (const { group } of lost) for (const { file } of group) stale.add(file.filePath);
      const read = landed.flatMap(({ group }) => group.map((task) => task.file));
      report = withRewrite(
        report,
        read,
        landed.flatMap(({ written }) => written),
        deleteFilesDropped,
        snapshot,
      );
    }
  }
  return { ...report, filesSkipped: stale?.size ?? 0 };
}

function estimate(
  table: TableState,
  live: BranchContents,
  groups: readonly FileGroup[],
  options: CompactOptions,
): RewriteReport {
  const target = targetSizeOf(table.metadata, options);
  const going = new Set(groups.flat());
  const dropped = unusedDeletes(
    live.deletes,
    live.tasks.filter((task) => !going.has(task)),
  );
  const report = withRewrite(
    emptyReport(options),
    [...going].map((task) => task.file),
    [],
    dropped.length,
    undefined,
  );
  const filesWritten = groups.reduce((sum, group) => sum + Math.ceil(bytesOfGroup(group) / target), 0);
  return { ...report, filesWritten, bytesWritten: report.bytesRewritten };
}

/** Without one, the writer applies the table's own sort order. */
function orderingOf(table: TableState, { sortBy, zOrderBy, signal }: CompactOptions): Ordering {
  const schema = currentSchema(table.metadata);
  if (zOrderBy) {
    const paths = zOrderPaths(schema, zOrderBy);
    return (group) => zOrderKeys(table, group, paths, signal);
  }
  const fields = sortBy?.map((text) => parseSortField(schema, text));
  for (const field of fields ?? []) checkTerm(schema, field);
  return async () => fields && ((batch) => sortKeysOf({ fields }, batch, schema));
}

/** On any failure it leaves no file behind. */
async function rewriteGroups(
  table: TableState,
  groups: readonly FileGroup[],
  ordering: Ordering,
  onFile: () => void,
  { signal, targetFileSize }: CompactOptions,
): Promise<RewrittenGroup[]> {
  const [schema, fields] = [currentSchema(table.metadata), rewrittenFields(table)];
  async function* rowsOf(group: FileGroup): AsyncGenerator<Batch> {
    let done = 0;
    for await (const { task, batch } of readTasks(table, group, { schema, fields, signal, joinsFiles: true })) {
      for (; group[done] !== task; done++) onFile();
      yield disposable(batch);
    }
    for (; done < group.length; done++) onFile();
  }
  const finished: RewrittenGroup[] = [];
  const rewrite = async (group: FileGroup) => {
    const sortKeys = await ordering(group);
    finished.push({
      group,
      written: await writeDataFiles(table, rowsOf(group), { fields, sortKeys, targetFileSize, signal }),
    });
  };
  const weigh = (group: FileGroup) => Math.max(1, (AT_ONCE.groups * bytesOfGroup(group)) / AT_ONCE.bytes);
  try {
    await collect(mapAhead(groups, AT_ONCE.groups, rewrite, weigh));
    return finished;
  } catch (error) {
    await discard(table, finished);
    throw error;
  }
}

async function discard({ io }: TableState, groups: readonly RewrittenGroup[]): Promise<void> {
  await io.delete(groups.flatMap(({ written }) => written.map((file) => file.filePath))).catch(() => {});
}
