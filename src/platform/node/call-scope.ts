import type { AsyncLocalStorage } from 'node:async_hooks';

/** Values that are known to whatever a piece of work calls, across its awaits. */
export class CallScope<Value> {
  #storage: AsyncLocalStorage<readonly Value[]> | undefined;
  #open = 0;

  /** Those of the work that is running now, outermost first. */
  get values(): readonly Value[] {
    return this.#storage?.getStore() ?? [];
  }

  async run<Result>(value: Value, work: () => Promise<Result>): Promise<Result> {
    this.#storage ??= new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)();
    this.#open++;
    try {
      return await this.#storage.run([...this.values, value], work);
    } finally {
      // Before Node 24, a storage that is in use slows every promise of the process.
      if (--this.#open === 0) this.#storage.disable();
    }
  }
}
