import { t } from 'icecore';
import { expect, onTestFinished, test, vi } from 'vitest';
import { column, newTable } from '../support/warehouse.js';

test("tables work while a user's test fakes the timers", async () => {
  const { table } = await newTable({ id: t.int() });
  await table.append([{ id: 1 }]);
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  vi.advanceTimersByTime(1e10);
  await table.append([{ id: 2 }]);
  vi.advanceTimersByTime(60_000);
  expect((await column(table, 'id')).sort()).toEqual([1, 2]);
});
