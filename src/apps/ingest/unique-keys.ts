import { KeyTable } from '../../columns/compute/key-table.js';
import { encodeKeys } from '../../columns/compute/keys.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { NestedField } from '../../spec/types.js';
import { InvalidDataError, located } from '../../support/errors.js';
import { describePosition, type RowOrigin } from './file-reader.js';

/** An upsert refuses a repeated key too, but cannot name its lines, and takes no part in a dry run. */
export function uniqueKeyCheck(
  fields: readonly NestedField[],
  key: readonly string[],
): (batch: Batch, origin: RowOrigin) => void {
  const indices = fields.flatMap(({ name }, index) => (key.includes(name) ? [index] : []));
  const seen = new KeyTable();
  const earlier: { first: number; lines: Float64Array; file: string; unit?: string }[] = [];
  let count = 0;
  return (batch, { file, unit, lineOf }) => {
    const lines = Float64Array.from({ length: batch.length }, (_, row) => lineOf(row));
    earlier.push({ first: count, lines, file, unit });
    // While keys are unique, a key's id is its row.
    const ids = seen.add(encodeKeys(indices.map((i) => ({ vector: batch.columns[i], type: fields[i].type }))));
    const repeat = ids.findIndex((id, row) => id !== count + row);
    count += batch.length;
    const other = repeat < 0 ? undefined : earlier.findLast(({ first }) => first <= ids[repeat]);
    if (!other) return;
    const here = describePosition(file, lines[repeat], '', unit);
    const there = describePosition(other.file, other.lines[ids[repeat] - other.first], '', other.unit);
    const message = `${here}: the row has the same ${key.join(' and ')} as ${there}. Keep one row for each key.`;
    throw located(new InvalidDataError(message), { file, line: lines[repeat] });
  };
}
