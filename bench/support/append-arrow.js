import { syncFiles } from './floors.js';
import { arrowFile, pyicebergTable } from './inputs.js';
import { expectTable } from './referee.js';
import { newTable, readArrow } from './tables.js';

const orders = (size) => arrowFile('orders', size(2_000_000));

/** One append of 2M rows from Arrow, to a table partitioned by the columns `partitionBy`. */
export function appendArrow({ partitionBy, partitions, rows = orders }) {
  return {
    async prepare({ size }) {
      return { ...(await pyicebergTable(await rows(size))), partitionBy };
    },
    sides: {
      icecore: {
        async repeat({ input, folder, time }) {
          const data = await readArrow(input.source);
          const table = await newTable(folder, data.schema, { partitionBy });
          await time(() => table.append(data));
          return table.metadataLocation;
        },
      },
      pyiceberg: `
        def repeat(input, folder, time, **_):
            data = read_arrow(input["source"])
            table = new_table(folder, data.schema, input["partitionBy"])
            time(lambda: table.append(data))
            return table.metadata_location`,
      polars: `
        def repeat(input, folder, time, **_):
            frame, table = new_polars_table(input, folder)
            time(lambda: frame.write_iceberg(table, mode="append"))
            return table.refresh().metadata_location`,
      floor: syncFiles({ dataFilesPerCommit: partitions }),
    },
    check: (metadata, input) => expectTable(metadata, input.source, { partitions }),
  };
}
