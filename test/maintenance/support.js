import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { t } from 'icecore';
import { expect, vi } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { reachableFiles } from '../../src/features/maintenance/reachable-files.js';
import { statisticsFromJson } from '../../src/spec/metadata-json.js';
import { localPath } from '../../src/storage/locations.js';
import { collect } from '../../src/support/concurrency.js';
import { filesIn, newTable } from '../support/warehouse.js';

export const MERGE_ON_READ = { 'write.delete.mode': 'merge-on-read', 'write.update.mode': 'merge-on-read' };
export const EVERYTHING = { olderThan: '0s' };

export const rowsOf = (...ids) => ids.map((id) => ({ id, part: `p${id % 2}` }));
export const range = (length, from = 0) => Array.from({ length }, (_, i) => from + i);
export const folderOf = (table) => localPath(table.location());
export const dataFilesIn = (table) => filesIn(folderOf(table)).filter((path) => path.startsWith('data'));

/** A table of `id` and `part`, with one commit for each list of ids. */
export async function tableOf(commits, options) {
  const made = await newTable({ id: t.int(), part: t.string() }, options);
  const snapshots = [];
  for (const ids of commits) snapshots.push(await made.table.append(rowsOf(...ids)));
  return { ...made, snapshots };
}

/** Does `work` with the clock set back. */
export async function daysAgo(days, work) {
  const { now } = Date;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() - days * 86_400_000);
  try {
    return await work();
  } finally {
    clock.mockRestore();
  }
}

/** Runs `other` once, after the table's next operation has been planned and before its commit is sent. */
export function raceWith(table, other) {
  const { store } = handleOf(table);
  const { commit } = store;
  store.commit = async (change) => {
    store.commit = commit;
    await other();
    return commit(change);
  };
}

/** The folder holds what the snapshots reach, metadata files, and nothing else. */
export async function expectOnlyReachableFiles(table) {
  const { state } = handleOf(await table.refresh());
  const reached = await collect(reachableFiles(state, state.metadata.snapshots));
  const stored = filesIn(folderOf(table)).filter((path) => !path.endsWith('.metadata.json'));
  expect(new Set(stored.map((path) => join(folderOf(table), path)))).toEqual(
    new Set(reached.map((file) => localPath(file.location))),
  );
  expect((await table.verify({ deep: true })).problems).toEqual([]);
}

/** The files whose name or bytes hold a text. */
export function filesHolding(folder, text) {
  return filesIn(folder).filter((path) => path.includes(text) || readFileSync(join(folder, path)).includes(text));
}

/** Gives the current snapshot a statistics file and a partition statistics file, and returns their paths. */
export async function attachStatistics(table, content = 'statistics') {
  const { snapshotId } = table.currentSnapshot();
  const paths = ['a.stats', 'partition-stats-a.parquet'].map((name) => join(folderOf(table), 'metadata', name));
  const updates = ['set-statistics', 'set-partition-statistics'].map((action, i) => {
    writeFileSync(paths[i], content);
    const json = { 'snapshot-id': snapshotId, 'statistics-path': paths[i], 'file-size-in-bytes': content.length };
    const footer = action === 'set-statistics' ? { 'file-footer-size-in-bytes': 0, 'blob-metadata': [] } : {};
    return { action, statistics: statisticsFromJson({ ...json, ...footer }) };
  });
  await handleOf(table).commit({ apply: (draft) => draft.stage(updates) });
  return paths;
}
