import type { DataFile } from '../../engine/metadata/model.js';
import type { Snapshot } from '../../spec/snapshot.js';
import type { MaintenanceOptions } from './options.js';

export interface RewriteOptions extends MaintenanceOptions {
  /** A branch that exists. The default is `main`. */
  readonly branch?: string;
}

/** What a job replaced or, in a dry run, would replace. The old files stay in storage until their snapshots expire. */
export interface RewriteReport {
  readonly dryRun: boolean;
  /** The snapshots that it committed. */
  readonly snapshots: readonly Snapshot[];
  readonly filesRewritten: number;
  readonly bytesRewritten: number;
  /** In a dry run, these two are estimates. */
  readonly filesWritten: number;
  readonly bytesWritten: number;
  /** Delete files that were applied, or that no longer deleted anything. */
  readonly deleteFilesDropped: number;
  /** Files that were left as they are, because other writers kept changing them. */
  readonly filesSkipped: number;
}

export function emptyReport({ dryRun = false }: MaintenanceOptions): RewriteReport {
  const counts = { filesRewritten: 0, bytesRewritten: 0, filesWritten: 0, bytesWritten: 0 };
  return { dryRun, snapshots: [], ...counts, deleteFilesDropped: 0, filesSkipped: 0 };
}

/** A deletion vector counts with its own bytes, not those of the file that it shares. */
export function bytesOfFiles(files: readonly DataFile[]): number {
  return files.reduce((sum, file) => sum + (file.contentSizeInBytes ?? file.fileSizeInBytes), 0);
}

export function withRewrite(
  report: RewriteReport,
  rewritten: readonly DataFile[],
  written: readonly DataFile[],
  deleteFilesDropped: number,
  snapshot: Snapshot | undefined,
): RewriteReport {
  return {
    ...report,
    snapshots: snapshot ? [...report.snapshots, snapshot] : report.snapshots,
    filesRewritten: report.filesRewritten + rewritten.length,
    bytesRewritten: report.bytesRewritten + bytesOfFiles(rewritten),
    filesWritten: report.filesWritten + written.length,
    bytesWritten: report.bytesWritten + bytesOfFiles(written),
    deleteFilesDropped: report.deleteFilesDropped + deleteFilesDropped,
  };
}
