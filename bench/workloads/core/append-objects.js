import { syncFiles } from '../../support/floors.js';
import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { expectTable } from '../../support/referee.js';
import { newTableAndRows } from '../../support/tables.js';

export default {
  title: 'Append 500k row objects',
  target: 1.5,
  prepare: async ({ size }) => pyicebergTable(await arrowFile('orders', size(500_000))),
  sides: {
    icecore: {
      async repeat({ input, folder, time }) {
        const { table, rows } = await newTableAndRows({ input, folder });
        await time(() => table.append(rows));
        return table.metadataLocation;
      },
    },
    pyiceberg: `
      def repeat(input, folder, time, **_):
          data = read_arrow(input["source"])
          table, rows = new_table(folder, data.schema), data.to_pylist()
          time(lambda: table.append(pa.Table.from_pylist(rows, data.schema)))
          return table.metadata_location`,
    polars: `
      import polars
      def repeat(input, folder, time, **_):
          frame, table = new_polars_table(input, folder)
          rows = frame.to_dicts()
          time(lambda: polars.from_dicts(rows, frame.schema).write_iceberg(table, mode="append"))
          return table.refresh().metadata_location`,
    floor: syncFiles(),
  },
  check: (metadata, input) => expectTable(metadata, input.source),
};
