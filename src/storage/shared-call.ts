import { settlesWithin } from '../support/concurrency.js';

const PATIENCE_MS = 10_000;

/**
 * Lets concurrent callers share one call. In a Worker, a call never settles if the request that began it is cancelled,
 * so a caller that has waited long makes the call itself.
 */
export class SharedCall<T> {
  #pending: Promise<T> | undefined;

  async run(call: () => Promise<T>): Promise<T> {
    let pending = this.#pending;
    if (!pending) return this.#share(call());
    while (!(await settlesWithin(pending, PATIENCE_MS))) {
      pending = this.#pending === pending ? this.#share(Promise.race([pending, call()])) : (this.#pending ?? pending);
    }
    return pending;
  }

  #share(result: Promise<T>): Promise<T> {
    const shared = result.finally(() => {
      if (this.#pending === shared) this.#pending = undefined;
    });
    this.#pending = shared;
    return shared;
  }
}
