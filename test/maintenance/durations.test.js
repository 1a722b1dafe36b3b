import { expect, test } from 'vitest';
import { durationMillis } from '../../src/support/durations.js';

test.each([
  ['0s', 0],
  ['250ms', 250],
  ['30m', 1_800_000],
  ['1.5 h', 5_400_000],
  ['1h30m', 5_400_000],
  ['An Hour', 3_600_000],
  ['7D', 604_800_000],
  ['2 weeks', 1_209_600_000],
])('%s is %d ms', (text, millis) => {
  expect(durationMillis(text)).toBe(millis);
});

test.each(['', '7', '-1d', '6M', '2 months', '1y', '2026-08-03'])('"%s" is no duration', (text) => {
  expect(durationMillis(text)).toBeUndefined();
});
