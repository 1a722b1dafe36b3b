import type { TableHandle } from '../commit/table-handle.js';
import { pathBelow } from '../storage/locations.js';
import { ValidationError } from '../support/errors.js';
import { describeValue } from '../support/options.js';
import { type DeletedFile, type DeletionReport, deleteFiles } from './delete-files.js';
import { checkJobOptions, cutoffOf, freshState, type MaintenanceOptions } from './options.js';
import { checkOwnsFiles, ownFolders } from './ownership.js';
import { DEFAULT_ORPHAN_AGE, findStrays } from './stray-files.js';

export interface OrphanOptions extends MaintenanceOptions {
  /** A time, or an age such as `'7d'`. The default is three days. It must lie before the start of any running write. */
  readonly olderThan?: Date | string;
  /** Searches this folder of the table, such as its `write.data.path`, instead of its location. */
  readonly location?: string;
}

export async function removeOrphanFiles(handle: TableHandle, options: OrphanOptions): Promise<DeletionReport> {
  checkJobOptions('removeOrphanFiles', options, ['olderThan', 'location'], ['olderThan', 'location']);
  const cutoffMs = cutoffOf(options.olderThan ?? DEFAULT_ORPHAN_AGE);
  const known = await freshState(handle, options);
  checkOwnsFiles(known);
  const { location = known.metadata.location } = options;
  const own = ownFolders(known.metadata);
  if (typeof location !== 'string' || own.every((folder) => pathBelow(folder, location) === undefined)) {
    throw new ValidationError(
      `The location ${describeValue(location)} is in none of the folders of ${known.name}: ${own.join(', ')}.`,
    );
  }
  // The whole of the enclosing folder is listed, as only that shows a table that lies between the two.
  const enclosing = own.find((folder) => pathBelow(folder, location) !== undefined) as string;
  const { table, files, kept } = await findStrays(known, () => handle.refresh(), [enclosing], options);
  const orphans = files
    .filter((file) => Math.floor(file.modifiedMs) <= cutoffMs && pathBelow(location, file.location))
    .map((file): DeletedFile => ({ kind: 'orphan', location: file.location, size: file.size }));
  return deleteFiles(table, orphans, kept, options);
}
