import { join } from 'node:path';
import { and, eq, gte, isNull, loadCatalog, lte, schema, t } from 'icecore';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { toRows } from '../../src/columns/convert/to-values.js';
import { metadataTable } from '../../src/features/inspect/metadata-tables.js';
import { toHex } from '../../src/support/bytes.js';
import { collect } from '../../src/support/concurrency.js';
import { temporaryFolder } from '../support/warehouse.js';
import { python } from './support/python.js';
import { expectSameRows } from './support/rows.js';
import { idsOf, KIND_NAMES, NESTED, rowsOf, TYPES, typedFilters, typedRows, writeKind } from './support/table-kinds.js';

afterAll(() => python.close());

/** One database, open in both; `maker` creates it, and so decides its layout. */
async function sharedCatalog(maker = 'icecore') {
  const folder = temporaryFolder();
  const properties = { uri: `sqlite:///${join(folder, 'catalog.db')}`, warehouse: `file://${folder}` };
  const openInPython = () => python.run('catalog = load_catalog("both", **properties)', { properties });
  if (maker === 'PyIceberg') await openInPython();
  const catalog = await loadCatalog('both', properties);
  onTestFinished(() => catalog.close());
  await catalog.createNamespace('db');
  if (maker === 'icecore') await openInPython();
  return catalog;
}

function filteredByPyIceberg(name, terms) {
  const sent = terms.map(({ name, operator, value = null }) =>
    value instanceof Uint8Array ? [name, operator, toHex(value), true] : [name, operator, value, false],
  );
  return python.run(
    `
    import functools
    from pyiceberg import expressions as e
    def predicate(column, operator, value, is_hex):
        if operator == "IS NULL":
            return e.IsNull(column)
        make = {"<=": e.LessThanOrEqual, "=": e.EqualTo, ">=": e.GreaterThanOrEqual}[operator]
        return make(column, bytes.fromhex(value) if is_hex else value)
    catalog.load_table(name).scan(row_filter=functools.reduce(e.And, [predicate(*term) for term in sent])).to_arrow()`,
    { name, sent },
  );
}

const OPERATORS = { '<=': lte, '=': eq, '>=': gte, 'IS NULL': () => isNull() };
const ourFilter = (terms) => and(...terms.map(({ name, operator, value }) => ({ [name]: OPERATORS[operator](value) })));

/** PyIceberg cannot filter on a UUID, nor decode the bounds that a widened column had before. */
const PYICEBERG = { cannotFilter: ['uuid', 'widened'] };

// Snappy in Avro takes a Python package of its own; Spark reads that kind.
test.each(KIND_NAMES.filter((kind) => kind !== 'snappy_manifests'))(
  'PyIceberg reads and filters a table of ours: %s',
  async (kind) => {
    const { table, rows, filters } = await writeKind(await sharedCatalog(), kind, PYICEBERG);
    expectSameRows(await rowsOf(table), rows);
    expect((await table.verify({ deep: true })).problems).toEqual([]);
    expectSameRows(await python.run('catalog.load_table(name).scan().to_arrow()', { name: table.name }), rows);
    for (const { terms, ids } of filters) {
      expect(idsOf(await rowsOf(table, { rowFilter: ourFilter(terms) }))).toEqual(ids);
      expect(idsOf(await filteredByPyIceberg(table.name, terms)), terms[0].operator).toEqual(ids);
    }
  },
);

test('PyIceberg reads our nanosecond timestamps and defaults', async () => {
  const columns = schema({ local: t.timestampNs(), zoned: t.timestamptzNs() });
  const table = await (await sharedCatalog()).createTable('db.t', { schema: columns, formatVersion: 3 });
  const row = { local: '1969-12-31T23:59:59.999999999', zoned: '2262-04-11T23:47:16.854775807+00:00' };
  await table.append([row]);
  await table.updateSchema().addColumn('country', t.string().default('PE')).commit();
  expect(await python.run('catalog.load_table("db.t").scan().to_arrow()')).toEqual([{ ...row, country: 'PE' }]);
});

async function metadataRows(table, name) {
  const { fields, batches } = metadataTable(handleOf(table).state, name);
  return (await collect(batches())).flatMap((batch) => toRows(batch, fields, 'string'));
}

/** Where PyIceberg departs from Spark, which icecore follows. */
function inSparksSpelling(value, key) {
  if (Array.isArray(value)) return value.map((item) => inSparksSpelling(item));
  if (typeof value === 'string' && /^(committed_at|made_current_at|timestamp|last_updated_at)$/.test(key))
    return `${value}+00:00`;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, inSparksSpelling(item, name)]));
}

/** Ours, cut down to the columns that PyIceberg has. */
function withColumnsOf(theirs, ours) {
  return Object.fromEntries(
    Object.keys(theirs).map((name) => [
      name,
      name === 'data_file' ? withColumnsOf(theirs[name], ours[name]) : ours[name],
    ]),
  );
}

// biome-ignore format: a list
const INSPECTED = [
  'snapshots', 'history', 'refs', 'metadata_log_entries', 'manifests', 'all_manifests', 'entries', 'files', 'data_files',
  'partitions', 'all_files', 'all_data_files',
];

async function expectSameInspection(table) {
  for (const which of INSPECTED) {
    const code = 'getattr(catalog.load_table(name).inspect, which)()';
    const theirs = inSparksSpelling(await python.run(code, { name: table.name, which }));
    const ours = await metadataRows(table, which);
    expectSameRows(
      ours.map((row) => withColumnsOf(theirs[0], row)),
      theirs,
    );
  }
}

describe.each(['icecore', 'PyIceberg'])('in a database that %s made', (maker) => {
  test('PyIceberg writes every type, and we read and filter it', async () => {
    const catalog = await sharedCatalog(maker);
    const names = Object.keys(TYPES);
    for (const [name, { columns, rows }] of Object.entries({ flat: typedRows(names), nested: NESTED })) {
      await (await catalog.createTable(`db.${name}`, { schema: schema(columns) })).append(rows);
      await python.run(
        `
        source = catalog.load_table(f"db.{name}")
        catalog.create_table(f"db.{name}_copy", source.schema()).append(source.scan().to_arrow())`,
        { name },
      );
      const copy = await catalog.loadTable(`db.${name}_copy`);
      expectSameRows(
        await rowsOf(copy),
        await python.run('catalog.load_table(name).scan().to_arrow()', { name: copy.name }),
      );
      expectSameRows(await rowsOf(copy), rows);
      expect((await copy.verify({ deep: true })).problems).toEqual([]);
    }
    const flat = await catalog.loadTable('db.flat_copy');
    for (const { terms, ids } of typedFilters(names))
      expect(idsOf(await rowsOf(flat, { rowFilter: ourFilter(terms) }))).toEqual(ids);
  });

  test.each(['icecore', 'PyIceberg'])('we take turns on a table that %s made, and see the same past', async (owner) => {
    const catalog = await sharedCatalog(maker);
    if (owner === 'icecore') {
      const columns = schema({ id: t.long().optional(), by: t.string().optional() });
      await catalog.createTable('db.t', { schema: columns, partitionBy: ['by'] });
    } else {
      await python.run(`
        with catalog.create_table("db.t", pa.schema({"id": pa.int64(), "by": pa.string()})).update_spec() as spec:
            spec.add_identity("by")
        None`);
    }
    const table = await catalog.loadTable('db.t');
    const row = (id, by) => ({ id, by });
    const inPython = (code, data) =>
      python.run(`table = catalog.load_table("db.t"); data = pa.Table.from_pylist(data); ${code}; None`, { data });
    const turns = [
      [() => table.append([row(1, 'js'), row(2, 'js')]), [1, 2]],
      [() => inPython('table.append(data)', [row(3, 'py'), row(4, 'py')]), [1, 2, 3, 4]],
      [() => table.delete({ id: 3 }), [1, 2, 4]],
      [() => inPython('table.overwrite(data, "id = 1")', [row(5, 'py')]), [2, 4, 5]],
      [() => table.overwrite([row(6, 'js')]), [6]],
      [() => inPython('table.append(data)', [row(7, 'py')]), [6, 7]],
    ];
    const past = [];
    for (const [turn, ids] of turns) {
      await turn();
      past.push([(await table.refresh()).currentSnapshot(), ids]);
    }
    for (const [{ snapshotId, timestampMs }, ids] of past) {
      for (const choice of [{ snapshotId }, { asOf: timestampMs }])
        expect(idsOf(await rowsOf(table, choice).then((rows) => rows.map(({ id }) => ({ id: Number(id) }))))).toEqual(
          ids,
        );
      const theirs = await python.run(
        `
        table = catalog.load_table("db.t")
        assert table.snapshot_as_of_timestamp(timestampMs).snapshot_id == snapshotId
        table.scan(snapshot_id=snapshotId).to_arrow()`,
        { snapshotId, timestampMs },
      );
      expect(idsOf(theirs)).toEqual(ids);
    }
    await expectSameInspection(table);
    expect((await table.verify({ deep: true })).problems).toEqual([]);
  });
});

test('PyIceberg racing our appends loses nothing that was acknowledged', async () => {
  const catalog = await sharedCatalog();
  const table = await catalog.createTable('db.t', { schema: schema({ id: t.int().optional() }) });
  let isRacing = true;
  const racing = python
    .run(`
      from pyiceberg.exceptions import CommitFailedException
      acknowledged = []
      for id in range(-1, -21, -1):
          try:
              catalog.load_table("db.t").append(pa.table({"id": pa.array([id], pa.int32())}))
              acknowledged.append(id)
          except CommitFailedException:
              pass
      acknowledged`)
    .finally(() => {
      isRacing = false;
    });
  const ours = [];
  while (isRacing) {
    await table.append([{ id: ours.length }]);
    ours.push(ours.length);
    // PyIceberg does not retry, so it wins only where it is left a gap.
    await new Promise((resolve) => setTimeout(resolve, (ours.length % 4) * 60));
  }
  const theirs = await racing;
  expect(theirs.length).toBeGreaterThan(0);
  expect(idsOf(await rowsOf(await table.refresh()))).toEqual([...theirs.reverse(), ...ours]);
  expect((await table.verify()).problems).toEqual([]);
});

test.each(['1.0', '2.0'])(
  'a row group that is mostly one column is read in parts, with pages of version %s',
  async (version) => {
    const catalog = await sharedCatalog();
    const table = await catalog.createTable('db.t', {
      schema: schema({ id: t.int().optional(), text: t.string().optional() }),
    });
    const path = join(temporaryFolder(), 'long.parquet');
    await python.run(
      `
    import pyarrow.parquet
    texts = [None if id % 9 == 0 else str(id).ljust(1000, "x") for id in range(50_000)]
    data = pa.table({"id": pa.array(range(50_000), pa.int32()), "text": texts})
    pyarrow.parquet.write_table(data, path, data_page_version=version, write_page_index=False)`,
      { path, version },
    );
    await table.addFiles([path]);
    expect((await table.scan().toArrow()).batches.length).toBe(2);
    const rows = await table.scan({ selectedFields: ['id', 'text', '_pos'] }).toArray();
    const textOf = (id) => (id % 9 === 0 ? null : String(id).padEnd(1000, 'x'));
    expect(rows.length).toBe(50_000);
    expect(rows.find((row, id) => row.id !== id || row._pos !== BigInt(id) || row.text !== textOf(id))).toBeUndefined();
    expect(await table.scan({ rowFilter: { id: 49_999 } }).toArray()).toEqual([{ id: 49_999, text: textOf(49_999) }]);
  },
);
