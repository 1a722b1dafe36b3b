import type { TableState } from '../manifests/model.js';
import { isIntermediate } from '../spec/intermediate-snapshots.js';
import { formatBytes } from '../support/format-bytes.js';
import { checkOptions } from '../support/options.js';
import { isSmall, planGroups, targetSizeOf } from './compaction-plan.js';
import { totalSize } from './delete-files.js';
import { planExpiry } from './expire.js';
import { liveFiles, unusedDeletes } from './live-files.js';
import { sharedFilesReason } from './ownership.js';
import { type Expiry, expiryByPolicy } from './retention.js';
import { bytesOfManifests, joinableManifests } from './rewrite-manifests.js';
import { bytesOfFiles } from './rewrite-report.js';

export interface HealthCheck {
  readonly name: 'small-files' | 'delete-load' | 'manifests' | 'snapshots' | 'reclaimable';
  readonly ok: boolean;
  readonly summary: string;
  /** The command that helps, where one would change something. It takes the table as its argument. */
  readonly command: string | undefined;
}

export interface HealthReport {
  /** Whether every check is. */
  readonly ok: boolean;
  readonly checks: readonly HealthCheck[];
  readonly dataFiles: {
    readonly count: number;
    readonly bytes: number;
    readonly rows: number;
    readonly small: number;
    readonly toCompact: number;
  };
  readonly deleteFiles: {
    readonly count: number;
    readonly bytes: number;
    readonly rows: number;
    readonly dangling: number;
  };
  readonly manifests: { readonly count: number; readonly bytes: number };
  readonly snapshots: { readonly count: number; readonly commits: number; readonly expirable: number };
  /** What expiry would free: by the table's retention rules, and at the most, with only the heads of refs kept. */
  readonly reclaimable: { readonly files: number; readonly bytes: number; readonly bytesAtMost: number };
}

/** From here on, a check advises its command. */
const LIMITS = {
  filesSaved: 10,
  deleteFiles: 10,
  deletedShare: 0.1,
  manifests: 20,
  expirable: 100,
  reclaimableShare: 0.25,
};

/** Reads only metadata, of `main` and of the history. */
export async function health(table: TableState, options: { readonly signal?: AbortSignal }): Promise<HealthReport> {
  checkOptions('health', options, ['signal']);
  const { metadata } = table;
  const live = await liveFiles(table, options);
  const target = targetSizeOf(metadata);
  const [data, deletes] = [live.tasks, live.deletes].map((entries) => {
    const files = entries.map((entry) => entry.file);
    return {
      count: files.length,
      bytes: bytesOfFiles(files),
      rows: files.reduce((sum, file) => sum + file.recordCount, 0),
    };
  });
  const groups = planGroups(metadata, live.tasks, {});
  const dataFiles = {
    ...data,
    small: live.tasks.filter((task) => isSmall(task, target)).length,
    toCompact: groups.flat().length,
  };
  const deleteFiles = { ...deletes, dangling: unusedDeletes(live.deletes, live.tasks).length };
  const joinable = joinableManifests(metadata, live.manifests).length;

  const mayExpire = sharedFilesReason(metadata) === undefined;
  const nothing: Expiry = { snapshots: [], refs: [] };
  const due = await planExpiry(table, mayExpire ? expiryByPolicy(metadata) : nothing, options.signal);
  const all = await planExpiry(
    table,
    mayExpire ? expiryByPolicy(metadata, Number.POSITIVE_INFINITY, 1) : nothing,
    options.signal,
  );
  const commits = metadata.snapshots.filter((snapshot) => !isIntermediate(metadata, snapshot)).length;
  const snapshots = { count: metadata.snapshots.length, commits, expirable: due.expiry.snapshots.length };
  const reclaimable = { files: due.files.length, bytes: totalSize(due.files), bytesAtMost: totalSize(all.files) };
  const expire = snapshots.expirable > 0 ? 'icecore expire' : undefined;

  const checks: HealthCheck[] = [
    {
      name: 'small-files',
      ok: dataFiles.toCompact - groups.length < LIMITS.filesSaved,
      summary: `${dataFiles.small} of ${dataFiles.count} data files are small; compaction would rewrite ${dataFiles.toCompact}`,
      command: groups.length > 0 ? 'icecore compact' : undefined,
    },
    {
      name: 'delete-load',
      ok: deletes.count < LIMITS.deleteFiles && deletes.rows <= LIMITS.deletedShare * data.rows,
      summary: `${deletes.count} delete files hold ${deletes.rows} deletes, against ${data.rows} stored rows`,
      command: deletes.count > 0 ? 'icecore compact' : undefined,
    },
    {
      name: 'manifests',
      ok: joinable < LIMITS.manifests,
      summary: `${joinable} of ${live.manifests.length} manifests could be joined`,
      command: joinable > 0 ? 'icecore rewrite-manifests' : undefined,
    },
    {
      name: 'snapshots',
      ok: snapshots.expirable < LIMITS.expirable,
      summary: `${snapshots.expirable} of ${snapshots.count} snapshots are past their retention`,
      command: expire,
    },
    {
      name: 'reclaimable',
      ok: reclaimable.bytes <= Math.max(2 ** 20, LIMITS.reclaimableShare * data.bytes),
      summary: `expiry would free ${formatBytes(reclaimable.bytes)} now; all history takes ${formatBytes(reclaimable.bytesAtMost)}`,
      command: expire,
    },
  ];
  const manifests = { count: live.manifests.length, bytes: bytesOfManifests(live.manifests) };
  return { ok: checks.every((check) => check.ok), checks, dataFiles, deleteFiles, manifests, snapshots, reclaimable };
}
