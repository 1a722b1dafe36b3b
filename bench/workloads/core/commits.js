import assert from 'node:assert/strict';
import { commitReadyFiles } from '../../support/floors.js';
import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { expectTable } from '../../support/referee.js';
import { appendInCommits, newTableAndRows } from '../../support/tables.js';

const ROWS_EACH = 40;

export default {
  title: '200 commits of 40 rows',
  target: 30,
  repeats: 3,
  // For each new file, ext4 without a journal steps over all that were deleted in the last minute.
  keepsFolders: true,
  async prepare({ size }) {
    const commits = size(200);
    return { ...(await pyicebergTable(await arrowFile('orders', commits * ROWS_EACH))), commits, rowsEach: ROWS_EACH };
  },
  sides: {
    icecore: {
      async repeat({ input, folder, time }) {
        const { table, rows } = await newTableAndRows({ input, folder });
        await time(() => appendInCommits(table, rows, input.rowsEach));
        return [table.metadataLocation, table.snapshots().length];
      },
    },
    pyiceberg: `
      def repeat(input, folder, time, **_):
          data = read_arrow(input["source"])
          table, rows = new_table(folder, data.schema), data.to_pylist()
          time(lambda: append_in_commits(table, rows, data.schema, input["rowsEach"]))
          return [table.metadata_location, len(table.snapshots())]`,
    polars: `
      import polars
      def repeat(input, folder, time, **_):
          frame, table = new_polars_table(input, folder)
          parts = [part.to_dicts() for part in frame.iter_slices(input["rowsEach"])]
          time(lambda: [polars.from_dicts(rows, frame.schema).write_iceberg(table, mode="append") for rows in parts])
          return [table.refresh().metadata_location, len(table.snapshots())]`,
    floor: commitReadyFiles,
  },
  check([metadata, snapshots], input) {
    assert.equal(snapshots, input.commits);
    return expectTable(metadata, input.source);
  },
};
