// Whatever users write, as batches of a table's columns.
import {
  type ArrowBatchLike,
  type ArrowTableLike,
  fromArrow,
  isArrowBatch,
  isArrowTable,
} from '../columns/arrow-in.js';
import { conformBatch, NamedBatch } from '../columns/conform.js';
import { fromRows } from '../columns/from-values.js';
import { rowsPlace } from '../columns/place.js';
import { splitBatch } from '../columns/select.js';
import { ROWS_PER_PIECE } from '../columns/to-values.js';
import type { Batch } from '../columns/vector.js';
import type { NestedField } from '../spec/types.js';
import { pacer } from '../support/concurrency.js';
import { throwIfAborted, ValidationError } from '../support/errors.js';
import { describeValue } from '../support/options.js';

type Chunk = ArrowBatchLike | ArrowTableLike;

/** Row objects, Arrow data, or a stream of either. */
export type WriteData<Row> = Chunk | Iterable<Row | Chunk> | AsyncIterable<Row | Chunk>;

const MOST_COLUMNAR_ROWS = 2 ** 18;

function isColumnar(item: unknown): boolean {
  return (
    item instanceof NamedBatch ||
    ((item as { schema?: unknown } | null)?.schema !== undefined && (isArrowBatch(item) || isArrowTable(item)))
  );
}

function* namedBatchesOf(chunk: unknown): Generator<NamedBatch> {
  if (chunk instanceof NamedBatch) yield chunk;
  else for (const batch of isArrowTable(chunk) ? chunk.batches : [chunk as ArrowBatchLike]) yield fromArrow(batch);
}

/** No batch is empty. A refusal names `table`, the column, and the row's index in all of the data. */
export async function* batchesOf(
  data: unknown,
  fields: readonly NestedField[],
  table: string,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  let firstRow = 0;
  const pace = pacer();
  for await (const chunk of chunksOf(data)) {
    for (const source of Array.isArray(chunk) ? [chunk] : namedBatchesOf(chunk)) {
      for (const part of Array.isArray(source) ? [undefined] : splitBatch(source.batch, MOST_COLUMNAR_ROWS)) {
        throwIfAborted(signal);
        const place = rowsPlace(table, firstRow);
        const batch = part
          ? conformBatch(new NamedBatch((source as NamedBatch).fields, part), fields, place)
          : fromRows(source as unknown[], fields, place);
        firstRow += batch.length;
        yield batch;
        await pace();
      }
    }
  }
  throwIfAborted(signal);
}

/** Arrays of rows, and columnar items as they are. */
async function* chunksOf(data: unknown): AsyncGenerator<unknown> {
  const items = isColumnar(data) ? [data] : data;
  if (typeof items !== 'object' || items === null || !(Symbol.iterator in items || Symbol.asyncIterator in items)) {
    throw new ValidationError(`The data is ${describeValue(data)}. Give an array or a stream of rows, or Arrow data.`);
  }
  let rows: unknown[] = [];
  /** Takes an item, and returns what is ready to be passed on. */
  const accept = (item: unknown): unknown[] | undefined => {
    const isChunk = isColumnar(item);
    if (!isChunk && rows.push(item) < ROWS_PER_PIECE) return undefined;
    const ready = [...(rows.length > 0 ? [rows] : []), ...(isChunk ? [item] : [])];
    rows = [];
    return ready;
  };
  // A generator may fill the same object again for each row, so its rows are copied; an array's are all there already.
  const own = (item: unknown) => (isOrdinaryObject(item) && !isColumnar(item) ? { ...item } : item);
  if (Array.isArray(items)) {
    for (let i = 0; i < items.length; i++) {
      const ready = accept(items[i]);
      if (ready) yield* ready;
    }
  } else if (Symbol.asyncIterator in items) {
    for await (const item of items as AsyncIterable<unknown>) {
      const ready = accept(own(item));
      if (ready) yield* ready;
    }
  } else {
    for (const item of items as Iterable<unknown>) {
      const ready = accept(own(item));
      if (ready) yield* ready;
    }
  }
  if (rows.length > 0) yield rows;
}

function isOrdinaryObject(item: unknown): item is object {
  return typeof item === 'object' && item !== null && Object.getPrototypeOf(item) === Object.prototype;
}
