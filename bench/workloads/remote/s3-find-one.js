import { expectArrow } from '../../support/referee.js';
import { loadRemoteTable, newRemoteTable, requestCount, startSlowS3 } from '../../support/slow-s3.js';
import { readArrow, saveOrders } from '../../support/tables.js';
import findOne from '../core/find-one.js';

export default {
  title: 'Load 2M rows on S3 and find one `order_id`, with 20 ms added to each request',
  target: 1,
  prepare: async (context) => ({ ...(await findOne.prepare(context)), ...(await startSlowS3(context.defer)) }),
  sides: {
    icecore: {
      async build(context) {
        const data = await readArrow(context.input.source);
        await (await newRemoteTable(context, data.schema)).append(data);
      },
      async repeat(context) {
        const rowFilter = `order_id == '${context.input.id}'`;
        const find = async () => (await loadRemoteTable(context)).scan({ rowFilter }).toArray();
        return saveOrders(context.folder, await context.time(find));
      },
    },
    pyiceberg: `
      def build(input, folder):
          data = read_arrow(input["source"])
          new_remote_table(input, folder, data.schema).append(data)
      def repeat(input, folder, time, **_):
          rows = time(lambda: load_remote_table(input, folder).scan(f"order_id == '{input['id']}'").to_arrow().to_pylist())
          return save_arrow(folder, pa.Table.from_pylist(rows))`,
  },
  check: (rows, input) => expectArrow(rows, input.expected).then(requestCount),
};
