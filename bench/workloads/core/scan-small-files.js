import { expectArrow } from '../../support/referee.js';
import { appendInCommits, loadTable, newTableAndRows, saveArrow } from '../../support/tables.js';
import commits from './commits.js';

export default {
  title: 'Load and scan 200 small files, cold',
  target: 5,
  prepare: commits.prepare,
  sides: {
    icecore: {
      async build({ input, folder }) {
        const { table, rows } = await newTableAndRows({ input, folder });
        await appendInCommits(table, rows, input.rowsEach);
      },
      async repeat({ folder, time }) {
        return saveArrow(folder, await time(async () => (await loadTable(folder)).scan().toArrow()));
      },
    },
    pyiceberg: `
      build = build_in_commits
      def repeat(folder, time, **_):
          return save_arrow(folder, time(lambda: load_table(folder).scan().to_arrow()))`,
    polars: `
      import polars
      build = build_in_commits
      def repeat(folder, time, **_):
          return save_arrow(folder, time(lambda: polars.scan_iceberg(load_table(folder)).collect()).to_arrow())`,
    // DuckDB cannot open a SQL catalog, so it is handed the metadata file.
    duckdb: `
      build = build_in_commits
      def repeat(folder, time, **_):
          return save_arrow(folder, time(duckdb_scanner(load_table(folder).metadata_location)))`,
  },
  check: (rows, input) => expectArrow(rows, input.source),
};
