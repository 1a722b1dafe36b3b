// Which data files DuckDB can read by itself, with exactly the result of our own read path.

import type { TableState } from '../../../engine/metadata/model.js';
import type { FileTask } from '../../../engine/read/file-task.js';
import { openParquetFile } from '../../../engine/read/open-file.js';
import { NO_ID, type ParquetField } from '../../../formats/parquet/file-schema.js';
import { CODECS } from '../../../formats/parquet/metadata.js';
import { isMetadataColumn } from '../../../spec/metadata-columns.js';
import { specById } from '../../../spec/table-metadata.js';
import { canPromote, childFields, type NestedField, sameType } from '../../../spec/types.js';
import { isLocal, localPath } from '../../../storage/locations.js';
import { inFile } from '../../../support/errors.js';
import { sqlType } from '../duckdb/column-types.js';
import { folded, quoteText } from '../syntax/tokens.js';

const DIRECT_CODECS: readonly unknown[] = ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw'];
const CONVERTED_KINDS = ['variant', 'geometry', 'geography', 'unknown'];

export async function isReadDirectly(
  table: TableState,
  { file, deletes }: FileTask,
  fields: readonly NestedField[],
): Promise<boolean> {
  // A catalog's plan may hide rows that the query does not.
  if (table.planner) return false;
  // A store that has to be asked what is local does not keep its files where their locations say.
  const isPlainPath = isLocal(file.filePath) && !table.io.isLocal && !/[*?[\]{}\\]/.test(file.filePath);
  if (!isPlainPath || file.fileFormat !== 'PARQUET' || deletes.length > 0 || file.keyMetadata?.length) return false;
  if (fields.some(({ id }) => isMetadataColumn(id))) return false;
  const parquet = await openParquetFile(table, file).catch((error) =>
    Promise.reject(inFile(error, 'data file', file.filePath)),
  );
  const hasKnownCodecs = parquet.footer.rowGroups.every(({ columns }) =>
    columns.every(({ metadata }) => DIRECT_CODECS.includes(CODECS[metadata.codec])),
  );
  if (!hasKnownCodecs || parquet.rowCount !== file.recordCount || !isPlain(parquet.fields)) return false;
  const partitionSources = specById(table.metadata, file.specId).fields.map((field) => field.sourceId);
  return fields.every((field) => {
    const stored = parquet.fields.find(({ id }) => id === field.id);
    if (!stored) return field.initialDefault == null && !partitionSources.includes(field.id) && isSupported(field);
    return (
      isSupported(field) && (isSame(stored, field) || (isUnconverted(stored) && canPromote(stored.type, field.type, 2)))
    );
  });
}

function isSupported({ type }: NestedField): boolean {
  return !CONVERTED_KINDS.includes(type.kind) && childFields(type).every(isSupported);
}

/** Every field has an id, and a name that DuckDB can tell from its neighbours'. */
function isPlain(fields: readonly ParquetField[]): boolean {
  const names = new Set(fields.map(({ name }) => folded(name)));
  return (
    names.size === fields.length &&
    fields.every(({ id, type, children }) => id !== NO_ID && (type.kind === 'variant' || isPlain(children)))
  );
}

function isUnconverted({ leaf }: ParquetField): boolean {
  return leaf !== undefined && (leaf.conversion ?? 'decimal') === 'decimal';
}

/** DuckDB goes by id only at the top, so below that the names must agree too. */
function isSame(stored: ParquetField, { id, type }: NestedField): boolean {
  const children = childFields(type);
  if (stored.id !== id || !sameType(stored.type, type)) return false;
  return children.length === 0
    ? isUnconverted(stored)
    : children.every((child, index) => isSame(stored.children[index], child));
}

/** A table function that reads the files by field id. */
export function readByFieldId(tasks: readonly FileTask[], fields: readonly NestedField[]): string {
  const columns = fields.map(
    ({ id, name, type }) => `${id}: {name: ${quoteText(name)}, type: ${quoteText(sqlType(type))}, default_value: NULL}`,
  );
  return readParquet(
    tasks.map(({ file }) => localPath(file.filePath)),
    `, schema = MAP {${columns.join(', ')}}`,
  );
}

/** Parquet's bounds leave NaN out, and folders such as `day=1` are no columns. */
export function readParquet(paths: readonly string[], options = ''): string {
  const literal = (path: string) => quoteText(path.replace(/[*?[]/g, '[$&]'));
  return `read_parquet([${paths.map(literal).join(', ')}], hive_partitioning = false, can_have_nan = true${options})`;
}
