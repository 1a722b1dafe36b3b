import { afterEach, expect, test, vi } from 'vitest';

/** The pool is the process's, so each test loads its own. */
async function newPool() {
  vi.resetModules();
  return import('../../src/platform/node/spare-buffers.ts');
}
const isFreed = ({ buffer }) => buffer.byteLength === 0;

afterEach(() => vi.useRealTimers());

test('a buffer is lent again only after it has come back, and then only once', async () => {
  const { borrow, giveBack } = await newPool();
  const [first, second] = [borrow(20_000), borrow(20_000)];
  expect(second.buffer).not.toBe(first.buffer);
  giveBack([first, first.subarray(5)]);
  const [third, fourth] = [borrow(19_999), borrow(19_999)];
  expect([third.buffer === first.buffer, fourth.buffer === first.buffer]).toEqual([true, false]);
});

test('any length is met, with at most a quarter more', async () => {
  const { borrow } = await newPool();
  for (const length of [0, 1, 4095, 4096, 4097, 65_535, 65_537, 1_000_001]) {
    const bytes = borrow(length);
    expect([bytes.length, bytes.byteOffset]).toEqual([length, 0]);
    expect(bytes.buffer.byteLength).toBeLessThanOrEqual(length * 1.25);
  }
});

test('what was not borrowed is freed', async () => {
  const { giveBack } = await newPool();
  const own = new Uint8Array(20_480);
  giveBack([own]);
  expect(isFreed(own)).toBe(true);
});

test('many spares make way for another size, those that have waited longest first', async () => {
  const { borrow, giveBack } = await newPool();
  const spares = [16, 20, 24].map((mebibytes) => borrow(mebibytes * 2 ** 20));
  giveBack(spares);
  borrow(14 * 2 ** 20);
  expect(spares.map(isFreed)).toEqual([true, false, false]);
  borrow(14 * 2 ** 20);
  expect(spares.map(isFreed)).toEqual([true, false, false]);
});

test('no more is kept than one write may hold, and nothing after half a minute', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const { borrow, giveBack } = await newPool();
  const all = Array.from({ length: 200 }, () => borrow(2 ** 20));
  giveBack(all);
  expect(all.filter((bytes) => !isFreed(bytes))).toHaveLength(112);
  vi.advanceTimersByTime(30_000);
  expect(all.every(isFreed)).toBe(true);
});

test('small writes that go on keep only what they need', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const { borrow, giveBack } = await newPool();
  const all = Array.from({ length: 50 }, () => borrow(2 ** 20));
  for (const bytes of all) giveBack([bytes]);
  for (let seconds = 0; seconds < 60; seconds += 10) {
    giveBack([borrow(2 ** 20), borrow(2 ** 20), borrow(10)]);
    vi.advanceTimersByTime(10_000);
  }
  expect(all.filter((bytes) => !isFreed(bytes))).toHaveLength(2);
});
