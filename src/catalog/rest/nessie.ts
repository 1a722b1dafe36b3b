// Nessie versions the whole catalog, and keeps one snapshot of each table.
import { MAIN_BRANCH } from '../../spec/table-metadata.js';
import type { TableUpdate } from '../../spec/updates.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import { dotted, type TableName } from '../identifiers.js';
import type { RestSession } from './rest-session.js';

export function isNessie({ properties }: RestSession): boolean {
  return properties['nessie.is-nessie-catalog'] === 'true';
}

/** Nessie makes every new snapshot the current one, so it would publish what was meant for a branch or for staging. */
export function checkNessieKeeps(session: RestSession, table: TableName, updates: readonly TableUpdate[]): void {
  if (!isNessie(session)) return;
  const refs = updates.filter((update) => update.action === 'set-snapshot-ref');
  const added = updates.findLast((update) => update.action === 'add-snapshot')?.snapshot;
  const isOnMain = refs.every(({ refName }) => refName === MAIN_BRANCH);
  if (isOnMain && (!added || refs.at(-1)?.ref.snapshotId === added.snapshotId)) return;
  throw new UnsupportedFeatureError(
    `Cannot commit to ${dotted(table)}: Nessie keeps no branches, tags or staged snapshots in a table. Use a branch of the catalog, by naming it in the uri.`,
  );
}
