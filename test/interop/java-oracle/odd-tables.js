// Seeded schemas, layouts and changes, made through the library. Many are meant to be refused.
import { schema, t } from 'icecore';

/** Few, so that they collide: with each other, with dotted paths, and with the names of partition fields. */
const COMMON_NAMES = ['a', 'b', 'c', 'A', 'a.b', 'a_day', 'b_day', 'a_bucket', 'b_trunc', 'a_null'];
const RARE_NAMES = [
  ...['element', 'key', 'value', 'a.element', 'a.key', 'a.value.b', 'a.', '.', 'a_x2Eb', 'a_day_1000', 'a_bucket_4'],
  ...['a b', ' ', '9', '_9', 'é', '名', '😀', '"', '`', '\\', '\n', '\0', '', '\ud800', '__proto__', 'a/b', 'a=b', '%'],
  ...['_file', '_partition', '_row_id', 'file_path', 'partition', 'null', 'day(a)'],
];

const bytes = (...values) => Uint8Array.from(values);
const FLOATS = [0, -0, 1, -3, 0.1, 1e7, 9999999, 1e-3, 1e-7, 2 ** 53, 1e20, 1e21, 3.4e38, 1e-45, Number.NaN, Infinity];
const CLOCKS = ['1970-01-01T00:00:00', '1969-12-31T23:59:59.999999', '2024-02-29 10:15'];
const MICROS = [...CLOCKS, '0000-01-01T00:00:00', '+10000-01-01T00:00:00', '-0001-12-31T00:00:00.5'];
const NANOS = [...CLOCKS, '2262-04-11T20:47:16.854775807'];
const EXTREMES = [2n ** 63n - 1n, -(2n ** 63n)];
const zoned = (texts) => texts.flatMap((text) => [`${text}Z`, `${text}+05:30`]);

/** By the spec's name of the type: its builder, and values of it. The first values are ordinary ones. */
const PRIMITIVES = {
  boolean: [t.boolean, [true, false]],
  int: [t.int, [0, -1, -0, 2 ** 31 - 1, -(2 ** 31)]],
  long: [t.long, [0, 7n, 2n ** 53n + 1n, ...EXTREMES]],
  float: [t.float, FLOATS],
  double: [t.double, [...FLOATS, Number.MAX_VALUE, Number.MIN_VALUE]],
  'decimal(9, 2)': [() => t.decimal(9, 2), [0, '1.5', '-0.01', '1e3', '9999999.99']],
  'decimal(38, 0)': [() => t.decimal(38, 0), [0, '-1', 10n ** 38n - 1n]],
  'decimal(38, 38)': [() => t.decimal(38, 38), [0, '1e-38', '-0.5']],
  date: [t.date, ['1970-01-01', '1969-12-31', '0000-01-01', '-0001-01-01', '+10000-01-01', '+5881580-07-11']],
  time: [t.time, ['00:00', '23:59:59.999999', '10:15:00,5']],
  timestamp: [t.timestamp, [...MICROS, ...EXTREMES]],
  timestamptz: [t.timestamptz, [...zoned(MICROS), ...EXTREMES]],
  string: [t.string, ['', 'a', '0.0', '"\\\n\0', '😀', '\u2028']],
  uuid: [t.uuid, ['f79c3e09-677c-4bbd-a479-3f349cb785e7', 'FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF']],
  binary: [t.binary, [bytes(), bytes(0, 255, 171)]],
  'fixed[2]': [() => t.fixed(2), [bytes(0, 0), bytes(255, 171)]],
};
const CRS = [undefined, '', 'srid:4326', 'OGC:CRS84', 'a,b', 'a)', 'a(', ' a', "'a'", 'a\nb', 'projjson:é'];
const V3_PRIMITIVES = {
  timestamp_ns: [t.timestampNs, [...NANOS, ...EXTREMES]],
  timestamptz_ns: [t.timestamptzNs, [...zoned(NANOS), ...EXTREMES]],
  unknown: [t.unknown, [null, null]],
  variant: [t.variant, [1, 'a']],
  geometry: [(random) => t.geometry(random.pick(CRS)), []],
  geography: [(random) => t.geography(random.pick(CRS), random.pick([undefined, 'karney', 'Thomas', 'flat', ''])), []],
};
const ALL_PRIMITIVES = { ...PRIMITIVES, ...V3_PRIMITIVES };

/** Every pair of a type and one of its values. */
export const DEFAULTS = Object.entries(ALL_PRIMITIVES).flatMap(([type, [build, values]]) =>
  values.map((value) => ({ type, build, value })),
);

export const oddName = (random) => random.pick(random.chance(0.8) ? COMMON_NAMES : RARE_NAMES);

function oddType(random, version, depth = 0) {
  const inner = () => oddType(random, version, depth + 1);
  const withDefault = (type, value, chance) => (version === 3 && random.chance(chance) ? type.default(value) : type);
  switch (depth < 3 ? random.int(12) : -1) {
    case 0:
    case 1:
      return withDefault(t.struct(oddColumns(random, version, depth + 1)), {}, 0.1);
    case 2:
      return withDefault(t.list(random.chance(0.5) ? inner().optional() : inner()), [], 0.1);
    case 3:
      return withDefault(t.map(inner(), inner().optional()), new Map(), 0.1);
    default: {
      const [build, values] = random.pick(Object.values(version === 3 ? ALL_PRIMITIVES : PRIMITIVES));
      return withDefault(build(random), random.pick(values) ?? null, 0.5);
    }
  }
}

export function oddColumns(random, version, depth = 0) {
  const column = () => {
    const type = oddType(random, version, depth);
    const documented = random.chance(0.1) ? type.doc(oddName(random)) : type;
    return [oddName(random), random.chance(0.8) ? documented.optional() : documented];
  };
  return Object.fromEntries(random.array(1 + random.int(depth === 0 ? 5 : 2), column));
}

function typeName(type) {
  if (type.kind === 'decimal') return `decimal(${type.precision}, ${type.scale})`;
  return type.kind === 'fixed' ? `fixed[${type.length}]` : type.kind;
}

function oddValue(random, type) {
  if (type.kind === 'struct') return oddRow(random, type.fields);
  if (type.kind === 'list') return [];
  if (type.kind === 'map') return new Map();
  return random.pick(ALL_PRIMITIVES[typeName(type)]?.[1].slice(0, 5) ?? []) ?? null;
}

function oddRow(random, fields) {
  const given = fields.filter((field) => field.required || random.chance(0.7));
  return Object.fromEntries(given.map((field) => [field.name, oddValue(random, field.type)]));
}

function someColumn(random, columns) {
  const path = columns.findPath(random.pick(columns.fieldIds()));
  return { path: path.map(({ name }) => name), name: path.map(({ name }) => name).join('.'), type: path.at(-1).type };
}

function oddTerm(random, columns) {
  const { name, type } = someColumn(random, columns);
  const times = /^(date|timestamp)/.test(type.kind) ? ['year(', 'month(', 'day(', 'day(', 'hour('] : [];
  const call = random.pick(['', '', '', 'bucket(4, ', 'bucket(2147483647, ', 'truncate(2, ', 'void(', ...times]);
  return call ? `${call}${name})` : name;
}

const NUMBERS = ['1', '100000000', ' 5000000 ', '0', '-1', '1.0', '1e3', '', 'many', '2147483648', '9'.repeat(20)];
const MAPPINGS = [
  ...['[]', '{}', 'no', '[{"names":["a"]}]', '[{"field-id":1,"names":["a","a"]}]', '[{"field-id":1.0,"names":[]}]'],
  '[{"field-id":1,"names":["a"]},{"field-id":1,"names":["b"]}]',
  '[{"field-id":1,"names":["a"]},{"field-id":2,"names":["a"]}]',
  '[{"field-id":1,"names":["a.b"]},{"field-id":2,"names":["a"],"fields":[{"field-id":3,"names":["b"]}]}]',
  '[{"field-id":null,"names":null,"fields":null}]',
];

export function oddProperties(random) {
  const planning = ['target-size', 'planning-lookback', 'open-file-cost'].map((name) => `read.split.${name}`);
  const [key, value] = random.pick([
    [random.pick([...planning, 'version.history.num-entries']), random.pick(NUMBERS)],
    ['schema.name-mapping.default', random.pick(MAPPINGS)],
    ['write.metadata.compression-codec', random.pick(['gzip', ' GZIP ', 'none'])],
    [random.pick(RARE_NAMES), random.pick(RARE_NAMES)],
    [random.chance(0.1) ? 'é'.repeat(25_001) : 'k', 1],
  ]);
  return { [key]: value };
}

export function oddTable(random) {
  const formatVersion = random.pick([1, 2, 3, 3]);
  const columns = schema(oddColumns(random, formatVersion));
  return {
    formatVersion,
    schema: columns,
    partitionBy: random.array(random.int(3), () => oddTerm(random, columns)),
    sortBy: random.chance(0.2) ? [oddTerm(random, columns)] : [],
    identifierFields: random.chance(0.05) ? [someColumn(random, columns).name] : [],
    properties: random.chance(0.1) ? oddProperties(random) : {},
  };
}

/** Makes one change to the table. */
export function oddChange(random, table) {
  const { formatVersion, partitionSpecs, defaultSpecId } = table.metadata;
  const column = someColumn(random, table.schema());
  const partitionNames = partitionSpecs.flatMap((spec) => spec.fields.map(({ name }) => name));
  const partition = random.pick(partitionSpecs.find(({ specId }) => specId === defaultSpecId).fields)?.name ?? 'a';
  const name = (random.chance(0.4) && random.pick(partitionNames)) || oddName(random);
  const type = () => oddType(random, formatVersion);
  const wider = { int: t.long, float: t.double, date: t.timestamp }[column.type.kind] ?? type;
  const term = oddTerm(random, table.schema());
  const append = () => table.append(random.array(2, () => oddRow(random, table.schema().fields)));
  const changeSchema = (edit) => () => edit(table.updateSchema()).commit();
  const changeSpec = (edit) => () => edit(table.updateSpec()).commit();
  return random.pick([
    append,
    append,
    append,
    changeSchema((update) => update.addColumn([name], type().optional())),
    changeSchema((update) => update.addColumn([name], type())),
    changeSchema((update) => update.addColumn([...column.path, oddName(random)], type().optional())),
    changeSchema((update) => update.renameColumn(column.path, name)),
    changeSchema((update) => update.renameColumn(column.path, name).addColumn([column.name], type().optional())),
    changeSchema((update) => update.deleteColumn(column.path)),
    changeSchema((update) => update.widenColumn(column.path, wider())),
    changeSchema((update) => update.setDefaultValue(column.path, oddValue(random, column.type))),
    changeSchema((update) => update.setIdentifierFields(column.path).moveFirst(column.path)),
    changeSchema((update) => update.unionByName(schema(oddColumns(random, formatVersion)))),
    changeSpec((update) => update.addField(term)),
    changeSpec((update) => update.addField(term, name)),
    changeSpec((update) => update.removeField(partition)),
    changeSpec((update) => update.removeField(partition)),
    changeSpec((update) => update.renameField(partition, name)),
    () => table.updateSortOrder().desc(term).commit(),
    () => table.updateSortOrder().commit(),
    () => table.maintenance.rewriteManifests(),
    () => table.setProperties(oddProperties(random)),
    () => table.upgradeFormatVersion(Math.min(3, formatVersion + 1)),
    () => table.manageSnapshots().createTag(oddName(random), { maxRefAgeMs: Number.MAX_SAFE_INTEGER }).commit(),
  ])();
}
