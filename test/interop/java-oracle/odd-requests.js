// Seeded bodies of REST requests, with much that no library would send. `literal` text goes on the wire without quotes.
import { stringifyJson } from '../../../src/support/json.js';
import { oddName, oddProperties } from './odd-tables.js';

const literal = (text) => `literal:${text}`;
export const bodyText = (body) => stringifyJson(body).replace(/"literal:([^"]*)"/g, '$1');

const NUMBERS = ['0', '0.0', '-0.0', '1.0', '1e2', '1.0E10', '0.1', '1e39', '1e999', '2147483648', '1'.repeat(22)].map(
  literal,
);
const TIMES = [
  '2020-01-01T10:15',
  '2020-01-01 10:15:00',
  '2020-01-01t10:15:00,5',
  '2020-01-01',
  '+2020-01-01T00:00',
  5,
];
const ZONED = ['Z', 'z', '+00:00', '-00:00', '+00', '+01:00', ' Z', ''].map((zone) => `2020-01-01T10:15:00${zone}`);
export const JSON_DEFAULTS = {
  boolean: [true, 'true', 0],
  int: [...NUMBERS, '1'],
  long: [...NUMBERS, 2n ** 63n - 1n, 2n ** 63n],
  float: [...NUMBERS, 'NaN', '1.5', true],
  double: [...NUMBERS, 'Infinity', []],
  'decimal(9,2)': ['1.50', '1.5', '1', '1.505', '15E-1', '+1.50', '.50', 1.5, 'x'],
  date: ['2020-01-01', '+2020-01-01', '-0000-01-01', '2020-02-30', '2020-1-1', 5],
  time: ['10:15', '10:15:00,5', '10:15:00.123456000', '10:15:00.1234567', '24:00:00'],
  timestamp: [...TIMES, ZONED[0]],
  timestamp_ns: [...TIMES, '9999-01-01T00:00:00'],
  timestamptz: ZONED,
  timestamptz_ns: ZONED,
  string: ['', 'a', 1, '\ud800'],
  uuid: ['F79C3E09-677C-4BBD-A479-3F349CB785E7', 'f79c3e09677c4bbda4793f349cb785e7', ''],
  binary: ['', 'aB', 'abc', 'zz', [1]],
  'fixed[2]': ['00ff', '00', '00ffz'],
  unknown: [1],
  variant: [{}, 1],
  geometry: ['POINT (1 2)'],
};
const OTHER_TYPES = [
  ...['INT', ' long ', 'decimal( 5 , 0 )', 'decimal(39,0)', 'fixed[0]', "geometry('srid:1')", 'geometry(a,b)'],
  ...[
    'geometry(a))',
    "geography('OGC:CRS84', 'karney')",
    'geography(, vincenty)',
    'geography(a,flat)',
    'geography(a,b,c)',
  ],
];

export function oddSchema(random, firstId = 1) {
  let lastId = firstId - 1;
  const nextId = () => (random.chance(0.01) ? random.pick([0, -1, 1, -(2 ** 32), 2 ** 31]) : ++lastId);
  const fields = (depth) => random.array(1 + random.int(2), () => field(depth));
  const type = (depth) => {
    const choice = depth < 2 ? random.int(10) : -1;
    if (choice === 0) return { type: 'struct', fields: fields(depth + 1) };
    if (choice === 1)
      return { type: 'list', 'element-id': nextId(), element: type(depth + 1), 'element-required': false };
    return random.pick(choice === 2 ? OTHER_TYPES : Object.keys(JSON_DEFAULTS));
  };
  const field = (depth) => {
    const made = { id: nextId(), name: oddName(random), required: random.chance(0.2), type: type(depth) };
    const values = JSON_DEFAULTS[made.type] ?? [{}, [], null];
    return random.chance(0.25)
      ? { ...made, [random.pick(['initial-default', 'write-default'])]: random.pick(values) }
      : made;
  };
  return { type: 'struct', fields: fields(0), 'identifier-field-ids': random.chance(0.1) ? [firstId] : [] };
}

const TRANSFORMS = ['identity', 'identity', 'Identity', 'void', 'void', 'day', 'bucket[4]', 'truncate[2]', 'zorder'];

function oddTerm(random) {
  const source = random.chance(0.05)
    ? { 'source-ids': [1, 2] }
    : { 'source-id': random.pick([1, 1, 2, 2, 3, 4, 5, 99]) };
  return { ...source, transform: random.pick(TRANSFORMS) };
}

export function oddSpec(random) {
  const id = () => random.pick([undefined, 1000, 1001, 1002, 1003, 1004, 100, 2 ** 31]);
  return {
    fields: random.array(random.int(3), () => ({ ...oddTerm(random), name: oddName(random), 'field-id': id() })),
  };
}

export function oddOrder(random) {
  const field = () => ({ ...oddTerm(random), direction: random.pick(['asc', 'DESC']), 'null-order': 'nulls-last' });
  return { 'order-id': random.int(3), fields: random.array(random.int(3), field) };
}

/** The object, now and then with one field spoilt or left out. */
function spoilt(random, object) {
  const odd = [undefined, null, -1, 0, 2 ** 31, literal('1.0'), 'x', {}, [2 ** 31]];
  return random.chance(0.5) ? { ...object, [random.pick(Object.keys(object))]: random.pick(odd) } : object;
}

/** The updates of one commit to a table whose metadata is given as JSON. */
export function oddUpdates(random, metadata) {
  const { fields } = metadata.schemas.find((schema) => schema['schema-id'] === metadata['current-schema-id']);
  const snapshotId = random.pick(metadata.snapshots)?.['snapshot-id'] ?? 1;
  const maybe = (update) => (random.chance(0.7) ? [update] : []);
  const addSchema = (all) => [
    {
      action: 'add-schema',
      schema: { type: 'struct', fields: all },
      'last-column-id': random.pick([9, 9, 9, 2 ** 31]),
    },
    ...maybe({ action: 'set-current-schema', 'schema-id': -1 }),
  ];
  const snapshot = {
    'snapshot-id': 1 + random.int(1000),
    'sequence-number': (metadata['last-sequence-number'] ?? -1) + 1,
    'timestamp-ms': metadata['last-updated-ms'] + random.pick([0, -1e9, 1e9]),
    'manifest-list': `${metadata.location}/metadata/list.avro`,
    summary: { operation: 'append', [oddName(random)]: 1 },
    'schema-id': 0,
    'first-row-id': metadata['next-row-id'] ?? 0,
    'added-rows': 1,
    'key-id': undefined,
  };
  const limits = {
    'max-ref-age-ms': 2n ** 63n - 1n,
    'max-snapshot-age-ms': undefined,
    'min-snapshots-to-keep': undefined,
  };
  const ref = { action: 'set-snapshot-ref', 'snapshot-id': snapshotId, type: random.pick(['tag', 'branch']) };
  const file = { 'snapshot-id': snapshotId, 'statistics-path': `${metadata.location}/s`, 'file-size-in-bytes': 9 };
  const blob = spoilt(random, {
    type: 'x',
    'snapshot-id': 1,
    'sequence-number': 1,
    fields: [1],
    properties: { a: 'b' },
  });
  const statistics = { ...file, 'file-footer-size-in-bytes': 4, 'blob-metadata': [blob] };
  return random.pick([
    () => addSchema([...fields, ...oddSchema(random, metadata['last-column-id'] + 1).fields]),
    () => addSchema(fields.map((field) => (random.chance(0.5) ? { ...field, name: oddName(random) } : field))),
    () => addSchema(fields.filter(() => random.chance(0.7))),
    () => addSchema(oddSchema(random).fields),
    () => [{ action: 'set-current-schema', 'schema-id': random.int(3) }],
    () => [{ action: 'add-spec', spec: oddSpec(random) }, ...maybe({ action: 'set-default-spec', 'spec-id': -1 })],
    () => [{ action: 'add-spec', spec: oddSpec(random) }, ...maybe({ action: 'set-default-spec', 'spec-id': -1 })],
    () => [{ action: 'set-default-spec', 'spec-id': random.int(3) }],
    () => [
      { action: 'add-sort-order', 'sort-order': oddOrder(random) },
      ...maybe({ action: 'set-default-sort-order', 'sort-order-id': -1 }),
    ],
    () => [{ action: 'set-default-sort-order', 'sort-order-id': random.int(3) }],
    () => [{ action: 'add-snapshot', snapshot: spoilt(random, snapshot) }],
    () => [{ action: 'add-snapshot', snapshot: spoilt(random, snapshot) }],
    () => [{ ...ref, 'ref-name': oddName(random), ...spoilt(random, limits) }],
    () => [{ action: 'set-statistics', statistics: spoilt(random, statistics) }],
    () => [{ action: 'set-partition-statistics', 'partition-statistics': spoilt(random, file) }],
    () => [{ action: 'set-properties', updates: oddProperties(random) }],
    () => [{ action: 'upgrade-format-version', 'format-version': 2 + random.int(2) }],
  ])();
}

export function oddViewVersion(random) {
  const representation = () => ({
    type: random.pick(['sql', 'SQL', 'plan']),
    sql: oddName(random),
    dialect: oddName(random),
  });
  return {
    'version-id': random.pick([1, 0, 2 ** 31]),
    'schema-id': -1,
    'timestamp-ms': random.pick([0, 1.7e12]),
    summary: { [oddName(random)]: 1 },
    'default-catalog': random.pick([undefined, oddName(random)]),
    'default-namespace': random.array(random.int(3), () => oddName(random)),
    representations: random.array(random.int(3), representation),
  };
}
