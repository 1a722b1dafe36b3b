import type { TableState } from '../../engine/metadata/model.js';
import { type FileIO, unlessMissing } from '../../storage/file-io.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { AbortError, messageOf, StorageError } from '../../support/errors.js';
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

/** Where the store will not delete, the job's commit stands, and the files are reported as kept. */
export async function deleteFiles(
  { io, name }: TableState,
  files: readonly DeletedFile[],
  kept: readonly KeptFile[],
  { dryRun = false, signal, onProgress }: MaintenanceOptions,
): Promise<DeletionReport> {
  const stayed = new Map<DeletedFile, string>();
  for (const file of files) {
    const refusal = io.deleteRefusal?.(file.location);
    if (refusal) stayed.set(file, refusal);
  }
  const queue = ORDER.flatMap((kind) => files.filter((file) => file.kind === kind && !stayed.has(file)));
  for (let done = 0; done < queue.length && !dryRun; ) {
    const rest = `${name} is intact, and up to ${queue.length - done} files that it no longer needs remain. Run erase again if that was the job, and otherwise remove them as orphans.`;
    if (signal?.aborted) throw new AbortError(`Deleting was aborted. ${rest}`, { cause: signal.reason });
    const step = queue.slice(done, done + FILES_PER_STEP).filter((file) => file.kind === queue[done].kind);
    done += step.length;
    try {
      await io.delete(step.map((file) => file.location));
    } catch (cause) {
      if (!(cause instanceof StorageError)) throw new StorageError(`${messageOf(cause)} ${rest}`, { cause });
      for (const file of [...(await stillStored(io, step)), ...queue.slice(done)])
        stayed.set(file, `the store did not delete it: ${cause.message}`);
      break;
    }
    onProgress?.({ step: 'deleting files', done, total: queue.length });
  }
  const gone = files.filter((file) => !stayed.has(file));
  const refused = [...stayed].map(([{ location }, reason]) => ({ location, reason: reason.replace(/\.$/, '') }));
  return { dryRun, filesDeleted: gone.length, bytesDeleted: totalSize(gone), files: gone, kept: [...kept, ...refused] };
}

/** A request that failed may have deleted some. Once the store cannot tell, the rest count as there. */
async function stillStored(io: FileIO, files: readonly DeletedFile[]): Promise<DeletedFile[]> {
  const gone = new Set<DeletedFile>();
  await mapConcurrently(files, 16, async (file) => {
    if ((await io.size(file.location).catch(unlessMissing)) === undefined) gone.add(file);
  }).catch(() => {});
  return files.filter((file) => !gone.has(file));
}
