import { makeOrders } from '../../support/floors.js';
import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { expectArrow } from '../../support/referee.js';
import { registered, saveOrders } from '../../support/tables.js';

export default {
  title: 'Scan 500k rows to objects',
  target: 8,
  // The time depends on when the garbage collector happens to run.
  repeats: 15,
  async prepare({ size }) {
    const rows = size(500_000);
    return { ...(await pyicebergTable(await arrowFile('orders', rows))), rows };
  },
  sides: {
    icecore: {
      async repeat({ input, folder, time }) {
        const table = await registered(folder, input.metadata);
        return saveOrders(folder, await time(() => table.scan().toArray()));
      },
    },
    pyiceberg: `
      def repeat(input, folder, time, **_):
          table = registered(folder, input["metadata"])
          rows = time(lambda: table.scan().to_arrow().to_pylist())
          return save_arrow(folder, pa.Table.from_pylist(rows))`,
    polars: `
      import polars
      def repeat(input, folder, time, **_):
          table = registered(folder, input["metadata"])
          rows = time(lambda: polars.scan_iceberg(table).collect().to_dicts())
          return save_arrow(folder, pa.Table.from_pylist(rows))`,
    duckdb: `
      def repeat(input, folder, time, **_):
          scan = duckdb_scanner(input["metadata"])
          return save_arrow(folder, pa.Table.from_pylist(time(lambda: scan().to_pylist())))`,
    floor: makeOrders,
  },
  check: (rows, input) => expectArrow(rows, input.source),
};
