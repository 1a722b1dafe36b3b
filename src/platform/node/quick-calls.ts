// A trip to the thread pool costs more than a small call that the system's cache answers. So such calls are made in
// place for as long as they prove quick, and go to the pool on a cold or busy disk or a network file system.
import { clockMs } from './time.js';
import { pace } from './turns.js';

/** The most that is read or written in place. */
export const SMALL_BYTES = 2 ** 18;
const QUICK_MS = 2;

/** Calls of one kind, each of which is made as the last one's time suggests. */
export class QuickCalls {
  #areQuick = true;

  /** In place, only what `call` does before it first waits is timed. */
  async make<T>(call: (isInPlace: boolean) => T | Promise<T>): Promise<T> {
    // Calls that start together each look again, after those before them have run.
    for (let pause = pace(); pause; pause = pace()) await pause;
    const began = clockMs();
    try {
      return this.#areQuick ? call(true) : await call(false);
    } finally {
      this.#areQuick = clockMs() - began < QUICK_MS;
    }
  }
}
