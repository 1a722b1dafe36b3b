import assert from 'node:assert/strict';
import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { referee } from '../../support/referee.js';
import { openCatalog } from '../../support/tables.js';

const query = (from) =>
  `SELECT store_id, product_id, sum(quantity) AS units, sum(revenue) AS revenue FROM ${from} GROUP BY ALL`;
const evidence = (rows) =>
  Object.fromEntries(rows.map((row) => [`${row.store_id} ${row.product_id}`, [Number(row.units), row.revenue]]));
let database;

export default {
  title: 'SQL: a grouped sum over 20M rows, against DuckDB on the bare files',
  baseline: 'bare',
  atMost: 1.3,
  async prepare({ size }) {
    const table = await pyicebergTable(await arrowFile('orders', size(20_000_000)));
    const code = `
      import side
      sums = side.read_arrow(source).group_by(["store_id", "product_id"]).aggregate([("quantity", "sum"), ("revenue", "sum")])
      {f"{r['store_id']} {r['product_id']}": [r["quantity_sum"], r["revenue_sum"]] for r in sums.to_pylist()}`;
    return { ...table, sums: await referee.run(code, { source: table.source }) };
  },
  sides: {
    icecore: {
      async repeat({ input, folder, time }) {
        const { sql } = await import('icecore/sql');
        const catalog = await openCatalog(folder);
        await catalog.createNamespace('bench');
        await catalog.registerTable('bench.input', input.metadata);
        return evidence(await time(async () => (await sql(query('bench.input'), { catalog })).toArray()));
      },
    },
    bare: {
      async repeat({ input, time }) {
        const { DuckDBInstance } = await import('@duckdb/node-api');
        const offline = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
        database ??= await DuckDBInstance.create(':memory:', { ...offline, enable_external_file_cache: 'false' });
        const connection = await database.connect();
        const files = input.files.map((file) => `'${file.replace(/^file:\/\//, '').replaceAll("'", "''")}'`);
        const result = await time(() => connection.runAndReadAll(query(`read_parquet([${files}])`)));
        connection.closeSync();
        return evidence(result.getRowObjects());
      },
    },
  },
  check(found, { sums }) {
    assert.deepEqual(Object.keys(found).sort(), Object.keys(sums).sort());
    for (const [group, [units, revenue]] of Object.entries(sums)) {
      assert.equal(found[group][0], Number(units));
      // The order of a floating-point sum is each engine's own.
      assert.ok(Math.abs(found[group][1] - revenue) <= revenue * 1e-9, `the revenue of ${group}`);
    }
  },
};
