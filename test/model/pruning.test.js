import { t } from 'icecore';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.js';
import { newTable } from '../support/warehouse.js';
import { DOMAINS, randomFilter, randomValue } from './domains.js';

const COLUMNS = Object.keys(DOMAINS).map((kind) => ({ name: `c_${kind}`, kind }));
const TYPES = {
  id: t.int(),
  ...Object.fromEntries(COLUMNS.map(({ name, kind }) => [name, DOMAINS[kind].type.optional()])),
};
const LAYOUTS = COLUMNS.flatMap((column) =>
  DOMAINS[column.kind].transforms.map((term) => [term.replace('_', column.name), column]),
);

/** Values come in runs, so that files, row groups and pages have narrow bounds and pruning has something to do. */
function clusteredRows(random, count, firstId, changeChance) {
  let row = {};
  return random.array(count, (index) => {
    const changed = COLUMNS.filter(() => index === 0 || random.chance(changeChance));
    row = {
      ...row,
      id: firstId + index,
      ...Object.fromEntries(changed.map((column) => [column.name, randomValue(random, column)])),
    };
    return row;
  });
}

async function expectFiltersToAgree(table, rows, filters) {
  let skipped = 0;
  for (const { filter, test: matches } of filters) {
    const scan = table.scan({ rowFilter: filter, selectedFields: ['id'] });
    const explanation = await scan.explain();
    const found = (await scan.toArray()).map((row) => row.id).sort((a, b) => a - b);
    expect(found, explanation.filter).toEqual(rows.filter((row) => matches(row) === true).map((row) => row.id));
    expect(await scan.count(), explanation.filter).toBe(found.length);
    skipped += explanation.files.skipped + explanation.rowGroups.skipped;
  }
  expect(skipped).toBeGreaterThan(0);
}

test.each(LAYOUTS.map((layout, seed) => [...layout, seed]))(
  'a scan pruned by %s equals the unpruned one',
  async (term, column, seed) => {
    const random = seeded(seed);
    // Without bounds, only the partitions can prune.
    const properties = seed % 2 ? { 'write.metadata.metrics.default': 'none' } : {};
    const { table } = await newTable(TYPES, { partitionBy: [term], properties });
    const rows = [];
    for (let commit = 0; commit < 3; commit++) {
      const added = clusteredRows(random, 12, rows.length, 0.4);
      await table.append(added);
      rows.push(...added);
    }
    await expectFiltersToAgree(
      table,
      rows,
      random.array(16, (index) => randomFilter(random, index % 4 ? [column] : COLUMNS, index % 3)),
    );
  },
);

test.each([1, 2])('row groups, pages and bloom filters prune no matching row (seed %i)', async (seed) => {
  const random = seeded(seed);
  const blooms = COLUMNS.map(({ name }) => [`write.parquet.bloom-filter-enabled.column.${name}`, true]);
  const properties = {
    'write.parquet.row-group-limit': 9000,
    'write.parquet.page-row-limit': 500,
    ...Object.fromEntries(blooms),
  };
  const { table } = await newTable(TYPES, { properties: { ...properties, 'write.delete.mode': 'merge-on-read' } });
  const rows = clusteredRows(random, 20_000, 0, 0.0005);
  await table.append(rows);
  await table.delete('id IN (0, 8999, 9000, 15001)');
  const live = rows.filter((row) => ![0, 8999, 9000, 15001].includes(row.id));
  await expectFiltersToAgree(
    table,
    live,
    random.array(60, (index) => randomFilter(random, COLUMNS, index % 3)),
  );
});
