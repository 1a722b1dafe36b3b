// Which data files are worth rewriting, and in which groups.
import { bindFilter } from '../../engine/expressions/bind.js';
import { FALSE, TRUE } from '../../engine/expressions/expression.js';
import type { RowFilter } from '../../engine/expressions/operators.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { residualOfFile } from '../../engine/read/prune-files.js';
import { partitionKey } from '../../spec/partition-spec.js';
import type { UntypedRow } from '../../spec/schema.js';
import { currentSchema, type TableMetadata } from '../../spec/table-metadata.js';
import { integerProperty } from '../../spec/table-properties.js';
import { bytesOfFiles, type RewriteOptions } from './rewrite-report.js';

export interface CompactOptions<Row = UntypedRow> extends RewriteOptions {
  /** Only files that may hold a matching row are considered. They are rewritten whole. */
  readonly rowFilter?: RowFilter<Row>;
  /** Rewrites every file in this order, as in `['store_id', 'order_ts desc']`. */
  readonly sortBy?: readonly string[];
  /** Rewrites every file along a Z-order curve, so that a filter on any of these columns skips files. */
  readonly zOrderBy?: readonly string[];
  /** Also rewrites the files that need nothing, for instance to apply a new sort order or codec. */
  readonly rewriteAll?: boolean;
  /** In bytes. The default is the table's `write.target-file-size-bytes`. */
  readonly targetFileSize?: number;
  /** The fewest small files in a partition that are worth joining. The default is 2. */
  readonly minInputFiles?: number;
  /** Commits in up to ten steps, so that a job which is stopped keeps what it has done. */
  readonly partialProgress?: boolean;
}

/** Files that are read together, and replaced together or not at all. */
export type FileGroup = readonly FileTask[];

/** As in Java, a file between these shares of the target size is left alone. */
const [SMALL, LARGE] = [0.75, 1.8];
/** A conflict wastes the work on one group, so groups that need no common order are kept to this many target sizes. */
const GROUP_TARGETS = 20;

export function targetSizeOf({ properties }: TableMetadata, { targetFileSize }: CompactOptions = {}): number {
  return targetFileSize ?? integerProperty(properties, 'write.target-file-size-bytes');
}

export function isSmall({ file }: FileTask, targetSize: number): boolean {
  return file.fileSizeInBytes < SMALL * targetSize;
}

export function bytesOfGroup(group: FileGroup): number {
  return bytesOfFiles(group.map((task) => task.file));
}

export function planGroups(metadata: TableMetadata, tasks: readonly FileTask[], options: CompactOptions): FileGroup[] {
  const { rowFilter, minInputFiles = 2 } = options;
  const filter = rowFilter === undefined ? TRUE : bindFilter(rowFilter, currentSchema(metadata));
  const target = targetSizeOf(metadata, options);
  const isOrdered = options.sortBy !== undefined || options.zOrderBy !== undefined;
  const isDue = ({ file, deletes }: FileTask) =>
    isOrdered ||
    options.rewriteAll ||
    deletes.length > 0 ||
    file.specId !== metadata.defaultSpecId ||
    file.fileSizeInBytes > LARGE * target;

  const partitions = new Map<string, FileTask[]>();
  for (const task of tasks) {
    const { file } = task;
    if (!(isDue(task) || isSmall(task, target)) || residualOfFile(filter, metadata, file) === FALSE) continue;
    // The rows of older specs may belong to any partition.
    const key = file.specId === metadata.defaultSpecId ? partitionKey(file.specId, file.partition) : '';
    if (!partitions.get(key)?.push(task)) partitions.set(key, [task]);
  }
  const shrinks = (group: FileGroup) =>
    group.length >= minInputFiles && Math.ceil(bytesOfGroup(group) / target) < group.length;
  return [...partitions.values()]
    .flatMap((files) => (isOrdered ? [files] : pack(files, GROUP_TARGETS * target, bytesOfTask)))
    .filter((group) => group.some(isDue) || shrinks(group));
}

function bytesOfTask({ file }: FileTask): number {
  return file.fileSizeInBytes;
}

/** Runs of neighbours, each ending once it weighs `enough`. The order of writing is kept, as it often is that of time. */
export function pack<T>(items: readonly T[], enough: number, weigh: (item: T) => number): T[][] {
  const runs: T[][] = [];
  let weight = Number.POSITIVE_INFINITY;
  for (const item of items) {
    if (weight >= enough) {
      runs.push([]);
      weight = 0;
    }
    runs[runs.length - 1].push(item);
    weight += weigh(item);
  }
  return runs;
}
