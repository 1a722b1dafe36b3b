import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.js';
import { newCatalog } from '../support/warehouse.js';

const KILLS = process.env.MODE === 'long' ? 1000 : 200;
const [WRITERS_AT_ONCE, KILLS_PER_TABLE] = [2, 10];
const WRITER = fileURLToPath(new URL('doomed-writer.js', import.meta.url));

/** Kills a writer some time after its first commit, and resolves to how many commits it had acknowledged. */
async function killWriter(warehouse, name, id, delayMs) {
  const child = spawn(process.execPath, [WRITER, warehouse, name, id], {
    env: {},
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let acknowledged = 0;
  child.stdout.once('data', () => setTimeout(() => child.kill('SIGKILL'), delayMs));
  child.stdout.on('data', (dots) => {
    acknowledged += dots.length;
  });
  expect(await once(child, 'close')).toEqual([null, 'SIGKILL']);
  return acknowledged;
}

test(`${KILLS} killed writers lose no acknowledged commit, and leave none half done`, {
  timeout: KILLS * 2000,
}, async () => {
  const { catalog, warehouse } = await newCatalog();
  const random = seeded(4);
  const counts = { kills: 0, acknowledged: 0, committedButUnacknowledged: 0 };
  while (counts.kills < KILLS) {
    const name = `db.t${counts.kills}`;
    const table = await catalog.createTable(name, {
      schema: schema({ writer: t.int(), step: t.int(), half: t.string() }),
      partitionBy: ['half'],
      // A writer starts sooner without a codec to load.
      properties: { 'write.parquet.compression-codec': 'uncompressed' },
    });
    const acknowledged = [];
    const lane = async () => {
      while (acknowledged.length < KILLS_PER_TABLE) {
        const id = acknowledged.push(0) - 1;
        acknowledged[id] = await killWriter(warehouse, name, id, random.int(40));
      }
    };
    await Promise.all(random.array(WRITERS_AT_ONCE, lane));

    await table.refresh();
    expect((await table.verify({ deep: true })).problems).toEqual([]);
    const rows = await table.scan().toArray();
    for (const [id, steps] of acknowledged.entries()) {
      const own = rows.filter(({ writer }) => writer === id).map(({ step, half }) => `${step}${half}`);
      const committed = own.length > steps * 2 ? steps + 1 : steps;
      expect(own.sort()).toEqual(
        random
          .array(committed, (step) => [`${step}a`, `${step}b`])
          .flat()
          .sort(),
      );
      counts.kills++;
      counts.acknowledged += steps;
      counts.committedButUnacknowledged += committed - steps;
    }
  }
  console.log(JSON.stringify(counts));
});
