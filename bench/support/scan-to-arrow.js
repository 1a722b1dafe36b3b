import { decompressPages } from './floors.js';
import { expectArrow } from './referee.js';
import { registered, saveArrow } from './tables.js';

/** The sides and the check of a whole scan to Arrow, for a `prepare` that gives a generated table. */
export const scanToArrow = {
  sides: {
    icecore: {
      async repeat({ input, folder, time }) {
        const table = await registered(folder, input.metadata);
        return saveArrow(folder, await time(() => table.scan().toArrow()));
      },
    },
    pyiceberg: `
      def repeat(input, folder, time, **_):
          table = registered(folder, input["metadata"])
          return save_arrow(folder, time(lambda: table.scan().to_arrow()))`,
    polars: `
      import polars
      def repeat(input, folder, time, **_):
          table = registered(folder, input["metadata"])
          return save_arrow(folder, time(lambda: polars.scan_iceberg(table).collect()).to_arrow())`,
    duckdb: `
      def repeat(input, folder, time, **_):
          scan = duckdb_scanner(input["metadata"])
          return save_arrow(folder, time(scan))`,
    floor: decompressPages,
  },
  check: (rows, input) => expectArrow(rows, input.source),
};
