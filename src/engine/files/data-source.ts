// Whatever users write, as batches of a table's columns.

import { MEMORY } from '#platform';
import {
  type ArrowBatchLike,
  type ArrowTableLike,
  fromArrow,
  isArrowBatch,
  isArrowTable,
} from '../../columns/convert/arrow-in.js';
import { RowCapture } from '../../columns/convert/capture-row.js';
import { conformBatch, NamedBatch } from '../../columns/convert/conform.js';
import { fromRows } from '../../columns/convert/from-values.js';
import { locatorOfRows } from '../../columns/convert/row-locator.js';
import { ROWS_PER_PIECE } from '../../columns/convert/to-values.js';
import { disposable } from '../../columns/vector/disposable.js';
import { concat, sliceBatch } from '../../columns/vector/select.js';
import { type Batch, byteSize } from '../../columns/vector/vector.js';
import type { NestedField } from '../../spec/types.js';
import { pacer } from '../../support/concurrency.js';
import { throwIfAborted, ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { announcerOf } from '../read/row-read.js';
import { announcersOfArrow } from './source-reads.js';

type Chunk = ArrowBatchLike | ArrowTableLike;

/** Row objects, Arrow data, or a stream of either. */
export type WriteData<Row> = Chunk | Iterable<Row | Chunk> | AsyncIterable<Row | Chunk>;

/** Some of the data: row objects, or columns. */
export type Piece = unknown[] | NamedBatch;

const MOST_COLUMNAR = { rows: 2 ** 18, bytes: MEMORY.inputBatch };
/** The rows of an array are all in memory already, so their size is only sampled. */
const SAMPLED_EVERY = 61;

/**
 * No batch is empty, and those made from row objects are `disposable`. A refusal names `table`, the column, and the
 * row's index in all of the data.
 */
export async function* batchesOf(
  data: unknown,
  fields: readonly NestedField[],
  table: string,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  for await (const { batch, piece } of convertedPieces(data, fields, table, signal))
    yield Array.isArray(piece) ? disposable(batch) : batch;
}

/** As `batchesOf`, with the piece of the data that each batch was made from. None is `disposable`. */
export async function* convertedPieces(
  data: unknown,
  fields: readonly NestedField[],
  table: string,
  signal?: AbortSignal,
): AsyncGenerator<{ batch: Batch; piece: Piece }> {
  let firstRow = 0;
  const pace = pacer();
  for await (const piece of piecesOf(data, fields)) {
    throwIfAborted(signal);
    const locator = locatorOfRows(table, firstRow);
    const batch = Array.isArray(piece) ? fromRows(piece, fields, locator) : conformBatch(piece, fields, locator);
    firstRow += batch.length;
    yield { batch, piece };
    await pace();
  }
  throwIfAborted(signal);
}

async function* piecesOf(data: unknown, fields: readonly NestedField[]): AsyncGenerator<Piece> {
  const items = isColumnar(data) ? [data] : data;
  if (typeof items !== 'object' || items === null || !(Symbol.iterator in items || Symbol.asyncIterator in items)) {
    throw new ValidationError(`The data is ${describeValue(data)}. Give an array or a stream of rows, or Arrow data.`);
  }
  const isStream = !Array.isArray(items);
  const capture = new RowCapture();
  const mostBytes = isStream ? MEMORY.rowObjects : MEMORY.rowObjects / SAMPLED_EVERY;
  let rows: unknown[] = [];
  function* ready(chunk?: unknown): Generator<Piece> {
    if (rows.length > 0) yield rows;
    rows = [];
    capture.bytes = 0;
    if (chunk) yield* columnarPieces(chunk, isStream);
  }
  /** Takes an item, and returns what is ready to be passed on. */
  function accept(item: unknown): Iterable<Piece> | undefined {
    if (isColumnar(item)) return ready(item);
    const count = rows.push(isStream ? capture.row(item, fields) : item);
    if (!isStream && count % SAMPLED_EVERY === 0) capture.row(item, fields);
    return count < ROWS_PER_PIECE && capture.bytes < mostBytes ? undefined : ready();
  }
  if (Array.isArray(items)) {
    for (let i = 0; i < items.length; i++) {
      const pieces = accept(items[i]);
      if (pieces) yield* pieces;
    }
  } else if (Symbol.asyncIterator in items) {
    for await (const item of items as AsyncIterable<unknown>) {
      const pieces = accept(item);
      if (pieces) yield* pieces;
    }
  } else {
    for (const item of items as Iterable<unknown>) {
      const pieces = accept(item);
      if (pieces) yield* pieces;
    }
  }
  yield* ready();
}

function isColumnar(item: unknown): boolean {
  return (
    item instanceof NamedBatch ||
    ((item as { schema?: unknown } | null)?.schema !== undefined && (isArrowBatch(item) || isArrowTable(item)))
  );
}

function* columnarPieces(chunk: unknown, isStreamed: boolean): Generator<NamedBatch> {
  if (chunk instanceof NamedBatch) return yield* split(chunk);
  for (const announce of isStreamed ? announcersOfArrow(chunk) : []) announce();
  for (const arrow of isArrowTable(chunk) ? chunk.batches : [chunk as ArrowBatchLike]) {
    // A stream may refill its buffers for the next batch. Our own reads do not.
    const isBorrowed = isStreamed && !announcerOf(arrow);
    for (const piece of split(fromArrow(arrow))) yield isBorrowed ? copyOf(piece) : piece;
  }
}

function* split({ fields, batch, omitted }: NamedBatch): Generator<NamedBatch> {
  const fitting = Math.ceil((batch.length * MOST_COLUMNAR.bytes) / (byteSize(batch) + 1));
  const step = Math.min(MOST_COLUMNAR.rows, fitting);
  for (let start = 0; start < batch.length; start += step) {
    const end = Math.min(start + step, batch.length);
    const omissions = omitted.map(({ path, rows }) => ({ path, rows: rows.subarray(start, end) }));
    yield new NamedBatch(fields, sliceBatch(batch, start, end), omissions);
  }
}

function copyOf({ fields, batch }: NamedBatch): NamedBatch {
  return new NamedBatch(fields, { length: batch.length, columns: batch.columns.map((column) => concat([column])) });
}
