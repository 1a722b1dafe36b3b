// A small warehouse, and every operation that changes it.
import { schema, t } from 'icecore';
import { World } from './world.js';

export const COLUMNS = schema({ id: t.int(), part: t.string(), note: t.string().optional() });
export const row = (id, note = `note ${id}`) => ({ id, part: id % 2 ? 'odd' : 'even', note });
export const MERGE_ON_READ = Object.fromEntries(
  ['delete', 'update', 'merge'].map((kind) => [`write.${kind}.mode`, 'merge-on-read']),
);

const view = (query) => ({ schema: COLUMNS, sql: { duckdb: query } });
const later = () => new Date(Date.now() + 1);

/** `db.t` copies on write and has a branch; `db.v2` has position deletes, `db.v3` deletion vectors, and `db.upgraded` old position deletes. */
export async function seedWorld(names) {
  const world = new World();
  for (const name of names) {
    const table = await world.catalog.createTable(`db.${name}`, {
      schema: COLUMNS,
      partitionBy: name === 't' ? ['part'] : [],
      formatVersion: name === 'v3' ? 3 : 2,
      properties: name === 't' ? {} : MERGE_ON_READ,
    });
    await table.append([1, 2, 3, 5].map((id) => row(id)));
    await table.append([row(7)]);
    if (name === 't') {
      await table.manageSnapshots().createBranch('audit').commit();
      await table.append([row(9)], { branch: 'audit' });
    } else for (const id of [1, 2]) await table.delete({ id });
    if (name === 'upgraded') await table.upgradeFormatVersion(3);
    world.files.set(`${table.location()}/data/orphan.parquet`, new Uint8Array(50));
  }
  await world.catalog.createView('db.view', view('SELECT 1'));
  return world;
}

const rowChanges = {
  delete: (table) => table.delete({ id: 3 }),
  update: (table) => table.update({ id: 3 }, { note: 'changed' }),
  upsert: (table) => table.upsert([row(3, 'changed'), row(11)], { key: 'id' }),
};

/**
 * `on` names the tables that `run` gets, before the catalog. An operation with `steps` commits more than once,
 * or deletes files after its commit, so it may fail when it has already changed something.
 */
export const OPERATIONS = [
  ...['t', 'v2', 'v3'].flatMap((on) =>
    Object.entries(rowChanges).map(([name, run]) => ({ name: `${name} on ${on}`, on: [on], run })),
  ),
  ...Object.entries({
    append: (table) => table.append([row(11), row(12)]),
    'append to a branch': (table) => table.append([row(11)], { branch: 'audit' }),
    overwrite: (table) => table.overwrite([row(11)]),
    'overwrite by filter': (table) => table.overwrite([row(3, 'changed')], { rowFilter: { id: 3 } }),
    overwritePartitions: (table) => table.overwritePartitions([row(12)]),
    merge: (table) => table.merge([row(3, 'changed')], { key: 'id', whenNotMatchedBySource: 'delete' }),
    commitFiles: async (table) => table.commitFiles([await table.writeFiles([row(11)])]),
    transaction: (table) =>
      table.transaction(async (tx) => {
        await tx.updateSchema().addColumn('extra', t.int().optional()).commit();
        await tx.append([{ ...row(12), extra: 1 }]);
        await tx.delete({ id: 2 });
      }),
    updateSchema: (table) => table.updateSchema().addColumn('extra', t.int().optional()).commit(),
    updateSpec: (table) => table.updateSpec().addField('bucket(4, id)').commit(),
    setProperties: (table) => table.setProperties({ owner: 'sales' }),
    upgradeFormatVersion: (table) => table.upgradeFormatVersion(3),
    createTag: (table) => table.manageSnapshots().createTag('v1').commit(),
    rollbackTo: (table) => table.manageSnapshots().rollbackTo(table.snapshots()[0].snapshotId).commit(),
    fastForward: (table) => table.manageSnapshots().fastForward('main', 'audit').commit(),
    cherryPick: (table) => table.manageSnapshots().cherryPick(table.refs().audit.snapshotId).commit(),
    undo: (table) => table.undo(),
    compact: (table) => table.maintenance.compact({ rewriteAll: true }),
    rewriteManifests: (table) => table.maintenance.rewriteManifests(),
    createTable: (_, catalog) => catalog.createTable('db.new', { schema: COLUMNS }),
    createTableTransaction: (_, catalog) =>
      catalog.createTableTransaction('db.new', { schema: COLUMNS }, (tx) => tx.append([row(1)])),
    dropTable: (_, catalog) => catalog.dropTable('db.t'),
    createView: (_, catalog) => catalog.createView('db.new', view('SELECT 2')),
    replaceView: (_, catalog) => catalog.replaceView('db.view', view('SELECT 2')),
  }).map(([name, run]) => ({ name, on: ['t'], run })),
  { name: 'compact deletes', on: ['v3'], run: (table) => table.maintenance.compact({ rewriteAll: true }) },
  { name: 'rewriteDeletes', on: ['upgraded'], run: (table) => table.maintenance.rewriteDeletes() },
  {
    name: 'a transaction on two tables',
    on: ['t', 'v3'],
    run: (a, b, catalog) =>
      catalog.transaction([a, b], async ([first, second]) => {
        await first.append([row(11)]);
        await second.append([row(11)]);
      }),
  },
  ...Object.entries({
    expireSnapshots: (table) => table.maintenance.expireSnapshots({ olderThan: later(), retainLast: 1 }),
    removeOrphanFiles: (table) => table.maintenance.removeOrphanFiles({ olderThan: '7d' }),
    erase: (table) => table.maintenance.erase({ id: 3 }),
    maintain: (table) => table.maintenance.maintain(),
    async registerTable(table, catalog) {
      await catalog.dropTable(table.name);
      await catalog.registerTable('db.new', table.metadataLocation);
    },
    saveTo: (table) => table.versions({ key: 'id' }).saveTo('db.versions'),
    renameTable: (_, catalog) => catalog.renameTable('db.v2', 'db.new'),
    purge: (_, catalog) => catalog.dropTable('db.v2', { purge: true }),
  }).map(([name, run]) => ({ name, on: ['v2'], run, steps: true })),
];
