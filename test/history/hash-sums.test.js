import { expect, test } from 'vitest';
import { HashSums } from '../../src/features/history/hash-sums.js';
import { seeded } from '../support/random.js';

/** How often each hash came, less how often it went, where that is not zero. */
function net(rows) {
  const counts = new Map();
  for (const { hash, sign } of rows) counts.set(hash.join(), (counts.get(hash.join()) ?? 0) + sign);
  return new Map([...counts].filter(([, count]) => count !== 0));
}

function listed(rows) {
  const sums = new HashSums(rows.length);
  for (const { hash, sign } of rows) sums.add(Int32Array.from(hash), sign);
  const [found, hashes] = [[], Int32Array.from(rows.flatMap(({ hash }) => hash))];
  let searches = 0;
  for (; sums.beginSearch(); searches++) sums.listChanged(hashes, 0, found);
  return { found, searches };
}

function rowsOf(random, count, changedShare) {
  return random
    .array(count, () => [random.int(2 ** 32) | 0, random.int(2 ** 32) | 0])
    .flatMap((hash) => {
      const signs = random.chance(changedShare) ? random.pick([[1], [-1], [1, 1], [1, -1, -1]]) : [1, -1];
      return signs.map((sign) => ({ hash, sign }));
    });
}

test('the listed rows net to what all the rows do, also where a sum only looks like a hash', () => {
  const searchCounts = new Set();
  for (let seed = 0; seed < 200; seed++) {
    const random = seeded(seed);
    const rows = rowsOf(random, 2 + random.int(300), random.pick([0, 0.02, 0.5, 1]));
    const { found, searches } = listed(rows);
    expect(new Set(found).size).toBe(found.length);
    expect(net(found.map((row) => rows[row]))).toEqual(net(rows));
    searchCounts.add(searches);
  }
  expect(searchCounts).toEqual(new Set([0, 1, 2]));
});

test('a lone change brings no carried row with it', () => {
  const rows = [...rowsOf(seeded(1), 5000, 0), { hash: [123_456_789, 5], sign: -1 }];
  expect(listed(rows)).toEqual({ found: [rows.length - 1], searches: 1 });
});

test('many changes in a full table seldom take a second search', () => {
  const rows = rowsOf(seeded(2), 20_000, 0.1);
  expect(listed(rows).searches).toBe(1);
});
