// The table properties that decide how files are written.
import type { EncodeOptions } from '../../formats/parquet/encode/column.js';
import { checkNotEncrypted } from '../../spec/encryption.js';
import { currentSchema, type TableMetadata } from '../../spec/table-metadata.js';
import { choiceProperty, integerProperty, type MetricsMode, parseMetricsMode } from '../../spec/table-properties.js';
import { isPrimitive, type NestedField } from '../../spec/types.js';
import { ValidationError } from '../../support/errors.js';

/** The values of the properties that are set per column, by field id. */
function perColumn(metadata: TableMetadata, prefix: string): Map<number, string> {
  const found = new Map<number, string>();
  for (const [key, value] of Object.entries(metadata.properties)) {
    const field = key.startsWith(prefix) ? currentSchema(metadata).findField(key.slice(prefix.length)) : undefined;
    if (field) found.set(field.id, value);
  }
  return found;
}

export const COLUMN_PROPERTY_PREFIXES = {
  metrics: 'write.metadata.metrics.column.',
  bloomFilter: 'write.parquet.bloom-filter-enabled.column.',
  bloomFilterFpp: 'write.parquet.bloom-filter-fpp.column.',
} as const;

export function encodeOptionsOf(metadata: TableMetadata): EncodeOptions {
  checkNotEncrypted(metadata);
  const { properties } = metadata;
  const codec = choiceProperty(properties, 'write.parquet.compression-codec');
  const level = properties['write.parquet.compression-level'];
  if (level !== undefined && !/^-?\d{1,2}$/.test(level)) {
    throw new ValidationError(
      `The table property write.parquet.compression-level must be a small whole number, not "${level}".`,
    );
  }
  const rates = perColumn(metadata, COLUMN_PROPERTY_PREFIXES.bloomFilterFpp);
  const filtered = [...perColumn(metadata, COLUMN_PROPERTY_PREFIXES.bloomFilter)].filter(
    ([, value]) => value.toLowerCase() === 'true',
  );
  const rateOf = (id: number) =>
    Number(rates.get(id)) > 0 && Number(rates.get(id)) < 1 ? Number(rates.get(id)) : 0.01;
  return {
    // Each file names its own codec, so a table that asks for LZ4 loses nothing by getting the nearest in speed.
    codec: codec === 'none' ? 'uncompressed' : codec === 'lz4' || codec === 'lz4_raw' ? 'snappy' : codec,
    level: level === undefined ? undefined : Number(level),
    pageBytes: integerProperty(properties, 'write.parquet.page-size-bytes'),
    pageRows: integerProperty(properties, 'write.parquet.page-row-limit'),
    dictionaryBytes: integerProperty(properties, 'write.parquet.dict-size-bytes'),
    bloomFilterBytes: integerProperty(properties, 'write.parquet.bloom-filter-max-bytes'),
    bloomFilters: new Map(filtered.map(([id]) => [id, rateOf(id)])),
  };
}

/** Row groups are the unit of parallel work and of memory, so they are smaller than Java's unless the table says. */
export function rowGroupLimits(
  { properties }: TableMetadata,
  targetFileSize: number = integerProperty(properties, 'write.target-file-size-bytes'),
): { rows: number; bytes: number } {
  const hasRows = 'write.parquet.row-group-limit' in properties;
  const hasSize = 'write.parquet.row-group-size-bytes' in properties;
  return {
    rows: hasRows ? integerProperty(properties, 'write.parquet.row-group-limit') : 2 ** (hasSize ? 20 : 18),
    // A file can only roll over between row groups.
    bytes: Math.min(integerProperty(properties, 'write.parquet.row-group-size-bytes'), 2 ** 29, targetFileSize),
  };
}

export function metricsModes(metadata: TableMetadata): (fieldId: number) => MetricsMode {
  const { properties } = metadata;
  const schema = currentSchema(metadata);
  const explicit = perColumn(metadata, COLUMN_PROPERTY_PREFIXES.metrics);
  const fallback = properties['write.metadata.metrics.default'];
  // As in Java, a very wide table gets metrics for its first columns only, unless a default is set.
  const most =
    fallback === undefined
      ? integerProperty(properties, 'write.metadata.metrics.max-inferred-column-defaults')
      : undefined;
  const leaves = schema.fieldIds().filter((id) => isPrimitive((schema.findField(id) as NestedField).type));
  const beyond = new Set(most === undefined ? [] : leaves.slice(most));
  const general = parseMetricsMode('write.metadata.metrics.default', fallback ?? 'truncate(16)');
  return (id) => {
    const mode = explicit.get(id);
    if (mode !== undefined)
      return parseMetricsMode(`${COLUMN_PROPERTY_PREFIXES.metrics}${schema.findColumnName(id)}`, mode);
    return beyond.has(id) ? { kind: 'none' } : general;
  };
}
