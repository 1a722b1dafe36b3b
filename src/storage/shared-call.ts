import { settlesWithin } from '../support/concurrency.js';

const PATIENCE_MS = 10_000;

/**
 * Lets concurrent callers share one call. A Worker drops a call when the request that began it ends, and then rejects
 * its promise or never settles it. So a caller that sees either makes the call itself.
 */
export class SharedCall<T> {
  /** The call's own failure is a value here, so a rejection means that it was dropped. */
  #pending: Promise<PromiseSettledResult<T>> | undefined;

  async run(call: () => Promise<T>): Promise<T> {
    const outcome = await this.#outcome(async () => (await Promise.allSettled([call()]))[0]);
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  async #outcome(call: () => Promise<PromiseSettledResult<T>>): Promise<PromiseSettledResult<T>> {
    let pending = this.#pending;
    while (pending) {
      if (await settlesWithin(pending, PATIENCE_MS)) {
        const outcome = await pending.catch(() => undefined);
        if (outcome) return outcome;
        pending = this.#pending === pending ? undefined : this.#pending;
      } else {
        pending = this.#pending === pending ? this.#share(Promise.any([pending, call()])) : (this.#pending ?? pending);
      }
    }
    return this.#share(call());
  }

  #share(outcome: Promise<PromiseSettledResult<T>>): Promise<PromiseSettledResult<T>> {
    const shared = outcome.finally(() => {
      if (this.#pending === shared) this.#pending = undefined;
    });
    this.#pending = shared;
    return shared;
  }
}
