import assert from 'node:assert/strict';
import { loadTable, newTable } from '../../support/tables.js';

/** Every row is rewritten, and one in a thousand changes. */
const rewriting = (share) => ({
  async build({ input, folder }) {
    const { schema, t } = await import('icecore');
    const table = await newTable(folder, schema({ id: t.int(), name: t.string(), price: t.double() }));
    function* rows(rise) {
      for (let id = 0; id < input.rows * share; id++) yield { id, name: `item ${id}`, price: id % 1000 || rise };
    }
    await table.append(rows(0));
    await table.overwrite(rows(0.5));
  },
  async repeat({ folder, time }) {
    const table = await loadTable(folder);
    const [{ parentSnapshotId: from }] = await table.log();
    return (await time(() => table.diff({ from, key: 'id' }).toArray())).length / share;
  },
});

export default {
  title: 'Diff a rewrite of 5M rows, against a tenth of them',
  baseline: 'tenth',
  atMost: 11,
  maxMegabytes: 512,
  repeats: 3,
  prepare: ({ size }) => ({ rows: size(5_000_000) }),
  sides: { icecore: rewriting(1), tenth: rewriting(0.1) },
  check: (changes, input) => assert.equal(changes, input.rows / 500),
};
