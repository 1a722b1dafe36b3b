import { buildOwnTable, loadTable, saveOrders } from '../../support/tables.js';
import findOne from './find-one.js';

/** `find` is a Python expression for the rows of `table` with the order `id`. */
const inPython = (find) => `
      build = build_own_table
      def repeat(input, folder, time, **_):
          table = load_table(folder)
          find = lambda id: ${find}
          find(input["earlierId"])
          return save_arrow(folder, pa.Table.from_pylist(time(lambda: find(input["id"]))))`;

export default {
  title: 'Find one `order_id` in 2M rows, in a table searched before',
  target: 15,
  repeats: 15,
  // The earlier order lies in another row group.
  prepare: async (context) => ({ ...(await findOne.prepare(context)), earlierId: 'ORD-000000001' }),
  sides: {
    icecore: {
      build: buildOwnTable,
      async repeat({ input, folder, time }) {
        const table = await loadTable(folder);
        const find = (id) => table.scan({ rowFilter: `order_id == '${id}'` }).toArray();
        await find(input.earlierId);
        return saveOrders(folder, await time(() => find(input.id)));
      },
    },
    pyiceberg: inPython(`table.scan(f"order_id == '{id}'").to_arrow().to_pylist()`),
    polars: `
      import polars${inPython('polars.scan_iceberg(table).filter(order_id=id).collect().to_dicts()')}`,
  },
  check: findOne.check,
};
