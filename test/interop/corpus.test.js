// The corpus's samples that `check-corpus` does not run: lineage, refs, table metadata and plain Parquet.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IcebergError, openTable } from 'icecore';
import { afterAll, describe, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { toRowPieces, toRows } from '../../src/columns/convert/to-values.js';
import { METADATA_TABLE_NAMES, metadataTable } from '../../src/features/inspect/metadata-tables.js';
import { ParquetFile } from '../../src/formats/parquet/reader.js';
import { metadataFromJson, metadataToText } from '../../src/spec/metadata-json.js';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { collect } from '../../src/support/concurrency.js';
import { parseJson } from '../../src/support/json.js';
import { temporaryFolder } from '../support/warehouse.js';
import { python } from './support/python.js';
import { expectSameRows } from './support/rows.js';

const CORPUS = fileURLToPath(new URL('../../../shared/corpus/', import.meta.url));
const textOf = (...path) => readFileSync(join(CORPUS, ...path), 'utf8');
const linesOf = (path) => textOf(path).split('\n').filter(Boolean).map(parseJson);
const cases = JSON.parse(textOf('cases.json'));

afterAll(() => python.close());

function open({ table, metadata, recordedLocation }) {
  return openTable(join(CORPUS, table, metadata), { relocate: { from: recordedLocation, to: join(CORPUS, table) } });
}

test.each(cases.filter((each) => each.expectedLineage))('row lineage of $name', async (each) => {
  const selectedFields = ['*', '_row_id', '_last_updated_sequence_number'];
  const choice = each.snapshotId ? { snapshotId: each.snapshotId } : {};
  const scan = (await open(each)).scan({ ...choice, selectedFields, timestamps: 'string' });
  expectSameRows(await scan.toArray(), linesOf(each.expectedLineage));
});

test.each(cases.filter((each) => each.ref))('the ref of $name', async (each) => {
  const scan = (await open(each)).scan({ ref: each.ref });
  expect(String(scan.snapshot().snapshotId)).toBe(each.snapshotId);
  expect(await scan.toArray()).toHaveLength(each.rowCount);
});

test.each([...new Map(cases.map((each) => [each.table, each])).values()])(
  '$table can be inspected, and is sound',
  async (each) => {
    const table = await open(each);
    for (const name of METADATA_TABLE_NAMES) await collect(metadataTable(handleOf(table).state, name).batches());
    expect((await table.anatomy()).counts.dataFiles).toBe((await table.scan().planFiles()).length);
    expect((await table.verify({ deep: true })).problems).toEqual([]);
  },
);

describe('table metadata', () => {
  test.each(readdirSync(join(CORPUS, 'metadata/valid')))('%s opens, and survives being written', async (name) => {
    const { metadata } = await openTable(join(CORPUS, 'metadata/valid', name));
    const json = parseJson(textOf('metadata/valid', name));
    expect(metadata).toMatchObject({ formatVersion: json['format-version'], location: json.location });
    expect(metadata.snapshots).toHaveLength(json.snapshots?.length ?? 0);
    expect(metadataFromJson(parseJson(metadataToText(metadata)))).toEqual(metadata);
  });

  test.each(Object.keys(JSON.parse(textOf('metadata/invalid/why.json'))))('%s is refused', async (name) => {
    const opening = openTable(join(CORPUS, 'metadata/invalid', name));
    await expect(opening).rejects.toThrow(IcebergError);
    await expect(opening).rejects.toThrow(name);
  });
});

/** The rows, which must be the same when they are made from the file's dictionaries. */
async function readParquet(path) {
  const file = await ParquetFile.open(openFileIO({}), path);
  const rows = [];
  for (const [rowGroup, { numRows }] of file.footer.rowGroups.entries()) {
    const batch = await file.read({ rowGroup, start: 0, end: numRows }, file.fields, 'dictionaries');
    rows.push(toRows(batch, file.fields, 'string'));
    expect([...toRowPieces(batch, file.fields, 'string')].flat()).toEqual(rows.at(-1));
  }
  return rows.flat();
}

/** In Iceberg's nearest types: INT96 has microseconds, and an unsigned long is a decimal. */
function readWithPyarrow(path) {
  const code = `
    import pyarrow.parquet as pq
    def nearest(field):
        if pa.types.is_struct(field.type):
            return field.with_type(pa.struct([nearest(child) for child in field.type]))
        return field.with_type(pa.decimal128(20, 0)) if field.type == pa.uint64() else field
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    wanted = pa.schema(map(nearest, table.schema))
    table if wanted == table.schema else table.cast(wanted)`;
  return python.run(code, { path });
}

describe('Parquet reads as pyarrow reads it', () => {
  test.each(readdirSync(join(CORPUS, 'parquet')))('%s', async (name) => {
    const path = join(CORPUS, 'parquet', name);
    const expected = await readWithPyarrow(path);
    // pyarrow overflows on this value, which the file's own notes give.
    if (name === 'int96_from_spark.parquet') expected[5].a = '+290000-12-30T23:00:00.000000';
    expectSameRows(await readParquet(path), expected);
  });

  const encoded = (encoding, ...columns) => ({
    use_dictionary: false,
    column_encoding: Object.fromEntries(columns.map((name) => [name, encoding])),
  });
  describe.each(['1.0', '2.0'])('with data pages of version %s', (data_page_version) => {
    test.each([
      ...['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4'].map((compression) => [compression, { compression }]),
      ['plain values', { use_dictionary: false }],
      ['a dictionary that overflows', { dictionary_pagesize_limit: 256 }],
      ['delta integers', encoded('DELTA_BINARY_PACKED', 'int', 'long', 'list.list.element')],
      ['delta lengths', encoded('DELTA_LENGTH_BYTE_ARRAY', 'text')],
      ['delta prefixes', encoded('DELTA_BYTE_ARRAY', 'text', 'fixed', 'decimal')],
      ['split streams', encoded('BYTE_STREAM_SPLIT', 'int', 'long', 'double', 'fixed', 'decimal')],
      ['run-length booleans', encoded('RLE', 'flag')],
      ['decimals as integers', { store_decimal_as_integer: true }],
      ['INT96', { use_deprecated_int96_timestamps: true }],
    ])('%s', async (_, options) => {
      const path = join(temporaryFolder(), 'sample.parquet');
      await python.run(
        `
        import decimal, random
        import pyarrow.parquet as pq
        draw = random.Random(1)
        def column(kind, make):
            return pa.array([None if draw.random() < 0.2 else make() for _ in range(400)], kind)
        signed = lambda bits: draw.getrandbits(bits) - 2 ** (bits - 1)
        pq.write_table(pa.table({
            "flag": column(pa.bool_(), lambda: draw.random() < 0.9),
            "int": column(pa.int32(), lambda: signed(32)),
            "long": column(pa.int64(), lambda: signed(64)),
            "double": column(pa.float64(), draw.random),
            "text": column(pa.string(), lambda: "é" * draw.randrange(4) + str(signed(8))),
            "store": column(pa.string(), lambda: f"store {draw.randrange(40)}"),
            "price": column(pa.decimal128(30, 2), lambda: decimal.Decimal(signed(5)) / 100),
            "fixed": column(pa.binary(3), lambda: draw.randbytes(3)),
            "decimal": column(pa.decimal128(12, 2), lambda: decimal.Decimal(signed(36)) / 100),
            "at": column(pa.timestamp("us"), lambda: signed(53)),
            "list": column(pa.list_(pa.int64()), lambda: [None, signed(64), 0][: draw.randrange(4)]),
        }), path, row_group_size=250, data_page_size=300, write_batch_size=50, **options)`,
        { path, options: { ...options, data_page_version } },
      );
      expectSameRows(await readParquet(path), await readWithPyarrow(path));
    });
  });
});
