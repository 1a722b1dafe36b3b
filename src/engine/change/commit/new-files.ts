import { ORPHANS_REMOVED_BEFORE, writeStartOf } from '../../../spec/file-id.js';
import { unlessMissing } from '../../../storage/file-io.js';
import { mapConcurrently } from '../../../support/concurrency.js';
import { CommitConflictError } from '../../../support/errors.js';
import { untilSynced } from '../../files/late-sync.js';
import type { DataFile, TableState } from '../../metadata/model.js';

const FILES_AT_ONCE = 32;

/**
 * Until it commits, a write's files are orphans. Their removal first commits its cut-off and then deletes, so a file
 * that is there, and was begun after that cut-off, will stay.
 */
export async function checkNewFiles({ name, metadata, io }: TableState, files: readonly DataFile[]): Promise<void> {
  await untilSynced(files);
  const cutOffMs = Number(metadata.properties[ORPHANS_REMOVED_BEFORE] ?? 0);
  await mapConcurrently(new Set(files.map((file) => file.filePath)), FILES_AT_ONCE, async (location) => {
    if (cutOffMs > 0 && (writeStartOf(location, metadata.tableUuid) ?? cutOffMs) < cutOffMs) {
      throw new CommitConflictError(
        `Orphan files of ${name} from before ${new Date(cutOffMs).toISOString()} were removed while this write ran, and ${location} may be one of them. Nothing was committed. Write the rows again, and remove only orphans that are older than any running write.`,
      );
    }
    if ((await io.size(location).catch(unlessMissing)) === undefined) {
      throw new CommitConflictError(
        `${location} was deleted before it could be committed to ${name}, so nothing was committed. Write the rows again.`,
      );
    }
  });
}
