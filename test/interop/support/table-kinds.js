// Every kind of table that icecore writes, each with the rows that it must hold and filters with their answers.
import { schema, t } from 'icecore';

/** A low, a middle and a high value of each type, in the notation that all engines are compared in. */
export const TYPES = {
  boolean: [t.boolean(), false, true, true],
  int: [t.int(), -2147483640, -1, 2147483647],
  long: [t.long(), -9223372036854775800n, 9007199254740993n, 9223372036854775807n],
  float: [t.float(), -1.5, 0.25, 16777216],
  double: [t.double(), -1e300, 0.5, 1e300],
  small: [t.decimal(9, 2), '-99999.99', '-0.01', '9999999.99'],
  large: [
    t.decimal(38, 10),
    '-999999999999999999999999999.9999999999',
    '1.0000000001',
    '9999999999999999999999999999.9999999999',
  ],
  date: [t.date(), '1600-02-29', '1969-12-31', '9999-12-31'],
  time: [t.time(), '00:00:00.000000', '12:00:00.000001', '23:59:59.999999'],
  local: [t.timestamp(), '1600-02-29T00:00:00.000000', '1969-12-31T23:59:59.999999', '9999-12-31T23:59:59.999999'],
  zoned: [
    t.timestamptz(),
    '1969-12-31T23:59:59.999999+00:00',
    '1970-01-01T00:00:00.000000+00:00',
    '2026-08-03T10:15:00.000001+00:00',
  ],
  string: [t.string(), '', 'a/b=c %20+é and longer than a bound', '😀😀😀'.repeat(7)],
  uuid: [
    t.uuid(),
    '00000000-0000-0000-0000-000000000001',
    '3f79c3e0-677c-4bbd-a479-3f349cb785e7',
    '7fffffff-ffff-ffff-7fff-ffffffffffff',
  ],
  fixed: [t.fixed(3), Uint8Array.of(0, 0, 0), Uint8Array.of(127, 0, 1), Uint8Array.of(255, 255, 255)],
  binary: [t.binary(), Uint8Array.of(0), Uint8Array.of(127, 128, 0), new Uint8Array(20).fill(255)],
};

export const NESTED = {
  columns: {
    id: t.int(),
    struct: t.struct({ n: t.long().optional(), inner: t.struct({ s: t.string().optional() }).optional() }).optional(),
    list: t.list(t.list(t.double().optional()).optional()).optional(),
    map: t.map(t.string(), t.list(t.string()).optional()).optional(),
  },
  rows: [
    {
      id: 0,
      struct: { n: -(2n ** 63n), inner: { s: '\ufeff\0' } },
      list: [[NaN, -0, Infinity, null, 5e-324], [], null],
      map: new Map([
        ['a', ['x', '']],
        ['', null],
      ]),
    },
    { id: 1, struct: { n: 1n, inner: null }, list: [], map: new Map() },
    { id: 2, struct: null, list: null, map: null },
  ],
};

/** Rows 0 to 2 hold each column's three values, and row 3 its null. */
export function typedRows(names) {
  const row = (id) => ({ id, ...Object.fromEntries(names.map((name) => [name, TYPES[name][id + 1] ?? null])) });
  const columns = Object.fromEntries(names.map((name) => [name, TYPES[name][0].optional()]));
  return { columns: { id: t.int(), ...columns }, rows: [0, 1, 2, 3].map(row) };
}

/** Each tests all the columns at once, so that one wrong bound or partition value loses the row. */
export function typedFilters(names) {
  const all = (operator, index) => names.map((name) => ({ name, operator, value: TYPES[name][index + 1] }));
  return ['<=', '=', '>=', 'IS NULL'].map((operator, id) => ({ terms: all(operator, id), ids: [id] }));
}

const idIs = (operator, value, ids) => ({ terms: [{ name: 'id', operator, value }], ids });

function ofTypes(names, options) {
  return async (create, { lacksTypes, cannotFilter }) => {
    const known = names.filter((name) => !lacksTypes.includes(name));
    const { columns, rows } = typedRows(known);
    await (await create(columns, options(known))).append(rows);
    return { rows, filters: typedFilters(known.filter((name) => !cannotFilter.includes(name))) };
  };
}

const ALL = Object.keys(TYPES);
const UNFIXED = ALL.filter((name) => name !== 'fixed');
const TIMES = ['date', 'local', 'zoned'];
const HASHED = ALL.filter((name) => !['boolean', 'float', 'double'].includes(name));
const partitioned = (names, term, options) => ofTypes(names, (known) => ({ partitionBy: known.map(term), ...options }));
const withProperties = (properties) => ofTypes(ALL, () => ({ properties }));

function changed(formatVersion, mode) {
  return async (create) => {
    const properties = Object.fromEntries(['delete', 'update', 'merge'].map((verb) => [`write.${verb}.mode`, mode]));
    const table = await create(
      { id: t.int(), note: t.string() },
      { formatVersion, properties, partitionBy: ['truncate(4, id)'] },
    );
    await table.append([0, 1, 2, 3, 4, 5, 6].map((id) => ({ id, note: 'first' })));
    await table.delete({ id: 1 });
    await table.update({ id: 2 }, { note: 'updated' });
    await table.upsert(
      [5, 7].map((id) => ({ id, note: 'upserted' })),
      { key: 'id' },
    );
    const notes = { 2: 'updated', 5: 'upserted', 7: 'upserted' };
    return {
      rows: [0, 2, 3, 4, 5, 6, 7].map((id) => ({ id, note: notes[id] ?? 'first' })),
      filters: [idIs('<=', 2, [0, 2])],
    };
  };
}

function evolved(formatVersion) {
  return async (create, { cannotFilter }) => {
    const columns = {
      id: t.int(),
      widened: t.int(),
      gone: t.string(),
      at: t.date(),
      place: t.struct({ city: t.string() }),
    };
    const table = await create(columns, { formatVersion, partitionBy: ['widened', 'month(at)'] });
    await table.append([{ id: 0, widened: 1, gone: 'x', at: '2026-08-03', place: { city: 'Lima' } }]);
    await table
      .updateSchema()
      .widenColumn('widened', t.long())
      .deleteColumn('gone')
      .renameColumn('place.city', 'town')
      .addColumn('country', t.string().optional())
      .moveFirst('at')
      .commit();
    await table.updateSpec().removeField('at_month').addField('bucket(4, id)').commit();
    const added = { id: 1, widened: 5_000_000_000n, at: '2026-09-01', place: { town: 'Quito' }, country: 'EC' };
    await table.append([added]);
    return {
      rows: [{ id: 0, widened: 1n, at: '2026-08-03', place: { town: 'Lima' }, country: null }, added],
      filters: [
        idIs('=', 1, [1]),
        { terms: [{ name: 'widened', operator: '<=', value: 3_000_000_000n }], ids: [0] },
        { terms: [{ name: 'country', operator: 'IS NULL' }], ids: [0] },
      ].filter(({ terms }) => !cannotFilter.includes(terms[0].name)),
    };
  };
}

/** Each takes a function that creates the table, and what the peer that will read it lacks. */
const KINDS = {
  v1: ofTypes(ALL, () => ({ formatVersion: 1 })),
  v2: ofTypes(ALL, () => ({})),
  v3: ofTypes(ALL, () => ({ formatVersion: 3 })),
  identity: partitioned(UNFIXED, (name) => name),
  identity_v1: partitioned(UNFIXED, (name) => name, { formatVersion: 1 }),
  identity_fixed: partitioned(['fixed'], (name) => name),
  bucket: partitioned(HASHED, (name) => `bucket(1000, ${name})`),
  truncate: partitioned(['int', 'long', 'small', 'large', 'string', 'binary'], (name) => `truncate(2, ${name})`),
  year: partitioned(TIMES, (name) => `year(${name})`),
  month: partitioned(TIMES, (name) => `month(${name})`),
  day: partitioned(TIMES, (name) => `day(${name})`),
  hour: partitioned(['local', 'zoned'], (name) => `hour(${name})`),
  void: partitioned(['int', 'string'], (name) => `void(${name})`),
  sorted: ofTypes(ALL, () => ({ sortBy: ['string desc', 'bucket(4, long)'] })),
  bloom_filters: withProperties(
    Object.fromEntries(ALL.map((name) => [`write.parquet.bloom-filter-enabled.column.${name}`, 'true'])),
  ),
  no_metrics: withProperties({ 'write.metadata.metrics.default': 'none' }),
  snappy: withProperties({ 'write.parquet.compression-codec': 'snappy' }),
  snappy_manifests: withProperties({ 'write.avro.compression-codec': 'snappy' }),
  gzip: withProperties({
    'write.parquet.compression-codec': 'gzip',
    'write.metadata.compression-codec': 'gzip',
    'write.avro.compression-codec': 'zstd',
  }),
  brotli: withProperties({ 'write.parquet.compression-codec': 'brotli' }),
  lz4: withProperties({ 'write.parquet.compression-codec': 'lz4' }),
  uncompressed: withProperties({
    'write.parquet.compression-codec': 'uncompressed',
    'write.avro.compression-codec': 'uncompressed',
  }),
  copy_on_write_v1: changed(1, 'copy-on-write'),
  copy_on_write_v2: changed(2, 'copy-on-write'),
  copy_on_write_v3: changed(3, 'copy-on-write'),
  merge_on_read_v2: changed(2, 'merge-on-read'),
  merge_on_read_v3: changed(3, 'merge-on-read'),
  evolved_v1: evolved(1),
  evolved_v2: evolved(2),
  async nested(create) {
    await (await create(NESTED.columns)).append(NESTED.rows);
    return { rows: NESTED.rows, filters: [idIs('>=', 1, [1, 2])] };
  },
  async many_pages(create) {
    const properties = { 'write.parquet.page-row-limit': '64', 'write.parquet.row-group-limit': '256' };
    const rows = Array.from({ length: 700 }, (_, id) => ({ id, note: id % 3 ? `note ${id % 7}` : null }));
    await (await create({ id: t.int(), note: t.string().optional() }, { properties })).append(rows);
    return { rows, filters: [idIs('=', 321, [321]), idIs('>=', 698, [698, 699])] };
  },
  async copied_columns(create, { lacksTypes, cannotFilter }) {
    const known = ALL.filter((name) => !lacksTypes.includes(name));
    const { columns, rows } = typedRows(known);
    const table = await create(
      { ...columns, note: t.string() },
      { properties: { 'write.parquet.row-group-limit': '1' } },
    );
    await table.append(rows.map((row) => ({ ...row, note: 'first' })));
    await table.update('id != 1', { note: 'updated' });
    return {
      rows: rows.map((row) => ({ ...row, note: row.id === 1 ? 'first' : 'updated' })),
      filters: typedFilters(known.filter((name) => !cannotFilter.includes(name))),
    };
  },
  async awkward_names(create) {
    const names = ['a key', 'a.b', '9col', '😀'];
    const columns = { id: t.int(), ...Object.fromEntries(names.map((name) => [name, t.string()])) };
    const rows = ['../up', 'x'].map((value, id) => ({ id, ...Object.fromEntries(names.map((name) => [name, value])) }));
    await (await create(columns, { partitionBy: names })).append(rows);
    const terms = names.filter((name) => name !== 'a.b').map((name) => ({ name, operator: '=', value: 'x' }));
    return { rows, filters: [{ terms, ids: [1] }] };
  },
};

export const KIND_NAMES = Object.keys(KINDS);

/** Writes `db.<kind>`, and gives `{ table, rows, filters }`. */
export async function writeKind(catalog, kind, { lacksTypes = [], cannotFilter = [] } = {}) {
  const create = async (columns, options) => {
    await catalog.createTable(`db.${kind}`, { schema: schema(columns), ...options });
    return catalog.loadTable(`db.${kind}`);
  };
  const written = await KINDS[kind](create, { lacksTypes, cannotFilter });
  return { ...written, table: await catalog.loadTable(`db.${kind}`) };
}

export function idsOf(rows) {
  return rows.map((row) => row.id).sort((a, b) => a - b);
}

export function rowsOf(table, options) {
  return table.scan({ timestamps: 'string', ...options }).toArray();
}
