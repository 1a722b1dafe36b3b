import { expectArrow } from '../../support/referee.js';
import { loadRemoteTable, newRemoteTable, requestCount, startSlowS3 } from '../../support/slow-s3.js';
import { appendInCommits, registered, saveArrow } from '../../support/tables.js';
import commits from '../core/commits.js';

export default {
  title: 'Load and scan 200 files on S3, with 20 ms added to each request',
  target: 1,
  repeats: 3,
  prepare: async (context) => ({ ...(await commits.prepare(context)), ...(await startSlowS3(context.defer)) }),
  sides: {
    icecore: {
      async build(context) {
        const source = await registered(context.folder, context.input.metadata);
        const table = await newRemoteTable(context, source.schema());
        await appendInCommits(table, await source.scan().toArray(), context.input.rowsEach);
      },
      async repeat(context) {
        const scan = async () => (await loadRemoteTable(context)).scan().toArrow();
        return saveArrow(context.folder, await context.time(scan));
      },
    },
    pyiceberg: `
      def build(input, folder):
          data = read_arrow(input["source"])
          append_in_commits(new_remote_table(input, folder, data.schema), data.to_pylist(), data.schema, input["rowsEach"])
      def repeat(input, folder, time, **_):
          return save_arrow(folder, time(lambda: load_remote_table(input, folder).scan().to_arrow()))`,
  },
  check: (rows, input) => expectArrow(rows, input.source).then(requestCount),
};
