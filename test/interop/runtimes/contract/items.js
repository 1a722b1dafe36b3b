// The rows that the cases write, and that the fixtures hold.
import { schema, t } from 'icecore';

export const ITEMS = schema({ id: t.int(), name: t.string() });

export const item = (id) => ({ id, name: `naïve ${id % 7}` });
export const items = (from, to) => Array.from({ length: to - from }, (_, i) => item(from + i));

export const PARQUET_CODECS = ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4'];
export const AVRO_CODECS = ['uncompressed', 'snappy', 'gzip', 'zstd'];
export const FIXTURE_ROWS = 3000;

export async function createItems(catalog, name, options) {
  await catalog.createNamespace(name.split('.')[0], { ifNotExists: true });
  return catalog.createTable(name, { schema: ITEMS, ...options });
}
