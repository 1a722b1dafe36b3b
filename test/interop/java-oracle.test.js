// Whatever icecore accepts, Iceberg's Java library loads and plans.
import { IcebergError, loadCatalog, schema, t } from 'icecore';
import { createHandler } from 'icecore/server';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { defaultFromJson } from '../../src/spec/default-values.js';
import { schemaFromJson } from '../../src/spec/schema-json.js';
import { toDatum } from '../../src/spec/values.js';
import { parseJson } from '../../src/support/json.js';
import { seeded } from '../support/random.js';
import { UNLOADABLE, unloadableTable } from '../support/unloadable-tables.js';
import { temporaryFolder } from '../support/warehouse.js';
import {
  bodyText,
  JSON_DEFAULTS,
  oddOrder,
  oddSchema,
  oddSpec,
  oddUpdates,
  oddViewVersion,
} from './java-oracle/odd-requests.js';
import { DEFAULTS, oddChange, oddColumns, oddName, oddProperties, oddTable } from './java-oracle/odd-tables.js';
import { startOracle } from './java-oracle/oracle.js';

/** Another value tries other cases. */
const FIRST_SEED = Number(process.env.ICECORE_TEST_SEED ?? 0);
const seeds = (count) => Array.from({ length: count }, (_, index) => FIRST_SEED + index);

let oracle;
beforeAll(async () => {
  oracle = await startOracle();
});
afterAll(() => oracle.stop());

async function newCatalog() {
  const catalog = await loadCatalog('test', { uri: 'sqlite:///:memory:', warehouse: temporaryFolder() });
  onTestFinished(() => catalog.close());
  await catalog.createNamespace('db');
  return catalog;
}

/** Gives `undefined` for a refusal. Any other error is a fault. */
async function unlessRefused(action) {
  try {
    return (await action()) ?? true;
  } catch (error) {
    if (
      error instanceof IcebergError &&
      /^(Validation|InvalidData|UnsupportedFeature|NoSuchSnapshot)Error$/.test(error.name)
    )
      return undefined;
    throw error;
  }
}

/** Sends a body to the server's handler. Gives its answer, or `undefined` for a refusal. */
function clientOf(catalog) {
  const handler = createHandler(catalog);
  return async (path, body) => {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: bodyText(body) };
    const response = await handler(new Request(`http://localhost/v1/namespaces/db/${path}`, init));
    const text = await response.text();
    if (response.status >= 500) throw new Error(`${init.body} gave ${text}`);
    return response.ok ? parseJson(text) : undefined;
  };
}

/** The names and the stored values of the defaults, by field id. */
function meaningOf(columns) {
  return columns.fieldIds().map((id) => {
    const { name, type, required, ...field } = columns.findField(id);
    const isOfStruct =
      columns
        .findPath(id)
        .at(-2)
        ?.type.kind.match(/list|map/) == null;
    const defaults = ['initialDefault', 'writeDefault'].map((which) =>
      isOfStruct && field[which] !== undefined ? toDatum(type, defaultFromJson(type, field[which], which)) : null,
    );
    return { id, name, kind: type.kind, required, defaults };
  });
}

/** Java 1.12 misreads such values where they are written as Avro and the spec say: see docs/support.md. */
function hasFixedPartition(table) {
  const isFixed = ({ sourceId, transform }) =>
    transform.kind === 'identity' && table.schema().findField(sourceId)?.type.kind === 'fixed';
  return table.metadata.partitionSpecs.some((spec) => spec.fields.some(isFixed));
}

/** Puts files to Java while the next ones are made. */
function newTrial() {
  const cases = new Map();
  return {
    submit(label, kind, location, expected = {}) {
      if (!cases.has(location)) cases.set(location, { label, expected, answer: oracle.ask(kind, location) });
    },
    /** `least` keeps a library that refuses too much from passing. */
    async finish(least) {
      const errors = [];
      for (const { label, answer } of cases.values()) {
        const { error } = await answer;
        if (error) errors.push(`${label}: ${error.slice(0, 300)}`);
      }
      expect(errors.slice(0, 10)).toEqual([]);
      for (const { label, expected, answer } of cases.values()) {
        const java = await answer;
        if (expected.schema) expect(meaningOf(schemaFromJson(java.schema)), label).toEqual(meaningOf(expected.schema));
        if (expected.records !== undefined) expect(java.records, label).toBe(expected.records);
      }
      expect(cases.size).toBeGreaterThanOrEqual(least);
    },
  };
}

test('a default of any type means the same to Java', async () => {
  const catalog = await newCatalog();
  const trial = newTrial();
  for (const [index, { type, build, value }] of DEFAULTS.entries()) {
    const table = await unlessRefused(() => {
      const columns = schema({ id: t.int(), x: build().default(value) });
      return catalog.createTable(`db.t${index}`, { formatVersion: 3, schema: columns });
    });
    if (!table) continue;
    const expected = { schema: table.schema(), records: 1 };
    await table.append([{ id: 1 }]);
    trial.submit(`${type} ${value}`, 'plan', table.metadataLocation, expected);
  }
  await trial.finish(110);
});

test('a default that a client sends as JSON is refused, or means the same to Java', async () => {
  const catalog = await newCatalog();
  const post = clientOf(catalog);
  const trial = newTrial();
  const cases = Object.entries(JSON_DEFAULTS).flatMap(([type, values]) => values.map((value) => ({ type, value })));
  for (const [index, { type, value }] of cases.entries()) {
    const given = { type: 'struct', fields: [{ id: 1, name: 'x', required: false, type, 'initial-default': value }] };
    const made = await post('tables', { name: `t${index}`, schema: given, properties: { 'format-version': '3' } });
    const expected = made && { schema: schemaFromJson(parseJson(bodyText(given))) };
    if (made) trial.submit(bodyText(given), 'load', made['metadata-location'], expected);
  }
  await trial.finish(70);
});

test('Java loads and plans each state of tables that the library creates and changes', async () => {
  const catalog = await newCatalog();
  const trial = newTrial();
  for (const seed of seeds(500)) {
    const random = seeded(seed);
    if (!(await unlessRefused(() => catalog.createTable(`db.t${seed}`, oddTable(random))))) continue;
    const table = await catalog.loadTable(`db.t${seed}`);
    for (let step = 0; step < 16; step++) {
      const plans = !hasFixedPartition(table);
      const records = plans ? Number(table.currentSnapshot()?.summary['total-records'] ?? 0) : 0;
      const expected = { schema: table.schema(), records };
      trial.submit(`seed ${seed}, step ${step}`, plans ? 'plan' : 'load', table.metadataLocation, expected);
      await unlessRefused(() => oddChange(random, table));
    }
  }
  await trial.finish(1500);
});

test('Java loads each state of tables that clients create and change through the server', async () => {
  const post = clientOf(await newCatalog());
  const trial = newTrial();
  for (const seed of seeds(400)) {
    const random = seeded(seed);
    let state = await post('tables', {
      name: `t${seed}`,
      schema: oddSchema(random),
      'partition-spec': random.chance(0.3) ? oddSpec(random) : undefined,
      'write-order': random.chance(0.2) ? oddOrder(random) : undefined,
      properties: { 'format-version': random.pick(['1', '2', '3', '3']) },
    });
    for (let step = 0; state && step < 20; step++) {
      trial.submit(`seed ${seed}, step ${step}`, 'load', state['metadata-location']);
      state = (await post(`tables/t${seed}`, { updates: oddUpdates(random, state.metadata) })) ?? state;
    }
  }
  await trial.finish(1000);
});

test.each(Object.keys(UNLOADABLE))('Java loads a table with %s only once a commit has mended it', async (name) => {
  const table = await unloadableTable(await newCatalog(), name);
  expect(await oracle.ask('plan', table.metadataLocation)).toHaveProperty('error');
  await UNLOADABLE[name].prepare?.(table);
  await table.setProperties({ any: 'commit' });
  expect(await oracle.ask('load', table.metadataLocation)).not.toHaveProperty('error');
  await table.append([{ id: 2 }]);
  expect(await oracle.ask('plan', table.metadataLocation)).toMatchObject({ records: 2 });
});

test('Java loads the views of the library and of the server', async () => {
  const catalog = await newCatalog();
  const post = clientOf(catalog);
  const trial = newTrial();
  for (const seed of seeds(300)) {
    const random = seeded(seed);
    const definition = () => ({
      schema: schema(oddColumns(random, 3)),
      sql: { spark: `SELECT ${oddName(random)}` },
      defaultNamespace: [oddName(random)],
      properties: oddProperties(random),
    });
    const view = await unlessRefused(() => catalog.createView(`db.v${seed}`, definition()));
    const replaced = view && (await unlessRefused(() => catalog.replaceView(`db.v${seed}`, definition())));
    for (const each of [view, replaced]) if (each) trial.submit(`seed ${seed}`, 'view', each.metadataLocation);

    const properties = oddProperties(random);
    const sent = await post('views', {
      name: `w${seed}`,
      schema: oddSchema(random),
      'view-version': oddViewVersion(random),
      properties,
    });
    const updates = [
      { action: 'add-schema', schema: oddSchema(random) },
      { action: 'add-view-version', 'view-version': oddViewVersion(random) },
    ];
    const changed = sent && (await post(`views/w${seed}`, { updates }));
    for (const each of [sent, changed]) if (each) trial.submit(`seed ${seed}, sent`, 'view', each['metadata-location']);
  }
  await trial.finish(300);
});
