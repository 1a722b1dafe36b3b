// The way that each of a table's files takes to DuckDB: read in place, copied, or converted by our own reader.
import { TRUE } from '../../../engine/expressions/expression.js';
import type { FileTask } from '../../../engine/read/file-task.js';
import { pruneRowGroup } from '../../../engine/read/prune-parquet.js';
import type { ScanRequest } from '../../../engine/read/scan-request.js';
import { leavesOf } from '../../../formats/parquet/file-schema.js';
import type { ParquetFile } from '../../../formats/parquet/reader.js';
import { isMetadataColumn } from '../../../spec/metadata-columns.js';
import { mapConcurrently } from '../../../support/concurrency.js';
import { inFile, throwIfAborted } from '../../../support/errors.js';
import { hasMarkedField } from '../twins/marks.js';
import { DIRECT_METADATA } from './direct-sql.js';
import { givesColumns, type Layout, readFooter } from './footers.js';
import type { ReadCache } from './read-cache.js';
import type { Demand } from './relations.js';

export interface Copied {
  readonly way: 'copied';
  readonly task: FileTask;
  readonly layout: Layout;
  readonly parquet: ParquetFile;
  readonly rowGroups: readonly number[];
  readonly columns: readonly number[];
}

export interface InPlace {
  readonly way: 'in place';
  readonly task: FileTask;
  readonly layout: Layout;
  readonly path: string;
  /** The path of a copy that is quicker to read. */
  readonly unpacked?: string;
}

export type Route = InPlace | Copied | { readonly way: 'converted'; readonly task: FileTask };

const FOOTERS_AT_ONCE = 32;
/** Our own reader fetches single pages. That pays where it leaves out this many bytes, and most of the rows. */
const LEAST_SAVING = 4 * 2 ** 20;
const MOST_SHARE = 1 / 8;

export function fileKey({ file }: FileTask): string {
  return `${file.fileSizeInBytes} ${file.recordCount} ${file.filePath}`;
}

export function routesOf(
  { table, signal }: ScanRequest,
  tasks: readonly FileTask[],
  demand: Demand,
  cache: ReadCache,
): Promise<Route[]> {
  const { fields, shown, limit } = demand;
  const metadataColumns = fields.filter(({ id }) => isMetadataColumn(id));
  // A catalog's plan may hide rows that the query does not. Below the top, DuckDB finds a file's fields by name.
  const mayBeDirect =
    !table.planner && !shown.some(hasMarkedField) && metadataColumns.every(({ id }) => DIRECT_METADATA.includes(id));
  return mapConcurrently(tasks, FOOTERS_AT_ONCE, async (task): Promise<Route> => {
    throwIfAborted(signal);
    const { file, deletes } = task;
    const converted = { way: 'converted', task } as const;
    if (!mayBeDirect || file.fileFormat !== 'PARQUET' || file.keyMetadata?.length) return converted;
    const key = `${table.name}\n${fileKey(task)}`;
    if ((cache.footers.get(key)?.io ?? table.io) !== table.io) cache.footers.delete(key);
    const { layout, source } = await cache.footers.remember(
      key,
      () => readFooter(table, file),
      ({ weight }) => weight,
    );
    if (!layout || !givesColumns(table, file, layout, fields)) return converted;
    if (layout.hidesPlaces && (deletes.length > 0 || metadataColumns.length > 0)) return converted;
    if (typeof source === 'string') return { way: 'in place', task, layout, path: source };
    // Our own reader stops as soon as it has enough.
    if (limit < file.recordCount) return converted;
    return copiedRoute(task, layout, source, demand).catch((error) =>
      Promise.reject(inFile(error, 'data file', file.filePath)),
    );
  });
}

async function copiedRoute(task: FileTask, layout: Layout, parquet: ParquetFile, { fields }: Demand): Promise<Route> {
  const stored = parquet.fields.filter(({ id }) => fields.some((field) => field.id === id));
  const columns = stored.flatMap(leavesOf).map(({ leaf }) => leaf.index);
  const groups = await mapConcurrently(parquet.footer.rowGroups.entries(), 8, async ([index, group]) => {
    const ranges = await pruneRowGroup(parquet, index, stored.flatMap(leavesOf), task.residual);
    const share = ranges.reduce((sum, { start, end }) => sum + end - start, 0) / group.numRows;
    const bytes = columns.reduce((sum, column) => sum + group.columns[column].metadata.totalCompressedSize, 0);
    return { index, share, bytes };
  });
  const kept = groups.filter(({ share }) => share > 0);
  const whole = kept.reduce((sum, { bytes }) => sum + bytes, 0);
  const paged = kept.reduce((sum, { bytes, share }) => sum + bytes * share, 0);
  if (task.residual !== TRUE && whole - paged > LEAST_SAVING && paged < whole * MOST_SHARE)
    return { way: 'converted', task };
  return { way: 'copied', task, layout, parquet, rowGroups: kept.map(({ index }) => index), columns };
}
