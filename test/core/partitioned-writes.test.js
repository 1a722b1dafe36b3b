import { join } from 'node:path';
import { t } from 'icecore';
import { expect, onTestFinished, test, vi } from 'vitest';
import { encodeKeys } from '../../src/columns/compute/keys.js';
import { longVector } from '../../src/columns/vector/datums.js';
import { int64s } from '../../src/columns/vector/vector.js';
import { ExternalSorter } from '../../src/engine/files/external-sort.js';
import { LocalFileIO } from '../../src/platform/node/local-file-io.js';
import { seeded } from '../support/random.js';
import { column, filesIn, newTable } from '../support/warehouse.js';

const filesOf = async (table, options) => (await table.scan(options).planFiles()).map(({ file }) => file);

test.each([
  ['year', [-1, -1]],
  ['month', [-1, -2]],
  ['day', [-1, -47]],
  ['hour', [-1, -47 * 24]],
])('%s rounds down before 1970', async (unit, partitions) => {
  const { table } = await newTable({ ts: t.timestamp() }, { partitionBy: [`${unit}(ts)`] });
  for (const ts of ['1969-12-31T23:59:59', '1969-11-15T00:00:00']) await table.append([{ ts }]);
  expect((await filesOf(table)).map((file) => file.partition[0])).toEqual(partitions);
  expect(await table.scan({ rowFilter: "ts >= '1969-11-15T00:00:00' AND ts <= '1969-12-31T23:59:59'" }).count()).toBe(
    2,
  );
});

test('no partition name or value can leave its folder, and paths are read back as they are', async () => {
  const values = ['../../../x', 'dev/app1', 'a#b?c', '100%', ' ', 'é'.repeat(500), 'null', null];
  const { table, warehouse } = await newTable({ '../da#a': t.string().optional() }, { partitionBy: ['../da#a'] });
  await table.append(values.map((value) => ({ '../da#a': value })));
  expect(filesIn(join(warehouse, 'db/t/data')).map((path) => path.split('/').length)).toEqual(values.map(() => 2));
  expect((await filesOf(table, { rowFilter: { '../da#a': 'dev/app1' } }))[0].filePath).toContain(
    '/..%2Fda%23a=dev%2Fapp1/',
  );
  for (const value of values)
    expect(await column(table, '../da#a', { rowFilter: { '../da#a': value } })).toEqual([value]);
});

test('more partitions than can be open at once still get one file each', async () => {
  const { table } = await newTable({ p: t.int(), x: t.int() }, { partitionBy: ['p'] });
  await table.append(Array.from({ length: 1500 }, (_, x) => ({ p: x % 150, x })));
  const files = await filesOf(table);
  expect([files.length, files.every((file) => file.recordCount === 10)]).toEqual([150, true]);
  expect(await column(table, 'x', { rowFilter: { p: 149 } })).toEqual(
    Array.from({ length: 10 }, (_, i) => i * 150 + 149),
  );
});

test('writes that run together, and fill the same buffers in turn, keep their rows apart', async () => {
  const columns = { p: t.int(), x: t.int(), code: t.string(), note: t.string().optional() };
  // Row groups end in the middle of what was dealt, and the last partitions are too many to be open.
  const options = { partitionBy: ['p'], properties: { 'write.parquet.row-group-limit': 7000 } };
  const write = async (seed) => {
    const random = seeded(seed);
    const rows = random.array(300_000, (x) => ({
      p: random.chance(0.98) ? random.int(6) : random.int(110),
      x,
      code: `${seed}-${1e6 + x}`,
      note: random.chance(0.1) ? null : String(seed).repeat(random.int(5)),
    }));
    const { table } = await newTable(columns, options);
    await table.append(rows);
    const found = (await table.scan().toArray()).sort((a, b) => a.x - b.x);
    expect(JSON.stringify(found) === JSON.stringify(rows)).toBe(true);
  };
  await Promise.all([1, 2].map(write));
});

test('files are sorted by the sort order, and roll over at the target size', async () => {
  const random = seeded(3);
  const rows = random.array(20_000, () => ({ name: random.pick(['a', 'b', null]), x: random.int(1e9) - 5e8 }));
  const options = { sortBy: ['name desc nulls first', 'x'], properties: { 'write.target-file-size-bytes': 20_000 } };
  const { table } = await newTable({ name: t.string().optional(), x: t.int() }, options);
  const progress = [];
  await table.append(rows, { onProgress: (each) => progress.push(each) });
  const rank = ({ name }) => [null, 'b', 'a'].indexOf(name);
  expect(await table.scan().toArray()).toEqual(rows.sort((a, b) => rank(a) - rank(b) || a.x - b.x));
  const files = await filesOf(table);
  expect([files.length > 2, files[0].sortOrderId]).toEqual([true, 1]);
  expect(progress.at(-1)).toEqual({
    rows: 20_000,
    files: files.length,
    bytes: files.reduce((sum, file) => sum + file.fileSizeInBytes, 0),
  });
});

test('the sorter agrees with a plain sort when it spills more runs than it merges at once', async () => {
  const random = seeded(4);
  const [sorter, all] = [new ExternalSorter(1), []];
  for (let run = 0; run < 70; run++) {
    const values = random.array(run === 5 ? 90_000 : 300, () => random.int(5000) - 2500);
    const vector = longVector(values.length, (i) => values[i]);
    await sorter.add({ length: values.length, columns: [vector] }, encodeKeys([{ vector, type: { kind: 'long' } }]));
    all.push(values);
  }
  const sorted = [];
  for await (const { batch } of sorter.sorted()) sorted.push(Array.from(int64s(batch.columns[0]), Number));
  await sorter.close();
  expect(
    sorted.flat().join() ===
      all
        .flat()
        .sort((a, b) => a - b)
        .join(),
  ).toBe(true);
});

test('manifests are merged, and old metadata files deleted, as commits pile up', async () => {
  const properties = { 'commit.manifest.min-count-to-merge': 5, 'write.metadata.previous-versions-max': 3 };
  const { table, warehouse } = await newTable({ x: t.int() }, { properties });
  for (let x = 0; x < 12; x++) await table.append([{ x }]);
  expect((await table.scan().explain()).manifests.kept).toBeLessThanOrEqual(6);
  expect(filesIn(warehouse).filter((name) => name.endsWith('.metadata.json'))).toHaveLength(4);
  expect((await table.scan().toArray()).map(({ x }) => x)).toEqual(Array.from({ length: 12 }, (_, x) => x));
});

test('explain counts what is kept and what is skipped', async () => {
  const options = {
    partitionBy: ['p'],
    properties: { 'write.parquet.row-group-limit': 100, 'write.parquet.bloom-filter-enabled.column.key': true },
  };
  const { table } = await newTable({ p: t.int(), x: t.int(), key: t.string() }, options);
  for (const p of [1, 2])
    await table.append(Array.from({ length: 300 }, (_, x) => ({ p, x, key: `k${(x * 7) % 300}` })));
  for (const rowFilter of ['p = 1 AND x = 150', "p = 1 AND key = 'k150'"]) {
    const explanation = await table.scan({ rowFilter }).explain();
    expect(explanation).toMatchObject({
      filter: rowFilter,
      manifests: { kept: 1, skipped: 1 },
      files: { kept: 1, skipped: 1 },
      rowGroups: { kept: 1, skipped: 2 },
    });
    expect(explanation.bytes.skipped).toBeGreaterThan(explanation.bytes.kept);
  }
});

test('the object-storage layout spreads files by a hash', async () => {
  const { table } = await newTable(
    { p: t.int() },
    { partitionBy: ['p'], properties: { 'write.object-storage.enabled': true } },
  );
  await table.append([{ p: 1 }]);
  expect((await filesOf(table))[0].filePath).toMatch(/\/data\/[01]{4}\/[01]{4}\/[01]{4}\/[01]{8}\/p=1\/00000-0-/);
});

test.each([
  [5000, 12],
  [20_000, 10],
])('%i devices that report in turn are stored as a dictionary', async (devices, turns) => {
  const random = seeded(3);
  const names = random.array(devices, () => random.array(4, () => random.int(2 ** 30).toString(36)).join(''));
  const { table } = await newTable(
    { device: t.string() },
    { properties: { 'write.parquet.compression-codec': 'snappy' } },
  );
  const rows = random.array(devices * turns, (row) => ({ device: names[row % devices] }));
  const { summary } = await table.append(rows);
  // Each name once, and two bytes a row.
  expect(Number(summary['added-files-size'])).toBeLessThan(devices * 28 + rows.length * 2 + 2000);
  expect(await table.scan().toArray()).toEqual(rows);
});

test('a few rows for each of many partitions keep few files open at a time', async () => {
  const { table } = await newTable({ part: t.int() }, { partitionBy: ['part'] });
  const { create } = LocalFileIO.prototype;
  let [open, most] = [0, 0];
  vi.spyOn(LocalFileIO.prototype, 'create').mockImplementation(async function (location) {
    most = Math.max(most, ++open);
    const file = await create.call(this, location);
    return { ...file, close: () => file.close().finally(() => open--) };
  });
  onTestFinished(() => vi.restoreAllMocks());
  await table.append(Array.from({ length: 100 }, (_, part) => ({ part })));
  expect(most).toBeLessThan(20);
  expect(await filesOf(table)).toHaveLength(100);
});
