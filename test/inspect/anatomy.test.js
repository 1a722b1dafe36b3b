import { t } from 'icecore';
import { expect, test } from 'vitest';
import { newTable } from '../support/warehouse.js';

test('one append is one of each link', async () => {
  const { table } = await newTable({ id: t.int() });
  expect(await table.anatomy()).toMatchObject({ snapshot: null, manifestList: null, manifests: [] });
  const created = table.metadataLocation;
  const { snapshotId, manifestList } = await table.append([{ id: 1 }, { id: 2 }]);
  expect(JSON.parse(JSON.stringify(await table.anatomy()))).toMatchObject({
    catalog: { identifier: 'db.t', metadataLocation: table.metadataLocation, previousMetadataLocation: created },
    metadata: { currentSnapshotId: String(snapshotId) },
    manifestList: { location: manifestList },
    counts: { metadataFiles: 2, snapshots: 1, manifestLists: 1, manifests: 1, dataFiles: 1, records: 2 },
  });
});

test('a snapshot adds, shares and removes files', async () => {
  const { table } = await newTable({ id: t.int(), store: t.string() }, { partitionBy: ['store'] });
  await table.append(['a', 'a', 'b'].map((store, id) => ({ id, store })));
  const { snapshot } = await table.delete({ id: 0 });
  await table.append([{ id: 3, store: 'c' }]);
  const { manifests } = await table.anatomy({ snapshotId: snapshot.snapshotId });
  const files = manifests.flatMap((manifest) => manifest.files);
  expect(files.map((file) => `${file.change} ${file.partition} ${file.recordCount}`).sort()).toEqual([
    'added store=a 1',
    'removed store=a 2',
    'shared store=b 1',
  ]);
  expect((await table.anatomy()).changes).toEqual({ added: 1, shared: 2, removed: 0 });
});
