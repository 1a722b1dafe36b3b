import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCatalog, schema, t, UnsupportedFeatureError } from 'icecore';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { toRows } from '../../src/columns/convert/to-values.js';
import { METADATA_TABLE_NAMES, metadataTable } from '../../src/features/inspect/metadata-tables.js';
import { openAvro } from '../../src/formats/avro/container.js';
import { toHex } from '../../src/support/bytes.js';
import { collect } from '../../src/support/concurrency.js';
import { expectSameRows } from './support/rows.js';
import { spark } from './support/spark.js';
import { idsOf, KIND_NAMES, rowsOf, writeKind } from './support/table-kinds.js';

const folder = mkdtempSync(join(tmpdir(), 'icecore-spark-'));
let catalog;

beforeAll(async () => {
  const properties = { uri: `sqlite:///${join(folder, 'catalog.db')}`, warehouse: `file://${folder}` };
  catalog = await loadCatalog('lake', properties);
  await catalog.createNamespace('db');
  await spark.attach('lake', properties);
});

afterAll(async () => {
  await catalog.close();
  rmSync(folder, { recursive: true, force: true });
});

/** Spark has no time of day, and filters a UUID as text. */
const SPARK = { lacksTypes: ['time'], cannotFilter: ['uuid'] };
const LITERALS = {
  small: '@BD',
  large: '@BD',
  float: '@F',
  double: '@D',
  date: "DATE '@'",
  local: "TIMESTAMP_NTZ '@'",
  zoned: "TIMESTAMP '@'",
};

function condition({ name, operator, value }) {
  if (operator === 'IS NULL') return `\`${name}\` IS NULL`;
  const form = LITERALS[name] ?? (typeof value === 'string' ? "'@'" : '@');
  return `\`${name}\` ${operator} ${value instanceof Uint8Array ? `X'${toHex(value)}'` : form.replace('@', value)}`;
}

async function expectAgreement(name, options) {
  const table = await catalog.loadTable(`db.${name}`);
  const columns = options?.selectedFields.join() ?? '*';
  const rows = await spark.sql(`SELECT ${columns} FROM lake.db.${name}`);
  expectSameRows(await rowsOf(table, options), rows);
  expect((await table.verify({ deep: true })).problems).toEqual([]);
  return { table, rows };
}

/** As JSON, because PySpark cannot put a null variant into Arrow. */
async function variantsIn(name) {
  const rows = await spark.sql(`SELECT id, to_json(v) AS v FROM lake.db.${name}`);
  return rows.map(({ id, v }) => ({ id, v: JSON.parse(v) }));
}

describe('Spark reads what we write', () => {
  // Spark has no Brotli codec, and misreads a `fixed` partition value that is written as Avro says. PyIceberg reads both.
  test.each(KIND_NAMES.filter((kind) => !['brotli', 'identity_fixed'].includes(kind)))('%s', async (kind) => {
    const { rows, filters } = await writeKind(catalog, kind, SPARK);
    expectSameRows(await spark.sql(`SELECT * FROM lake.db.${kind}`), rows);
    const queries = filters.map(
      ({ terms }, index) =>
        `SELECT ${index} AS filter, id FROM lake.db.${kind} WHERE ${terms.map(condition).join(' AND ')}`,
    );
    expectSameRows(
      await spark.sql(queries.join(' UNION ALL ')),
      filters.flatMap(({ ids }, filter) => ids.map((id) => ({ filter, id }))),
    );
  });

  test('variants', async () => {
    const values = [{ a: [1, 'x', null], é: { b: 1.5 } }, 'text', 42, true, null];
    const rows = values.map((v, id) => ({ id, v }));
    const columns = schema({ id: t.int(), v: t.variant().optional() });
    await (await catalog.createTable('db.variants', { schema: columns, formatVersion: 3 })).append(rows);
    expectSameRows(await variantsIn('variants'), rows);
  });

  test('defaults', async () => {
    const table = await catalog.createTable('db.defaults', { schema: schema({ id: t.int() }), formatVersion: 3 });
    await table.append([{ id: 0 }]);
    await table
      .updateSchema()
      .addColumn('country', t.string().default('PE'))
      .addColumn('cost', t.decimal(5, 2).default('1.50'))
      .commit();
    await table.append([{ id: 1, country: 'EC' }]);
    expectSameRows(await spark.sql('SELECT * FROM lake.db.defaults'), [
      { id: 0, country: 'PE', cost: '1.50' },
      { id: 1, country: 'EC', cost: '1.50' },
    ]);
  });

  test('the past of a table that we overwrote, by id and by time', async () => {
    const table = await catalog.createTable('db.past', { schema: schema({ id: t.int() }) });
    const snapshots = [
      await table.append([{ id: 0 }]),
      await table.overwrite([{ id: 1 }]),
      await table.overwrite([{ id: 2 }]),
    ];
    for (const [id, { snapshotId, timestampMs }] of snapshots.entries()) {
      const rows = await spark.sql(`
        SELECT * FROM lake.db.past VERSION AS OF ${snapshotId} UNION ALL
        SELECT * FROM lake.db.past TIMESTAMP AS OF '${new Date(timestampMs).toISOString()}'`);
      expect(rows).toEqual([{ id }, { id }]);
    }
  });
});

describe('we take turns with Spark', () => {
  const LINEAGE = ['id', 'note', '_row_id', '_last_updated_sequence_number'];

  test.each([
    [1, 'copy-on-write'],
    [2, 'merge-on-read'],
    [3, 'copy-on-write'],
    [3, 'merge-on-read'],
  ])('in format version %i, by %s', async (formatVersion, mode) => {
    const name = `turns_${formatVersion}_${mode.slice(0, 4)}`;
    const properties = { 'write.delete.mode': mode, 'write.update.mode': mode };
    const columns = schema({ id: t.int(), note: t.string() });
    const table = await catalog.createTable(`db.${name}`, { schema: columns, formatVersion, properties });
    await table.append([0, 1, 2, 3, 4].map((id) => ({ id, note: 'first' })));
    await table.update({ id: 1 }, { note: 'ours' });
    await spark.sql(`UPDATE lake.db.${name} SET note = 'theirs' WHERE id = 2`);
    await spark.sql(`INSERT INTO lake.db.${name} VALUES (5, 'theirs')`);
    await table.delete({ id: 3 });
    await table.append([{ id: 6, note: 'ours' }]);
    const { rows } = await expectAgreement(name, formatVersion === 3 ? { selectedFields: LINEAGE } : undefined);
    rows.sort((a, b) => a.id - b.id);
    expect(rows.map(({ id, note }) => `${id} ${note}`)).toEqual([
      '0 first',
      '1 ours',
      '2 theirs',
      '4 first',
      '5 theirs',
      '6 ours',
    ]);
    if (formatVersion < 3) return;
    expect(rows.slice(0, 4).map((row) => row._row_id)).toEqual([0, 1, 2, 4]);
    expect(new Set(rows.map((row) => row._row_id)).size).toBe(rows.length);
    expect(rows.map((row) => row._last_updated_sequence_number)).toEqual([1, 2, 3, 1, 4, 6]);
  });
});

describe('we read what Spark writes', () => {
  async function create(name, query, properties = {}, partitionBy = '') {
    const settings = Object.entries({ 'format-version': 2, ...properties }).map(
      ([key, value]) => `'${key}' = '${value}'`,
    );
    await spark.sql(
      `CREATE TABLE lake.db.${name} USING iceberg ${partitionBy} TBLPROPERTIES (${settings}) AS ${query}`,
    );
  }
  const matching = async (table, rowFilter) => idsOf(await rowsOf(table, { rowFilter }));
  const NUMBERS = 'SELECT CAST(id AS int) AS id, concat("k", id) AS key FROM range(400)';

  test('truncated and voided partitions', async () => {
    const query = `SELECT * FROM VALUES (-11, '😀é😀', -0.51), (0, 'abc', 10.65), (19, NULL, NULL) AS v(id, s, d)`;
    await create(
      's_truncate',
      query,
      { 'format-version': 1 },
      'PARTITIONED BY (truncate(10, id), truncate(2, s), truncate(50, d))',
    );
    await spark.sql('ALTER TABLE lake.db.s_truncate DROP PARTITION FIELD truncate(10, id)');
    await spark.sql(`INSERT INTO lake.db.s_truncate VALUES (-12, 'abd', 0.49)`);
    const { table } = await expectAgreement('s_truncate');
    expect(table.spec().fields[0].transform.kind).toBe('void');
    expect(await matching(table, 'id < -10')).toEqual([-12, -11]);
    expect(await matching(table, "s = '😀é😀' AND d = -0.51")).toEqual([-11]);
    expect(await matching(table, "s LIKE 'abc%' OR d IS NULL")).toEqual([0, 19]);
  });

  test('fixed partition values, which Java writes with a length before them', async () => {
    const table = await catalog.createTable('db.s_fixed', {
      schema: schema({ id: t.int(), code: t.fixed(3) }),
      partitionBy: ['code'],
    });
    await spark.sql(`INSERT INTO lake.db.s_fixed VALUES (0, X'ABCDEF'), (1, X'060000')`);
    await expectAgreement('s_fixed');
    expect(await matching(await table.refresh(), { code: Uint8Array.of(0xab, 0xcd, 0xef) })).toEqual([0]);
  });

  test('NaN and the infinities, in columns and in partitions', async () => {
    const query = `SELECT id, double(x) AS d, float(x) AS f FROM VALUES (0, 'NaN'), (1, '-Infinity'), (2, '-0.0'), (3, 'Infinity'), (4, NULL) AS v(id, x)`;
    await create('s_nan', query, {}, 'PARTITIONED BY (f)');
    const { table } = await expectAgreement('s_nan');
    expect(await matching(table, 'd IS NAN AND f IS NAN')).toEqual([0]);
    expect(await matching(table, 'd >= 0 AND f >= 0')).toEqual([2, 3]);
    expect(await matching(table, 'f != 0')).toEqual([0, 1, 3]);
  });

  test.each([false, true])('variants, with shredding %s', async (isShredded) => {
    const texts = [
      '{"a": 1, "b": {"c": [1, 2]}, "s": "x"}',
      '{"a": 2, "b": {"c": []}, "z": null}',
      '{"a": "odd", "s": "y"}',
      '{"a": [1, "x"], "n": 70000}',
      '{"n": 7, "b": {}}',
    ];
    const query = `SELECT id, parse_json(x) AS v FROM VALUES ${texts.map((text, id) => `(${id}, '${text}')`)}, (9, NULL) AS v(id, x)`;
    await create(`s_variant_${isShredded}`, query, { 'format-version': 3, 'write.parquet.shred-variants': isShredded });
    const table = await catalog.loadTable(`db.s_variant_${isShredded}`);
    expectSameRows(await rowsOf(table), [
      ...texts.map((text, id) => ({ id, v: JSON.parse(text) })),
      { id: 9, v: null },
    ]);
    const [{ file_path }] = await table.inspect.files();
    const { io } = handleOf(table).state;
    expect(Buffer.from(await io.read(file_path)).includes('typed_value')).toBe(isShredded);
  });

  test('many deletion vectors, and all sixteen metadata tables', async () => {
    await create(
      's_vectors',
      NUMBERS,
      { 'format-version': 3, 'write.delete.mode': 'merge-on-read' },
      'PARTITIONED BY (bucket(20, id))',
    );
    await spark.sql('DELETE FROM lake.db.s_vectors WHERE id % 3 = 0');
    await spark.sql('DELETE FROM lake.db.s_vectors WHERE id % 50 = 1');
    const { table, rows } = await expectAgreement('s_vectors');
    expect(await table.inspect.deleteFiles()).toHaveLength(20);
    expect(await table.scan().count()).toBe(rows.length);
    for (const name of METADATA_TABLE_NAMES) {
      const { fields, batches } = metadataTable(handleOf(table).state, name);
      const ours = (await collect(batches())).flatMap((batch) => toRows(batch, fields, 'string'));
      expectSameRows(
        ours,
        await spark.sql(`SELECT ${fields.map((field) => field.name)} FROM lake.db.s_vectors.${name}`),
      );
    }
  });

  test('bloom filters', async () => {
    await create('s_bloom', NUMBERS, {
      'write.parquet.bloom-filter-enabled.column.key': true,
      'write.parquet.dict-size-bytes': 16,
    });
    const table = await catalog.loadTable('db.s_bloom');
    expect(await matching(table, "key IN ('k7', 'k399')")).toEqual([7, 399]);
    expect((await table.scan({ rowFilter: "key = 'k20x'" }).explain()).rowGroups).toMatchObject({
      kept: 0,
      skipped: 1,
    });
  });

  test.each(['gzip', 'snappy', 'zstd', 'uncompressed'])('Avro data files and manifests, with %s', async (codec) => {
    const query = `SELECT 1 AS id, named_struct('d', 1.50, 'at', TIMESTAMP '1969-12-31 23:59:59.999999', 'list', array(1L, NULL)) AS s,
      map('k', array(named_struct('b', X'00FF'))) AS by_text, map(1, DATE '2026-08-03') AS by_number UNION ALL SELECT 2, NULL, map(), NULL`;
    const properties = {
      'write.format.default': 'avro',
      'write.avro.compression-codec': codec,
      'write.manifest.compression-codec': codec,
    };
    await create(`s_avro_${codec}`, query, properties);
    const { table } = await expectAgreement(`s_avro_${codec}`);
    const [{ path }] = await table.inspect.manifests();
    const written = (await openAvro(await handleOf(table).state.io.read(path))).header('avro.codec');
    expect(written).toBe({ gzip: 'deflate', zstd: 'zstandard', uncompressed: 'null' }[codec] ?? codec);
  });

  test('ORC is refused by name', async () => {
    await create('s_orc', 'SELECT 1 AS id', { 'write.format.default': 'orc' });
    const reading = rowsOf(await catalog.loadTable('db.s_orc'));
    await expect(reading).rejects.toThrow(UnsupportedFeatureError);
    await expect(reading).rejects.toThrow('ORC');
  });
});
