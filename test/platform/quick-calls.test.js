import { expect, onTestFinished, test, vi } from 'vitest';
import { QuickCalls } from '../../src/platform/node/quick-calls.js';

test('a slow call sends the next to the pool, whether or not it fails, and a quick one brings them back', async () => {
  let [seconds, nanoseconds] = process.hrtime();
  vi.spyOn(process, 'hrtime').mockImplementation(() => [seconds, nanoseconds]);
  onTestFinished(() => vi.restoreAllMocks());
  const calls = new QuickCalls();
  const places = [];
  for (const [takesMs, fails] of [[1], [3], [3], [1], [3, true], [1, true], [1]]) {
    const call = calls.make((isInPlace) => {
      places.push(isInPlace ? 'here' : 'pool');
      nanoseconds += takesMs * 1e6;
      if (fails) throw new Error('EIO');
      return takesMs;
    });
    expect(await call.catch(({ message }) => message)).toBe(fails ? 'EIO' : takesMs);
  }
  expect(places).toEqual(['here', 'here', 'pool', 'pool', 'here', 'pool', 'here']);
});

test('calls that start together let the event loop turn between them', async () => {
  let [seconds, nanoseconds] = process.hrtime();
  vi.spyOn(process, 'hrtime').mockImplementation(() => [seconds + 1, nanoseconds]);
  onTestFinished(() => vi.restoreAllMocks());
  const calls = new QuickCalls();
  await calls.make(() => {});
  let made = 0;
  const takeOneMs = () => {
    made++;
    nanoseconds += 1e6;
  };
  const burst = Array.from({ length: 100 }, () => calls.make(takeOneMs));
  const madeAtTurn = await new Promise((resolve) => setImmediate(() => resolve(made)));
  await Promise.all(burst);
  expect(madeAtTurn).toBeLessThanOrEqual(21);
  expect(made).toBe(100);
});
