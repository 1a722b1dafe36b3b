import assert from 'node:assert/strict';
import { serveFolder } from '../../support/file-server.js';
import { appendInCommits, loadTable, newTable } from '../../support/tables.js';

const FILES = 200;

/** The files that the diff reads: it is done again, through a server that sees them. */
async function filesRead({ metadata, metadataLocation }, options) {
  const { openTable } = await import('icecore');
  const { url, served, stop } = await serveFolder(metadata.location.replace(/^file:(\/\/)?/, ''));
  try {
    const table = await openTable(metadataLocation, { relocate: { from: metadata.location, to: url } });
    await table.diff(options).toArray();
    return [...new Set(served)];
  } finally {
    stop();
  }
}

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
        const options = { from: table.currentSnapshot().parentSnapshotId, key: 'id' };
        const changes = await time(() => table.diff(options).toArray());
        const reads = await filesRead(table, options);
        const count = (pattern) => reads.filter((path) => pattern.test(path)).length;
        const [dataFiles, metadataFiles] = [count(/\.parquet$/), count(/\.avro$/)];
        note(`read ${dataFiles} data files, and ${metadataFiles} manifests and manifest lists`);
        return { dataFiles, types: changes.map((row) => row._change_type) };
      },
    },
  },
  check: (evidence) => assert.deepEqual(evidence, { dataFiles: 2, types: ['UPDATE_BEFORE', 'UPDATE_AFTER'] }),
};
