import assert from 'node:assert/strict';
import { watchReads } from '../../../test/support/watch-reads.js';
import { appendInCommits, loadTable, newTable } from '../../support/tables.js';

const FILES = 200;

export default {
  title: 'Diff one small commit on a table of 200 files',
  prepare: ({ size }) => ({ rowsEach: size(5000) }),
  sides: {
    icecore: {
      async build({ input, folder }) {
        const { schema, t } = await import('icecore');
        const table = await newTable(folder, schema({ id: t.int(), price: t.double() }));
        const rows = Array.from({ length: FILES * input.rowsEach }, (_, id) => ({ id, price: id % 100 }));
        await appendInCommits(table, rows, input.rowsEach);
        await table.update({ id: 77 * input.rowsEach }, { price: -1 });
      },
      async repeat({ folder, time, note }) {
        const table = await loadTable(folder);
        const [from, reads] = [table.currentSnapshot().parentSnapshotId, watchReads(table)];
        const changes = await time(() => table.diff({ from, key: 'id' }).toArray());
        const count = (pattern) => new Set(reads.filter((path) => pattern.test(path))).size;
        const [dataFiles, metadataFiles] = [count(/\.parquet$/), count(/\.avro$/)];
        note(`read ${dataFiles} data files, and ${metadataFiles} manifests and manifest lists`);
        return { dataFiles, types: changes.map((row) => row._change_type) };
      },
    },
  },
  check: (evidence) => assert.deepEqual(evidence, { dataFiles: 2, types: ['UPDATE_BEFORE', 'UPDATE_AFTER'] }),
};
