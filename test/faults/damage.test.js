import { IcebergError, schema, stringifyRow, t } from 'icecore';
import { afterAll, expect, test } from 'vitest';
import { openAvro } from '../../src/formats/avro/container.js';
import { seeded } from '../support/random.js';
import { seedWorld } from './operations.js';
import { World } from './world.js';

const IS_LONG = process.env.MODE === 'long';
const counts = {};
afterAll(() => console.log(`damaged files, none read wrongly: ${JSON.stringify(counts)}`));

async function rowsOf(world, name, options) {
  const rows = await (await world.catalog.loadTable(name)).scan(options).toArray();
  return rows
    .map((row) => stringifyRow(row))
    .sort()
    .join('\n');
}

/** Gives a check that puts other bytes, or none, in a file's place. */
async function damager(world, name, scans) {
  const expected = await Promise.all(scans.map((options) => rowsOf(world, name, options)));
  expect(expected).not.toContain('');
  return async (kind, location, bytes, how) => {
    const damaged = world.copy();
    if (bytes) damaged.files.set(location, bytes);
    else damaged.files.delete(location);
    counts[kind] = (counts[kind] ?? 0) + 1;
    for (const [index, options] of scans.entries()) {
      const outcome = await rowsOf(damaged, name, options).catch((error) => error);
      const isNamed = outcome instanceof IcebergError && outcome.message.includes(location);
      if (!isNamed) expect(outcome, `${location}, ${how}, scan ${index}`).toBe(expected[index]);
    }
  };
}

function flipped(bytes, at, mask) {
  const copy = bytes.slice();
  copy[at] ^= mask;
  return copy;
}

test.each(['v2', 'v3'])('a missing, cut or swapped file in any link of %s is named', async (name) => {
  const world = await seedWorld([name]);
  const check = await damager(world, `db.${name}`, [{}]);
  const random = seeded(1);
  for (const [location, bytes] of world.files) {
    await check('missing', location, undefined, 'missing');
    const cuts = [0, 4, bytes.length - 1, ...random.array(IS_LONG ? 200 : 3, () => random.int(bytes.length))];
    if (location.endsWith('.avro')) cuts.push(Buffer.from(bytes).indexOf(bytes.subarray(-16)) + 16);
    for (const end of cuts) await check('truncated', location, bytes.slice(0, end), `cut at ${end}`);
    await check('overwritten', location, new Uint8Array(bytes.length), 'zeroed');
    await check('overwritten', location, bytes.toReversed(), 'reversed');
    await check('overwritten', location, new Uint8Array([...bytes, ...bytes.subarray(0, 40)]), 'extended');
  }
});

test.each(['v2', 'v3'])('a flipped byte in a manifest list, manifest or delete file of %s is named', async (name) => {
  const world = await seedWorld([name]);
  const check = await damager(world, `db.${name}`, [{}]);
  const random = seeded(2);
  for (const [location, bytes] of world.files) {
    if (location.endsWith('.json')) continue;
    // Most of a manifest is its header, and its entries come last.
    const places = random.array(
      IS_LONG ? 600 : 12,
      (i) => bytes.length - 1 - random.int(i % 2 ? 40 + 200 * (bytes.length > 240) : bytes.length),
    );
    for (const at of places)
      await check('flipped in other links', location, flipped(bytes, at, 1 << random.int(8)), `byte ${at}`);
  }
});

test("another writer's manifest list that is cut between blocks is named", async () => {
  const world = await seedWorld(['v2']);
  const check = await damager(world, 'db.v2', [{}]);
  const location = (await world.catalog.loadTable('db.v2')).currentSnapshot().manifestList;
  const bytes = world.files.get(location);
  const header = bytes.slice(0, Buffer.from(bytes).indexOf(bytes.subarray(-16)) + 16).fill(7, -16);
  expect((await openAvro(header)).blocks).toEqual([]);
  await check('truncated', location, header, 'no block');
});

test.each(IS_LONG ? ['zstd', 'uncompressed', 'snappy', 'gzip'] : ['zstd'])(
  'a flip of any byte of a %s data file gives the right rows or names the file',
  async (codec) => {
    const world = new World();
    const table = await world.catalog.createTable('db.t', {
      schema: schema({ id: t.long(), kind: t.string().optional(), tags: t.list(t.int()).optional() }),
      properties: {
        'write.parquet.compression-codec': codec,
        'write.parquet.page-row-limit': '12',
        'write.parquet.bloom-filter-enabled.column.id': 'true',
      },
    });
    const random = seeded(3);
    const tags = (id) => (id % 7 ? random.array(2 + (id % 3), () => random.int(3)) : null);
    await table.append(random.array(26, (id) => ({ id, kind: random.pick(['a', 'b', null]), tags: tags(id) })));
    // The filter goes through the bloom filter and the page indexes, and reads one page of three.
    const check = await damager(world, 'db.t', [{}, { rowFilter: 'id IN (12, 23)' }]);
    const [location, bytes] = [...world.files].find(([path]) => path.endsWith('.parquet'));
    for (let at = 0; at < bytes.length; at++) {
      for (const mask of IS_LONG ? [1, 2, 4, 8, 16, 32, 64, 128, 255] : [1 << random.int(8)])
        await check('flipped in a data file', location, flipped(bytes, at, mask), `byte ${at} ^ ${mask}`);
    }
  },
);
