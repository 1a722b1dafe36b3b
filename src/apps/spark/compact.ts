// Compaction as Iceberg's `rewrite_data_files` procedure, with icecore's options and defaults.

import type { Catalog } from '../../api/catalog.js';
import { RowReader } from '../../api/row-reader.js';
import { toNamespace } from '../../catalog/identifiers.js';
import { bindFilter } from '../../engine/expressions/bind.js';
import type { CompactOptions } from '../../features/maintenance/compaction-plan.js';
import type { RewriteReport } from '../../features/maintenance/rewrite-report.js';
import { type AnySchema, requirePath } from '../../spec/schema.js';
import { parseSortField } from '../../spec/sort-order.js';
import { headOf } from '../../spec/table-metadata.js';
import { ValidationError } from '../../support/errors.js';
import { namingOptions } from '../../support/option-words.js';
import { connectionOf } from './connection.js';
import { javaCatalog } from './java-catalog.js';
import { querySpark } from './query.js';
import { sqlFilter, sqlName, sqlSortField, sqlText } from './spark-sql.js';
import type { SparkOptions } from './submit.js';

export async function compactOnSpark(
  catalog: Catalog,
  identifier: string,
  options: CompactOptions,
  spark: SparkOptions,
): Promise<RewriteReport> {
  if (options.dryRun)
    throw namingOptions(
      ValidationError,
      (option) => `Spark has no dry run. Leave out ${option('engine')} to see which files are due.`,
    );
  // Whatever can be refused is refused before Spark takes its time to start.
  const table = await catalog.loadTable(identifier);
  if (options.branch !== undefined) headOf(table.metadata, options.branch);
  const { name } = javaCatalog(connectionOf(catalog));
  const call = callArguments(sqlName([name, ...toNamespace(identifier)]), table.schema(), options);
  const earlier = new Set(table.snapshots().map((snapshot) => snapshot.snapshotId));

  const result = await querySpark(
    catalog,
    { sql: `CALL ${sqlName([name])}.system.rewrite_data_files(${call})` },
    spark,
  );
  const [counts] = await new RowReader<Record<string, number | bigint | undefined>>(result).toArray();
  const count = (column: string) => Number(counts[`${column}_count`] ?? 0);
  await table.refresh();
  const snapshots = table
    .snapshots()
    .filter(
      ({ snapshotId, operation, summary }) =>
        !earlier.has(snapshotId) && operation === 'replace' && summary['engine-name'] === 'spark',
    );
  const total = (key: string) => snapshots.reduce((sum, { summary }) => sum + Number(summary[key] ?? 0), 0);
  return {
    dryRun: false,
    snapshots,
    filesRewritten: count('rewritten_data_files'),
    bytesRewritten: count('rewritten_bytes'),
    filesWritten: count('added_data_files'),
    bytesWritten: total('added-files-size'),
    deleteFilesDropped: total('removed-delete-files'),
    filesSkipped: count('failed_data_files'),
  };
}

function callArguments(table: string, schema: AnySchema, options: CompactOptions): string {
  const { rowFilter, sortBy, zOrderBy, branch } = options;
  if (sortBy && zOrderBy) throw new ValidationError('Give a sort order or a Z-order, not both.');
  const columnOf = (name: string) => sqlName(requirePath(schema, name).map((field) => field.name));
  const order = zOrderBy
    ? `zorder(${zOrderBy.map(columnOf).join(', ')})`
    : sortBy?.map((text) => sqlSortField(schema, parseSortField(schema, text))).join(', ');
  const where = rowFilter === undefined ? undefined : sqlFilter(schema, bindFilter(rowFilter, schema));
  const settings = Object.entries({
    'min-input-files': options.minInputFiles ?? 2,
    'delete-file-threshold': 1,
    'rewrite-all': options.rewriteAll === true || order !== undefined,
    'target-file-size-bytes': options.targetFileSize,
    'partial-progress.enabled': options.partialProgress,
  }).flatMap(([key, value]) => (value === undefined ? [] : [sqlText(key), sqlText(String(value))]));
  const texts = Object.entries({ table, strategy: order && 'sort', sort_order: order, where, branch });
  return [
    ...texts.flatMap(([key, value]) => (value === undefined ? [] : [`${key} => ${sqlText(value)}`])),
    `options => map(${settings.join(', ')})`,
  ].join(', ');
}
