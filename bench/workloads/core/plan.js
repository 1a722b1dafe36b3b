import assert from 'node:assert/strict';
import { inflateManifests } from '../../support/floors.js';
import { manyFilesTable } from '../../support/inputs.js';
import { registered } from '../../support/tables.js';

export default {
  title: 'Plan a filter over 100,000 files in 100 manifests',
  target: 10,
  repeats: 3,
  prepare: ({ size }) => manyFilesTable(size(100), 1000),
  sides: {
    icecore: {
      async repeat({ input, folder, time }) {
        const table = await registered(folder, input.metadata);
        const tasks = await time(() => table.scan({ rowFilter: input.filter }).planFiles());
        return tasks.map((task) => task.file.filePath);
      },
    },
    pyiceberg: `
      def repeat(input, folder, time, **_):
          table = registered(folder, input["metadata"])
          tasks = time(lambda: list(table.scan(input["filter"]).plan_files()))
          return [task.file.file_path for task in tasks]`,
    floor: inflateManifests,
  },
  check: (paths, input) =>
    assert.deepEqual(paths.map((path) => path.split('/').at(-1)).sort(), input.matches.toSorted()),
};
