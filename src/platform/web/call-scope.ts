interface Held<Value> {
  deref(): { readonly value: Value } | undefined;
}

/**
 * Values that are known to whatever a piece of work calls. The web cannot follow calls across their awaits, so a value
 * is known to all that runs before the work has ended.
 */
export class CallScope<Value> {
  /** Held weakly, as the work of a request that a Worker drops never ends. */
  readonly #open = new Set<Held<Value>>();

  get values(): readonly Value[] {
    const values: Value[] = [];
    for (const held of this.#open) {
      const entry = held.deref();
      if (entry) values.push(entry.value);
      else this.#open.delete(held);
    }
    return values;
  }

  async run<Result>(value: Value, work: () => Promise<Result>): Promise<Result> {
    const entry = { value, open: this.#open };
    // Workers have weak references from the compatibility date 2025-05-05.
    const held = typeof WeakRef === 'undefined' ? { deref: () => entry } : new WeakRef(entry);
    this.#open.add(held);
    try {
      return await work();
    } finally {
      // Its use here is what keeps the entry for as long as the work can still end.
      entry.open.delete(held);
    }
  }
}
