// Z-order keys. Interleaving raw bytes would let the column with the widest range decide, so ranks are interleaved.
import { encodeKeys } from '../../columns/compute/keys.js';
import { sortedIndices } from '../../columns/compute/sort.js';
import { columnById } from '../../columns/vector/layout.js';
import { concat, take, takeBatch } from '../../columns/vector/select.js';
import { type Batch, type BytesVector, bytesVector, evenOffsets } from '../../columns/vector/vector.js';
import type { TableState } from '../../engine/metadata/model.js';
import { fieldAlong, mergeFields } from '../../engine/read/projection.js';
import { readTasks } from '../../engine/read/read-tasks.js';
import { type AnySchema, isSingleValued, requirePath } from '../../spec/schema.js';
import { currentSchema } from '../../spec/table-metadata.js';
import { isOrdered, type NestedField } from '../../spec/types.js';
import { compareRanges } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import type { FileGroup } from './compaction-plan.js';

type Path = readonly NestedField[];

const RANK_BITS = 13;
const RANKS = 2 ** RANK_BITS;

export function zOrderPaths(schema: AnySchema, names: readonly string[]): Path[] {
  return names.map((name) => {
    const path = requirePath(schema, name, true);
    if (isSingleValued(path) && isOrdered(path[path.length - 1].type)) return path;
    throw new ValidationError(`"${name}" has no single value that can be ordered, so zOrderBy cannot use it.`);
  });
}

/** Samples the group's columns, and returns the sort keys for batches of the table's columns. */
export async function zOrderKeys(
  table: TableState,
  group: FileGroup,
  paths: readonly Path[],
  signal: AbortSignal | undefined,
): Promise<(batch: Batch) => BytesVector> {
  const schema = currentSchema(table.metadata);
  const fields = mergeFields([], paths.map(fieldAlong));
  const stride = Math.max(1, group.reduce((rows, task) => rows + task.file.recordCount, 0) / RANKS);
  const parts: BytesVector[][] = [];
  let next = 0;
  for await (const { batch } of readTasks(table, group, { schema, fields, signal })) {
    const rows: number[] = [];
    // Uneven steps, so that data with a period is not always met at the same phase.
    for (; next < batch.length; next += 1 + 2 * (stride - 1) * Math.random()) rows.push(Math.floor(next));
    next -= batch.length;
    parts.push(keysOf(takeBatch(batch, Int32Array.from(rows)), fields, paths));
  }
  const samples = (parts[0] ?? []).map((_, column) => {
    const keys = concat(parts.map((part) => part[column])) as BytesVector;
    return take(keys, sortedIndices(keys)) as BytesVector;
  });
  return (batch) =>
    interleave(keysOf(batch, schema.fields, paths).map((keys, column) => ranksOf(keys, samples[column])));
}

function keysOf(batch: Batch, fields: readonly NestedField[], paths: readonly Path[]): BytesVector[] {
  return paths.map((path) => {
    const { id, type } = path[path.length - 1];
    return encodeKeys([{ vector: columnById(batch, fields, id), type }]);
  });
}

/** For each key, the share of the sorted sample that lies below it, out of `RANKS`. */
function ranksOf({ data, offsets, length }: BytesVector, sample: BytesVector): Uint16Array {
  const ranks = new Uint16Array(length);
  for (let row = 0; row < length; row++) {
    let [low, high] = [0, sample.length];
    while (low < high) {
      const at = (low + high) >>> 1;
      if (
        compareRanges(sample.data, sample.offsets[at], sample.offsets[at + 1], data, offsets[row], offsets[row + 1]) < 0
      )
        low = at + 1;
      else high = at;
    }
    ranks[row] = Math.min(RANKS - 1, (low * RANKS) / sample.length);
  }
  return ranks;
}

function interleave(columns: readonly Uint16Array[]): BytesVector {
  const rows = columns[0].length;
  const width = Math.ceil((columns.length * RANK_BITS) / 8);
  const data = new Uint8Array(rows * width);
  for (const [column, ranks] of columns.entries()) {
    for (let bit = 0; bit < RANK_BITS; bit++) {
      const place = bit * columns.length + column;
      for (let row = 0, at = place >>> 3; row < rows; row++, at += width)
        data[at] |= ((ranks[row] >>> (RANK_BITS - 1 - bit)) & 1) << (7 - (place & 7));
    }
  }
  return bytesVector(evenOffsets(rows, width), data);
}
