// Which data files DuckDB can decode by itself, with exactly the result of our own read path.
import { realpath } from 'node:fs/promises';
import type { DataFile, TableState } from '../../../engine/metadata/model.js';
import { openParquetFile } from '../../../engine/read/open-file.js';
import { NO_ID, type ParquetField } from '../../../formats/parquet/file-schema.js';
import { CODECS } from '../../../formats/parquet/metadata.js';
import type { ParquetFile } from '../../../formats/parquet/reader.js';
import { isMetadataColumn } from '../../../spec/metadata-columns.js';
import { specById } from '../../../spec/table-metadata.js';
import { canPromote, childFields, type NestedField, sameType } from '../../../spec/types.js';
import { formerIdsOf } from '../../../spec/widened-columns.js';
import type { FileIO } from '../../../storage/file-io.js';
import { isLocal, localPath } from '../../../storage/locations.js';
import { inFile } from '../../../support/errors.js';
import { Lru } from '../../../support/lru.js';
import { folded } from '../syntax/tokens.js';

/** A file's columns. Files that share this object can be read by one call of DuckDB's. */
export interface Layout {
  readonly fields: readonly ParquetField[];
  /** Whether a column hides those by which DuckDB tells a row's place. */
  readonly hidesPlaces: boolean;
}

export interface Footer {
  /** Missing where DuckDB cannot be trusted with any of the file. */
  readonly layout: Layout | undefined;
  /** The real path of a file that DuckDB can open, or else the file to copy from. */
  readonly source: string | ParquetFile;
  /** The store that `source` reads through. A table gets another when its credentials change. */
  readonly io: FileIO | undefined;
  /** Roughly what this takes in memory. */
  readonly weight: number;
}

const DIRECT_CODECS: readonly unknown[] = ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw'];
const CONVERTED_KINDS = ['variant', 'geometry', 'geography', 'unknown'];
const GLOB = /[*?[\]{}\\]/;
const layouts = new Lru<Layout>(4 * 2 ** 20);

export async function readFooter(table: TableState, file: DataFile): Promise<Footer> {
  const parquet = await openParquetFile(table, file).catch((error) =>
    Promise.reject(inFile(error, 'data file', file.filePath)),
  );
  const { rowGroups } = parquet.footer;
  const hasKnownCodecs = rowGroups.every(({ columns }) =>
    columns.every(({ metadata }) => DIRECT_CODECS.includes(CODECS[metadata.codec])),
  );
  const isFit = hasKnownCodecs && parquet.rowCount === file.recordCount && isPlain(parquet.fields);
  const layout = isFit ? layoutOf(parquet) : undefined;
  const path = await realPathOf(table, file);
  if (path !== undefined) return { layout, source: path, io: undefined, weight: 1000 };
  return { layout, source: parquet, io: table.io, weight: weightOf(parquet, file) };
}

/** Roughly what an open file takes in memory. */
export function weightOf({ footer: { rowGroups } }: ParquetFile, file: DataFile): number {
  return Math.min(file.fileSizeInBytes, 2 ** 19) + 600 * rowGroups.length * (rowGroups[0]?.columns.length ?? 0);
}

async function realPathOf({ io }: TableState, { filePath }: DataFile): Promise<string | undefined> {
  // A store that has to be asked what is local does not keep its files where their locations say.
  if (!isLocal(filePath) || io.isLocal) return undefined;
  const path = await realpath(localPath(filePath)).catch(() => undefined);
  return path === undefined || GLOB.test(process.platform === 'win32' ? path.replaceAll('\\', '/') : path)
    ? undefined
    : path;
}

function layoutOf({ footer, fields }: ParquetFile): Layout {
  const key = JSON.stringify(footer.schema);
  const hidesPlaces = fields.some(({ name }) => /^file_(row_number|index)$/i.test(name));
  return layouts.get(key) ?? layouts.set(key, { fields, hidesPlaces }, key.length);
}

/** Whether the file gives these columns of the table's own. */
export function givesColumns(
  { metadata }: TableState,
  file: DataFile,
  layout: Layout,
  fields: readonly NestedField[],
): boolean {
  const partitionSources = specById(metadata, file.specId).fields.map((field) => field.sourceId);
  const formerIds = formerIdsOf(metadata);
  return fields.every((field) => {
    if (!isSupported(field)) return false;
    const stored = layout.fields.find(({ id }) => id === field.id);
    if (!stored && layout.fields.some(({ id }) => id === formerIds.get(field.id))) return false;
    if (!stored)
      return isMetadataColumn(field.id) || (field.initialDefault == null && !partitionSources.includes(field.id));
    return isSame(stored, field) || (isUnconverted(stored) && canPromote(stored.type, field.type, 2));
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

/** Below the top, DuckDB goes by name, so there the names must agree too. */
function isSame(stored: ParquetField, { id, type }: NestedField): boolean {
  const children = childFields(type);
  if (stored.id !== id || !sameType(stored.type, type)) return false;
  return children.length === 0
    ? isUnconverted(stored)
    : children.every((child, index) => isSame(stored.children[index], child));
}
