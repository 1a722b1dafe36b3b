import { t } from 'icecore';
import { handleOf } from '../../src/api/internals.js';
import { writeNewFiles } from '../../src/engine/change/append.js';
import { newSnapshotId, produceSnapshot } from '../../src/engine/change/commit/snapshot-producer.js';
import { planFiles } from '../../src/engine/read/plan-files.js';
import { newTable } from '../support/warehouse.js';

export const MERGE_ON_READ = Object.fromEntries(
  ['delete', 'update', 'merge'].map((kind) => [`write.${kind}.mode`, 'merge-on-read']),
);

export const newPairs = (options) => newTable({ id: t.int(), v: t.string().optional() }, options);

/** `'1a 2b'` is two rows. */
export const pairs = (text) =>
  text.split(' ').map((word) => ({ id: Number.parseInt(word, 10), v: word.replace(/^\d+/, '') }));

export const textOf = (rows) =>
  rows
    .map(({ id, v }) => `${id}${v}`)
    .sort()
    .join(' ');
export const rowsOf = async (table, options) => textOf(await table.scan(options).toArray());

const SIGNS = { INSERT: '+', DELETE: '-', UPDATE_BEFORE: '<', UPDATE_AFTER: '>' };
export const changesOf = async (reader) =>
  (await reader.toArray()).map((row) => `${SIGNS[row._change_type]}${row.id}${row.v}`).join(' ');

/** Forgets all but the newest snapshots, as expiry does. */
export async function keepLast(table, count) {
  const snapshotIds = table
    .snapshots()
    .slice(0, -count)
    .map(({ snapshotId }) => snapshotId);
  await handleOf(table).commit({ apply: (draft) => draft.stage([{ action: 'remove-snapshots', snapshotIds }]) });
}

/** Rewrites every data file in one `replace` snapshot. */
export async function rewriteFiles(table) {
  const handle = handleOf(table);
  const removed = await planFiles(handle.state, table.currentSnapshot());
  const { files: added } = await writeNewFiles(handle.state, await table.scan().toArray(), {});
  const vectors = removed.flatMap(({ deletes }) => deletes.filter(({ file }) => file.fileFormat === 'PUFFIN'));
  const change = { snapshotId: newSnapshotId(), operation: 'replace', added, removed: [...removed, ...vectors] };
  await handle.commit({ apply: (draft) => produceSnapshot(draft, change) });
}
