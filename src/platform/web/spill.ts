export type Spilled = symbol;

/** Values set aside. There is no disk here, so they stay in memory until they are read. */
export class Spill<Value> {
  readonly #copy: (value: Value) => Value;
  readonly #held = new Map<Spilled, Value>();

  /** `copy` makes a value that shares no buffer with the one given. */
  constructor(copy: (value: Value) => Value) {
    this.#copy = copy;
  }

  async write(value: Value): Promise<Spilled> {
    const place = Symbol();
    this.#held.set(place, this.#copy(value));
    return place;
  }

  /** Once for each value. */
  async read(place: Spilled): Promise<Value> {
    const value = this.#held.get(place) as Value;
    this.#held.delete(place);
    return value;
  }

  async close(): Promise<void> {
    this.#held.clear();
  }
}
