import { isDeepStrictEqual } from 'node:util';
import { CommitConflictError, t } from 'icecore';
import { afterAll, expect, test } from 'vitest';
import { seeded } from '../support/random.js';
import { newTable } from '../support/warehouse.js';
import { MAINTENANCE } from './maintenance.js';
import { EVOLUTIONS, TableModel, typeOf, WRITES } from './table-model.js';

const SEEDS = Number(process.env.ICECORE_MODEL_SEEDS ?? 2);
const CASES = [1, 2, 3].flatMap((version) =>
  ['copy-on-write', 'merge-on-read'].flatMap((mode) =>
    Array.from({ length: SEEDS }, (_, seed) => [version, mode, seed]),
  ),
);

const byId = (rows) => rows.toSorted((a, b) => a.id - b.id);
const read = async (table, options) => byId(await table.scan({ timestamps: 'string', ...options }).toArray());

async function write(target, model) {
  const name = model.random.pick(['append', ...Object.keys(WRITES)]);
  const [result, expected] = (await WRITES[name](target, model)) ?? [];
  if (expected) expect(result, name).toMatchObject(expected);
}

/** A transaction reads some rows and writes their number, and a rival commits before it does. */
async function race(table, rival, model) {
  const { filter, matches } = model.randomFilter();
  const matching = () => byId(model.rows.filter(matches));
  const retry = model.random.chance(0.5);
  const reads = [];
  let added;
  const running = table.transaction(
    async (transaction) => {
      const seen = await read(transaction, { rowFilter: filter });
      expect(seen).toStrictEqual(matching());
      added = model.random.array(seen.length % 3, () => model.newRow());
      await transaction.append(added);
      if (reads.push(seen) === 1) await write(await rival.refresh(), model);
    },
    { retry },
  );
  const error = await running.then(
    () => undefined,
    (thrown) => thrown,
  );
  const isStale = !isDeepStrictEqual(reads[0], matching());
  expect(reads).toHaveLength(isStale && retry ? 2 : 1);
  if (isStale && !retry) expect(error).toBeInstanceOf(CommitConflictError);
  else if (error) throw error;
  else model.rows = [...model.rows, ...added];
  races[isStale ? 'conflicting' : 'harmless']++;
  await table.refresh();
}

const races = { conflicting: 0, harmless: 0 };
afterAll(() => expect(Math.min(...Object.values(races))).toBeGreaterThan(0));

/** A row keeps its id for as long as it lives, and no two rows ever share one. With `isRequired`, every row has one. */
async function expectStableRowIds(table, rowIds, isRequired) {
  for (const row of await table.scan({ selectedFields: ['id', '_row_id'] }).toArray()) {
    if (row._row_id === null && !isRequired && !rowIds.has(row.id)) continue;
    expect(row._row_id).toBeTypeOf('bigint');
    expect(rowIds.get(row.id) ?? row._row_id).toBe(row._row_id);
    rowIds.set(row.id, row._row_id);
  }
  expect(new Set(rowIds.values()).size).toBe(rowIds.size);
}

test.each(CASES)('a v%i %s table agrees with a plain model (seed %i)', async (formatVersion, mode, seed) => {
  const random = seeded(seed * 10 + formatVersion * 2 + mode.length);
  const model = new TableModel(random);
  const modes = { 'write.delete.mode': mode, 'write.update.mode': mode, 'write.merge.mode': mode };
  const properties = {
    ...modes,
    'commit.manifest.min-count-to-merge': 4,
    'icecore.overwrite.single-snapshot': seed % 2 === 1,
    // Files of several row groups have columns that a rewrite copies as they are stored.
    ...(seed % 3 === 0 ? {} : { 'write.parquet.row-group-limit': 2 }),
  };
  const columns = { id: t.int(), ...Object.fromEntries(model.columns.map((column) => [column.name, typeOf(column)])) };
  const { table, reload } = await newTable(columns, { formatVersion, properties });
  const rival = await reload();
  const rowIds = new Map();
  // Expiry shortens the history that is checked at the end, so only every other seed has it.
  const isMaintained = (seed + formatVersion) % 2 === 0;

  for (let step = 0; step < 40; step++) {
    const before = table.currentSnapshot()?.snapshotId;
    if (isMaintained && random.chance(0.25)) {
      await random.pick(Object.values(MAINTENANCE))(table, model);
      expect((await table.verify()).problems, `step ${step}`).toEqual([]);
    } else if (random.chance(0.25)) await random.pick(Object.values(EVOLUTIONS))(table, model);
    else if (random.chance(0.15)) await race(table, rival, model);
    else if (random.chance(0.85)) await write(table, model);
    else {
      await table.transaction(async (transaction) => {
        for (let i = 0; i < 3; i++) await write(transaction, model);
      });
    }
    const head = table.currentSnapshot()?.snapshotId;
    if (head !== before) model.commits.set(head, { rows: byId(model.rows), at: new Date() });
    const { filter, matches } = model.randomFilter();
    expect(await read(table), `step ${step}`).toStrictEqual(byId(model.rows));
    expect(await read(table, { rowFilter: filter }), `step ${step}`).toStrictEqual(byId(model.rows.filter(matches)));
    expect(await table.scan().count()).toBe(model.rows.length);
    // Rows from before an upgrade get their ids with the next snapshot.
    await expectStableRowIds(table, rowIds, formatVersion === 3 || table.currentSnapshot()?.firstRowId !== undefined);
  }

  const fresh = await reload();
  expect(model.commits.size).toBeGreaterThan(isMaintained ? 0 : 5);
  expect((await fresh.verify({ deep: true })).problems).toEqual([]);
  for (const [snapshotId, { rows, at }] of model.commits) {
    expect(await read(fresh, { snapshotId })).toStrictEqual(rows);
    // Time travel ends at the newest gap in the history.
    if (isMaintained && at < fresh.history()[0].timestampMs) expect(fresh.snapshotAsOfTimestamp(at)).toBeUndefined();
    else expect(fresh.snapshotAsOfTimestamp(at).snapshotId).toBe(snapshotId);
  }
});
