// The steps of an erasure for a table that is committed to every second. A commit that takes long to plan would never
// win there, so the long work is done before it or after it.
import { TableHandle } from '../../engine/change/commit/table-handle.js';
import type { TableStore } from '../../engine/change/commit/table-store.js';
import type { TableState } from '../../engine/metadata/model.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { applyUpdates } from '../../spec/apply-updates.js';
import { MAIN_BRANCH, type TableMetadata } from '../../spec/table-metadata.js';
import { sleep } from '../../support/concurrency.js';
import { CommitConflictError, NoSuchFileError, throwIfAborted, ValidationError } from '../../support/errors.js';
import { STREAM_PREFIX } from '../stream/commit/claim.js';
import { COMPANION_OF, type Role, unlandedNotes } from '../stream/commit/companions.js';
import { DeletedPositions } from '../stream/commit/deleted-positions.js';
import { joinFiles } from '../stream/upkeep/join-files.js';
import { readBranchContents } from './branch-contents.js';
import { type ExpiryPlan, planExpiry, unneededAfter, updatesOf } from './expire.js';
import type { MaintenanceOptions } from './options.js';
import { checkOwnsFiles } from './ownership.js';
import type { Expiry } from './retention.js';
import { storedState } from './stored-state.js';

const FILES_A_COMMIT = 16;
/** The pauses in which another writer's commit may end. */
export const SETTLE_WAITS_MS = [0, 200, 2000];

export function isStreamedTo({ properties }: TableMetadata): boolean {
  return Object.keys(properties).some((key) => key.startsWith(STREAM_PREFIX) || key === COMPANION_OF);
}

/**
 * A stream leaves the files of expired snapshots for a while, and nothing tells them from those of a running write. It
 * writes again what is removed under it, so there young files may go too. A write to another branch could not be stopped.
 */
export function mayLoseYoungFiles(metadata: TableMetadata): boolean {
  return (
    isStreamedTo(metadata) && [...metadata.refs].every(([name, { type }]) => type === 'tag' || name === MAIN_BRANCH)
  );
}

/** Rewrites files without their deleted rows. What the stream deletes from them meanwhile is carried over. */
export async function rewriteBesideStream(
  handle: TableHandle,
  isChosen: (task: FileTask) => boolean,
  { signal, onProgress }: MaintenanceOptions,
): Promise<void> {
  const state = await handle.refresh();
  const { tasks, sequenceNumber } = await readBranchContents(state, { signal });
  const chosen = tasks.filter(isChosen);
  const table = { handle, deleted: new DeletedPositions() };
  for (let start = 0; start < chosen.length; start += FILES_A_COMMIT) {
    throwIfAborted(signal);
    const groups = chosen.slice(start, start + FILES_A_COMMIT).map((task) => [task]);
    const operation = await joinFiles(table, state, sequenceNumber, groups, true);
    // Whatever does not land is left to the ordinary compaction that follows.
    await handle.commit(operation, { signal }).then(operation.tidy, (error) => {
      if (!(error instanceof CommitConflictError)) throw error;
    });
    onProgress?.({ step: 'rewriting files', done: start + groups.length, total: chosen.length });
  }
}

/** As `commitExpiry`, but the files are found after the commit. */
export async function expireBesideStream(
  handle: TableHandle,
  choose: (table: TableState) => Promise<Expiry>,
  options: MaintenanceOptions,
): Promise<ExpiryPlan> {
  const { state, result } = await handle.commit(
    {
      async apply(draft) {
        checkOwnsFiles(draft.base);
        const table = await storedState(draft.base, () => handle.refresh());
        const expiry = await choose(table);
        draft.stage(updatesOf(table.metadata, expiry));
        return { table, expiry };
      },
    },
    { signal: options.signal },
  );
  const { table, expiry } = result as NonNullable<typeof result>;
  try {
    return await unneededAfter(handle, state, await planExpiry(table, expiry, options.signal), options);
  } catch (error) {
    if (!(error instanceof NoSuchFileError)) throw error;
    // The stream has expired more since. The search among the files of no snapshot finds those that matter.
    const updates = updatesOf(table.metadata, expiry);
    const after = applyUpdates(table.metadata, updates, Date.now());
    return { before: table.metadata, after, expiry, updates, files: [], kept: [] };
  }
}

/**
 * Where a catalog commits one table at a time, a companion is written first. A stream that was stopped in between rolls
 * it back when it is opened again, which an erasure on top would prevent. This handle commits only while none is due.
 */
export async function whileSettled(main: TableHandle, companion: TableHandle, role: Role): Promise<TableHandle> {
  const { store, queues } = companion;
  await checkSettled(main, companion, role, companion.state);
  const guarded: TableStore = {
    load: store.load,
    commit: (change) => checkSettled(main, companion, role, change.base).then(() => store.commit(change)),
  };
  return new TableHandle(companion.state, guarded, () => companion.refreshForWrite().then(() => undefined), queues);
}

async function checkSettled(main: TableHandle, companion: TableHandle, role: Role, base: TableState): Promise<void> {
  let notes = [...unlandedNotes(main.state, base, role)];
  for (const waitMs of SETTLE_WAITS_MS) {
    if (notes.length === 0) return;
    await sleep(waitMs);
    const still = unlandedNotes(await main.refresh(), await companion.refresh(), role);
    notes = notes.filter((note) => still.has(note));
  }
  if (notes.length === 0) return;
  throw new ValidationError(
    `The erasure of ${main.state.name} has stopped: ${base.name} holds a commit that its stream did not finish. Open the stream, which takes that back, and erase again.`,
  );
}
