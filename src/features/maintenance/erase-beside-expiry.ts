// The files with a trace that an erasure's expiry does not know of, while other writers may be at work.
import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { ownFolders } from '../../engine/files/file-locations.js';
import { sleep } from '../../support/concurrency.js';
import { StorageError } from '../../support/errors.js';
import { announceRemoval } from './announce-removal.js';
import type { DeletedFile, KeptFile } from './delete-files.js';
import { mayLoseYoungFiles, SETTLE_WAITS_MS } from './erase-beside-stream.js';
import type { MatchFinder } from './erase-search.js';
import { findUnreferencedHolders } from './erase-unreferenced.js';
import type { ExpiryPlan } from './expire.js';
import { claimReasons, type Survey, survey, UNKNOWN_COMMIT } from './folder-survey.js';
import { cutoffOf, type MaintenanceOptions } from './options.js';
import { DEFAULT_ORPHAN_AGE, findStrays } from './stray-files.js';

interface Holders {
  readonly files: readonly DeletedFile[];
  readonly kept: readonly KeptFile[];
}

/**
 * A commit that is under way soon lands, and is then searched as a snapshot, or it fails. So a file of an unknown commit
 * is reported only if the look before met it too. One that is new to a later look was written after the expiry.
 */
export async function holdersBesideExpiry(
  handle: TableHandle,
  plan: ExpiryPlan,
  finder: MatchFinder,
  options: MaintenanceOptions,
): Promise<Holders> {
  const isInDoubt = ({ reason }: KeptFile) => reason.endsWith(UNKNOWN_COMMIT);
  let found = await look(handle, plan, finder, options);
  for (const waitMs of SETTLE_WAITS_MS) {
    if (!found.kept.some(isInDoubt)) break;
    const met = new Set([...found.files, ...found.kept].map(({ location }) => location));
    await sleep(waitMs, options.signal);
    const next = await look(handle, plan, finder, options);
    found = { ...next, kept: next.kept.filter((file) => !isInDoubt(file) || met.has(file.location)) };
  }
  const { files, kept, announce } = found;
  const announced = await announce(files.filter(({ kind }) => kind === 'orphan'));
  return { files: [...files.filter(({ kind }) => kind !== 'orphan'), ...announced], kept };
}

/** It changes nothing. Orphans may be deleted only as far as `announce` gives them back. */
async function look(
  handle: TableHandle,
  plan: ExpiryPlan,
  finder: MatchFinder,
  options: MaintenanceOptions,
): Promise<Holders & { announce(orphans: DeletedFile[]): Promise<readonly DeletedFile[]> }> {
  const { dryRun, signal } = options;
  const folders = ownFolders(plan.after);
  let found: Survey;
  try {
    found = await survey(handle.state, () => handle.refresh(), folders, options);
  } catch (error) {
    if (!(error instanceof StorageError)) throw error;
    const reason = `it was not searched: ${error.message}`;
    return { files: [], kept: [{ location: plan.after.location, reason }], announce: async () => [] };
  }
  const strays = await findStrays(found, folders, ['later', 'forked'], signal);
  const after = dryRun ? plan.after : strays.table.metadata;
  const cutoffMs = cutoffOf(DEFAULT_ORPHAN_AGE);
  const takesYoung = mayLoseYoungFiles(strays.table.metadata);
  const unreferenced = await findUnreferencedHolders(
    strays,
    after,
    finder,
    await claimReasons(found, ['later', 'forked'], signal),
    takesYoung ? Number.POSITIVE_INFINITY : cutoffMs,
  );
  const planned = new Set([...plan.files, ...plan.kept].map((file) => file.location));
  return {
    files: unreferenced.files.filter((file) => !planned.has(file.location)),
    kept: unreferenced.kept.filter((file) => !planned.has(file.location)),
    announce: (orphans) => announceRemoval(handle, strays.table, orphans, cutoffMs, options, takesYoung),
  };
}
