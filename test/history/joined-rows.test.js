import { schema, t } from 'icecore';
import { expect, test } from 'vitest';
import { newTable } from '../support/warehouse.js';

test('changing one joined row changes no other', async () => {
  const { table, catalog } = await newTable({ id: t.int(), cost: t.double(), tags: t.list(t.string()) });
  const row = { id: 1, cost: 0.6, tags: ['a'] };
  await table.append([row], { effectiveAt: '2026-01-01' });
  const facts = await catalog.createTable('db.facts', { schema: schema({ id: t.int(), day: t.date() }) });
  await facts.append([1, 2, 1].map((id) => ({ id, day: '2026-02-01' })));
  const [first, ...others] = await facts.scan().joinAsOf(table, { on: 'id', at: 'day' }).toArray();
  first.dimension.cost *= 2;
  first.dimension.tags.push('b');
  expect(others.map(({ dimension }) => dimension)).toEqual([null, row]);
});
