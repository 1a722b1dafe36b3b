import { KeyTable } from '../columns/key-table.js';
import { encodeKeys } from '../columns/keys.js';
import { type Place, refuseAt } from '../columns/place.js';
import type { Batch } from '../columns/vector.js';
import type { NestedField } from '../spec/types.js';

/** An upsert refuses a repeated key too, but cannot name its lines, and takes no part in a dry run. */
export function uniqueKeyCheck(
  fields: readonly NestedField[],
  key: readonly string[],
): (batch: Batch, place: Place) => void {
  const indices = fields.flatMap(({ name }, index) => (key.includes(name) ? [index] : []));
  const seen = new KeyTable();
  const earlier: { first: number; lines: Float64Array; describe: Place['describe'] }[] = [];
  let count = 0;
  return (batch, place) => {
    const lines = Float64Array.from({ length: batch.length }, (_, row) => place.rowOf(row));
    earlier.push({ first: count, lines, describe: place.describe });
    // While keys are unique, a key's id is its row.
    const ids = seen.add(encodeKeys(indices.map((i) => ({ vector: batch.columns[i], type: fields[i].type }))));
    const repeat = ids.findIndex((id, row) => id !== count + row);
    count += batch.length;
    const other = repeat < 0 ? undefined : earlier.findLast(({ first }) => first <= ids[repeat]);
    if (!other) return;
    const where = other.describe?.(other.lines[ids[repeat] - other.first], '');
    refuseAt(place, repeat, `the row has the same ${key.join(' and ')} as ${where}. Keep one row for each key`);
  };
}
