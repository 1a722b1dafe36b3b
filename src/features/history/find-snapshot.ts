// The first or last commit in which a row matched. A file's matching rows are read once, and each commit's deletes
// are then applied to those.
import { longAt } from '../../columns/vector/datums.js';
import { type Batch, type FixedVector, int32s } from '../../columns/vector/vector.js';
import { bindFilter } from '../../engine/expressions/bind.js';
import { TRUE } from '../../engine/expressions/expression.js';
import type { RowFilter } from '../../engine/expressions/operators.js';
import { fileIdentity, type ManifestEntry, type ManifestFile, type TableState } from '../../engine/metadata/model.js';
import { DeleteIndex } from '../../engine/read/delete-index.js';
import { DeleteLoader, type Deletes, matchKeysOf } from '../../engine/read/delete-loader.js';
import { mergeFields } from '../../engine/read/projection.js';
import { readTasks } from '../../engine/read/read-tasks.js';
import { POS } from '../../spec/metadata-columns.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, headOf } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { collect, mapAhead } from '../../support/concurrency.js';
import { throwIfAborted } from '../../support/errors.js';
import { checkChoice, checkOptions } from '../../support/options.js';
import { commitsOf } from './commits.js';
import { type LiveFile, LiveFileCache } from './live-file-cache.js';

export interface FindSnapshotOptions {
  /** The default is `last`. */
  readonly which?: 'first' | 'last';
  /** The branch or tag whose retained ancestry is searched. The default is `main`. */
  readonly ref?: string;
  readonly signal?: AbortSignal;
}

const FILES_AT_ONCE = 4;
const holdsDeletes = (manifest: ManifestFile) => manifest.content === 'deletes';

export async function findSnapshotWith(
  table: TableState,
  rowFilter: RowFilter<unknown>,
  options: FindSnapshotOptions,
): Promise<Snapshot | undefined> {
  checkOptions('findSnapshot', options, ['which', 'ref', 'signal']);
  checkChoice('which', options.which, ['first', 'last']);
  const [{ metadata }, { signal }] = [table, options];
  const schema = currentSchema(metadata);
  const live = new LiveFileCache(table, bindFilter(rowFilter, schema));
  const snapshots = Array.from(commitsOf(metadata, headOf(metadata, options.ref)), (commit) => commit.snapshot);
  if (options.which === 'first') snapshots.reverse();

  const loader = new DeleteLoader(table, schema);
  const fields = mergeFields([POS], await equalityFields(live, loader, snapshots));
  const matches = new Map<string, Promise<Batch[]>>();
  /** Files, each with a set of deletes, in which no matching row is live. */
  const ruledOut = new Set<string>();
  const hasMatch = async (entry: LiveFile, deletes: readonly ManifestEntry[]): Promise<boolean> => {
    const { filePath, recordCount } = entry.file;
    if (entry.residual === TRUE && deletes.length === 0) return recordCount > 0;
    const state = JSON.stringify([filePath, deletes.map(({ file }) => fileIdentity(file))]);
    if (ruledOut.has(state)) return false;
    const reading =
      matches.get(filePath) ??
      collect(readTasks(table, [{ ...entry, deletes: [] }], { schema, fields, signal })).then((all) =>
        all.map(({ batch }) => batch),
      );
    matches.set(filePath, reading);
    const batches = await reading;
    if (batches.length > 0 && hasLiveRow(batches, fields, await loader.load(filePath, deletes))) return true;
    ruledOut.add(state);
    return false;
  };

  for (const snapshot of snapshots) {
    throwIfAborted(signal);
    const entries = await live.entriesOf(await live.manifestsOf(snapshot));
    const index = new DeleteIndex(
      metadata,
      entries.filter(({ file }) => file.content !== 'data'),
    );
    const files = entries.filter(({ file }) => file.content === 'data');
    for await (const isFound of mapAhead(files, FILES_AT_ONCE, (entry) => hasMatch(entry, index.deletesFor(entry))))
      if (isFound) return snapshot;
  }
  return undefined;
}

/** The columns that any equality delete in these snapshots needs. */
async function equalityFields(
  live: LiveFileCache,
  loader: DeleteLoader,
  snapshots: readonly Snapshot[],
): Promise<NestedField[]> {
  const manifests = new Map<string, ManifestFile>();
  for (const snapshot of live.table.metadata.formatVersion > 1 ? snapshots : []) {
    if (snapshot.summary['total-delete-files'] === '0') continue;
    for (const manifest of (await live.manifestsOf(snapshot)).filter(holdsDeletes))
      manifests.set(manifest.manifestPath, manifest);
  }
  return loader.fieldsFor(await live.entriesOf([...manifests.values()]));
}

function hasLiveRow(batches: readonly Batch[], fields: readonly NestedField[], deletes: Deletes): boolean {
  const { positions, equalities } = deletes;
  let next = 0;
  return batches.some((batch) => {
    const words = int32s(batch.columns[0] as FixedVector);
    const found = equalities.flatMap(({ columns, keys }) => {
      const rowKeys = matchKeysOf(batch, fields, columns);
      return keys.map((deleted) => deleted.find(rowKeys));
    });
    for (let row = 0; row < batch.length; row++) {
      const position = longAt(words, row);
      while (positions[next] < position) next++;
      if (positions[next] !== position && found.every((ids) => ids[row] < 0)) return true;
    }
    return false;
  });
}
