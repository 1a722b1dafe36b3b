// `--engine spark`, on a standalone cluster of two executors on loopback.
import { schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { column, newCatalog } from '../support/warehouse.js';
import { SPARK_ENV, SPARK_JARS } from './support/spark.js';

const LEAN_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
const env = { ...SPARK_ENV, SPARK_SCALA_VERSION: '2.13', SPARK_SUBMIT_OPTS: LEAN_JVM };
const conf = (settings) =>
  Object.entries(settings).flatMap(([key, value]) => ['--spark-conf', `spark.${key}=${value}`]);
const SPARK = ['--engine', 'spark', ...conf({ 'ui.enabled': false, 'driver.host': '127.0.0.1' })];
const CLUSTER = [
  ...[...SPARK, '--master', 'local-cluster[2,1,1024]', '--jars', SPARK_JARS.join(), '--verbose'],
  ...conf({
    'executor.extraJavaOptions': LEAN_JVM,
    'scheduler.minRegisteredResourcesRatio': 1,
    'cores.max': 2,
    'sql.shuffle.partitions': 2,
  }),
];

async function newOrders() {
  const { catalog, warehouse } = await newCatalog();
  const table = await catalog.createTable("db.it's `odd`", {
    schema: schema({ id: t.long(), store: t.string(), at: t.timestamptz() }),
    partitionBy: ['store'],
  });
  const at = '2026-08-03T11:37:00.123456Z';
  const snapshots = [];
  for (const id of [9007199254740993n, 1n]) {
    snapshots.push(await table.append(['a', "b'\\$", 'c'].map((store) => ({ id, store, at }))));
  }
  return { table, snapshots, cli: cliFor(warehouse, { env }) };
}

test('sql brings back exact rows, and progress', async () => {
  const { cli, snapshots } = await newOrders();
  const sql = `
    SELECT max(id) AS id, count(*) AS id, max(at) AS at, :word AS word, '\${env:HOME}' AS text, 1.50 AS price,
      DATE'0001-01-02' AS day, TIMESTAMP_NTZ'2026-01-01 00:00:00' AS local, X'00ff' AS bytes, NULL AS nothing,
      array(double('NaN'), double('-inf'), 0.1D) AS list, map(1L, named_struct('a', true)) AS pairs
    FROM \`it's \`\`odd\`\`\` VERSION AS OF ${snapshots[0].snapshotId} GROUP BY id;`;
  const flags = ['--namespace', 'db', '--param', "word=' OR é --", '--output', 'jsonl'];
  const { status, stdout, stderr } = await cli.run('sql', sql, ...flags, ...CLUSTER);
  expect(status, stderr).toBe(0);
  expect(stdout).toBe(
    `{"id":9007199254740993,"id_1":3,"at":"2026-08-03T11:37:00.123456+00:00","word":"' OR é --","text":"\${env:HOME}",` +
      '"price":"1.50","day":"0001-01-02","local":"2026-01-01T00:00:00.000000","bytes":"00ff","nothing":null,' +
      '"list":["NaN","-Infinity",0.1],"pairs":{"keys":[1],"values":[{"a":true}]}}\n',
  );
  expect(stderr).toMatch(/Spark: \d+ of \d+ tasks?, 2 executors/);
});

test('compact rewrites the chosen files in order, and changes no row', async () => {
  const { cli, table } = await newOrders();
  const before = await column(table, 'id');
  const filter = "store in ('a', 'b''\\$') and at > '2026-01-01T00:00:00Z'";
  const flags = ['--filter', filter, '--sort-by', 'id desc', '--output', 'json'];
  const { status, stdout, stderr } = await cli.run('compact', "db.it's `odd`", ...flags, ...CLUSTER);
  expect(status, stderr).toBe(0);
  expect(stderr).toContain('2 executors');
  await table.refresh();
  const { snapshotId, summary } = table.currentSnapshot();
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({
    filesRewritten: 4,
    filesWritten: 2,
    bytesWritten: Number(summary['added-files-size']),
  });
  expect(stdout).toContain(`${snapshotId}`);
  expect(summary).toMatchObject({ operation: 'replace', 'total-data-files': '4' });
  expect(await column(table, 'id')).toEqual(before);
  expect(await table.scan({ rowFilter: { store: 'a' } }).toArray()).toMatchObject([
    { id: 9007199254740993n },
    { id: 1n },
  ]);
});

test("Spark's error comes back without its stack", async () => {
  const { cli } = await newOrders();
  const local = [...SPARK, '--master', 'local', '--jars', SPARK_JARS.join()];
  const { status, stdout, stderr } = await cli.run('sql', 'SELECT * FROM db.missing', ...local);
  expect([status, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/^error: Spark failed: \[TABLE_OR_VIEW_NOT_FOUND\]/);
  expect(stderr).not.toMatch(/\sat org\./);
});

test('a missing jar or Java is named', async () => {
  const { warehouse } = await newCatalog();
  const run = (more) =>
    cliFor(warehouse, { env: { ...env, ...more } }).run('sql', 'SELECT 1', ...SPARK, '--master', 'local');
  expect((await run()).stderr).toContain('lacks the jar org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:');
  expect((await run({ JAVA_HOME: warehouse })).stderr).toContain('Install Java 17');
});
