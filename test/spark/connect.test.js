import { realpathSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { engineSettings, withoutSecrets } from '../../src/apps/spark/engine-settings.js';
import { javaCatalog } from '../../src/apps/spark/java-catalog.js';
import { icecore } from '../support/cli.js';
import { temporaryFolder } from '../support/warehouse.js';

const STORE = {
  warehouse: 's3://lake/w',
  's3.endpoint': 'http://127.0.0.1:9000',
  's3.access-key-id': 'hunter1',
  's3.secret-access-key': 'hunter2',
};
const REST = {
  name: 'lake',
  kind: 'rest',
  properties: { type: 'rest', uri: 'https://lake.example', credential: 'me:hunter3', ...STORE },
};
const POSTGRESQL = {
  name: 'lake',
  kind: 'postgresql',
  properties: {
    type: 'sql',
    uri: 'postgresql+psycopg2://me:hunter%404@db.example:5433/lake?sslmode=require',
    ...STORE,
  },
};

test('relative paths come out absolute', async () => {
  const cwd = realpathSync(temporaryFolder());
  const { stdout } = await icecore(['connect', 'pyiceberg', '--uri', 'sqlite:///c.db', '--warehouse', 'w'], { cwd });
  expect(parse(stdout)).toEqual({
    catalog: { default: { type: 'sql', uri: `sqlite:///${cwd}/c.db`, warehouse: `file://${cwd}/w` } },
  });
});

test('DuckDB goes through the server, whose token is shown only when asked for', async () => {
  const options = { cwd: temporaryFolder(), env: { ICECORE_SERVER_TOKEN: "it's" } };
  const hidden = await icecore(['connect', 'duckdb'], options);
  expect(hidden.stdout).toContain("(TYPE iceberg, ENDPOINT 'http://127.0.0.1:8181', TOKEN 'FILL_IN');");
  expect(hidden.stderr).toMatch(/icecore serve.*--show-secrets/s);
  expect((await icecore(['connect', 'duckdb', '--show-secrets'], options)).stdout).toContain("TOKEN 'it''s'");
});

test.each([
  ...['spark', 'duckdb', 'trino', 'pyiceberg'].map((engine) => [engine, REST]),
  ...['spark', 'pyiceberg'].map((engine) => [engine, POSTGRESQL]),
])('the settings of %s can be had with or without secrets (case %#)', (engine, connection) => {
  expect(engineSettings(engine, connection).match(/hunter/g)).toHaveLength(3);
  expect(engineSettings(engine, withoutSecrets(connection))).not.toContain('hunter');
});

test("a PostgreSQL catalog on S3 gets Java's keys and classes", () => {
  expect(javaCatalog(POSTGRESQL)).toMatchObject({
    properties: {
      type: 'jdbc',
      uri: 'jdbc:postgresql://db.example:5433/lake',
      'jdbc.user': 'me',
      'jdbc.password': 'hunter@4',
      'jdbc.sslmode': 'require',
      's3.path-style-access': 'true',
    },
    classes: ['software.amazon.awssdk.services.s3.S3Client', 'org.postgresql.Driver'],
  });
});

test('a value cannot add a line to a properties file', () => {
  const settings = engineSettings('trino', { ...REST, properties: { ...REST.properties, warehouse: 'a\nb=\\é' } });
  expect(settings).toContain('warehouse=a\\u000ab=\\u005c\\u00e9\n');
});
