import type { Table as ArrowTable, RecordBatch } from 'apache-arrow';
import { toRowPieces } from '../columns/convert/to-values.js';
import { asOpened } from '../engine/read/row-read.js';
import { collect, handledLater, pacer } from '../support/concurrency.js';
import { throwIfAborted } from '../support/errors.js';
import { withOrigin } from './arrow-origin.js';
import { type BatchSource, INTERNALS } from './internals.js';

/** A result that is not read until it is asked for: as rows, as Arrow, or as a stream of either. */
export class RowReader<Row> implements AsyncIterable<Row> {
  readonly #source: BatchSource;

  constructor(source: BatchSource) {
    this.#source = source;
  }

  /** @internal */
  get [INTERNALS](): BatchSource {
    return this.#source;
  }

  async toArray(): Promise<Row[]> {
    // One array that grows would be copied, and searched by the garbage collector, again and again.
    const pieces = await collect(rowPieces<Row>(this.#source));
    const rows = new Array<Row>(pieces.reduce((sum, piece) => sum + piece.length, 0));
    let at = 0;
    for (const piece of pieces) for (let i = 0; i < piece.length; i++) rows[at++] = piece[i];
    return rows;
  }

  async toArrow(): Promise<ArrowTable> {
    const source = this.#source;
    const arrow = handledLater(import('../columns/convert/arrow-out.js'));
    source.announce?.();
    const batches = await collect(source.batches('kept'));
    return withOrigin((await arrow).toArrowTable(batches, source.fields), source);
  }

  /** Reads only a little ahead of the consumer. */
  batches(): AsyncGenerator<RecordBatch> {
    return asOpened(recordBatches(this.#source), this.#source.announce);
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return asOpened(flattened(rowPieces<Row>(this.#source)), this.#source.announce);
  }
}

async function* recordBatches(source: BatchSource): AsyncGenerator<RecordBatch> {
  source.announce?.();
  const { toArrowBatch, toArrowSchema } = await import('../columns/convert/arrow-out.js');
  const schema = toArrowSchema(source.fields);
  for await (const batch of source.batches()) yield withOrigin(toArrowBatch(batch, schema), source);
}

async function* rowPieces<Row>(source: BatchSource): AsyncGenerator<Row[]> {
  source.announce?.();
  if (source.rows) return yield* source.rows() as AsyncIterable<Row[]>;
  const pace = pacer();
  for await (const batch of source.batches('rows')) {
    for (const piece of toRowPieces(batch, source.fields, source.timestamps)) {
      throwIfAborted(source.signal);
      yield piece as Row[];
      await pace();
    }
  }
}

/** An iterator written out, as a generator would cost several promises for each row. */
export function flattened<Row>(pieces: AsyncGenerator<readonly Row[]>): AsyncIterableIterator<Row> {
  let piece: readonly Row[] = [];
  let index = 0;
  let refilling: Promise<boolean> | undefined;
  const refill = async () => {
    const next = await pieces.next().finally(() => {
      refilling = undefined;
    });
    [piece, index] = [next.done ? [] : next.value, 0];
    return !next.done;
  };
  const iterator: AsyncIterableIterator<Row> = {
    next() {
      if (index < piece.length) return Promise.resolve({ done: false, value: piece[index++] });
      refilling ??= refill();
      return refilling.then((hasMore) => (hasMore ? iterator.next() : { done: true, value: undefined }));
    },
    async return() {
      piece = [];
      await pieces.return(undefined);
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}
