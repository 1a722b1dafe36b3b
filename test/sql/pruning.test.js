import fc from 'fast-check';
import { openTable, t } from 'icecore';
import { expect, test } from 'vitest';
import { newTable } from '../support/warehouse.js';
import { rowsOf, valuesOf } from './support.js';

// For each column: its type, the values that it holds, and what it is compared with.
// biome-ignore format: a table
const COLUMNS = {
  i: [t.int(), [-1, 0, 1, 2], ['0', '1', '-1', '1.5', '1e0', "'1'", "'1.4'", '1.4::INT', '3000000000']],
  d: [t.double(), [Number.NaN, -0, 0.1, 5, Number.POSITIVE_INFINITY], ['0', '0.1', '5', '6', "'nan'", '0.1::FLOAT']],
  f: [t.float(), [Number.NaN, 0.1, 0.5, 16777216], ['0.1', '0.5', '1', '16777217', '0.1::DOUBLE']],
  m: [t.decimal(5, 2), ['0.10', '1.00', '1.01'], ['0.1', '1', '1.005', "'1.005'"]],
  s: [t.string(), ['', 'a', 'A', 'ab', '\ue000', '😀'], ["'a'", "'B'", "'😀'", "''", "'a' COLLATE nocase"]],
  day: [t.date(), ['1969-12-31', '2026-08-03', '2026-08-04'],
    ["'2026-08-03'", "'2026-08-03 12:00:00'", "DATE '2026-08-04'", "TIMESTAMP '2026-08-03 12:00:00'"]],
  ts: [t.timestamp(), ['2026-08-03T00:00:00', '2026-08-03T12:00:00.000001'],
    ["'2026-08-03'", "'2026-08-03 12:00:00.000001'", "DATE '2026-08-03'", "TIMESTAMPTZ '2026-08-03 02:00:00+02'"]],
};

const condition = (aliases) => {
  const leaf = fc.constantFrom(...Object.keys(COLUMNS)).chain((name) => {
    const literal = fc.constantFrom(...COLUMNS[name][2]);
    const operator = fc.constantFrom('=', '<>', '<', '<=', '>', '>=');
    return fc.tuple(fc.constantFrom(...aliases), operator, literal, literal).chain(([alias, op, a, b]) => {
      const column = `${alias}.${name}`;
      const forms = [`${column} ${op} ${a}`, `${a} ${op} ${column}`, `${column} ${op} ${b}`, `${column} IS NULL`];
      const lists = [`${column} IN (${a}, ${b})`, `${column} NOT IN (${a}, NULL)`, `${column} BETWEEN ${a} AND ${b}`];
      return fc.constantFrom(...forms, ...lists, name === 's' ? `${column} LIKE 'a%'` : `${column} IS NOT NULL`);
    });
  });
  const term = fc.oneof(
    leaf,
    leaf,
    leaf.map((text) => `NOT (${text})`),
  );
  const pair = fc.tuple(fc.constantFrom('', 'NOT '), term, fc.constantFrom('AND', 'OR'), term);
  return fc.oneof(
    term,
    pair.map(([not, a, op, b]) => `${not}(${a} ${op} ${b})`),
  );
};

const JOINS = ['JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN'];
const query = fc.oneof(
  condition(['a']).map((where) => `SELECT a.id, 0 FROM @ a WHERE ${where}`),
  fc
    .tuple(fc.constantFrom(...JOINS), condition(['a', 'b']), condition(['a', 'b']))
    .map(([join, on, where]) => `SELECT a.id, b.id FROM @ a ${join} @ b ON a.i = b.i AND ${on} WHERE ${where}`),
  fc
    .tuple(fc.constantFrom('', 'LEFT'), condition(['a', 'b']))
    .map(([side, where]) => `SELECT a.id, b.id FROM @ a ASOF ${side} JOIN @ b ON a.id > b.id WHERE ${where}`),
  fc
    .tuple(fc.constantFrom('SEMI', 'ANTI'), condition(['a', 'b']), condition(['a']))
    .map(([join, on, where]) => `SELECT a.id, 0 FROM @ a ${join} JOIN @ b ON a.i = b.i AND ${on} WHERE ${where}`),
);

test('a pruned query equals the same query over all rows', async () => {
  const pick = (part) => Object.fromEntries(Object.entries(COLUMNS).map(([name, column]) => [name, part(column)]));
  const { table, catalog, warehouse } = await newTable(
    { id: t.int(), ...pick(([type]) => type.optional()) },
    { partitionBy: ['day(ts)', 'bucket(2, s)'] },
  );
  const rows = fc.sample(fc.record(pick(([, values]) => fc.constantFrom(null, ...values))), { seed: 1, numRuns: 24 });
  await table.append(rows.map((row, id) => ({ id, ...row })));
  // A relocated table is filtered row by row, which shows any filter that is too strict.
  const moved = await openTable(table.metadataLocation, { relocate: { from: warehouse, to: warehouse } });
  const options = { catalog, tables: { moved } };
  const run = (text, from, before = '') => valuesOf(`${before} ${text.replaceAll('@', from)} ORDER BY 1, 2`, options);
  // No filter, ours or DuckDB's, passes through an aggregate.
  const whole = 'WITH whole AS (SELECT unnest(list(t), recursive := true) FROM db.t)';
  await fc.assert(
    fc.asyncProperty(query, async (text) => {
      const [expected, ...found] = await Promise.all([
        run(text, 'whole', whole),
        run(text, 'db.t'),
        run(text, 'moved'),
      ]);
      expect(found).toEqual([expected, expected]);
    }),
    { seed: 6, numRuns: 60, endOnFailure: true },
  );
}, 120_000);

test("DuckDB's NaN is above every number, whichever way a file is read", async () => {
  const { table, catalog } = await newTable({ d: t.double() });
  await table.append([{ d: 1 }, { d: Number.NaN }]);
  for (const from of ['db.t', 'scan'])
    for (const where of ['d > 5', 'NOT d < 5', 'd <> 1', "d = 'nan'"])
      expect(await valuesOf(`FROM ${from} WHERE ${where}`, { catalog, tables: { scan: table.scan() } })).toEqual([
        [Number.NaN],
      ]);
});

test('filters, limits and columns reach the plan', async () => {
  const { table, catalog } = await newTable(
    { id: t.int(), name: t.string(), at: t.timestamptz(), p: t.struct({ x: t.double() }) },
    { partitionBy: ['id'] },
  );
  await table.append([1, 2, 3].map((id) => ({ id, name: `n${id}`, at: `2026-08-0${id}T12:00:00Z`, p: { x: id } })));
  const cases = [
    ['db.t WHERE id = 1', [1]],
    ['db.t WHERE id IN (?, 9) OR name LIKE ?', [2], 1n, 'n2%'],
    ["db.t WHERE t.at >= DATE '2026-08-02' AND random() < 2", [2]],
    ['db.t WHERE t.at < ?', [1], new Date('2026-08-02')],
    ['db.t WHERE NOT 1.5 < p.x', [1]],
    ['db.t WHERE id = 1 OR random() < 2', [3]],
    ['db.t LIMIT 2', [2]],
    ['db.t ORDER BY id LIMIT 2', [3]],
    ['db.t a LEFT JOIN db.t b ON a.id = b.id AND a.id = 1 AND b.id = 2', [3, 1]],
    ['db.t a LEFT JOIN db.t b USING (id) WHERE b.name IS NULL AND a.id > 1', [2, 3]],
    ['db.t a FULL JOIN db.t b USING (id) WHERE id = 1', [3, 3]],
    ['db.t a POSITIONAL JOIN db.t b WHERE a.id = 1', [3, 3]],
    ['db.t a(name, id) WHERE name = 1', [3]],
    ["db.t WHERE EXISTS (FROM (SELECT 1 AS id) x WHERE id = 1) AND name <= 'n2'", [2]],
  ];
  for (const [from, files, ...params] of cases) {
    const plan = await rowsOf(`EXPLAIN FROM ${from}`, { catalog, params });
    expect(
      plan.map((row) => row.direct_files),
      from,
    ).toEqual(files);
  }
  expect(await rowsOf('EXPLAIN SELECT max(name) FROM db.t WHERE id > 2', { catalog })).toMatchObject([
    { table: 'db.t', columns: ['id', 'name'], filter: 'id > 2' },
  ]);
});
