// A file that is older than a table was not written for it.

import { ofKind, readClaims, writeClaim } from '../../engine/metadata/claims.js';
import { creationTimeOf } from '../../spec/file-id.js';
import type { Survey } from './folder-survey.js';

/** The earliest time at which the table is known to have existed. */
export async function createdMs({ table, claims, versions }: Survey): Promise<number> {
  const { tableUuid, lastUpdatedMs, metadataLog, snapshots } = table.metadata;
  return [
    creationTimeOf(tableUuid) ?? lastUpdatedMs,
    ...(await readClaims(table.io, ofKind(claims, 'created'))).map(Number),
    ...[...metadataLog, ...snapshots].map((each) => each.timestampMs),
    ...versions.filter(({ standing }) => standing === 'past').map((each) => each.updatedMs),
  ].reduce((earliest, time) => Math.min(earliest, time), lastUpdatedMs);
}

/** For before old metadata files go, as they may be all that tells. */
export async function recordAge(found: Survey): Promise<void> {
  if (creationTimeOf(found.table.metadata.tableUuid) !== undefined || ofKind(found.claims, 'created').length > 0)
    return;
  await writeClaim(found.table, 'created', [String(await createdMs(found))]);
}
