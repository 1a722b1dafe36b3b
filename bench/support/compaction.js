// What the compaction workloads share. `which` names the part of the input that a side works on: `{ source, files }`.
import { arrowFile } from './inputs.js';
import { expectTable } from './referee.js';
import { loadTable, newTable, readArrow } from './tables.js';

const ROWS_PER_FILE = 10_000;

export async function smallFiles(files) {
  return { source: await arrowFile('orders', files * ROWS_PER_FILE), files };
}

export function building(which) {
  return async ({ input, folder }) => {
    const data = await readArrow(input[which].source);
    const table = await newTable(folder, data.schema);
    for (let start = 0; start < data.numRows; start += ROWS_PER_FILE)
      await table.append(data.slice(start, start + ROWS_PER_FILE));
  };
}

export function compacting(which) {
  return {
    build: building(which),
    async repeat({ input, folder, time }) {
      const table = await loadTable(folder);
      const { filesRewritten } = await time(() => table.maintenance.compact());
      return { metadata: table.metadataLocation, filesRewritten, ...input[which] };
    },
  };
}

export async function checkCompacted({ metadata, filesRewritten, source, files }) {
  if (filesRewritten !== files) throw new Error(`${filesRewritten} of ${files} files were rewritten`);
  return expectTable(metadata, source);
}
