import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { loadTable, newTableAndRows } from '../../support/tables.js';

const TIMED = 20;

/** Twenty commits in a row, so that one slow sync does not decide. */
const after = (key) => ({
  async build({ input, folder }) {
    const { table, rows } = await newTableAndRows({ input, folder });
    for (let commit = 0; commit < input[key]; commit++) await table.append(rows);
  },
  async repeat({ input, folder, time, note }) {
    const metadata = join(folder, 'bench/orders/metadata');
    const bytes = readdirSync(metadata).reduce((sum, name) => sum + statSync(join(metadata, name)).size, 0);
    note(`${(bytes / 1e6).toFixed(1)} MB of metadata after ${input[key]} commits`);
    const table = await loadTable(folder);
    const rows = await table.scan({ limit: 40 }).toArray();
    await table.append(rows);
    await time(async () => {
      for (let commit = 0; commit < TIMED; commit++) await table.append(rows);
    });
    return table.snapshots().length - input[key];
  },
});

export default {
  title: '20 commits after 1,000, against 20 after 10',
  baseline: 'early',
  atMost: 5,
  memory: false,
  prepare: async ({ size }) => ({
    ...(await pyicebergTable(await arrowFile('orders', 40))),
    many: size(1000),
    few: 10,
  }),
  sides: { icecore: after('many'), early: after('few') },
  check: (commits) => assert.equal(commits, TIMED + 1),
};
