import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { checkChoice } from '../../support/options.js';
import { compact } from './compact.js';
import type { DeletionReport } from './delete-files.js';
import { type ExpireReport, expireSnapshots } from './expire.js';
import { checkJobOptions, freshState, type MaintenanceOptions } from './options.js';
import { checkOwnsFiles, sharedFilesReason } from './ownership.js';
import { removeOwnOrphans } from './remove-orphans.js';
import { rewriteManifests } from './rewrite-manifests.js';
import type { RewriteReport } from './rewrite-report.js';

export interface MaintainOptions extends MaintenanceOptions {
  /** Whether snapshots expire. By default they do only if the table has a `history.expire.*` property. */
  readonly expire?: boolean;
}

/** A step that was left out is `undefined`. In a dry run, each is planned on the table as it is now. */
export interface MaintainReport {
  readonly compact: RewriteReport;
  readonly rewriteManifests: RewriteReport;
  readonly expireSnapshots: ExpireReport | undefined;
  /** Only files that are provably the table's. Other orphans are listed under `kept`. */
  readonly removeOrphanFiles: DeletionReport | undefined;
}

export async function maintain(handle: TableHandle, options: MaintainOptions): Promise<MaintainReport> {
  checkJobOptions('maintain', options, ['expire']);
  const { expire, ...common } = options;
  checkChoice('expire', expire, [true, false]);
  const table = await freshState(handle, options);
  if (expire) checkOwnsFiles(table);
  const mayDelete = sharedFilesReason(table.metadata) === undefined;
  const expires = expire ?? Object.keys(table.metadata.properties).some((key) => key.startsWith('history.expire.'));
  return {
    compact: await compact(handle, common),
    rewriteManifests: await rewriteManifests(handle, common),
    expireSnapshots: mayDelete && expires ? await expireSnapshots(handle, common) : undefined,
    removeOrphanFiles: mayDelete ? await removeOwnOrphans(handle, common) : undefined,
  };
}
