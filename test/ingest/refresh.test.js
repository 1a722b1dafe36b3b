import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { importFiles } from 'icecore/ingest';
import { expect, test } from 'vitest';
import { newCatalog, temporaryFolder } from '../support/warehouse.js';

async function loader() {
  const [{ catalog }, path] = [await newCatalog(), join(temporaryFolder(), 'day.csv')];
  const load = (rows, options) => {
    writeFileSync(path, `id,cost\n${rows}\n`);
    return importFiles(catalog, 'db.t', path, options);
  };
  return { catalog, load };
}

test('a daily overwrite with a key keeps it unique, and gives the table its versions', async () => {
  const { catalog, load } = await loader();
  const daily = { mode: 'overwrite', key: 'id' };
  await load('a,1\nb,2', daily);
  await load('a,3', daily);
  await expect(load('a,4\na,5', daily)).rejects.toThrow('the same id');
  const versions = await (await catalog.loadTable('db.t')).versions().toArray();
  expect(versions.map((row) => `${row.id}${row.cost} ${row.is_current}`)).toEqual(['a1 false', 'a3 true', 'b2 false']);
});

test('a load that its idempotency key stops says so', async () => {
  const { load } = await loader();
  const first = await load('a,1', { idempotencyKey: 'monday' });
  const second = await load('a,2', { idempotencyKey: 'monday' });
  expect(second.snapshot.snapshotId).toBe(first.snapshot.snapshotId);
  expect(second.notices.join()).toContain('nothing is written');
});
