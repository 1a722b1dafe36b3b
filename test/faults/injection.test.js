import { CommitStateUnknownError, IcebergError } from 'icecore';
import { afterAll, expect, test } from 'vitest';
import { OPERATIONS, seedWorld } from './operations.js';
import { faultsOf } from './world.js';

const counts = {};
afterAll(() => {
  const total = Object.values(counts).reduce((a, b) => a + b, 0);
  console.log(`${total} faults injected into ${OPERATIONS.length} operations: ${JSON.stringify(counts)}`);
});

async function start(seed, { on, run }) {
  const world = seed.copy();
  const tables = await Promise.all(on.map((name) => world.catalog.loadTable(`db.${name}`)));
  return { world, run: async () => run(...tables, world.catalog) };
}

/** A run without faults: its calls, and the states that it goes through. */
async function rehearse(operation) {
  const seed = await seedWorld(operation.on);
  const { world, run } = await start(seed, operation);
  const worlds = [seed];
  world.onCommit = () => worlds.push(world.copy());
  world.arm();
  await run();
  return { seed, calls: world.calls, states: await Promise.all(worlds.map((each) => each.describe())) };
}

async function inject(operation, { seed, calls, states }, index, fault) {
  const where = `${operation.name}: ${fault} at call ${index}, ${calls[index]}`;
  const { world, run } = await start(seed, operation);
  world.arm(index, fault);
  const error = await run().then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(world.injected, where).toContain(fault);
  counts[fault] = (counts[fault] ?? 0) + 1;
  world.arm();
  const state = world.isStill(seed) ? states[0] : await world.describe();
  expect(states, where).toContain(state);
  if (!error) {
    expect(state, `${where} was acknowledged`).toBe(states.at(-1));
    return 'survived';
  }
  expect(error, where).toBeInstanceOf(IcebergError);
  expect(error.code, `${where}: ${error.message}`).toMatch(/^(STORAGE|CATALOG|COMMIT_STATE_UNKNOWN)$/);
  if (!operation.steps && !(error instanceof CommitStateUnknownError))
    expect(state, `${where} was refused`).toBe(states[0]);
  if (fault === 'full disk' && state === states[0]) {
    await run();
    expect(await world.describe(), `${where}, tried again`).toBe(states.at(-1));
  }
  return 'failed';
}

test.each(OPERATIONS)('$name leaves the old state or the new one, whichever call fails', async (operation) => {
  const rehearsal = await rehearse(operation);
  if (!operation.steps) expect(rehearsal.states).toHaveLength(2);
  const outcomes = [];
  for (const [index, call] of rehearsal.calls.entries()) {
    for (const fault of faultsOf(call)) outcomes.push(await inject(operation, rehearsal, index, fault));
  }
  expect(outcomes).toContain('failed');
});

// These wait for the commit to show, so they run side by side.
test('a commit whose request is lost is never acknowledged', async () => {
  const runs = OPERATIONS.map(async (operation) => {
    const rehearsal = await rehearse(operation);
    const commits = [...rehearsal.calls.keys()].filter((index) => rehearsal.calls[index] === 'point');
    await Promise.all(commits.map((index) => inject(operation, rehearsal, index, 'lost request')));
  });
  await Promise.all(runs);
  expect(counts['lost request']).toBeGreaterThan(OPERATIONS.length / 2);
});
