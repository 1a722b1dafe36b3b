import { syncFiles } from '../../support/floors.js';
import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { expectTable } from '../../support/referee.js';
import { buildOwnTable, loadTable, readArrow } from '../../support/tables.js';

export default {
  title: 'Upsert 10k rows into 2M',
  target: 10,
  repeats: 3,
  async prepare({ size }) {
    const [count, changes] = [size(2_000_000), size(10_000)];
    return {
      ...(await pyicebergTable(await arrowFile('orders', count))),
      changes: await arrowFile('corrections', count, changes),
      expected: await arrowFile('after_corrections', count, changes),
    };
  },
  sides: {
    icecore: {
      build: buildOwnTable,
      async repeat({ input, folder, time }) {
        const [table, changes] = [await loadTable(folder), await readArrow(input.changes)];
        await time(() => table.upsert(changes, { key: 'order_id' }));
        return table.metadataLocation;
      },
    },
    pyiceberg: `
      build = build_own_table
      def repeat(input, folder, time, **_):
          table, changes = load_table(folder), read_arrow(input["changes"])
          time(lambda: table.upsert(changes, join_cols=["order_id"]))
          return table.metadata_location`,
    floor: syncFiles(),
  },
  check: (metadata, input) => expectTable(metadata, input.expected),
};
