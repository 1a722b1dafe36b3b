import { setTimeout as sleep } from 'node:timers/promises';
import { appendCopies, growth, newTableAndBatches, timeWithStalls } from '../../support/streams.js';
import { loadTable } from '../../support/tables.js';

export default growth('Streamed scan with a slow consumer', (copies) => ({
  async build(context) {
    const { table, batches } = await newTableAndBatches(context);
    await appendCopies(table, batches, copies);
  },
  async repeat(context) {
    const table = await loadTable(context.folder);
    let rows = 0;
    await timeWithStalls(context, async () => {
      for await (const batch of table.scan().batches()) {
        rows += batch.numRows;
        await sleep(batch.numRows / 10_000);
      }
    });
    return [copies, rows];
  },
}));
