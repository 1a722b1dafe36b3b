// Tables whose partition values wrapped around, as Java and earlier releases wrote them.
import { t } from 'icecore';
import { commitRaw, rawFile } from './raw-files.js';
import { newTable } from './warehouse.js';

const HOUR = 3_600_000_000n;

/** `stored` is the partition value of `odd`, and `plainStored` that of `plain`. `wider` is a type to promote to. */
// biome-ignore format: a table
export const WRAPPED = [
  { term: 'truncate(10, x)', type: t.int(), odd: -(2 ** 31), stored: 2147483646, plain: 5, plainStored: 0, wider: t.long() },
  { term: 'truncate(10, x)', type: t.long(), odd: -(2n ** 63n), stored: 2n ** 63n - 2n, plain: 5n, plainStored: 0n },
  { term: 'truncate(50000, x)', type: t.decimal(4, 2), odd: '-0.05', stored: 15536n, plain: '3.00', plainStored: 0n, wider: t.decimal(12, 2) },
  { term: 'truncate(70, x)', type: t.decimal(2, 1), odd: '-7.5', stored: 116n, plain: '3.0', plainStored: 0n, wider: t.decimal(5, 1) },
  // It wraps onto an ordinary partition.
  { term: 'truncate(256, x)', type: t.decimal(2, 0), odd: '-1', stored: 0n, plain: '1', plainStored: 0n, wider: t.decimal(9, 0) },
  // Its bytes hold it, though its precision does not.
  { term: 'truncate(100, x)', type: t.decimal(4, 2), odd: '-99.50', stored: -10000n, plain: '3.00', plainStored: 300n },
  { term: 'truncate(10, x)', type: t.decimal(38, 0), odd: `-${'9'.repeat(38)}`, stored: -(10n ** 38n), plain: '3', plainStored: 0n },
  { term: 'hour(x)', type: t.timestamp(), odd: 2n ** 63n - 1n, stored: -1732919508, plain: HOUR, plainStored: 1, isHigh: true },
  { term: 'hour(x)', type: t.timestamptz(), odd: -(2n ** 63n), stored: 1732919507, plain: HOUR, plainStored: 1 },
];

/** Rows 1 and 2 have the odd value and share a file, and row 3 has the plain one. No file has metrics. */
export async function wrappedTable({ term, type, odd, stored, plain, plainStored }, options = {}) {
  const made = await newTable({ id: t.int(), x: type }, { partitionBy: [term], ...options });
  const { table } = made;
  const oddRows = [1, 2].map((id) => ({ id, x: odd }));
  await commitRaw(table, [await rawFile(table, [oddRows], { partition: [stored] })]);
  await commitRaw(table, [await rawFile(table, [[{ id: 3, x: plain }]], { partition: [plainStored] })]);
  return made;
}
