/** Values up to a total weight; the least recently used go first. */
export class Lru<Value> {
  readonly #capacity: number;
  readonly #onDrop: ((value: Value) => void) | undefined;
  /** In order of use, oldest first. */
  readonly #entries = new Map<string, { value: Value; weight: number }>();
  #weight = 0;

  /** `onDrop` is called once for each `set`, when its value goes. */
  constructor(capacity: number, onDrop?: (value: Value) => void) {
    this.#capacity = capacity;
    this.#onDrop = onDrop;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  set(key: string, value: Value, weight = 1): Value {
    this.delete(key);
    this.#entries.set(key, { value, weight });
    this.#weight += weight;
    if (weight > this.#capacity) this.delete(key);
    for (const oldest of this.#entries.keys()) {
      if (this.#weight <= this.#capacity) break;
      this.delete(oldest);
    }
    return value;
  }

  /** Only finished values are kept, so that one caller's abort never reaches another. */
  async remember(key: string, make: () => Promise<Value>, weigh?: (value: Value) => number): Promise<Value> {
    const known = this.get(key);
    if (known !== undefined) return known;
    const value = await make();
    return this.set(key, value, weigh?.(value));
  }

  values(): Value[] {
    return [...this.#entries.values()].map(({ value }) => value);
  }

  delete(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#weight -= entry.weight;
    this.#onDrop?.(entry.value);
  }

  clear(): void {
    for (const key of this.#entries.keys()) this.delete(key);
  }
}
