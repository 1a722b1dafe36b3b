import { fromRows } from '../../columns/from-values.js';
import { encodeKeys } from '../../columns/keys.js';
import { rowsPlace } from '../../columns/place.js';
import { indicesOf, takeBatch } from '../../columns/select.js';
import type { Batch } from '../../columns/vector.js';
import type { UntypedRow } from '../../spec/schema.js';
import type { NestedField } from '../../spec/types.js';
import { compareRanges } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import { describeValue, isPlainObject } from '../../support/options.js';
import type { Verdict } from './row-change.js';

/** The rows of `before` at `indices` are to become `after`. Those that would stay the same are left alone. */
export function updatesOf(
  before: Batch,
  indices: Int32Array,
  after: Batch,
  fields: readonly NestedField[],
): Verdict['updated'] {
  const old =
    indices.length === before.length && indices.every((row, i) => row === i) ? before : takeBatch(before, indices);
  const differs = new Uint8Array(indices.length);
  for (const [column, { type }] of fields.entries()) {
    if (old.columns[column] === after.columns[column] || !differs.includes(0)) continue;
    const [a, b] = [old, after].map(({ columns }) => encodeKeys([{ vector: columns[column], type }], 'same'));
    for (let i = 0; i < differs.length; i++) {
      if (compareRanges(a.data, a.offsets[i], a.offsets[i + 1], b.data, b.offsets[i], b.offsets[i + 1]) !== 0)
        differs[i] = 1;
    }
  }
  const changed = indicesOf(differs);
  if (changed.length === 0) return undefined;
  return {
    indices: changed.map((i) => indices[i]),
    rows: changed.length === after.length ? after : takeBatch(after, changed),
  };
}

/** Refuses what is no partial row. An `undefined` value would otherwise quietly become null. */
export function checkChanges(changes: unknown): UntypedRow {
  if (!isPlainObject(changes)) {
    const hint = changes instanceof Promise ? ' The function cannot be async.' : '';
    throw new ValidationError(
      `The changes must be an object of columns and their new values, not ${describeValue(changes)}.${hint}`,
    );
  }
  const unset = Object.keys(changes).find((name) => changes[name] === undefined);
  if (unset !== undefined)
    throw new ValidationError(`The new value of "${unset}" is undefined. Give null to clear it, or leave it out.`);
  return changes;
}

export function batchOfChanged(rows: readonly UntypedRow[], fields: readonly NestedField[], table: string): Batch {
  return fromRows(rows, fields, rowsPlace(`${table} (among the changed rows)`));
}
