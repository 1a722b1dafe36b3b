// `icecore serve` leaves claims itself. For any other server the client does, where it can reach the table's folder.

import { type Claim, isInSeveralCatalogs, listClaims, ofKind, writeClaim } from '../../engine/metadata/claims.js';
import { holdsTable, metadataFolder } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { IcebergError, ValidationError } from '../../support/errors.js';

/** If the server's clock is behind, its claim is doubled, and the table is merely spared for longer. */
export async function claimRegistration(table: TableState, startedMs: number): Promise<void> {
  const claims = await claimsInReach(table);
  if (!claims || ofKind(claims, 'registered').some(({ madeMs }) => madeMs >= startedMs)) return;
  await writeClaim(table, 'registered', [table.metadataLocation]).catch(unlessFailed);
}

export async function dropWithClaim(table: TableState, drop: () => Promise<void>): Promise<void> {
  const before = await claimsInReach(table);
  await drop();
  const after = before && (await claimsInReach(table));
  if (!before || !after || ofKind(after, 'dropped').length !== ofKind(before, 'dropped').length) return;
  await writeClaim(table, 'dropped', []).catch(unlessFailed);
}

/** A server that purges by itself reads no claims. */
export async function checkOnlyCatalog(table: TableState): Promise<void> {
  if (!isInSeveralCatalogs((await claimsInReach(table)) ?? [])) return;
  throw new ValidationError(
    `${table.name} was not purged: another catalog has this table too; if no other does any more, take the table over when you remove its orphans. Drop it without purge to forget its name.`,
  );
}

/** A path on the server's disk names nothing on the client's. */
async function claimsInReach(table: TableState): Promise<Claim[] | undefined> {
  const isThere = await holdsTable(table.io, metadataFolder(table.metadata)).catch(unlessFailed);
  return isThere ? listClaims(table).catch(unlessFailed) : undefined;
}

function unlessFailed(error: unknown): undefined {
  if (!(error instanceof IcebergError)) throw error;
}
