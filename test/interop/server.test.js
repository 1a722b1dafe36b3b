// PyIceberg and Spark as clients of `icecore serve`, set up by what `icecore connect` prints.
import { readFileSync } from 'node:fs';
import { schema, t } from 'icecore';
import { expect, onTestFinished, test } from 'vitest';
import { serveWithToken } from '../support/serve.js';
import { column, filesIn, newCatalog } from '../support/warehouse.js';
import { python } from './support/python.js';
import { spark } from './support/spark.js';

async function served() {
  const { catalog, warehouse } = await newCatalog();
  const server = await serveWithToken(warehouse);
  onTestFinished(async () => expect((await server.stop()).stderr).toBe(''));
  return { catalog, warehouse, url: server.url, connect: server.connect };
}

async function attachSpark(settings) {
  const properties = [...settings.matchAll(/^spark\.sql\.catalog\.test\.([^=]+)=(.*)$/gm)].map((match) =>
    match.slice(1),
  );
  const variables = { properties: { ...Object.fromEntries(properties), 'cache-enabled': 'false' } };
  await spark.run('spark_session.attach(spark, "test", properties)', variables);
}

const OPEN_PYICEBERG = `
import strictyaml
catalog = load_catalog("test", **strictyaml.load(settings).data["catalog"]["test"])
catalog.list_namespaces()`;

test('PyIceberg creates, evolves, writes and time-travels', async () => {
  const { catalog, url, connect } = await served();
  expect(await python.run(OPEN_PYICEBERG, { settings: await connect('pyiceberg') })).toEqual([['db']]);
  await python.run(OPEN_PYICEBERG, { settings: await connect('pyiceberg', '--server', url) });
  const seen = await python.run(`
    from pyiceberg.transforms import BucketTransform, IdentityTransform
    from pyiceberg.types import DoubleType
    catalog.create_namespace(("shop", "north"))
    first = pa.table({"id": [1, 2], "name": ["a", "b"]})
    with catalog.create_table_transaction("shop.north.draft", first.schema) as staged:
        staged.append(first)
    table = catalog.rename_table("shop.north.draft", "shop.north.my items")
    then = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(then, "first").commit()
    with table.update_schema() as update:
        update.add_column("cost", DoubleType()).rename_column("name", "title")
    with table.update_spec() as update:
        update.add_field("title", IdentityTransform())
    table.append(pa.table({"id": [3], "title": ["c"], "cost": [0.6]}))
    table.delete("id = 1")
    table = catalog.load_table("shop.north.my items")
    [table.scan(snapshot_id=then).to_arrow().to_pylist(), sorted(table.scan().to_arrow()["id"].to_pylist())]`);
  expect(seen).toEqual([
    [
      { id: 1, name: 'a' },
      { id: 2, name: 'b' },
    ],
    [2, 3],
  ]);

  const table = await catalog.loadTable('shop.north.my items');
  expect([await column(table, 'title'), await column(table, 'name', { ref: 'first' })]).toEqual([
    ['b', 'c'],
    ['a', 'b'],
  ]);
  expect((await table.verify({ deep: true })).problems).toEqual([]);
});

test('Spark creates, evolves, writes and time-travels', async () => {
  const { catalog, warehouse, url, connect } = await served();
  await attachSpark(await connect('spark', '--server', url));
  for (const statement of [
    "CREATE TABLE test.db.t USING iceberg AS SELECT * FROM VALUES (1, 'a'), (2, 'b') AS v(id, name)",
    'ALTER TABLE test.db.t CREATE TAG first',
    'ALTER TABLE test.db.t ADD COLUMN cost double',
    'ALTER TABLE test.db.t RENAME COLUMN name TO title',
    'ALTER TABLE test.db.t ADD PARTITION FIELD bucket(2, id)',
    "INSERT INTO test.db.t VALUES (3, 'c', 0.6)",
    'DELETE FROM test.db.t WHERE id = 1',
    'CREATE VIEW test.db.v AS SELECT title FROM test.db.t WHERE cost > 0',
  ]) {
    await spark.run('spark.sql(statement).count()', { statement });
  }
  expect(await spark.sql('SELECT * FROM test.db.v')).toEqual([{ title: 'c' }]);
  expect(await spark.sql("SELECT max(name) AS name FROM test.db.t VERSION AS OF 'first'")).toEqual([{ name: 'b' }]);
  const table = await catalog.loadTable('db.t');
  expect([await column(table, 'title'), await column(table, 'id', { ref: 'first' })]).toEqual([
    ['b', 'c'],
    [1, 2],
  ]);
  expect((await table.verify({ deep: true })).problems).toEqual([]);
  await spark.run('spark.sql("DROP TABLE test.db.t PURGE").count()');
  expect(filesIn(warehouse).filter((file) => file.endsWith('.parquet'))).toEqual([]);
});

test("Spark's VERSION AS OF gives the margin at the earlier cost, through the server and without it", async () => {
  const { catalog, url, connect } = await served();
  const lines = readFileSync(new URL('../../assets/orders.csv', import.meta.url), 'utf8')
    .trim()
    .split('\n');
  const orders = await catalog.createTable('db.orders', {
    schema: schema({ product_id: t.string(), quantity: t.int(), unit_price: t.double() }),
  });
  const cells = lines.slice(1).map((line) => line.split(','));
  await orders.append(
    cells.map(([, , product_id, quantity, price]) => ({ product_id, quantity: +quantity, unit_price: +price })),
  );
  const products = await catalog.createTable('db.products', {
    schema: schema({ product_id: t.string(), unit_cost: t.double() }),
  });
  const then = await products.append([{ product_id: 'P002', unit_cost: 0.6 }]);
  await products.overwrite([{ product_id: 'P002', unit_cost: 0.68 }]);

  const margin = (version) =>
    spark.sql(`SELECT round(sum(quantity * (unit_price - unit_cost)), 2) AS margin
      FROM test.db.orders JOIN test.db.products ${version} USING (product_id)`);
  for (const flags of [['--server', url], []]) {
    await attachSpark(await connect('spark', ...flags));
    expect(await margin(`VERSION AS OF ${then.snapshotId}`)).toEqual([{ margin: 10.8 }]);
    expect(await margin('')).toEqual([{ margin: 9.36 }]);
  }
});
