import * as icecore from 'icecore';
import { expect, test } from 'vitest';

test('every exported class and function has its own name', () => {
  const callables = Object.entries(icecore).filter(([, value]) => typeof value === 'function');
  expect(callables.map(([key]) => key)).toContain('PreciseDate');
  expect(callables.map(([, value]) => value.name)).toEqual(callables.map(([key]) => key));
});

test('a stack trace names the class that threw', () => {
  let stack;
  try {
    new icecore.PreciseDate(0, -1);
  } catch (error) {
    stack = error.stack;
  }
  expect(stack).toContain('at new PreciseDate (');
});
