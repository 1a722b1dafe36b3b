import { Decimal, makeData, Table, Vector } from 'apache-arrow';
import { InvalidDataError, t } from 'icecore';
import { expect, test } from 'vitest';
import { column, newTable } from '../support/warehouse.js';

function arrowOf(precision, value) {
  const data = new Uint32Array(BigInt64Array.of(value, value >> 64n).buffer);
  return new Table({ d: new Vector([makeData({ type: new Decimal(0, precision, 128), length: 1, data })]) });
}

// Arrow does not enforce a precision.
test.each([1, 9, 15, 16, 19, 20, 37])('a decimal of %i digits takes no value that has more', async (precision) => {
  const { table } = await newTable({ d: t.decimal(precision, 0) });
  const limit = 10n ** BigInt(precision);
  for (const value of [limit, -limit, 2n ** 126n + 1n, -(2n ** 126n), ...(precision < 20 ? [2n ** 64n] : [])])
    await expect(table.append(arrowOf(precision, value))).rejects.toThrow(InvalidDataError);
  for (const value of [limit - 1n, 1n - limit]) await table.append(arrowOf(precision, value));
  expect(await column(table, 'd')).toEqual([`${1n - limit}`, `${limit - 1n}`]);
});
