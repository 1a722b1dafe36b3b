// What test/interop/java-oracle.test.js learns from Java, kept as values that need no JVM.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { loadCatalog, schema, t, ValidationError } from 'icecore';
import { createHandler } from 'icecore/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/support/json.js';
import { addSnapshot, newServer, newView, SCHEMA, setProperties, VIEWS } from '../server/support.js';
import { editedTable, UNLOADABLE, unloadableTable } from '../support/unloadable-tables.js';
import { column, newCatalog, newTable } from '../support/warehouse.js';

const V3 = { formatVersion: 3 };
const bytesAt = (location) => readFileSync(location.replace('file://', ''));
const textOf = (table) => bytesAt(table.metadataLocation).toString();
const defaultsIn = (text) => [...text.matchAll(/"(?:initial|write)-default":([^,}]+)/g)].map(([, value]) => value);
const partitionNames = (table) => table.metadata.partitionSpecs.map((spec) => spec.fields.map(({ name }) => name));
const withField = (field) => ({ type: 'struct', fields: [{ id: 1, name: 'x', required: false, ...field }] });

describe('numbers', () => {
  test.each([
    [0, '0.0'],
    [-0, '-0.0'],
    [-3, '-3.0'],
    [0.1, '0.1'],
    [9999999, '9999999.0'],
    [1e7, '1.0E7'],
    [1.5e20, '1.5E20'],
    [1e-7, '1.0E-7'],
  ])('a double default of %s is %s, in metadata and in manifests', async (value, text) => {
    const { table, reload } = await newTable({ id: t.int(), x: t.double().default(value) }, V3);
    await table.append([{ id: 1 }]);
    expect(defaultsIn(textOf(table))).toEqual([text, text]);
    expect(await column(await reload(), 'x')).toEqual([value]);
    const [{ path }] = await table.inspect.manifests();
    expect(defaultsIn(bytesAt(path).toString('latin1'))).toEqual([text, text]);
  });

  test('a float keeps its point on the way to a REST catalog and back', async () => {
    const { catalog } = await newCatalog();
    const handler = createHandler(catalog);
    const sent = [];
    const recording = async (request) => {
      sent.push(await request.clone().text());
      return handler(request);
    };
    const server = createServer(getRequestListener(recording, { overrideGlobalObjects: false }));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const uri = `http://127.0.0.1:${server.address().port}`;
    const remote = await loadCatalog('remote', { uri });
    onTestFinished(() => remote.close());
    const table = await remote.createTable('db.t', { ...V3, schema: schema({ x: t.float().default(1) }) });
    await table.updateSchema().widenColumn('x', t.double()).commit();
    expect(defaultsIn(sent.join())).toEqual(Array(4).fill('1.0'));
    const answer = await fetch(`${uri}/v1/namespaces/db/tables/t`);
    expect(defaultsIn(await answer.text())).toEqual(Array(4).fill('1.0'));
  });

  test.each(['[1.0,1,-0.0,1e2,1.50,1.0E10,1e999,0.12345678901234567890123,"1.0"]', '{"a":{"__proto__":2.0}}'])(
    '%s is written as it was read',
    (text) => {
      expect(parseJson(text)).toEqual(JSON.parse(text));
      expect(stringifyJson(parseJson(text))).toBe(text);
    },
  );

  test('a number that changes loses its spelling', () => {
    expect(stringifyJson(Object.assign(parseJson('{"a":1.0}'), { a: 2 }))).toBe('{"a":2}');
  });

  test.each(['[01.0]', '[1.]', '[1.0,{1.0:1}]', '{"a":1.0.0}'])('%s is still no JSON', (text) => {
    expect(() => parseJson(text)).toThrow(SyntaxError);
  });

  test('what a commit does not touch keeps its form', async () => {
    const { catalog } = await newCatalog();
    const table = await editedTable(catalog, (json) => {
      json.vendor = parseJson('{"ratio":2.0,"list":[1e3]}');
      json.snapshots[0].vendor = parseJson('[-0.0]');
      json.refs.main['max-snapshot-age-ms'] = 2n ** 63n - 1n;
      json.schemas[0].fields.push(
        { id: 4, name: 'at', required: false, type: 'timestamptz', 'write-default': '2020-01-01T10:00:00+00:00' },
        { id: 5, name: 'raw', required: false, type: 'binary', 'write-default': '0AFF' },
        { id: 6, name: 'shape', required: false, type: 'geometry(a,b)' },
      );
      json['last-column-id'] = 6;
    });
    await table.append([{ id: 2 }]);
    expect(textOf(table)).toContain('"vendor":{"ratio":2.0,"list":[1e3]}');
    expect(textOf(table)).toContain('"vendor":[-0.0]');
    expect(textOf(table)).toContain('"max-snapshot-age-ms":9223372036854775807');
    expect(textOf(table)).toContain('"geometry(a,b)"');
    expect(defaultsIn(textOf(table))).toEqual(['"2020-01-01T10:00:00+00:00"', '"0AFF"']);
  });
});

describe('the library refuses', () => {
  test.each([
    ['a list default', () => schema({ x: t.list(t.int()).default([]) }), /list with a default/],
    ['a map default', () => schema({ x: t.map(t.int(), t.int()).default(new Map()) }), /map with a default/],
    ['a struct default', () => schema({ x: t.struct({ y: t.int().optional() }).default({}) }), /struct with a default/],
    ['one dotted name twice', () => schema({ 'a.b': t.int(), a: t.struct({ b: t.int() }) }), /"a.b"/],
    ['the name of an element', () => schema({ 'a.element': t.int(), a: t.list(t.int()) }), /"a.element"/],
    ['a CRS with a bracket', () => schema({ x: t.geometry('a)') }), /CRS/],
    ['a CRS with a comma', () => schema({ x: t.geography('a,b') }), /CRS/],
    ['an unknown algorithm', () => schema({ x: t.geography('a', 'flat') }), /karney/],
    ['text for an int', () => withField({ type: 'int', 'write-default': '1' }), /no int/],
    ['true for a double', () => withField({ type: 'double', 'write-default': true }), /no double/],
    ['odd hexadecimal', () => withField({ type: 'binary', 'initial-default': 'abc' }), /no binary/],
    ['a variant default', () => withField({ type: 'variant', 'initial-default': 1 }), /only be null/],
  ])('%s, in a table and in a view', async (_name, columns, message) => {
    const { catalog } = await newCatalog();
    await expect(catalog.createTable('db.t', { ...V3, schema: columns() })).rejects.toThrow(message);
    await expect(catalog.createView('db.v', { schema: columns(), sql: { spark: 'SELECT 1' } })).rejects.toThrow(
      message,
    );
  });

  test.each([
    { 'read.split.target-size': '128MB' },
    { 'read.split.planning-lookback': 0 },
    { 'commit.retry.num-retries': 2 ** 31 },
    { 'schema.name-mapping.default': 'none' },
    { 'schema.name-mapping.default': '[{"field-id":1,"names":["a"]},{"field-id":2,"names":["a"]}]' },
    { '\ud800': 'x' },
    { ['k'.repeat(50_001)]: 'x' },
  ])('property %#', async (properties) => {
    const { table } = await newTable({ id: t.int() });
    await expect(table.setProperties(properties)).rejects.toThrow(ValidationError);
  });
});

test('added columns cannot nest deeper than a table can be read', async () => {
  const nested = (depth) => (depth === 0 ? t.int() : t.struct({ a: nested(depth - 1) })).optional();
  const { table } = await newTable({ a: nested(60) });
  const update = table.updateSchema().addColumn([...Array(60).fill('a'), 'b'], nested(60));
  await expect(update.commit()).rejects.toThrow(/100 levels/);
});

describe("a partition field's name", () => {
  const formerlyByDay = async (formatVersion, rows) => {
    const { table } = await newTable({ ts: t.timestamp() }, { partitionBy: ['day(ts)'], formatVersion });
    await table.append(rows);
    return table.updateSpec().removeField('ts_day').commit();
  };
  const takeName = (table) => table.updateSchema().addColumn('ts_day', t.date().optional()).commit();

  test.each([1, 2])('is kept from columns while v%i has files of its spec', async (version) => {
    const table = await formerlyByDay(version, [{ ts: new Date(0) }]);
    await expect(takeName(table)).rejects.toThrow(/partition field "ts_day" would have the name of a column/);
  });

  test('is free once its spec is unused', async () => {
    expect(partitionNames(await takeName(await formerlyByDay(2, [])))).toEqual([[]]);
  });

  test('is free in v1 once the void is renamed', async () => {
    const table = await (await formerlyByDay(1, [])).updateSpec().renameField('ts_day', 'gone').commit();
    expect(partitionNames(await takeName(table))).toEqual([['gone']]);
  });

  test('returns with its id where v1 left a void', async () => {
    const table = await (await formerlyByDay(1, [])).upgradeFormatVersion(2);
    await table.updateSpec().addField('day(ts)').commit();
    expect(table.metadata.defaultSpecId).toBe(0);
  });
});

describe('the server refuses', () => {
  const { snapshot } = addSnapshot(2);
  const spec = (field) => ({
    fields: [{ 'source-id': 1, 'field-id': 1001, name: 'p', transform: 'identity', ...field }],
  });
  const ref = (fields) => ({
    action: 'set-snapshot-ref',
    'ref-name': 'r',
    'snapshot-id': 1,
    type: 'branch',
    ...fields,
  });
  const order = {
    'order-id': 1,
    fields: [{ 'source-id': 9, transform: 'void', direction: 'asc', 'null-order': 'nulls-last' }],
  };

  test.each([
    [/no int/, () => [{ action: 'add-schema', schema: withField({ type: 'int', 'write-default': 0.5 }) }]],
    [/last-column-id/, () => [{ action: 'add-schema', schema: SCHEMA, 'last-column-id': 2 ** 31 }]],
    [/does not apply/, () => [{ action: 'add-spec', spec: spec({ transform: 'day' }) }]],
    [/from 1000/, () => [{ action: 'add-spec', spec: spec({ 'field-id': 100 }) }]],
    [/two partition fields/, () => [{ action: 'add-spec', spec: spec({ 'field-id': 1000 }) }]],
    [/several sources/, () => [{ action: 'add-spec', spec: spec({ 'source-ids': [1, 2] }) }]],
    [
      /earlier partition field "old"/,
      () => [
        { action: 'add-spec', spec: { fields: [] } },
        { action: 'set-default-spec', 'spec-id': -1 },
        {
          action: 'add-schema',
          schema: { ...SCHEMA, fields: [...SCHEMA.fields, { ...SCHEMA.fields[0], id: 2, name: 'old' }] },
        },
        { action: 'set-current-schema', 'schema-id': -1 },
      ],
    ],
    [
      /field 9/,
      () => [
        { action: 'add-sort-order', 'sort-order': order },
        { action: 'set-default-sort-order', 'sort-order-id': -1 },
      ],
    ],
    [/keeps one snapshot/, () => [ref({ type: 'tag', 'min-snapshots-to-keep': 1 })]],
    [/max-ref-age-ms/, () => [ref({ 'max-ref-age-ms': 0 })]],
    [
      /first-row-id/,
      (list) => [{ action: 'add-snapshot', snapshot: { ...snapshot, 'manifest-list': list, 'first-row-id': 5 } }],
    ],
    [
      /file-size-in-bytes/,
      (path) => [{ action: 'set-statistics', statistics: { 'snapshot-id': 1, 'statistics-path': path } }],
    ],
    [/open-file-cost/, () => [setProperties({ 'read.split.open-file-cost': '4mb' })]],
  ])('%s', async (message, updatesFor) => {
    const { create, commit } = await newServer();
    const layout = spec({ name: 'old', transform: 'bucket[2]' });
    const { body } = await create('t', { 'partition-spec': layout, properties: { 'format-version': '3' } });
    const file = `${body.metadata.location}/metadata/file`;
    const first = { ...addSnapshot(1, file).snapshot, 'first-row-id': 0, 'added-rows': 0 };
    const answer = await commit('t', [{ action: 'add-snapshot', snapshot: first }, ...updatesFor(file)]);
    expect(answer.body.error.message).toMatch(message);
    expect(answer.status).toBe(400);
  });

  test('a sequence number in v1', async () => {
    const { create, commit } = await newServer();
    const { body } = await create('t', { properties: { 'format-version': '1' } });
    const answer = await commit('t', [addSnapshot(1, `${body.metadata.location}/list.avro`)]);
    expect(answer.body.error.message).toMatch(/sequence-number/);
  });

  test('a view with two columns of one name', async () => {
    const { call } = await newServer();
    const twice = { ...SCHEMA, fields: [...SCHEMA.fields, { ...SCHEMA.fields[0], id: 2 }] };
    expect((await call(`POST ${VIEWS}`, newView('v', { schema: twice }))).body.error.message).toMatch(/two columns/);
  });
});

describe('a table that Java cannot load', () => {
  const open = async (name) => unloadableTable((await newCatalog()).catalog, name);

  test.each(Object.keys(UNLOADABLE))('with %s opens, evolves and keeps its rows', async (name) => {
    const table = await open(name);
    const [row] = await table.scan().toArray();
    await table.updateSchema().addColumn('more', t.int().optional()).commit();
    await table.append([{ id: 2 }]);
    expect(await table.scan({ rowFilter: 'id = 1' }).toArray()).toEqual([{ ...row, more: null }]);
    expect(await table.scan({ snapshotId: table.metadata.snapshots[0].snapshotId }).toArray()).toEqual([row]);
  });

  test.each([
    ['a whole double default', '"initial-default":0.0,"write-default":0.0'],
    ['a float default of 21 digits', '"write-default":1.0E20'],
    ['a decimal default of another scale', '"write-default":"1.50"'],
    ['a timestamp default with an offset', '"write-default":"2020-01-01T09:00:00.000000+00:00"'],
    ['a column named as a field of an earlier spec', '"field-id":1000,"name":"id_bucket_1000"'],
    ['a column named as a void partition field', '"transform":"void","field-id":1000,"name":"id_bucket_1000"'],
    ['a tag with the settings of a branch', '"type":"tag","max-ref-age-ms":1}'],
    ['spaces around a number', '"read.split.target-size":"1000000"'],
  ])('with %s is mended by any commit', async (name, text) => {
    const table = await open(name);
    await table.setProperties({ a: 'b' });
    expect(textOf(table)).toContain(text);
  });

  test('has its earlier schemas follow the rename that settles a dotted name', async () => {
    const table = await open('two fields of one dotted name');
    await UNLOADABLE['two fields of one dotted name'].prepare(table);
    expect(table.metadata.schemas.map((each) => each.findColumnName(4))).toEqual(['height', 'height']);
  });

  test("loses a list's default once no snapshot can read it", async () => {
    const table = await open('a default for a list');
    await UNLOADABLE['a default for a list'].prepare(table);
    expect(defaultsIn(textOf(table))).toEqual([]);
  });
});
