import { readFileSync, writeFileSync } from 'node:fs';
import { CorruptFileError, t } from 'icecore';
import { expect, test } from 'vitest';
import { concat, take } from '../../src/columns/vector/select.js';
import { ParquetFile } from '../../src/formats/parquet/reader.js';
import { copyableColumns, copyChunks, patchedChunks } from '../../src/formats/parquet/stored-columns.js';
import { DEFAULT_ENCODE_OPTIONS, ParquetEncoder } from '../../src/formats/parquet/writer.js';
import { LocalFileIO } from '../../src/platform/node/local-file-io.js';
import { localPath } from '../../src/storage/locations.js';
import { NESTED, TYPES } from '../interop/support/table-kinds.js';
import { seeded } from '../support/random.js';
import { newTable } from '../support/warehouse.js';

const OPTIONS = { ...DEFAULT_ENCODE_OPTIONS, pageRows: 64 };
const PROPERTIES = { 'write.parquet.row-group-limit': 200, 'write.parquet.page-row-limit': OPTIONS.pageRows };

const parquetOf = ({ file }) => ParquetFile.open(new LocalFileIO(), file.filePath);

/** The first row group of a new table's only column: as it would be copied, and as it would be encoded. */
async function bothWays(type, values) {
  const random = seeded(1);
  const { table } = await newTable({ c: type }, { formatVersion: 3, properties: PROPERTIES });
  await table.append(random.array(300, (row) => ({ c: values[row] ?? random.pick(values) })));
  const parquet = await parquetOf((await table.scan().planFiles())[0]);
  const batch = await parquet.read({ rowGroup: 0, start: 0, end: 200 }, parquet.fields);
  const encoder = new ParquetEncoder(table.schema().fields, OPTIONS);
  const [column] = copyableColumns(parquet, 0, encoder);
  return {
    parquet,
    batch,
    encoder,
    column,
    copied: column && (await copyChunks(parquet, 0, [column])),
    encoded: (await encoder.encode([batch])).chunks,
  };
}

/** Buffers and other byte arrays are alike here. */
const plain = (value) => structuredClone(value);
const nestedValues = (name) => NESTED.rows.map((row) => row[name]);

test.each([
  ...Object.entries(TYPES)
    .filter(([name]) => name !== 'string')
    .map(([name, [type, ...values]]) => [name, type.optional(), [...values, null]]),
  ['string', t.string(), ['', 'é', '😀'.repeat(7)]],
  ['unique longs', t.long(), Array.from({ length: 300 }, (_, i) => BigInt(i * 7919))],
  ['zeros', t.double(), [0]],
  ['nulls', t.string().optional(), [null]],
  ['nanoseconds', t.timestampNs(), ['1969-12-31T23:59:59.999999999', '2026-08-03T00:00:00.000000001']],
  ['variant', t.variant().optional(), [{ a: 1 }, 'text', null]],
  ['struct', NESTED.columns.struct, nestedValues('struct')],
  ['map', NESTED.columns.map, nestedValues('map')],
])('a copied column of %s is what encoding it would give', async (_, type, values) => {
  const { copied, encoded } = await bothWays(type, values);
  expect(plain(copied)).toEqual(plain(encoded));
});

test.each([
  ['NaN', t.double(), [1, Number.NaN]],
  ['long text', t.string(), ['x'.repeat(100)]],
])('a column with %s is not copied, as its footer lacks exact bounds', async (_, type, values) => {
  expect((await bothWays(type, values)).copied).toBeUndefined();
});

const COLUMNS = { id: t.int(), n: t.int(), note: t.string(), place: t.struct({ city: t.string(), zip: t.int() }) };
const ROWS = Array.from({ length: 600 }, (_, id) => ({ id, n: id % 7, note: 'old', place: { city: 'Lima', zip: id } }));
const alter = (edit) => (table) => edit(table.updateSchema()).commit();
const set = (properties) => (table) => table.setProperties(properties);
const UNCHANGED = ['id', 'n', 'place.city', 'place.zip'];
const except = (...names) => UNCHANGED.filter((name) => !names.includes(name));

test.each([
  ['nothing', () => {}, UNCHANGED],
  ['a rename', alter((schema) => schema.renameColumn('n', 'm')), ['id', 'm', 'place.city', 'place.zip']],
  ['a widening', alter((schema) => schema.widenColumn('n', t.long())), except('n')],
  ['making a column optional', alter((schema) => schema.makeColumnOptional('n')), except('n')],
  ['making a child optional', alter((schema) => schema.makeColumnOptional('place.zip')), ['id', 'n']],
  ['moving a child', alter((schema) => schema.moveFirst('place.zip')), ['id', 'n']],
  ['dropping a child', alter((schema) => schema.deleteColumn('place.city')), except('place.city')],
  ['adding a child', alter((schema) => schema.addColumn(['place', 'x'], t.int().optional())), ['id', 'n']],
  ['another codec', set({ 'write.parquet.compression-codec': 'gzip' }), []],
  ['a new bloom filter', set({ 'write.parquet.bloom-filter-enabled.column.id': true }), except('id')],
  ['smaller row groups', set({ 'write.parquet.row-group-limit': 150 }), []],
  ['smaller files', set({ 'write.target-file-size-bytes': 2000 }), []],
  ['a sort order', (table) => table.updateSortOrder().desc('id').commit(), []],
  [
    'partitions that keep row groups whole',
    (table) => table.updateSpec().addField('truncate(1000, id)').commit(),
    UNCHANGED,
  ],
])('after %s, an update copies only the columns that it can', async (_, change, expected) => {
  const { table } = await newTable(COLUMNS, { properties: PROPERTIES });
  await table.append(ROWS);
  await change(table);
  // Only copied chunks still have several pages.
  await table.setProperties({ 'write.parquet.page-row-limit': 1000 });
  const sorted = async () => (await table.scan().toArray()).sort((a, b) => a.id - b.id);
  const before = await sorted();
  await table.update('id IN (5, 250, 599)', { note: 'new' });

  expect(await sorted()).toEqual(before.map((row) => ([5, 250, 599].includes(row.id) ? { ...row, note: 'new' } : row)));
  expect((await table.verify({ deep: true })).problems).toEqual([]);
  const parquet = await parquetOf((await table.scan().planFiles())[0]);
  const copied = new Set();
  for (const [rowGroup, { columns }] of parquet.footer.rowGroups.entries()) {
    for (const [index, { metadata }] of columns.entries()) {
      const pages = await parquet.indexes.pageLocations(rowGroup, { leaf: { index, physical: metadata.type } });
      if (pages.length > 1) copied.add(metadata.pathInSchema.join('.'));
    }
  }
  expect([...copied].sort()).toEqual(expected);
});

test.each([[[]], [['truncate(1000, id)']]])(
  'deletes keep the order of the rows, partitioned by %j',
  async (partitionBy) => {
    const { table } = await newTable(COLUMNS, { partitionBy, properties: { 'write.parquet.row-group-limit': 50 } });
    await table.append(ROWS);
    const deleted = [5, 590, 120, 420];
    for (const ids of [deleted.slice(0, 2), deleted.slice(2)]) await table.delete(`id IN (${ids})`);
    expect(await table.scan().toArray()).toEqual(ROWS.filter(({ id }) => !deleted.includes(id)));
  },
);

test('a damaged page is not copied into a new file', async () => {
  const { table } = await newTable(COLUMNS, { properties: PROPERTIES });
  await table.append(ROWS);
  const [task] = await table.scan().planFiles();
  // In a row group that the update neither searches nor changes.
  const { dataPageOffset, totalCompressedSize } = (await parquetOf(task)).footer.rowGroups[2].columns[0].metadata;
  const bytes = readFileSync(localPath(task.file.filePath));
  bytes[dataPageOffset + totalCompressedSize - 1] ^= 1;
  writeFileSync(localPath(task.file.filePath), bytes);
  await expect(table.update('id = 5', { note: 'new' })).rejects.toThrow(CorruptFileError);
  expect((await table.refresh()).snapshots()).toHaveLength(1);
});

test.each(Object.entries(TYPES))(
  'a patched %s column is what its new values encode to',
  async (_, [type, ...values]) => {
    for (const some of [values.slice(0, 1), [values[0], null]]) {
      const { parquet, batch, encoder, column } = await bothWays(type.optional(), some);
      const [old] = batch.columns;
      const other = (await bothWays(type.optional(), some.length > 1 ? [null, ...values] : values)).batch.columns[0];
      const rows = Int32Array.of(0, 1, 2, 63, 64, 199);
      const order = Int32Array.from({ length: 200 }, (_, row) => (rows.includes(row) ? 200 + row : row));
      const expected = await encoder.encode([{ length: 200, columns: [take(concat([old, other]), order)] }]);
      const patched = await patchedChunks(parquet, 0, column ?? parquet.fields[0], encoder, {
        rows,
        values: take(other, rows),
      });
      expect(plain(patched)).toEqual(plain(expected.chunks));
    }
  },
);
