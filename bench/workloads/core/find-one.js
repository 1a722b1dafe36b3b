import { unpackOneRow } from '../../support/floors.js';
import { arrowFile } from '../../support/inputs.js';
import { expectArrow } from '../../support/referee.js';
import { buildOwnTable, loadTable, saveOrders } from '../../support/tables.js';

export default {
  title: 'Find one `order_id` in 2M rows, in a table just opened',
  target: 15,
  repeats: 15,
  async prepare({ size }) {
    const [count, index] = [size(2_000_000), size(1_234_567)];
    const id = `ORD-${String(index).padStart(9, '0')}`;
    return {
      id,
      index,
      source: await arrowFile('orders', count),
      expected: await arrowFile('one_order', count, index),
    };
  },
  sides: {
    icecore: {
      build: buildOwnTable,
      async repeat({ input, folder, time }) {
        const table = await loadTable(folder);
        return saveOrders(folder, await time(() => table.scan({ rowFilter: `order_id == '${input.id}'` }).toArray()));
      },
    },
    pyiceberg: `
      build = build_own_table
      def repeat(input, folder, time, **_):
          table = load_table(folder)
          rows = time(lambda: table.scan(f"order_id == '{input['id']}'").to_arrow().to_pylist())
          return save_arrow(folder, pa.Table.from_pylist(rows))`,
    polars: `
      import polars
      build = build_own_table
      def repeat(input, folder, time, **_):
          table = load_table(folder)
          rows = time(lambda: polars.scan_iceberg(table).filter(order_id=input["id"]).collect().to_dicts())
          return save_arrow(folder, pa.Table.from_pylist(rows))`,
    duckdb: `
      build = build_own_table
      def repeat(input, folder, time, **_):
          scan = duckdb_scanner(load_table(folder).metadata_location, f"order_id = '{input['id']}'")
          return save_arrow(folder, time(scan))`,
    floor: unpackOneRow,
  },
  check: (rows, input) => expectArrow(rows, input.expected),
};
