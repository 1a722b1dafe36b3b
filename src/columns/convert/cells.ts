/**
 * The values of a column, made when asked for. `read` is one of a few fixed functions rather than a closure, so that
 * V8 inlines it into the code that makes rows, and keeps that code from one batch to the next.
 */
export interface Cells {
  readonly read: (first: never, second: never, index: number) => unknown;
  readonly first: unknown;
  readonly second: unknown;
}

export function cells<First, Second>(
  read: (first: First, second: Second, index: number) => unknown,
  first: First,
  second: Second,
): Cells {
  return { read, first, second };
}

export function cellAt({ read, first, second }: Cells, index: number): unknown {
  return read(first as never, second as never, index);
}

const called = (valueAt: (index: number) => unknown, _: null, i: number) => valueAt(i);
const lookedUp = (values: readonly unknown[], ids: Int32Array, i: number) => values[ids[i]];

/** For types that are too rare, or too slow anyway, to have a function of their own. */
export function cellsBy(valueAt: (index: number) => unknown): Cells {
  return cells(called, valueAt, null);
}

export function cellsAmong(values: readonly unknown[], ids: Int32Array): Cells {
  return cells(lookedUp, values, ids);
}
