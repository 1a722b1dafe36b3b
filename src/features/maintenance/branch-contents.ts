import { TRUE } from '../../engine/expressions/expression.js';
import { fileIdentity, type ManifestEntry, type ManifestFile, type TableState } from '../../engine/metadata/model.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { liveEntries } from '../../engine/metadata/walk.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { planManifests } from '../../engine/read/plan-files.js';
import { branchHead } from '../../spec/table-metadata.js';
import { collect } from '../../support/concurrency.js';

/** All that the head of a branch consists of. */
export interface BranchContents {
  readonly sequenceNumber: number;
  readonly manifests: readonly ManifestFile[];
  readonly tasks: readonly FileTask[];
  /** Also those that apply to no data file. */
  readonly deletes: readonly ManifestEntry[];
}

export async function readBranchContents(
  table: TableState,
  { branch, signal }: { readonly branch?: string; readonly signal?: AbortSignal },
): Promise<BranchContents> {
  const head = branchHead(table.metadata, branch);
  const manifests = await readManifestList(table, head);
  const ofDeletes = manifests.filter((manifest) => manifest.content === 'deletes');
  return {
    sequenceNumber: head?.sequenceNumber ?? 0,
    manifests,
    tasks: await planManifests(table, manifests, TRUE, { signal }),
    deletes: (await collect(liveEntries(table, ofDeletes))).flat(),
  };
}

/** The delete files that apply to none of `tasks`. */
export function unusedDeletes(deletes: readonly ManifestEntry[], tasks: readonly FileTask[]): ManifestEntry[] {
  const used = new Set<string>();
  for (const task of tasks) for (const { file } of task.deletes) used.add(fileIdentity(file));
  return deletes.filter(({ file }) => !used.has(fileIdentity(file)));
}
