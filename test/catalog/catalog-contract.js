// What every kind of catalog must do.
import { randomUUID } from 'node:crypto';
import { schema, t } from 'icecore';
import { beforeEach, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { marginOf, ORDERS, PRODUCTS, productsWith, readOrders, revenueOf } from '../../src/apps/cli/demo/kiosko.js';
import { column } from '../support/warehouse.js';

export const IDS = schema({ id: t.int() });

export const fails = (promise, name) => expect(promise).rejects.toMatchObject({ name });

export const newName = () => `n${randomUUID().slice(0, 8)}`;

/**
 * `open` resolves to a client of one and the same catalog. `lacks` names what the catalog itself does not have:
 * `views`, `levels`, `transactions`, `rename`, `register`, `properties` (of namespaces), `oddNames`, `oddPaths`,
 * `staging`, `purge`, `plainDrop`, `history`, `deletes` (of files, by clients), `twoSnapshots` (in one commit),
 * `firstCommitLock` (it lets two commits both be a table's first).
 */
export function catalogContract(open, lacks = []) {
  let catalog;
  let ns;
  const create = (name, options) => catalog.createTable([ns, name], { schema: IDS, ...options });
  const ids = async (name) => column(await catalog.loadTable([ns, name]), 'id');
  const drop = (name, purge) =>
    catalog.dropTable([ns, name], { purge: lacks.includes('plainDrop') || (purge && !lacks.includes('purge')) });
  const testIf = (feature, title, body) => lacks.includes(feature) || test(title, body);

  beforeEach(async () => {
    catalog = await open();
    ns = newName();
    await catalog.createNamespace(ns);
  });

  test('a namespace is listed, and dropped only when empty', async () => {
    expect(await catalog.listNamespaces()).toContainEqual([ns]);
    await fails(catalog.createNamespace(ns), 'NamespaceAlreadyExistsError');
    await create('a');
    await fails(catalog.dropNamespace(ns), 'NamespaceNotEmptyError');
    await drop('a', false);
    expect(await catalog.listNamespaces(ns)).toEqual([]);
    await catalog.dropNamespace(ns);
    expect(await catalog.namespaceExists(ns)).toBe(false);
    await fails(catalog.dropNamespace(ns), 'NoSuchNamespaceError');
  });

  testIf('properties', 'a namespace keeps its properties', async () => {
    await catalog.updateNamespaceProperties(ns, { updates: { a: '1', comment: "it's ?" } });
    const changes = await catalog.updateNamespaceProperties(ns, { removals: ['a', 'b'] });
    expect(changes).toEqual({ updated: [], removed: ['a'], missing: ['b'] });
    // Some catalogs give every namespace a location.
    const { location, ...properties } = await catalog.loadNamespaceProperties(ns);
    expect(properties).toEqual({ comment: "it's ?" });
  });

  testIf('levels', 'namespaces nest', async () => {
    await catalog.createNamespace([ns, 'inner']);
    await catalog.createTable([ns, 'inner', 'a'], { schema: IDS });
    expect(await catalog.listNamespaces(ns)).toEqual([[ns, 'inner']]);
    expect(await catalog.listTables([ns, 'inner'])).toEqual([[ns, 'inner', 'a']]);
    expect(await catalog.listTables(ns)).toEqual([]);
  });

  test('a table is created once, listed and dropped', async () => {
    await fails(catalog.loadTable([ns, 'a']), 'NoSuchTableError');
    await create('a');
    await fails(create('a'), 'TableAlreadyExistsError');
    expect(await catalog.listTables(ns)).toEqual([[ns, 'a']]);
    expect([await catalog.tableExists([ns, 'a']), await catalog.tableExists([ns, 'b'])]).toEqual([true, false]);
    if (lacks.includes('purge'))
      await expect(catalog.dropTable([ns, 'a'], { purge: true })).rejects.toThrow('without purge');
    if (lacks.includes('plainDrop')) await expect(catalog.dropTable([ns, 'a'])).rejects.toThrow('Drop it with purge');
    await drop('a', true);
    await fails(drop('a', false), 'NoSuchTableError');
  });

  testIf('rename', 'a table is renamed, but not onto another', async () => {
    await (await create('a')).append([{ id: 1 }]);
    await create('b');
    await fails(catalog.renameTable([ns, 'a'], [ns, 'b']), 'TableAlreadyExistsError');
    await fails(catalog.renameTable([ns, 'x'], [ns, 'y']), 'NoSuchTableError');
    await (await catalog.renameTable([ns, 'a'], [ns, 'c'])).append([{ id: 2 }]);
    expect(await ids('c')).toEqual([1, 2]);
    expect(await catalog.tableExists([ns, 'a'])).toBe(false);
  });

  testIf('register', 'a dropped table is registered again', async () => {
    const table = await create('a');
    await table.append([{ id: 1 }]);
    await catalog.dropTable([ns, 'a']);
    await catalog.registerTable([ns, 'b'], table.metadataLocation);
    expect(await ids('b')).toEqual([1]);
  });

  testIf('oddNames', 'a name is only ever a name', async () => {
    const name = "a/b ?#%2F'é";
    await (await create(name)).append([{ id: 1 }]);
    expect(await catalog.listTables(ns)).toEqual([[ns, name]]);
    expect(await ids(name)).toEqual([1]);
  });

  test('an overwrite leaves the past readable', async () => {
    const products = await create('products', { schema: schema({ id: t.string(), cost: t.double() }) });
    const v1 = await products.append([{ id: 'P002', cost: 0.6 }]);
    const v2 = await products.overwrite([{ id: 'P002', cost: 0.68 }]);
    const table = await (await open()).loadTable([ns, 'products']);
    expect(await column(table, 'cost')).toEqual([0.68]);
    if (lacks.includes('history'))
      return expect(() => table.scan({ snapshotId: v1.snapshotId })).toThrow('Nessie shows');
    expect(await column(table, 'cost', { snapshotId: v1.snapshotId })).toEqual([0.6]);
    expect(await column(table, 'cost', { asOf: table.history().at(-1).timestampMs - 1 })).toEqual([0.6]);
    const operations = lacks.includes('twoSnapshots') ? ['append', 'overwrite'] : ['append', 'delete', 'append'];
    expect(table.snapshots().map(({ operation }) => operation)).toEqual(operations);
    const history = table.history().map(({ snapshotId }) => snapshotId);
    expect([history[0], history.at(-1)]).toEqual([v1.snapshotId, v2.snapshotId]);
  });

  testIf('oddPaths', 'a partition field may have # in its name and / in its value', async () => {
    const table = await create('a', { schema: schema({ 'da#a': t.string() }), partitionBy: ['da#a'] });
    await table.append([{ 'da#a': 'x#y/z' }]);
    expect(await column(await (await open()).loadTable([ns, 'a']), 'da#a')).toEqual(['x#y/z']);
  });

  test('schema changes, row changes and maintenance commit', async () => {
    await create('a');
    const table = await catalog.loadTable([ns, 'a']);
    await table.append([{ id: 1 }, { id: 2 }]);
    await table.updateSchema().addColumn('note', t.string().optional()).commit();
    await table.upsert([{ id: 3, note: 'new' }], { key: 'id' });
    await table.delete({ id: 1 });
    await table.maintenance.compact();
    if (!lacks.includes('history')) await table.maintenance.expireSnapshots({ olderThan: new Date(), retainLast: 1 });
    expect(await column(await catalog.loadTable([ns, 'a']), 'note')).toEqual(['new', null]);
    expect(table.snapshots()).toHaveLength(1);
  });

  testIf('history', "the demo's story gives the demo's figures", async () => {
    const [orders, products] = [
      await create('orders', { schema: ORDERS }),
      await create('products', { schema: PRODUCTS }),
    ];
    await orders.append(readOrders());
    const first = await products.append(productsWith('snacks', 0.6));
    await products.overwrite(productsWith('health-snacks', 0.68));
    const sold = await orders.scan({ rowFilter: { product_id: 'P002' } }).toArray();
    const marginAt = async (point) => {
      const [product] = await products.scan({ ...point, rowFilter: { product_id: 'P002' } }).toArray();
      return marginOf(sold, () => product);
    };
    expect(revenueOf(await orders.scan().toArray())).toBe(106.15);
    expect([await marginAt({}), await marginAt({ snapshotId: first.snapshotId })]).toEqual([9.36, 10.8]);
    expect((await products.findSnapshot({ category: 'snacks' })).snapshotId).toBe(first.snapshotId);
    expect(await products.versions({ key: 'product_id' }).toArray()).toHaveLength(5);
    expect((await orders.anatomy()).counts).toMatchObject({
      snapshots: 1,
      manifestLists: 1,
      manifests: 1,
      dataFiles: 1,
    });
  });

  testIf('deletes', 'erasing and removing orphans delete files, and leave a sound table', async () => {
    const table = await create('a');
    await table.append([{ id: 1 }, { id: 2 }]);
    const [{ file }] = await table.scan().planFiles();
    const { filePaths } = await table.writeFiles([{ id: 3 }]);
    expect(await table.maintenance.erase({ id: 1 })).toMatchObject({ ok: true });
    // Some stores keep times to the second.
    await table.maintenance.removeOrphanFiles({ olderThan: new Date(Date.now() + 1000) });
    for (const gone of [file.filePath, ...filePaths])
      await fails(handleOf(table).state.io.size(gone), 'NoSuchFileError');
    expect([await ids('a'), await table.verify({ deep: true })]).toMatchObject([[2], { ok: true }]);
  });

  test('racing writers all land, once', async () => {
    const table = await create('a');
    if (lacks.includes('firstCommitLock')) await table.overwrite([{ id: 0 }]).then(() => table.delete({ id: 0 }));
    const write = async (writer) => {
      const table = await (await open()).loadTable([ns, 'a']);
      for (let i = 0; i < 3; i++) await table.append([{ id: writer * 3 + i }]);
    };
    await Promise.all([0, 1, 2].map(write));
    expect(await ids('a')).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
  });

  test('a table is created with its first rows, or not at all', async () => {
    const createWith = (name, changes) => catalog.createTableTransaction([ns, name], { schema: IDS }, changes);
    if (lacks.includes('staging')) {
      await fails(
        createWith('a', () => {}),
        'UnsupportedFeatureError',
      );
      return expect(await catalog.listTables(ns)).toEqual([]);
    }
    await fails(
      createWith('a', (tx) => tx.append([{ id: 'one' }])),
      'InvalidDataError',
    );
    expect(await catalog.listTables(ns)).toEqual([]);
    const table = await createWith('a', (tx) => tx.append([{ id: 1 }]));
    await table.append([{ id: 2 }]);
    expect(await ids('a')).toEqual([1, 2]);
    await createWith('b', () => {});
    expect(await ids('b')).toEqual([]);
    const overtaken = createWith('c', async (tx) => Promise.all([tx.append([{ id: 1 }]), create('c')]));
    await fails(overtaken, 'TableAlreadyExistsError');
    expect(await ids('c')).toEqual([]);
  });

  test('a transaction changes all its tables or none', async () => {
    const tables = [await create('a'), await create('b')];
    const addTo = (all, id) => Promise.all(all.map((tx) => tx.append([{ id }])));
    const add = (id, options) => catalog.transaction(tables, (all) => addTo(all, id), options);
    if (lacks.includes('transactions')) {
      await expect(add(1)).rejects.toThrow(/at once/);
      return expect([await ids('a'), await ids('b')]).toEqual([[], []]);
    }
    const snapshots = await add(1, { idempotencyKey: 'k' });
    expect(snapshots).toEqual(tables.map((table) => table.currentSnapshot()));
    expect(await add(1, { idempotencyKey: 'k' })).toEqual(snapshots);
    const failing = catalog.transaction(tables, (all) => addTo(all, 9).then(() => Promise.reject(new RangeError())));
    await fails(failing, 'RangeError');
    const others = [await catalog.loadTable([ns, 'b']), await catalog.loadTable([ns, 'a'])];
    await Promise.all([add(2), catalog.transaction(others, (all) => addTo(all, 3)), others[0].append([{ id: 4 }])]);
    expect(await ids('a')).toEqual([1, 2, 3]);
    expect(await ids('b')).toEqual([1, 2, 3, 4]);
  });

  test('a view is created, replaced, renamed and dropped', async () => {
    const define = (text) => ({ schema: IDS, sql: { duckdb: text } });
    if (lacks.includes('views')) {
      await fails(catalog.createView([ns, 'v'], define('SELECT 1')), 'UnsupportedFeatureError');
      return expect([await catalog.listViews(ns), await catalog.viewExists([ns, 'v'])]).toEqual([[], false]);
    }
    await create('a');
    await catalog.createView([ns, 'v'], define('SELECT 1'));
    await fails(catalog.createView([ns, 'a'], define('SELECT 1')), 'ViewAlreadyExistsError');
    await fails(create('v'), 'TableAlreadyExistsError');
    await fails(catalog.dropTable([ns, 'v']), 'NoSuchTableError');
    await fails(catalog.dropView([ns, 'a']), 'NoSuchViewError');
    await Promise.all([2, 3].map((n) => catalog.replaceView([ns, 'v'], define(`SELECT ${n}`))));
    await catalog.replaceView([ns, 'v'], define('SELECT 1'));
    await expect(catalog.replaceView([ns, 'v'], { schema: IDS, sql: { spark: 'SELECT 1' } })).rejects.toThrow(/duckdb/);
    const view = await catalog.renameView([ns, 'v'], [ns, 'w']);
    expect([view.sqlFor('DuckDB'), view.sqlFor('spark')]).toEqual(['SELECT 1', undefined]);
    expect(view.history().map(({ versionId }) => versionId)).toEqual(
      lacks.includes('history') ? [view.currentVersion().versionId] : [1, 2, 3, 1],
    );
    expect(view.currentVersion().defaultNamespace).toEqual([ns]);
    expect([await catalog.listViews(ns), await catalog.listTables(ns)]).toEqual([[[ns, 'w']], [[ns, 'a']]]);
    await catalog.dropView([ns, 'w']);
    await fails(catalog.loadView([ns, 'w']), 'NoSuchViewError');
  });
}
