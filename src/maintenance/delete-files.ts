import type { TableState } from '../manifests/model.js';
import { unlessMissing } from '../storage/file-io.js';
import { mapConcurrently } from '../support/concurrency.js';
import { AbortError, messageOf, StorageError } from '../support/errors.js';
import type { MaintenanceOptions } from './options.js';
import type { ReachableFile } from './reachable-files.js';

export interface DeletedFile {
  readonly kind: ReachableFile['kind'] | 'orphan';
  readonly location: string;
  readonly size: number;
}

export interface KeptFile {
  readonly location: string;
  readonly reason: string;
}

/** What a job deleted or, in a dry run, would delete. */
export interface DeletionReport {
  readonly dryRun: boolean;
  readonly filesDeleted: number;
  readonly bytesDeleted: number;
  readonly files: readonly DeletedFile[];
  /** Files that the table does not need, and that were left alone all the same. */
  readonly kept: readonly KeptFile[];
}

/** A file goes before those that point to it, so that what an interrupted job leaves can still be traced. */
const ORDER: readonly DeletedFile['kind'][] = [
  'data',
  'deletes',
  'orphan',
  'statistics',
  'manifest',
  'manifest-list',
  'metadata',
];
const FILES_PER_STEP = 1000;

export function totalSize(files: readonly { readonly size: number }[]): number {
  return files.reduce((sum, file) => sum + file.size, 0);
}

/** Asks the store for the sizes that no metadata records. */
export function withSizes({ io }: TableState, files: readonly ReachableFile[]): Promise<DeletedFile[]> {
  return mapConcurrently(files, 16, async (file) => ({
    ...file,
    size: file.size ?? (await io.size(file.location).catch(unlessMissing)) ?? 0,
  }));
}

export async function deleteFiles(
  { io, name }: TableState,
  files: readonly DeletedFile[],
  kept: readonly KeptFile[],
  { dryRun = false, signal, onProgress }: MaintenanceOptions,
): Promise<DeletionReport> {
  let done = 0;
  for (const kind of dryRun ? [] : ORDER) {
    const locations = files.filter((file) => file.kind === kind).map((file) => file.location);
    for (let start = 0; start < locations.length; start += FILES_PER_STEP) {
      const rest = `${name} is intact, and up to ${files.length - done} files that it no longer needs remain. Run erase again if that was the job, and otherwise remove them as orphans.`;
      if (signal?.aborted) throw new AbortError(`Deleting was aborted. ${rest}`, { cause: signal.reason });
      const step = locations.slice(start, start + FILES_PER_STEP);
      await io.delete(step).catch((cause) => {
        throw new StorageError(`${messageOf(cause)} ${rest}`, { cause });
      });
      done += step.length;
      onProgress?.({ step: 'deleting files', done, total: files.length });
    }
  }
  return { dryRun, filesDeleted: files.length, bytesDeleted: totalSize(files), files, kept };
}
