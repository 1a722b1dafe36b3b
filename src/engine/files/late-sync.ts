// A small commit mostly waits for the disk, so its data file is synced beside its metadata files, not before them.
import type { OutputFile } from '../../storage/file-io.js';
import { handledLater } from '../../support/concurrency.js';
import type { DataFile } from '../metadata/model.js';

const syncs = new WeakMap<DataFile, Promise<void>>();

/** Starts to close an output that `isReadableUnclosed`. A commit of the file waits for `untilSynced`. */
export function syncLate(file: DataFile, output: OutputFile): void {
  const closing = output.close().catch(async (error) => {
    await output.abort();
    throw error;
  });
  syncs.set(file, handledLater(closing));
}

export async function untilSynced(files: readonly DataFile[]): Promise<void> {
  for (const file of files) if (syncs.has(file)) await syncs.get(file);
}
