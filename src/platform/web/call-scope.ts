/**
 * Values that are known to whatever a piece of work calls. The web cannot follow calls across their awaits, so a value
 * is known to all that runs before the work has ended.
 */
export class CallScope<Value> {
  readonly #open = new Set<{ readonly value: Value }>();

  get values(): readonly Value[] {
    return Array.from(this.#open, ({ value }) => value);
  }

  async run<Result>(value: Value, work: () => Promise<Result>): Promise<Result> {
    const entry = { value };
    this.#open.add(entry);
    try {
      return await work();
    } finally {
      this.#open.delete(entry);
    }
  }
}
