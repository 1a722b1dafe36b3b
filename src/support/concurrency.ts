import { afterPendingEvents, clockMs } from '#platform';
import { throwIfAborted } from './errors.js';

/**
 * Maps `items` with up to `width` calls in flight, and yields the results in order. It runs only as far ahead as
 * the consumer pulls, and it waits for the calls in flight before it ends, so no work outlives the loop.
 * An item counts as `weigh(item)` calls.
 */
export async function* mapAhead<T, R>(
  items: Iterable<T> | AsyncIterable<T>,
  width: number,
  work: (item: T) => Promise<R>,
  weigh: (item: T) => number = () => 1,
): AsyncGenerator<R> {
  const running: { result: Promise<R>; weight: number }[] = [];
  let load = 0;
  const oldest = () => {
    const [{ result, weight }] = running.splice(0, 1);
    load -= weight;
    return result;
  };
  try {
    for await (const item of items) {
      const weight = weigh(item);
      running.push({ result: handledLater(work(item)), weight });
      load += weight;
      while (load >= width && running.length > 0) yield await oldest();
    }
    while (running.length > 0) yield await oldest();
  } finally {
    await Promise.allSettled(running.map(({ result }) => result));
  }
}

/** As `mapAhead`, with all the results. A generator would cost more than a few small reads or writes do. */
export async function mapConcurrently<T, R>(
  items: Iterable<T> | AsyncIterable<T>,
  width: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: Promise<R>[] = [];
  try {
    for await (const item of items) {
      if (results.push(handledLater(work(item))) >= width) await results.at(-width);
    }
  } finally {
    await Promise.allSettled(results);
  }
  return Promise.all(results);
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Marks a promise that is awaited later, so that an early failure is not reported as unhandled. */
export function handledLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

/** Like `Promise.all`, but lets every promise settle first, so that cleaning up never races a write. */
export async function settleAll<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Runs jobs one after another, in the order asked. */
export class Queue {
  #tail: Promise<unknown> = Promise.resolve();

  run<T>(job: () => Promise<T>): Promise<T> {
    const result = this.#tail.then(job);
    this.#tail = result.catch(() => {});
    return result;
  }
}

/** Kept from the start, so that a user's test which fakes the timers does not stop a commit. */
const realSetTimeout = setTimeout;
const realClearTimeout = clearTimeout;

/** Ends early, and without an error, if the signal fires. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = () => {
      realClearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = realSetTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}

/** Stops waiting when the signal fires. The work goes on, and its outcome is dropped. */
export async function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const waiting = new AbortController();
  await new Promise((resolve) => {
    work.then(resolve, resolve);
    signal?.addEventListener('abort', resolve, { signal: waiting.signal });
    if (signal?.aborted) resolve(undefined);
  });
  waiting.abort();
  throwIfAborted(signal);
  return work;
}

export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(false), ms);
    const settle = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settle, settle);
  });
}

/** Lets timers and I/O run during long work. Awaiting the result is free until some milliseconds have passed. */
export function pacer(): () => Promise<void> | undefined {
  let last = clockMs();
  let pause: Promise<void> | undefined;
  return () => {
    if (clockMs() - last < 10) return undefined;
    pause ??= new Promise((resolve) => {
      afterPendingEvents(() => {
        [last, pause] = [clockMs(), undefined];
        resolve();
      });
    });
    return pause;
  };
}
