import type { Snapshot } from '../../spec/snapshot.js';
import { mapAhead, pacer } from '../../support/concurrency.js';
import { throwIfAborted } from '../../support/errors.js';
import { type Expression, FALSE, TRUE } from '../expressions/expression.js';
import { type ManifestEntry, type ManifestFile, mayHaveLiveFiles, type TableState } from '../metadata/model.js';
import { readManifest } from '../metadata/read-manifest.js';
import { readManifestList } from '../metadata/read-manifest-list.js';
import { DeleteIndex } from './delete-index.js';
import type { FileTask, PlanOptions } from './file-task.js';
import { residualOfFile, residualOfManifest } from './prune-files.js';

const MANIFESTS_AT_ONCE = 24;

/** The data files that may hold matching rows: oldest first, or in the order of the catalog that plans them. */
export async function planFiles(
  table: TableState,
  snapshot: Snapshot | undefined,
  filter: Expression = TRUE,
  options: PlanOptions = {},
): Promise<FileTask[]> {
  if (table.planner && snapshot) {
    return (await import('./planned-tasks.js')).plannedTasks(table, table.planner, snapshot, filter, options);
  }
  const manifests = await (options.cache?.manifestList(table, snapshot) ?? readManifestList(table, snapshot));
  return planManifests(table, manifests, filter, options);
}

export async function planManifests(
  table: TableState,
  manifests: readonly ManifestFile[],
  filter: Expression,
  { signal, observer, cache }: PlanOptions = {},
): Promise<FileTask[]> {
  const { metadata } = table;
  const kept = manifests.filter((manifest) => {
    const isKept = mayHaveLiveFiles(manifest) && residualOfManifest(filter, metadata, manifest) !== FALSE;
    observer?.manifest(manifest, isKept);
    return isKept;
  });
  const data: [ManifestEntry, Expression][] = [];
  const deletes: ManifestEntry[] = [];
  const pace = pacer();
  const read = cache?.readerOf(table, kept) ?? readManifest;
  // Each manifest is sifted as it arrives, so that only the files that are kept stay in memory.
  const sift = async (manifest: ManifestFile) =>
    (await read(table, manifest)).flatMap((entry): [ManifestEntry, Expression][] => {
      if (entry.status === 'deleted') return [];
      const rest = filter === TRUE ? TRUE : residualOfFile(filter, metadata, entry.file);
      if (manifest.content === 'data') observer?.file(entry, rest !== FALSE);
      return rest === FALSE ? [] : [[entry, rest]];
    });
  for await (const found of mapAhead(kept.reverse(), MANIFESTS_AT_ONCE, sift)) {
    throwIfAborted(signal);
    for (const pair of found) {
      if (pair[0].file.content === 'data') data.push(pair);
      else deletes.push(pair[0]);
    }
    await pace();
  }
  const index = new DeleteIndex(metadata, deletes);
  return data
    .map(([entry, residual]) => ({ ...entry, deletes: index.deletesFor(entry), residual }))
    .sort((a, b) => a.sequenceNumber - b.sequenceNumber);
}
