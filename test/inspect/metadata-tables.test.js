import { statSync } from 'node:fs';
import { t, ValidationError } from 'icecore';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { toRows } from '../../src/columns/convert/to-values.js';
import { METADATA_TABLE_NAMES, metadataTable } from '../../src/features/inspect/metadata-tables.js';
import { collect } from '../../src/support/concurrency.js';
import { newTable } from '../support/warehouse.js';

const methodOf = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** Two partitions of two rows, and one of the rows deleted by position. */
async function withDeletes(formatVersion) {
  const { table } = await newTable(
    { id: t.int(), at: t.timestamptz(), place: t.struct({ city: t.string() }).optional() },
    { formatVersion, partitionBy: ['day(at)'], properties: { 'write.delete.mode': 'merge-on-read' } },
  );
  const first = await table.append(
    [1, 2, 3, 4].map((id) => ({ id, at: `2026-08-0${id < 3 ? 3 : 4}T10:00:00Z`, place: { city: `c${id}` } })),
  );
  return { table, first, second: (await table.delete({ id: 2 })).snapshot };
}

test.each([2, 3])('all sixteen agree in rows and in columns, in format version %i', async (version) => {
  const { table } = await withDeletes(version);
  const lengths = {};
  for (const name of METADATA_TABLE_NAMES) {
    const rows = await table.inspect[methodOf(name)]();
    const { fields, batches } = metadataTable(handleOf(table).state, name);
    expect((await collect(batches())).flatMap((batch) => toRows(batch, fields))).toHaveLength(rows.length);
    expect(Object.keys(rows[0])).toEqual(fields.map((field) => field.name));
    lengths[name] = rows.length;
  }
  // biome-ignore format: a table
  expect(lengths).toEqual({
    snapshots: 2, history: 2, refs: 1, metadata_log_entries: 3, manifests: 2, entries: 3, files: 3, data_files: 2,
    delete_files: 1, partitions: 2, position_deletes: 1, all_manifests: 3, all_entries: 3, all_files: 3,
    all_data_files: 2, all_delete_files: 1,
  });
});

test.each([2, 3])(
  'files, partitions and deleted positions are those on disk, in format version %i',
  async (version) => {
    const { table, first, second } = await withDeletes(version);
    const file = (await table.inspect.dataFiles()).find(({ partition }) => partition.at_day === '2026-08-03');
    expect(file.file_size_in_bytes).toBe(statSync(file.file_path.replace('file://', '')).size);
    expect(file.readable_metrics['place.city']).toMatchObject({ lower_bound: 'c1', upper_bound: 'c2', value_count: 2 });
    expect(await table.inspect.positionDeletes()).toMatchObject([
      { file_path: file.file_path, pos: 1, row: null, partition: { at_day: '2026-08-03' } },
    ]);
    expect((await table.inspect.partitions()).find(({ partition }) => partition.at_day === '2026-08-03')).toMatchObject(
      {
        record_count: 2,
        file_count: 1,
        position_delete_record_count: 1,
        last_updated_snapshot_id: second.snapshotId,
      },
    );
    expect(await table.inspect.deleteFiles({ snapshotId: first.snapshotId })).toEqual([]);
    expect((await table.inspect.metadataLogEntries()).map((row) => row.latest_snapshot_id)).toEqual([
      null,
      first.snapshotId,
      second.snapshotId,
    ]);
  },
);

test('a table with no snapshot has only its metadata file', async () => {
  const { table } = await newTable({ id: t.int() });
  for (const name of METADATA_TABLE_NAMES)
    expect(await table.inspect[methodOf(name)]()).toHaveLength(name === 'metadata_log_entries' ? 1 : 0);
  expect(metadataTable(handleOf(table).state, 'files').fields.map((field) => field.name)).not.toContain('partition');
});

test('bounds and partitions written before a promotion have the new type', async () => {
  const { table } = await newTable({ n: t.int(), f: t.float() }, { partitionBy: ['n'] });
  await table.append([{ n: 1, f: 1.5 }]);
  await table.updateSchema().widenColumn('n', t.long()).widenColumn('f', t.double()).commit();
  await table.updateSpec().addField('bucket(1, n)', 'b').commit();
  expect(await table.inspect.files()).toMatchObject([
    { partition: { n: 1n, b: null }, readable_metrics: { n: { lower_bound: 1n }, f: { upper_bound: 1.5 } } },
  ]);
  expect((await table.verify({ deep: true })).problems).toEqual([]);
});

test('a bound that no Date can hold does not hide the files', async () => {
  const { table } = await newTable({ at: t.timestamp() });
  await table.append([{ at: 2n ** 63n - 1n }]);
  expect((await table.inspect.files())[0].readable_metrics.at.upper_bound).toBe('+294247-01-10T04:00:54.775807');
  expect(await collect(metadataTable(handleOf(table).state, 'files').batches())).toHaveLength(1);
});

test('bad choices are refused', async () => {
  const { table } = await newTable({ id: t.int() });
  const { state } = handleOf(table);
  await expect(table.inspect.files({ snapshotId: undefined })).rejects.toThrow(ValidationError);
  await expect(table.inspect.files({ snapshotId: 1n })).rejects.toThrow('no snapshot 1');
  expect(() => metadataTable(state, 'fils')).toThrow('Did you mean "files"?');
  expect(() => metadataTable(state, 'history', { ref: 'main' })).toThrow('covers all snapshots');
});
