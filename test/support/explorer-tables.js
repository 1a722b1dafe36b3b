// Tables for the explorer's tests, each in the namespace `db`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { schema, t } from 'icecore';
import { localPath } from '../../src/storage/locations.js';
import { parseJson, stringifyJson } from '../../src/support/json.js';

/** Four commits on `main`, the tag `v1` on the first, and one commit on the branch `audit`, which leaves at the second. */
export async function products(catalog) {
  const columns = { product_id: t.string(), category: t.string(), unit_cost: t.double(), note: t.string().optional() };
  const table = await catalog.createTable('db.products', { schema: schema(columns), partitionBy: ['category'] });
  const water = { product_id: 'P001', category: 'drinks', unit_cost: 0.4, note: '' };
  const bar = { product_id: 'P002', category: 'snacks', unit_cost: 0.6 };
  const cable = { product_id: 'P003', category: 'cables', unit_cost: 2.1 };
  const first = await table.append([water, bar]);
  const second = await table.append([cable]);
  await table.manageSnapshots().createTag('v1', { snapshotId: first.snapshotId }).createBranch('audit').commit();
  const third = await table.overwrite([{ ...bar, unit_cost: 0.68 }], { rowFilter: { category: 'snacks' } });
  const audited = await table.append([{ ...cable, product_id: 'P009' }], { branch: 'audit' });
  const { snapshot: fourth } = await table.delete({ product_id: 'P003' });
  const ids = Object.entries({ first, second, third, audited, fourth });
  return { table, ...Object.fromEntries(ids.map(([name, { snapshotId }]) => [name, `${snapshotId}`])) };
}

/** The id of the nth commit of `longHistory`. Neighbours round to the same double. */
export const longId = (n) => `${2n ** 63n - 20_000n + BigInt(n)}`;
export const LONG_START_MS = Date.UTC(2026, 0, 1);

/** `db.long`: 10,000 snapshots a minute apart, which all have the files of one real commit of 120 rows. */
export async function longHistory(catalog, warehouse) {
  const seed = await catalog.createTable('db.seed', { schema: schema({ id: t.int() }) });
  await seed.append(Array.from({ length: 120 }, (_, id) => ({ id })));
  const metadata = parseJson(readFileSync(localPath(seed.metadataLocation), 'utf8'));
  const snapshots = Array.from({ length: 10_000 }, (_, n) => ({
    ...metadata.snapshots[0],
    'snapshot-id': BigInt(longId(n)),
    'parent-snapshot-id': n > 0 ? BigInt(longId(n - 1)) : undefined,
    'sequence-number': n + 1,
    'timestamp-ms': LONG_START_MS + n * 60_000,
  }));
  const head = snapshots.at(-1);
  Object.assign(metadata, {
    snapshots,
    'snapshot-log': snapshots.map((each) => ({
      'snapshot-id': each['snapshot-id'],
      'timestamp-ms': each['timestamp-ms'],
    })),
    'metadata-log': [],
    'last-sequence-number': snapshots.length,
    'last-updated-ms': head['timestamp-ms'],
    'current-snapshot-id': head['snapshot-id'],
    refs: { main: { type: 'branch', 'snapshot-id': head['snapshot-id'] } },
  });
  const path = join(warehouse, 'long.metadata.json');
  writeFileSync(path, stringifyJson(metadata));
  await catalog.dropTable('db.seed');
  return catalog.registerTable('db.long', path);
}
