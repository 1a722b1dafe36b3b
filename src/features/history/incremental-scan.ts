import type { FileTask } from '../../engine/read/file-task.js';
import type { ScanRequest } from '../../engine/read/scan-request.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { throwIfAborted } from '../../support/errors.js';
import { changedFiles } from './file-changes.js';
import { LiveFileCache } from './live-file-cache.js';
import { commitsBetween, type HistoryRange, resolveEnds } from './range.js';

const COMMITS_AT_ONCE = 4;

/** The files that the range's appends added. The `append` half of an overwrite is no append. */
export async function planAppends({ table, filter, signal }: ScanRequest, range: HistoryRange): Promise<FileTask[]> {
  const appends = commitsBetween(table.metadata, resolveEnds(table.metadata, range)).filter(({ steps }) =>
    steps.every((step) => step.operation === 'append'),
  );
  const live = new LiveFileCache(table, filter);
  const added = await mapConcurrently(appends, COMMITS_AT_ONCE, async ({ base, snapshot }) => {
    throwIfAborted(signal);
    return (await changedFiles(live, base, snapshot)).added;
  });
  return added.flat();
}
