import { expectArrow } from '../../support/referee.js';
import { appendInCommits, loadTable, newTableAndRows, saveArrow } from '../../support/tables.js';
import commits from './commits.js';

export default {
  title: 'Load and scan the 200 files of those commits, cold',
  firstStep: 2,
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
      def build(input, folder):
          data = read_arrow(input["source"])
          append_in_commits(new_table(folder, data.schema), data.to_pylist(), data.schema, input["rowsEach"])
      def repeat(folder, time, **_):
          return save_arrow(folder, time(lambda: load_table(folder).scan().to_arrow()))`,
  },
  check: (rows, input) => expectArrow(rows, input.source),
};
