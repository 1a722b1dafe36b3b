// Maintenance changes no row that a retained snapshot shows, except what an erasure is asked to remove.
import { expect } from 'vitest';

const COMPACTIONS = [
  {},
  { sortBy: ['id desc'] },
  { zOrderBy: ['id'] },
  { targetFileSize: 2000, partialProgress: true },
];

export const MAINTENANCE = {
  compact: (table, { random }) => table.maintenance.compact(random.pick(COMPACTIONS)),
  compactSome: (table, model) => table.maintenance.compact({ rowFilter: model.randomFilter().filter }),
  rewriteDeletes: (table) => table.maintenance.rewriteDeletes(),
  rewriteManifests: (table) => table.maintenance.rewriteManifests(),
  removeOrphanFiles: (table) => table.maintenance.removeOrphanFiles({ olderThan: '0s' }),

  async expireSnapshots(table, model) {
    const retainLast = 1 + model.random.int(8);
    const { expiredSnapshots } = await table.maintenance.expireSnapshots({ olderThan: '0s', retainLast });
    expect(expiredSnapshots.map((each) => each.snapshotId)).not.toContain(table.currentSnapshot()?.snapshotId);
    forget(model, expiredSnapshots);
  },

  async erase(table, model) {
    if (model.rows.length === 0) return;
    const { id } = model.random.pick(model.rows);
    const report = await table.maintenance.erase({ id });
    expect(report).toMatchObject({ remaining: [], rowsDeleted: 1 });
    model.rows = model.rows.filter((row) => row.id !== id);
    forget(model, report.expiredSnapshots);
    for (const { rows } of model.commits.values()) expect(rows.map((row) => row.id)).not.toContain(id);
  },
};

function forget(model, snapshots) {
  for (const { snapshotId } of snapshots) model.commits.delete(snapshotId);
}
