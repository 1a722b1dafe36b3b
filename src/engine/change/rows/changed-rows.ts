import { encodeKeys } from '../../../columns/compute/keys.js';
import { fromRows } from '../../../columns/convert/from-values.js';
import { locatorOfRows } from '../../../columns/convert/row-locator.js';
import { indicesBy, indicesOf, slice, takeBatch } from '../../../columns/vector/select.js';
import { type Batch, buffersOf, type Vector } from '../../../columns/vector/vector.js';
import type { UntypedRow } from '../../../spec/schema.js';
import type { IcebergType, NestedField } from '../../../spec/types.js';
import { bytesOf, compareBytes, compareRanges } from '../../../support/bytes.js';
import { ValidationError } from '../../../support/errors.js';
import { describeValue, isPlainObject } from '../../../support/options.js';
import type { Verdict } from './row-change.js';

/** The rows of `before` at `indices` are to become `after`. Those that would stay the same are left alone. */
export function updatesOf(
  before: Batch,
  indices: Int32Array,
  after: Batch,
  fields: readonly NestedField[],
): Verdict['updated'] {
  const old = rowsAt(before, indices);
  const differs = new Uint8Array(indices.length);
  for (const [column, { type }] of fields.entries()) {
    if (old.columns[column] === after.columns[column] || !differs.includes(0)) continue;
    markDifferences(old.columns[column], after.columns[column], type, differs);
  }
  const changed = indicesOf(differs);
  if (changed.length === 0) return undefined;
  return {
    indices: indicesBy(changed.length, (i) => indices[changed[i]]),
    rows: changed.length === after.length ? after : takeBatch(after, changed),
  };
}

/** A merge lists the rows of one clause after those of another. */
export function inRowOrder({ indices, rows }: NonNullable<Verdict['updated']>): NonNullable<Verdict['updated']> {
  if (ascends(indices)) return { indices, rows };
  const order = indices.map((_, i) => i).sort((a, b) => indices[a] - indices[b]);
  return { indices: order.map((i) => indices[i]), rows: takeBatch(rows, order) };
}

/** The batch itself if these are all its rows, so that columns which a change passes on can be told at once. */
export function rowsAt(batch: Batch, indices: Int32Array): Batch {
  return indices.length === batch.length && ascends(indices) ? batch : takeBatch(batch, indices);
}

function ascends(indices: Int32Array): boolean {
  for (let i = 1; i < indices.length; i++) if (indices[i] <= indices[i - 1]) return false;
  return true;
}

function markDifferences(before: Vector, after: Vector, type: IcebergType, differs: Uint8Array): void {
  if (isSameBytes(before, after)) return;
  const [a, b] = [before, after].map((vector) => encodeKeys([{ vector, type }], 'same'));
  for (let i = 0; i < differs.length; i++) {
    if (compareRanges(a.data, a.offsets[i], a.offsets[i + 1], b.data, b.offsets[i], b.offsets[i + 1]) !== 0)
      differs[i] = 1;
  }
}

/** Most columns of a changed row stay as they are, which a flat one shows without any keys. */
function isSameBytes(a: Vector, b: Vector): boolean {
  if (!('data' in a) || (a.validity === null) !== (b.validity === null)) return false;
  const others = buffersOf(b);
  return buffersOf(a).every((buffer, i) => compareBytes(bytesOf(buffer), bytesOf(others[i])) === 0);
}

/** A column that changes mostly does so in its first rows, which spares comparing the rest. */
const FIRST_ROWS = 64;

export function differs(before: Vector, after: Vector, type: IcebergType): boolean {
  const differsIn = (rows: number) => {
    const marks = new Uint8Array(rows);
    markDifferences(slice(before, 0, rows), slice(after, 0, rows), type, marks);
    return marks.includes(1);
  };
  return before !== after && ((before.length > FIRST_ROWS && differsIn(FIRST_ROWS)) || differsIn(before.length));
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

/** The row with the changes made. A struct keeps the fields that its change leaves out. */
export function withChanges(row: UntypedRow, changes: UntypedRow, fields: readonly NestedField[]): UntypedRow {
  const changed = { ...row, ...changes };
  for (const { name, type } of fields) {
    const old = row[name];
    const given = changed[name];
    if (type.kind !== 'struct' || old === given || !isPlainObject(old) || !isPlainObject(given)) continue;
    const mentioned = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
    changed[name] = withChanges(old, mentioned, type.fields);
  }
  return changed;
}

export function batchOfChanged(rows: readonly UntypedRow[], fields: readonly NestedField[], table: string): Batch {
  return fromRows(rows, fields, locatorOfRows(`${table} (among the changed rows)`));
}
