import { schema, t } from 'icecore';
import { createHandler } from 'icecore/server';
import { sql } from 'icecore/sql';
import { describe, expect, test } from 'vitest';
import { cliFor } from '../support/cli.js';
import { seeded } from '../support/random.js';
import { keepLast, MERGE_ON_READ, newPairs, pairs } from './support.js';

const on = (day) => ({ effectiveAt: new Date(Date.UTC(2020, 0, day)) });
const dayOf = (time) => (!time ? '' : time.getUTCFullYear() === 2020 ? time.getUTCDate() : 'now');
const spans = async (reader) =>
  (await reader.toArray()).map((row) => `${row.id}${row.v}:${dayOf(row.valid_from)}-${dayOf(row.valid_to)}`).join(' ');

/** Each step is rows or the id to delete, and its day. */
async function history(...steps) {
  const made = await newPairs({ identifierFields: ['id'] });
  const commit = async (what, day) => {
    const options = day ? on(day) : {};
    await (typeof what === 'number'
      ? made.table.delete({ id: what }, options)
      : made.table.upsert(pairs(what), options));
    return made.table.currentSnapshot().snapshotId;
  };
  const ids = [];
  for (const step of steps) ids.push(await commit(...step));
  const save = async (backdated, more) =>
    spans((await made.table.versions({ backdated, ...more }).saveTo('db.saved')).scan());
  return { ...made, ids, commit, save };
}

const LATE = [
  ['1a 2a', 1],
  ['1b', 7],
  ['1c', 5],
];
const INSERTED = '1a:1-5 1c:5-7 1b:7- 2a:1-';
const SUPERSEDED = '1a:1-5 1c:5- 2a:1-';

test('a backdated commit is an error that names the key and both commits, for that key alone', async () => {
  const { table, catalog, ids, save } = await history(...LATE);
  await expect(table.versions().toArray()).rejects.toThrow(
    new RegExp(`${ids[2]} changes id = 1 from 2020-01-05.*${ids[1]} .*2020-01-07.*backdated`),
  );
  expect(await spans(table.versions({ rowFilter: { id: 2 } }))).toBe('2a:1-');
  await expect(save()).rejects.toThrow('backdated');
  expect(await catalog.tableExists('db.saved')).toBe(false);
  expect(() => table.versions({ backdated: 'keep' })).toThrow('"supersede", "insert"');
});

test("a commit's own time gives way unasked, and a stated future one does not", async () => {
  const { table, commit } = await history(['1a'], ['1b', 5]);
  expect(await spans(table.versions())).toBe('1b:5-');
  expect(await spans(table.versions({ backdated: 'insert' }))).toBe('1b:5-now 1a:now-');
  await table.upsert(pairs('1c'), { effectiveAt: '2999-01-01' });
  await commit('1d');
  await expect(table.versions().toArray()).rejects.toThrow('2999-01-01');
});

test('joinAsOf settles a table or its versions, and takes saved ones as they are', async () => {
  const { table, catalog } = await history(...LATE);
  const facts = await catalog.createTable('db.facts', { schema: schema({ id: t.int(), day: t.date() }) });
  await facts.append([4, 6, 8].map((day) => ({ id: 1, day: `2020-01-0${day}` })));
  const join = async (dimension, backdated) =>
    (await facts.scan().joinAsOf(dimension, { on: 'id', at: 'day', backdated }).toArray())
      .map((row) => row.dimension.v)
      .join('');
  for (const dimension of [table, table.versions()]) {
    await expect(join(dimension)).rejects.toThrow('backdated');
    expect(await join(dimension, 'insert')).toBe('acb');
    expect(await join(dimension, 'supersede')).toBe('acc');
  }
  const inserted = table.versions({ backdated: 'insert' });
  for (const dimension of [inserted, await inserted.saveTo('db.saved')]) {
    expect(await join(dimension)).toBe('acb');
    expect(await join(dimension, 'insert')).toBe('acb');
    await expect(join(dimension, 'supersede')).rejects.toThrow(/Leave .* out/);
  }
});

test('the command and the explorer take the choice', async () => {
  const { warehouse, catalog } = await history(...LATE);
  const cli = cliFor(warehouse);
  expect(await cli.run('versions', 'db.t')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--backdated'),
  });
  expect((await cli.json('versions', 'db.t', '--backdated', 'insert')).map(({ v }) => v).join('')).toBe('acba');
  expect(await cli.json('versions', 'db.t', '--backdated', 'supersede', '--save-to', 'db.s')).toMatchObject({
    versions: 3,
  });
  const handler = createHandler(catalog);
  const page = async (query) =>
    (await handler(new Request(`http://localhost/explorer/api/versions?ns=db&table=t&value=1${query}`))).json();
  expect((await page('')).error.message).toContain('backdated');
  expect((await page('&backdated=insert')).items.map(({ cells }) => cells[1])).toEqual(['a', 'c', 'b']);
  expect((await page('&backdated=other')).error.code).toBe(400);
});

test("SQL's versions takes the choice, and its other history functions do not", async () => {
  const { catalog } = await history(...LATE);
  const values = async (from) =>
    (await (await sql(`SELECT v FROM ${from} ORDER BY id, valid_from`, { catalog })).toArray())
      .map(({ v }) => v)
      .join('');
  await expect(values('db.t.versions')).rejects.toThrow('backdated =>');
  expect(await values("versions('db.t', backdated => 'insert')")).toBe('acba');
  expect(await values("versions('db.t', backdated => 'supersede')")).toBe('aca');
  await expect(values("changes('db.t', backdated => 'insert')")).rejects.toThrow('no option "backdated"');
});

describe('saved versions', () => {
  test('stay settled, and are made anew for the other choice', async () => {
    const { commit, save } = await history(...LATE);
    expect(await save('supersede')).toBe(SUPERSEDED);
    expect(await save('insert')).toBe(INSERTED);
    await commit('2b', 9);
    expect(await save()).toBe('1a:1-5 1c:5-7 1b:7- 2a:1-9 2b:9-');
    await commit('2c', 8);
    await expect(save()).rejects.toThrow('id = 2');
    expect(await save('supersede')).toBe('1a:1-5 1c:5- 2a:1-8 2c:8-');
  });

  test('are made anew from where they first started', async () => {
    const { ids, save } = await history(['1z', 1], ...LATE);
    await save('supersede', { from: ids[1] });
    expect(await save('insert')).toBe('1a:-5 1c:5-7 1b:7- 2a:-');
  });

  test('guard changes and deletes whose commits have expired', async () => {
    const { table, ids, commit, save } = await history(['1a 2a', 1], ['1b', 7], [2, 7], ['3a', 8]);
    await save();
    await keepLast(table, 1);
    await commit('2c', 5);
    await expect(save()).rejects.toThrow('a commit that has since expired');
    expect(await save('insert')).toBe('1a:1-7 1b:7- 2a:1-5 2c:5-7 3a:8-');
    await commit('1c', 5);
    await expect(save()).rejects.toThrow(`${ids[1]}`);
    expect(await save('supersede')).toBe('1a:1-5 1c:5- 2a:1-5 2c:5-7 3a:8-');
  });

  test('with late arrivals are not taken for the state of the table', async () => {
    const { table, commit, save } = await history(['1a', 1], [1, 7], ['1c', 5]);
    expect(await save('insert')).toBe('1a:1-5 1c:5-7');
    await table.append(pairs('1d'), on(9));
    await expect(save('insert')).rejects.toThrow('not unique');
    await table.undo();
    await commit('2a', 9);
    await keepLast(table, 1);
    await expect(save('insert')).rejects.toThrow('holds late arrivals');
  });
});

/** Whether each change counts is judged by itself, against those that were committed after it. */
function model(changes, backdated) {
  const isReplacedBy = (change, other) =>
    other.id === change.id && (backdated === 'insert' ? other.day === change.day : other.day <= change.day);
  return changes
    .filter((change, index) => !changes.slice(index + 1).some((other) => isReplacedBy(change, other)))
    .sort((a, b) => a.id - b.id || a.day - b.day)
    .flatMap(({ id, v, day }, index, all) =>
      v ? `${id}${v}:${day}-${all[index + 1]?.id === id ? all[index + 1].day : ''}` : [],
    )
    .join(' ');
}

test.each(Array.from({ length: 12 }, (_, seed) => seed))(
  'random commits match a plain model, seed %i',
  async (seed) => {
    const random = seeded(seed + 1);
    const { table } = await newPairs({ identifierFields: ['id'], properties: seed % 2 ? MERGE_ON_READ : {} });
    const saved = async (backdated) => spans((await table.versions({ backdated }).saveTo(`db.by_${backdated}`)).scan());
    const changes = [];
    const present = new Set();
    for (let step = 0; step < 16; step++) {
      const day = 1 + random.int(seed < 4 ? 3 : 9) + (seed < 4 ? step : 0);
      const id = random.int(3);
      const v = present.has(id) && random.chance(0.5) ? undefined : `v${step}`;
      await (v ? table.upsert([{ id, v }], on(day)) : table.delete({ id }, on(day)));
      present[v ? 'add' : 'delete'](id);
      changes.push({ id, v, day, snapshotId: table.currentSnapshot().snapshotId });
      if (step < 15 && random.chance(0.6)) continue;
      for (const backdated of ['insert', 'supersede']) {
        expect(await spans(table.versions({ backdated }))).toBe(model(changes, backdated));
        expect(await saved(backdated)).toBe(model(changes, backdated));
      }
      const isUnsettled = changes.some((a, index) => changes.slice(index).some((b) => a.id === b.id && b.day < a.day));
      for (const read of [() => spans(table.versions()), saved]) {
        if (isUnsettled) await expect(read()).rejects.toThrow(/snapshot \d+ changes id = \d.* but snapshot \d+/);
        else expect(await read()).toBe(model(changes));
      }
    }
  },
);
