import type { Table as ArrowTable, RecordBatch } from 'apache-arrow';
import { toRowPieces } from '../columns/to-values.js';
import type { Batch } from '../columns/vector.js';
import { ANNOUNCE_READ } from '../scan/row-read.js';
import type { NestedField } from '../spec/types.js';
import type { TimestampStyle } from '../spec/values.js';
import { collect, handledLater, pacer } from '../support/concurrency.js';
import { throwIfAborted } from '../support/errors.js';

/** Rows as columns, which can be read any number of times. */
export interface BatchSource {
  readonly fields: readonly NestedField[];
  readonly timestamps?: TimestampStyle;
  readonly signal?: AbortSignal;
  /** `isForRows` is a hint that they will be made into objects. */
  batches(isForRows?: boolean): AsyncIterable<Batch>;
  /** The same rows as objects, where there is a quicker way to them than through `batches`. */
  rows?(): AsyncIterable<unknown[]>;
  /** Makes the reads of tables behind it known to the writes that may rest on them. Whoever reads the rows calls it. */
  announce?(): void;
}

const sources = new WeakMap<object, BatchSource>();

/** The columns behind a scan or any other result, for the parts of icecore that want no row objects. */
export function sourceOf(reader: RowReader<unknown>): BatchSource {
  return sources.get(reader) as BatchSource;
}

/** A result that is not read until it is asked for: as rows, as Arrow, or as a stream of either. */
export class RowReader<Row> implements AsyncIterable<Row> {
  constructor(source: BatchSource) {
    sources.set(this, source);
  }

  async toArray(): Promise<Row[]> {
    // One array that grows would be copied, and searched by the garbage collector, again and again.
    const pieces = await collect(rowPieces<Row>(sourceOf(this)));
    const rows = new Array<Row>(pieces.reduce((sum, piece) => sum + piece.length, 0));
    let at = 0;
    for (const piece of pieces) for (let i = 0; i < piece.length; i++) rows[at++] = piece[i];
    return rows;
  }

  async toArrow(): Promise<ArrowTable> {
    const source = sourceOf(this);
    const arrow = handledLater(import('../columns/arrow-out.js'));
    source.announce?.();
    const batches = await collect(source.batches());
    const table = (await arrow).toArrowTable(batches, source.fields);
    for (const batch of table.batches) withOrigin(batch, source);
    return table;
  }

  /** Reads only a little ahead of the consumer. */
  async *batches(): AsyncGenerator<RecordBatch> {
    const source = sourceOf(this);
    const { toArrowBatch, toArrowSchema } = await import('../columns/arrow-out.js');
    const schema = toArrowSchema(source.fields);
    source.announce?.();
    for await (const batch of source.batches()) yield withOrigin(toArrowBatch(batch, schema), source);
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return flattened(rowPieces<Row>(sourceOf(this)));
  }
}

function withOrigin(batch: RecordBatch, { announce }: BatchSource): RecordBatch {
  return announce ? Object.defineProperty(batch, ANNOUNCE_READ, { value: announce }) : batch;
}

async function* rowPieces<Row>(source: BatchSource): AsyncGenerator<Row[]> {
  source.announce?.();
  if (source.rows) return yield* source.rows() as AsyncIterable<Row[]>;
  const pace = pacer();
  for await (const batch of source.batches(true)) {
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
