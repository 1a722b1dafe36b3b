// Whatever users write, as batches of a table's columns.

import { MEMORY } from '#platform';
import {
  type ArrowBatchLike,
  type ArrowTableLike,
  fromArrow,
  isArrowData,
  isArrowTable,
} from '../../columns/convert/arrow-in.js';
import { RowCapture } from '../../columns/convert/capture-row.js';
import { conformBatch, NamedBatch } from '../../columns/convert/conform.js';
import { fromRows } from '../../columns/convert/from-values.js';
import { locatorOfRows } from '../../columns/convert/row-locator.js';
import { ROWS_PER_PIECE } from '../../columns/convert/to-values.js';
import { borrowed, disposable, disposableSlice } from '../../columns/vector/disposable.js';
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
const MOST_ROWS_PER_SAMPLE = 512;

/**
 * No batch is empty. Those made from row objects, cut from a larger one or to be recycled are `disposable`, and those of a
 * stream of Arrow data are borrowed. A refusal names `table`, the column, and the row's index in all of the data.
 */
export async function* batchesOf(
  data: unknown,
  fields: readonly NestedField[],
  table: string,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  for await (const { batch, piece } of convertedPieces(data, fields, table, signal)) {
    if (Array.isArray(piece)) yield disposable(batch);
    else yield piece.batch.recycle ? disposable(batch, piece.batch.recycle) : batch;
  }
}

/** As `batchesOf`, with the piece of the data that each batch was made from. None is `disposable`, but some are borrowed. */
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
    yield { batch: !Array.isArray(piece) && piece.batch.isBorrowed ? borrowed(batch) : batch, piece };
    await pace();
  }
  throwIfAborted(signal);
}

function piecesOf(data: unknown, fields: readonly NestedField[]): Iterable<Piece> | AsyncIterable<Piece> {
  const items = isColumnar(data) ? [data] : data;
  if (typeof items !== 'object' || items === null || !(Symbol.iterator in items || Symbol.asyncIterator in items)) {
    throw new ValidationError(`The data is ${describeValue(data)}. Give an array or a stream of rows, or Arrow data.`);
  }
  return Array.isArray(items) ? arrayPieces(items, fields) : streamPieces(items as Iterable<unknown>, fields);
}

function* arrayPieces(items: readonly unknown[], fields: readonly NestedField[]): Generator<Piece> {
  for (let start = 0; start < items.length; ) {
    if (isColumnar(items[start])) yield* columnarPieces(items[start++], false);
    else {
      const end = endOfRows(items, start, fields);
      yield items.slice(start, end);
      start = end;
    }
  }
}

/** The rows of an array are all in memory already, so their size is only sampled: more often, the wider they are. */
function endOfRows(items: readonly unknown[], start: number, fields: readonly NestedField[]): number {
  const limit = Math.min(items.length, start + ROWS_PER_PIECE);
  let end = start;
  for (let bytes = 0; end < limit && bytes < MEMORY.rowObjects && !isColumnar(items[end]); ) {
    const sample = new RowCapture();
    sample.row(items[end], fields);
    const count = Math.min(MOST_ROWS_PER_SAMPLE, Math.ceil(MEMORY.rowObjects / 8 / (sample.bytes + 1)));
    bytes += count * sample.bytes;
    end = firstColumnar(items, end, Math.min(limit, end + count));
  }
  return end;
}

function firstColumnar(items: readonly unknown[], start: number, end: number): number {
  let at = start;
  while (at < end && !isColumnar(items[at])) at++;
  return at;
}

async function* streamPieces(
  items: Iterable<unknown> | AsyncIterable<unknown>,
  fields: readonly NestedField[],
): AsyncGenerator<Piece> {
  const capture = new RowCapture();
  let rows: unknown[] = [];
  function* ready(chunk?: unknown): Generator<Piece> {
    if (rows.length > 0) yield rows;
    rows = [];
    capture.bytes = 0;
    if (chunk) yield* columnarPieces(chunk, true);
  }
  /** Takes an item, and returns what is ready to be passed on. */
  function accept(item: unknown): Iterable<Piece> | undefined {
    if (isColumnar(item)) return ready(item);
    const count = rows.push(capture.row(item, fields));
    return count < ROWS_PER_PIECE && capture.bytes < MEMORY.rowObjects ? undefined : ready();
  }
  if (Symbol.asyncIterator in items) {
    for await (const item of items) {
      const pieces = accept(item);
      if (pieces) yield* pieces;
    }
  } else {
    for (const item of items) {
      const pieces = accept(item);
      if (pieces) yield* pieces;
    }
  }
  yield* ready();
}

function isColumnar(item: unknown): boolean {
  return item instanceof NamedBatch || isArrowData(item);
}

function* columnarPieces(chunk: unknown, isStreamed: boolean): Generator<NamedBatch> {
  if (chunk instanceof NamedBatch) return yield* split(chunk);
  for (const announce of isStreamed ? announcersOfArrow(chunk) : []) announce();
  for (const arrow of isArrowTable(chunk) ? chunk.batches : [chunk as ArrowBatchLike]) {
    // A stream may refill its buffers for the next batch. Our own reads do not.
    const isBorrowed = isStreamed && !announcerOf(arrow);
    for (const piece of split(fromArrow(arrow)))
      yield isBorrowed ? new NamedBatch(piece.fields, borrowed({ ...piece.batch })) : piece;
  }
}

function* split(whole: NamedBatch): Generator<NamedBatch> {
  const { fields, batch, omitted } = whole;
  const fitting = Math.ceil((batch.length * MOST_COLUMNAR.bytes) / (byteSize(batch) + 1));
  const step = Math.min(MOST_COLUMNAR.rows, fitting);
  if (batch.recycle && batch.length > 0 && step >= batch.length) return yield whole;
  for (let start = 0; start < batch.length; start += step) {
    const end = Math.min(start + step, batch.length);
    const omissions = omitted.map(({ path, rows }) => ({ path, rows: rows.subarray(start, end) }));
    yield new NamedBatch(fields, disposableSlice(batch, start, end), omissions);
  }
}
