// Adds this version's warehouses to test/fixtures/releases, one for each format version. Run it once for a release.
// They are written in memory, so that they record no path of the machine.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadCatalog, PreciseDate, schema, stringifyRow, t, Variant } from 'icecore';
import { backendOf } from '../../src/api/catalog.js';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
const release = fileURLToPath(new URL(`../fixtures/releases/${version}`, import.meta.url));
assert(!existsSync(release), `${release} exists, and a release's warehouses are never rewritten.`);

const POINT = Uint8Array.from(Buffer.from('0101000000000000000000f03f0000000000000040', 'hex'));
const INSTANT = Date.UTC(2026, 7, 3, 11, 37);

/** Each type with a value, in the form in which it is read. */
const TYPES = {
  boolean: [t.boolean(), true],
  int: [t.int(), -(2 ** 31)],
  long: [t.long(), 2n ** 63n - 1n],
  float: [t.float(), 0.5],
  double: [t.double(), Number.NaN],
  small_decimal: [t.decimal(9, 2), '-12.50'],
  wide_decimal: [t.decimal(38, 10), '1234567890123456789012345678.0123456789'],
  date: [t.date(), '1969-12-31'],
  time: [t.time(), '22:31:08.123456'],
  timestamp: [t.timestamp(), new Date(INSTANT)],
  timestamptz: [t.timestamptz(), new PreciseDate(INSTANT, 456_000)],
  string: [t.string(), 'añejo 🧊'],
  uuid: [t.uuid(), 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  binary: [t.binary(), Uint8Array.of(0, 255)],
  fixed: [t.fixed(3), Uint8Array.of(1, 2, 3)],
  struct: [t.struct({ a: t.int(), b: t.string().optional() }), { a: 1, b: null }],
  list: [t.list(t.long().optional()), [1n, null]],
  map: [t.map(t.string(), t.list(t.int())), new Map([['k', [1, 2]]])],
};
const V3_TYPES = {
  timestamp_ns: [t.timestampNs(), new PreciseDate(INSTANT, 1)],
  timestamptz_ns: [t.timestamptzNs(), new PreciseDate(INSTANT, 999_999)],
  variant: [t.variant(), Variant.from({ id: 1n << 60n, tags: ['a'] })],
  geometry: [t.geometry(), POINT],
  geography: [t.geography(), POINT],
  unknown: [t.unknown(), null],
};

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));

/** Expected rows come from the model that the script keeps, never from a scan. */
function recorder(table) {
  const snapshots = {};
  const record = (rows, snapshot = table.currentSnapshot()) => {
    snapshots[snapshot.snapshotId] = rows.map((row) => stringifyRow(row, table.schema())).sort();
  };
  const result = () => ({
    snapshots,
    refs: mapValues(table.refs(), ({ type, snapshotId }) => `${type} ${snapshotId}`),
  });
  return { record, result };
}

async function writeTypes(catalog, formatVersion) {
  const types = { ...TYPES, ...(formatVersion === 3 && V3_TYPES) };
  const table = await catalog.createTable('db.types', {
    schema: schema({ id: t.int(), ...mapValues(types, ([type]) => type.optional()) }),
    formatVersion,
  });
  const { record, result } = recorder(table);
  const rows = [
    { id: 1, ...mapValues(types, ([, value]) => value) },
    { id: 2, ...mapValues(types, () => null) },
  ];
  await table.append(rows);
  record(rows);
  return result();
}

async function writeStory(catalog, formatVersion) {
  const table = await catalog.createTable('db.story', {
    schema: schema({ id: t.int(), day: t.date(), name: t.string(), spare: t.string().optional() }),
    partitionBy: ['month(day)'],
    sortBy: ['id desc'],
    properties: { 'write.delete.mode': 'merge-on-read' },
    formatVersion,
  });
  const { record, result } = recorder(table);
  let rows = [{ id: 0, day: '2026-08-01', name: 'draft', spare: null }];
  const first = await table.append(rows, { idempotencyKey: 'first', effectiveAt: '2026-08-01' });
  record(rows);

  rows = [1, 2, 3, 4].map((id) => ({ id, day: `2026-08-0${id}`, name: `n${id}`, spare: 'x' }));
  const { parentSnapshotId } = await table.overwrite(rows);
  record([], table.snapshotById(parentSnapshotId));
  record(rows);
  await table.manageSnapshots().createTag('draft', { snapshotId: first.snapshotId }).createBranch('audit').commit();

  await table.update({ id: 1 }, { name: 'changed' });
  const updated = rows.map((row) => (row.id === 1 ? { ...row, name: 'changed' } : row));
  record(updated);
  const { snapshot } = await table.delete({ id: 4 }, { branch: 'audit' });
  record(rows.slice(0, 3), snapshot);
  await table.delete({ id: 2 });
  rows = updated.filter(({ id }) => id !== 2);
  record(rows);

  const country = formatVersion === 3 ? 'PE' : null;
  await table
    .updateSchema()
    .widenColumn('id', t.long())
    .renameColumn('name', 'label')
    .deleteColumn('spare')
    .addColumn('country', country ? t.string().default(country) : t.string().optional())
    .commit();
  await table.updateSpec().removeField('day_month').addField('bucket(4, id)').commit();
  const added = { id: 2n ** 40n, day: '2026-09-01', label: 'new', country: 'CL' };
  await table.append([added]);
  record([...rows.map(({ id, day, name }) => ({ id: BigInt(id), day, label: name, country })), added]);
  return result();
}

for (const formatVersion of [1, 2, 3]) {
  const folder = join(release, `v${formatVersion}`);
  const warehouse = 'memory://warehouse';
  const catalog = await loadCatalog('release', { uri: `sqlite:///${folder}/catalog.db`, warehouse });
  await catalog.createNamespace('db', { properties: { owner: 'icecore' } });
  const tables = { story: await writeStory(catalog, formatVersion), types: await writeTypes(catalog, formatVersion) };
  const views = { labels: 'SELECT label FROM story' };
  await catalog.createView('db.labels', { schema: schema({ label: t.string() }), sql: { duckdb: views.labels } });

  const { io } = backendOf(catalog);
  for await (const { location } of io.list(warehouse)) {
    const path = join(folder, location.slice(warehouse.length));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, await io.read(location));
  }
  await catalog.close();
  writeFileSync(`${folder}.json`, `${JSON.stringify({ warehouse, formatVersion, tables, views }, null, 2)}\n`);
}
