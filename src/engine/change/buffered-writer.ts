import { reportAtExit, warn } from '#platform';
import { fromRows } from '../../columns/convert/from-values.js';
import { locatorOfRows } from '../../columns/convert/row-locator.js';
import { concatBatches } from '../../columns/vector/select.js';
import { type Batch, byteSize } from '../../columns/vector/vector.js';
import type { Snapshot } from '../../spec/snapshot.js';
import type { NestedField } from '../../spec/types.js';
import { handledLater } from '../../support/concurrency.js';
import { messageOf, ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';

export interface BufferLimits {
  /** A commit starts at this many rows; 100,000 by default. */
  readonly maxRows?: number;
  /** Or at this many bytes of columns; 32 MiB by default. */
  readonly maxBytes?: number;
  /** Or this long after its first row; one second by default. */
  readonly maxDelayMs?: number;
}

/** The rows of one commit to come. */
interface Group {
  readonly batches: Batch[];
  rows: number;
  bytes: number;
  isDue: boolean;
  /** It keeps the process alive, so that rows are not lost by a program that just ends. */
  readonly timer: ReturnType<typeof setTimeout>;
  readonly outcome: Promise<Snapshot>;
  /** The same, for the callers of `write`. */
  readonly durable: Promise<Snapshot>;
  readonly settle: (outcome: Promise<Snapshot>) => void;
}

/** A promise that knows whether anybody has asked for its outcome. */
class Watched<Value> extends Promise<Value> {
  static override readonly [Symbol.species] = Promise;
  onAwaited: (() => void) | undefined;

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<A = Value, B = never>(
    onValue?: ((value: Value) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.onAwaited?.();
    return super.then(onValue, onError);
  }
}

/** Single rows are joined this many at a time, as each batch has a cost of its own. */
const JOINED = 256;

/**
 * Appends rows in few commits, for a service that emits them one by one. One commit runs while the next fills.
 *
 * @example
 * const writer = table.bufferedWriter({ maxDelayMs: 500 });
 * const { durable } = await writer.write(event); // waits only while the buffer is full
 * await durable; // the snapshot that holds the row
 * await writer.close();
 */
export class BufferedWriter<Input> {
  readonly #table: string;
  readonly #fields: readonly NestedField[];
  readonly #limits: Required<BufferLimits>;
  readonly #append: (batches: readonly Batch[]) => Promise<Snapshot>;
  #filling: Group | undefined;
  #committing: Promise<unknown> | undefined;
  #failure: { error: unknown } | undefined;
  #isClosed = false;
  /** The rows that are not committed, and of whose loss nobody has been told. */
  #atRisk = 0;
  #endReport: (() => void) | undefined;
  /** Writes that wait for room, in order. */
  #admission: Promise<unknown> = Promise.resolve();

  constructor(
    table: string,
    fields: readonly NestedField[],
    limits: BufferLimits,
    append: (batches: readonly Batch[]) => Promise<Snapshot>,
  ) {
    const { maxRows = 100_000, maxBytes = 32 * 2 ** 20, maxDelayMs = 1000 } = limits;
    this.#limits = { maxRows, maxBytes, maxDelayMs };
    for (const [name, value] of Object.entries(this.#limits)) {
      if (
        typeof value !== 'number' ||
        !(value >= (name === 'maxDelayMs' ? 0 : 1)) ||
        (name === 'maxDelayMs' && value >= 2 ** 31)
      ) {
        throw new ValidationError(`${name} is ${describeValue(value)}. Give a positive number.`);
      }
    }
    this.#table = table;
    this.#fields = fields;
    this.#append = append;
  }

  /**
   * Takes a row, or several that stay together. A bad row is refused here, and harms no other. It resolves once the
   * rows are in the buffer; `durable` resolves once they are committed. After a failed commit, every call fails.
   */
  async write(rows: Input | readonly Input[]): Promise<{ readonly durable: Promise<Snapshot> }> {
    if (this.#isClosed) throw new ValidationError('The writer is closed.');
    const batch = fromRows(Array.isArray(rows) ? rows : [rows], this.#fields, locatorOfRows(this.#table));
    if (batch.length === 0) throw new ValidationError('write needs at least one row.');
    this.#setAtRisk(this.#atRisk + batch.length);
    const admitted = this.#admission.then(() => this.#admit(batch));
    this.#admission = admitted.catch(() => {});
    return admitted;
  }

  /** Resolves once every row written so far is committed. */
  async flush(): Promise<void> {
    await this.#admission;
    const last = this.#filling;
    if (last) this.#becomeDue(last);
    await (last ? Promise.allSettled([last.outcome]) : this.#committing);
    this.#throwFailure();
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.flush();
  }

  async #admit(batch: Batch): Promise<{ durable: Promise<Snapshot> }> {
    while (this.#filling && this.#isFull(this.#filling)) await this.#committing;
    this.#throwFailure();
    this.#filling ??= this.#newGroup();
    const group = this.#filling;
    const { batches } = group;
    batches.push(batch);
    if (batches.length >= JOINED && batches[batches.length - JOINED].length < JOINED)
      batches.push(concatBatches(batches.splice(-JOINED)));
    group.rows += batch.length;
    group.bytes += byteSize(batch);
    if (this.#isFull(group)) this.#becomeDue(group);
    return { durable: group.durable };
  }

  #isFull({ rows, bytes }: Group): boolean {
    return rows >= this.#limits.maxRows || bytes >= this.#limits.maxBytes;
  }

  #newGroup(): Group {
    let settle: Group['settle'] = () => {};
    const outcome = new Promise<Snapshot>((resolve) => {
      settle = resolve;
    });
    const durable = handledLater(new Watched<Snapshot>((resolve) => resolve(outcome))) as Watched<Snapshot>;
    durable.onAwaited = () => void outcome.catch(() => this.#setAtRisk(0));
    const timer = setTimeout(() => this.#becomeDue(group), this.#limits.maxDelayMs);
    const group: Group = {
      batches: [],
      rows: 0,
      bytes: 0,
      isDue: false,
      timer,
      outcome,
      durable,
      settle,
    };
    return group;
  }

  #becomeDue(group: Group): void {
    clearTimeout(group.timer);
    group.isDue = true;
    this.#startNext();
  }

  #startNext(): void {
    const group = this.#filling;
    if (this.#committing || !group || !(group.isDue || this.#failure)) return;
    clearTimeout(group.timer);
    this.#filling = undefined;
    // Rows behind a failed commit fail too, so that the table never has a gap in the middle of the stream.
    const outcome = this.#failure ? Promise.reject(this.#failure.error) : this.#append(group.batches);
    this.#committing = outcome
      .then(
        () => this.#setAtRisk(this.#atRisk - group.rows),
        (error) => this.#fail(error),
      )
      .then(() => {
        this.#committing = undefined;
        this.#startNext();
      });
    group.settle(outcome);
  }

  #fail(error: unknown): void {
    if (this.#failure) return;
    this.#failure = { error };
    // By then, whoever was waiting has been told.
    setTimeout(() => this.#atRisk > 0 && warn(this.#describeLoss()));
  }

  #throwFailure(): void {
    if (!this.#failure) return;
    this.#setAtRisk(0);
    throw this.#failure.error;
  }

  #setAtRisk(rows: number): void {
    this.#atRisk = rows;
    if (rows > 0) {
      this.#endReport ??= reportAtExit(() => this.#describeLoss());
      return;
    }
    this.#endReport?.();
    this.#endReport = undefined;
  }

  #describeLoss(): string {
    const why = this.#failure ? messageOf(this.#failure.error) : 'Await close() before the process exits.';
    return `${this.#atRisk} buffered ${this.#atRisk === 1 ? 'row was' : 'rows were'} not written to ${this.#table}. ${why}`;
  }
}
