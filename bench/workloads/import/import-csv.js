import { arrowFile, generated } from '../../support/inputs.js';
import { expectTable, referee } from '../../support/referee.js';
import { openCatalog } from '../../support/tables.js';

const WRITE_CSV = `
  import os, side, pyarrow.csv
  path = f"{folder}/orders.csv"
  pyarrow.csv.write_csv(side.read_arrow(source), path, pyarrow.csv.WriteOptions(quoting_style="none"))
  {"source": source, "csv": path, "bytes": os.path.getsize(path)}`;

export default {
  title: 'Import a 1 GB CSV file into a new table',
  maxMegabytes: 512,
  repeats: 3,
  async prepare({ size }) {
    const source = await arrowFile('orders', size(16_000_000));
    return generated('orders-csv', [source, WRITE_CSV], (folder) => referee.run(WRITE_CSV, { folder, source }));
  },
  sides: {
    icecore: {
      async repeat({ input, folder, time, note }) {
        const [{ importFiles }, catalog] = [await import('icecore/ingest'), await openCatalog(folder)];
        await time(() => importFiles(catalog, 'bench.orders', input.csv));
        note(`${Math.round(input.bytes / 1e6)} MB of CSV`);
        return (await catalog.loadTable('bench.orders')).metadataLocation;
      },
    },
    pyiceberg: `
      def repeat(input, folder, time, **_):
          from pyarrow import csv
          def load():
              options = csv.ConvertOptions(column_types={"order_ts": pa.timestamp("us")})
              data = csv.read_csv(input["csv"], convert_options=options)
              table = new_table(folder, data.schema)
              table.append(data)
              return table.metadata_location
          return time(load)`,
  },
  check: (metadata, input) => expectTable(metadata, input.source),
};
