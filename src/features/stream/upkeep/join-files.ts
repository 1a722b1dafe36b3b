import type { Batch } from '../../../columns/vector/vector.js';
import type { Draft } from '../../../engine/change/commit/draft.js';
import { mergedWhere } from '../../../engine/change/commit/manifest-edits.js';
import type { Operation } from '../../../engine/change/commit/operation.js';
import { newSnapshotId, produceSnapshot } from '../../../engine/change/commit/snapshot-producer.js';
import { contentSignature } from '../../../engine/change/rows/operation.js';
import { PieceRewriter } from '../../../engine/change/rows/piece-rewriter.js';
import { rewrittenFields } from '../../../engine/change/rows/plan.js';
import { copyRowGroups } from '../../../engine/files/copy-row-groups.js';
import { writeDataFiles } from '../../../engine/files/data-writer.js';
import { writePositionDeletes } from '../../../engine/files/delete-writer.js';
import type { DataFile, ManifestFile, TableState } from '../../../engine/metadata/model.js';
import { NO_POSITIONS, union } from '../../../engine/read/delete-loader.js';
import type { FileTask } from '../../../engine/read/file-task.js';
import { openPieces, readAhead } from '../../../engine/read/read-tasks.js';
import { currentSchema, defaultSortOrder } from '../../../spec/table-metadata.js';
import { readBranchContents, unusedDeletes } from '../../maintenance/branch-contents.js';
import { bytesOfGroup, type FileGroup } from '../../maintenance/compaction-plan.js';
import { positionDeletesOf } from '../commit/deleted-positions.js';
import type { StreamTable } from '../commit/table-edit.js';

interface Joined {
  readonly group: FileGroup;
  readonly written: readonly DataFile[];
  /** Whether the one new file holds the live rows in their order. */
  readonly keepsOrder: boolean;
}

/** Manifests of few files are joined in the same commit, once there are this many. */
const MANIFESTS = { fewest: 8, mostFiles: 256 };
const FEWEST_ROWS_COPIED = 2 ** 15;

/** Writes the new files. The operation resolves to how many groups it has replaced. */
export async function joinFiles(
  table: StreamTable,
  state: TableState,
  sequenceNumber: number,
  groups: readonly FileGroup[],
  isChanging: boolean,
): Promise<Operation<number> & { tidy(): Promise<void> }> {
  const joined: Joined[] = [];
  let carried: DataFile[] = [];
  let landing: readonly Joined[] = [];
  const remove = (files: readonly DataFile[]) =>
    state.io.delete([...new Set(files.map((file) => file.filePath))]).catch(() => {});
  const discard = () => remove([...joined.flatMap(({ written }) => written), ...carried]);
  try {
    for (const group of groups) joined.push(await rewrite(state, group, isChanging));
  } catch (error) {
    await discard();
    throw error;
  }
  const snapshotId = newSnapshotId();
  return {
    discard,
    tidy: () => remove(joined.filter((each) => !landing.includes(each)).flatMap(({ written }) => written)),
    async apply(draft) {
      const live = await readBranchContents(draft, {});
      const now = new Map(live.tasks.map((task) => [task.file.filePath, task]));
      const isSameFormat = draft.metadata.formatVersion === state.metadata.formatVersion;
      const moved = new Map<Joined, Float64Array>();
      for (const each of isSameFormat ? joined : []) {
        const positions = await deletedSince(table, draft, each, now);
        if (positions) moved.set(each, positions);
      }
      landing = [...moved.keys()];
      if (landing.length === 0) return 0;
      await remove(carried);
      const deletes = [...moved].filter(([, positions]) => positions.length > 0);
      carried = await writePositionDeletes(
        draft,
        deletes.map(([{ written }, positions]) => ({ dataFile: written[0], positions })),
      );
      const replaced = new Set(
        landing.flatMap(({ group }) => group.map(({ file }) => now.get(file.filePath) as FileTask)),
      );
      // A later equality delete may be for the new files.
      const spent = live.deletes.filter(
        (entry) => entry.file.content === 'position-deletes' || entry.sequenceNumber <= sequenceNumber,
      );
      const isFew = (manifest: ManifestFile) =>
        (manifest.addedFilesCount ?? 0) + (manifest.existingFilesCount ?? 0) <= MANIFESTS.mostFiles;
      await produceSnapshot(draft, {
        snapshotId,
        operation: 'replace',
        added: [...landing.flatMap(({ written }) => written), ...carried],
        removed: [
          ...replaced,
          ...unusedDeletes(
            spent,
            live.tasks.filter((task) => !replaced.has(task)),
          ),
        ],
        dataSequenceNumber: sequenceNumber,
        rewriteManifests: (manifests, stamp) => mergedWhere(draft, manifests, stamp, MANIFESTS.fewest, isFew),
      });
      return landing.length;
    },
  };
}

async function rewrite(state: TableState, group: FileGroup, isChanging: boolean): Promise<Joined> {
  const files = group.map(({ file }) => file);
  // Rows that are sorted anew, or that get their lineage written out, must be decoded.
  const mayCopy =
    state.metadata.formatVersion < 3 && (isChanging || defaultSortOrder(state.metadata).fields.length === 0);
  const copied = mayCopy && group.every(isWorthCopying) && (await copyRowGroups(state, files));
  if (copied) return { group, written: copied, keepsOrder: isChanging };
  const fields = rewrittenFields(state);
  // Small files are read side by side. Large ones are not, as the stream needs the memory.
  const isFrugal = bytesOfGroup(group) > group.length * 2 ** 16;
  const options = { schema: currentSchema(state.metadata), fields, isFrugal, joinsFiles: true };
  const target = isChanging ? { ...state, metadata: { ...state.metadata, defaultSortOrderId: 0 } } : state;
  const rewriter = new PieceRewriter(target, fields);
  async function* rows(): AsyncGenerator<Batch> {
    for await (const batches of readAhead(openPieces(state, group, options), options, (work) => rewriter.rewrite(work)))
      yield* batches;
  }
  const written = await writeDataFiles(target, rows(), { fields, targetFileSize: Number.MAX_SAFE_INTEGER });
  const hasEqualities = group.some((task) => positionDeletesOf(task).length < task.deletes.length);
  return { group, written, keepsOrder: isChanging && written.length === 1 && !hasEqualities };
}

/** Row groups that are large enough are copied as they are stored, so that no rows pile up to be encoded. */
function isWorthCopying({ file, deletes }: FileTask): boolean {
  return deletes.length === 0 && file.recordCount >= FEWEST_ROWS_COPIED * (file.splitOffsets?.length || 1);
}

/** The positions in the new file of the rows that were deleted since; `undefined` if the group has changed otherwise. */
async function deletedSince(
  { deleted }: StreamTable,
  draft: Draft,
  { group, keepsOrder }: Joined,
  now: ReadonlyMap<string, FileTask>,
): Promise<Float64Array | undefined> {
  const tasks = group.map(({ file }) => now.get(file.filePath));
  if (!tasks.every((task, i): task is FileTask => task?.sequenceNumber === group[i].sequenceNumber)) return undefined;
  if (tasks.every((task, i) => contentSignature(task) === contentSignature(group[i]))) return NO_POSITIONS;
  if (!keepsOrder || tasks.some((task) => positionDeletesOf(task).length < task.deletes.length)) return undefined;
  const positions: number[] = [];
  let offset = 0;
  for (const [index, task] of tasks.entries()) {
    if (task.file.firstRowId !== group[index].file.firstRowId) return undefined;
    const before = (await deleted.load(draft, group[index])).reduce(union, NO_POSITIONS);
    const after = (await deleted.load(draft, task)).reduce(union, NO_POSITIONS);
    let passed = 0;
    for (const position of after) {
      if (before[passed] === position) passed++;
      else positions.push(offset + position - passed);
    }
    // An undo has brought rows back.
    if (passed < before.length) return undefined;
    offset += task.file.recordCount - before.length;
  }
  return Float64Array.from(positions);
}
