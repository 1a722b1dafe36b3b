import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CorruptFileError, NoSuchFileError, t } from 'icecore';
import { expect, test } from 'vitest';
import { readDirectly } from '../../src/platform/node/direct-reads.js';
import { seeded } from '../support/random.js';
import { newTable, temporaryFolder } from '../support/warehouse.js';
import { watchReads } from '../support/watch-reads.js';

test('a worker reads ranges, and tells a missing file from a short one', () => {
  const path = join(temporaryFolder(), 'a b%.bin');
  const ranges = [
    { offset: 7, length: 3 },
    { offset: 1, length: 2 },
  ];
  expect(() => readDirectly(path, ranges)).toThrow(NoSuchFileError);
  writeFileSync(path, '0123456789');
  expect(readDirectly(path, ranges).map((bytes) => Buffer.from(bytes).toString())).toEqual(['789', '12']);
  expect(() => readDirectly(path, [{ offset: 8, length: 3 }])).toThrow(CorruptFileError);
});

test('workers do not read around a FileIO that the program gave', async () => {
  const random = seeded(3);
  const { table } = await newTable({ a: t.double(), b: t.double() });
  const rows = random.array(200_000, () => ({ a: random.int(2 ** 32) / 7, b: random.int(2 ** 32) / 3 }));
  await table.append(rows);
  const reads = watchReads(table);
  expect((await table.scan().toArrow()).getChild('b').toArray()).toEqual(Float64Array.from(rows, ({ b }) => b));
  // The footer, and then pages.
  expect(reads.filter((location) => location.endsWith('.parquet')).length).toBeGreaterThan(1);
});
