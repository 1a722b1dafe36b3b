// Random histories against a plain model: a map of rows, and for each commit what it changed and from when.
import { isIn, schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { commitEqualityDeletes } from '../support/equality-deletes.js';
import { seeded } from '../support/random.js';
import { newTable } from '../support/warehouse.js';
import { MERGE_ON_READ, rewriteFiles } from './support.js';

const IDS = Array.from({ length: 10 }, (_, id) => id);
const [START, DAY] = [Date.UTC(2026, 0, 1), 86_400_000];
const MODES = [
  [1, 'copy-on-write'],
  [2, 'copy-on-write'],
  [2, 'merge-on-read'],
  [3, 'copy-on-write'],
  [3, 'merge-on-read'],
];

/** Makes random commits, and returns the model's state after each that is still in the ancestry. */
async function randomHistory(table, random, isBackdated, afterStep) {
  const commits = [];
  let [rows, name, hasExtra] = [new Map(), 'v', false];
  for (let step = 1; step <= 16; step++) {
    const time = START + DAY * (isBackdated ? random.int(8) : step);
    const options = { effectiveAt: new Date(time) };
    const ids = [...new Set(random.array(1 + random.int(5), () => random.pick(IDS)))];
    const made = ids.map((id) => ({
      id,
      v: random.pick([null, 1, 2]),
      extra: hasExtra ? random.pick([null, 'x']) : null,
    }));
    const data = (some) => some.map(({ id, v, extra }) => ({ id, [name]: v, ...(hasExtra && { extra }) }));
    const put = (some) => new Map([...rows, ...some.map((row) => [row.id, row])]);
    const without = () => new Map([...rows].filter(([id]) => !ids.includes(id)));
    const fresh = made.filter(({ id }) => !rows.has(id));
    const keys = ids.map((id) => ({ id }));
    const canEquate = table.metadata.formatVersion > 1 && table.spec().fields.length === 0;
    const actions = [
      () => table.append(data(fresh), options).then(() => put(fresh)),
      () => table.upsert(data(made), { key: 'id', ...options }).then(() => put(made)),
      () => table.upsert(data(made), { key: 'id', ...options }).then(() => put(made)),
      () => table.delete({ id: isIn(ids) }, options).then(without),
      () => table.overwrite(data(made), options).then(() => new Map(made.map((row) => [row.id, row]))),
      () => table.overwrite(data(made), { rowFilter: { id: isIn(ids) }, ...options }).then(() => put(made)),
      () =>
        table
          .transaction((tx) => tx.append(data(fresh)).then(() => tx.delete({ id: isIn(ids) })), options)
          .then(without),
      () => rewriteFiles(table).then(() => rows),
      async () => {
        const update = table.updateSchema().renameColumn(name, `v${step}`);
        await (hasExtra ? update : update.addColumn('extra', t.string().optional())).commit();
        [name, hasExtra] = [`v${step}`, true];
        return rows;
      },
      async () => {
        if (commits.length > 1) await table.undo().then(() => commits.pop());
        return commits.at(-1)?.rows ?? rows;
      },
    ];
    if (canEquate) {
      actions.push(
        () => commitEqualityDeletes(table, keys, options).then(without),
        () => commitEqualityDeletes(table, keys, { append: data(made), ...options }).then(() => put(made)),
      );
    }
    rows = await actions[step === 1 ? 0 : random.int(actions.length)]();
    const { snapshotId } = table.currentSnapshot();
    if (snapshotId !== commits.at(-1)?.snapshotId) commits.push({ snapshotId, rows, time });
    await afterStep();
  }
  return { commits, textOf: (row) => row && `${row.id},${name in row ? row[name] : row.v},${row.extra ?? null}` };
}

const CASES = MODES.flatMap((mode, index) => [0, 1, 2, 3].map((n) => [...mode, index * 4 + n]));

test.for(CASES)('format version %i, %s, seed %i', async ([formatVersion, mode, seed]) => {
  const [random, isBackdated] = [seeded(seed + 1), seed % 2 === 1];
  const { table, catalog } = await newTable(
    { id: t.int(), v: t.int().optional() },
    {
      formatVersion,
      partitionBy: seed % 4 === 3 ? ['truncate(4, id)'] : [],
      properties: { ...(mode === 'merge-on-read' && MERGE_ON_READ), 'commit.manifest.min-count-to-merge': 4 },
    },
  );
  const backdated = isBackdated ? 'supersede' : undefined;
  const save = () => table.versions({ key: 'id', backdated }).saveTo('db.versions');
  const { commits, textOf } = await randomHistory(table, random, isBackdated, () => random.chance(0.15) && save());
  const texts = (rows) => [...rows].map(textOf).sort();
  const apply = (state, changes) => {
    const next = [...state];
    for (const change of changes) {
      if (/INSERT|AFTER/.test(change._change_type)) next.push(textOf(change));
      else expect(next.splice(next.indexOf(textOf(change)), 1)).toEqual([textOf(change)]);
    }
    return next.sort();
  };
  const differing = (a, b) =>
    IDS.flatMap((id) => (textOf(a.get(id)) === textOf(b.get(id)) ? [] : [a.get(id), b.get(id)])).filter(Boolean);
  expect((await table.log()).map((entry) => entry.snapshotId)).toEqual(
    commits.map((each) => each.snapshotId).reverse(),
  );

  for (const key of [[], 'id']) {
    const changes = await table.changes({ key }).toArray();
    let [state, before] = [[], new Map()];
    for (const { snapshotId, rows } of commits) {
      const own = changes.filter((change) => change._commit_snapshot_id === snapshotId);
      state = apply(state, own);
      expect(state).toEqual(texts(rows.values()));
      expect(own).toHaveLength(differing(before, rows).length);
      before = rows;
    }
    const [from, to] = [random.pick(commits), random.pick(commits)];
    const net = await table.diff({ from: from.snapshotId, to: to.snapshotId, key }).toArray();
    expect(apply(texts(from.rows.values()), net)).toEqual(texts(to.rows.values()));
    expect(net).toHaveLength(differing(from.rows, to.rows).length);
  }

  // A key's row at a time is the one from the last commit that changed the key and was in effect by then.
  const modelAt = (id, time) =>
    commits
      .findLast(
        (commit, i) => commit.time <= time && textOf(commit.rows.get(id)) !== textOf(commits[i - 1]?.rows.get(id)),
      )
      ?.rows.get(id);
  const versions = await table.versions({ key: 'id', backdated }).toArray();
  const inForce = (time) => versions.filter((row) => row.valid_from <= time && (row.is_current || time < row.valid_to));
  expect(versions.filter((row) => row.valid_to !== null && row.valid_to <= row.valid_from)).toEqual([]);
  for (const { snapshotId, rows, time } of commits) {
    const scanned = texts(await table.scan({ snapshotId, schema: 'current' }).toArray());
    expect(scanned).toEqual(texts(rows.values()));
    expect(texts(inForce(time))).toEqual(isBackdated ? texts(IDS.flatMap((id) => modelAt(id, time) ?? [])) : scanned);
  }
  expect(await (await save()).scan().toArray()).toEqual(versions);

  const facts = await catalog.createTable('db.facts', { schema: schema({ id: t.int(), at: t.timestamptz() }) });
  await facts.append(
    random.array(60, () => ({ id: random.pick(IDS), at: new Date(START + (random.int(36) * DAY) / 2) })),
  );
  const joined = await facts.scan().joinAsOf(table, { on: 'id', at: 'at', backdated }).toArray();
  expect(joined.map(({ dimension }) => textOf(dimension))).toEqual(
    joined.map(({ fact }) => textOf(modelAt(fact.id, fact.at) ?? null)),
  );

  const id = random.pick(IDS);
  expect((await table.findSnapshot({ id }))?.snapshotId).toBe(commits.findLast(({ rows }) => rows.has(id))?.snapshotId);
});
