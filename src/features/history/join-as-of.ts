// Each fact with the dimension row that was in force at its time. The versions are held; the facts stream past.

import { encodeKeys } from '../../columns/compute/keys.js';
import { type Cells, cellsAmong } from '../../columns/convert/cells.js';
import { evolveBatch } from '../../columns/convert/evolve.js';
import { rowMaker } from '../../columns/convert/row-shapes.js';
import { cellsOf, toRowPieces, toValues } from '../../columns/convert/to-values.js';
import { columnById, nullVector } from '../../columns/vector/layout.js';
import { concatBatches, take, takeBatch } from '../../columns/vector/select.js';
import { type Batch, isValid, structVector, type Vector, validityOf } from '../../columns/vector/vector.js';
import { keyColumns } from '../../engine/change/rows/key-columns.js';
import { fieldAlong, mergeFields } from '../../engine/read/projection.js';
import { type ScanRequest, scanBatches } from '../../engine/read/scan-request.js';
import { isSingleValued, requirePath, Schema, type UntypedRow } from '../../spec/schema.js';
import {
  canPromote,
  type IcebergType,
  isTimestamp,
  type NestedField,
  sameType,
  typeToString,
} from '../../spec/types.js';
import { collect, pacer } from '../../support/concurrency.js';
import { throwIfAborted, ValidationError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { notUnique } from './key-groups.js';
import type { Backdated } from './timeline.js';
import { microsOf, VersionIndex } from './version-index.js';

export interface JoinRequest {
  readonly on: string | readonly string[];
  readonly at: string;
  readonly beforeFirst?: 'null' | 'earliest';
  readonly backdated?: Backdated;
}

export interface Dimension {
  readonly name: string;
  /** Its own columns. */
  readonly fields: readonly NestedField[];
  /** Those columns, followed by `valid_from` and `valid_to`. */
  versions(): AsyncIterable<Batch>;
}

interface Matches {
  readonly facts: Batch;
  readonly versions: Batch;
  /** For each fact, a row of `versions` or -1. */
  readonly rows: Int32Array;
}

function columnAs(batch: Batch, fields: readonly NestedField[], field: NestedField, type: IcebergType): Vector {
  const single = { length: batch.length, columns: [columnById(batch, fields, field.id)] };
  return evolveBatch(single, [field], [{ ...field, type }]).columns[0];
}

function commonType(fact: NestedField, dimension: NestedField): IcebergType {
  if (sameType(fact.type, dimension.type) || canPromote(dimension.type, fact.type, 2)) return fact.type;
  if (canPromote(fact.type, dimension.type, 2)) return dimension.type;
  throw new ValidationError(
    `Cannot join on "${fact.name}": it is a ${typeToString(fact.type)} in the facts and a ${typeToString(dimension.type)} in the dimension.`,
  );
}

function timeColumn(schema: Schema, at: string): NestedField {
  const path = typeof at === 'string' ? requirePath(schema, at) : [];
  const field = path.at(-1);
  if (field && isSingleValued(path) && (isTimestamp(field.type) || field.type.kind === 'date')) return field;
  throw new ValidationError(`"at" is ${describeValue(at)}. Give the name of a timestamp or date column of the facts.`);
}

async function* matches(scan: ScanRequest, dimension: Dimension, request: JoinRequest): AsyncGenerator<Matches> {
  const factKey = keyColumns(scan.schema, request.on ?? [], 'The "on" of joinAsOf');
  const key = keyColumns(new Schema(dimension.fields), request.on, 'The "on" of joinAsOf');
  const types = factKey.map((field, index) => commonType(field, key[index]));
  const at = timeColumn(scan.schema, request.at);
  const keysOf = (batch: Batch, fields: readonly NestedField[], columns: readonly NestedField[]) =>
    columns.map((field, index) => ({ vector: columnAs(batch, fields, field, types[index]), type: types[index] }));

  const parts = await collect(dimension.versions());
  const count = dimension.fields.length;
  const all = parts.length > 0 ? concatBatches(parts.splice(0)) : undefined;
  const index =
    all && new VersionIndex(encodeKeys(keysOf(all, dimension.fields, key)), all.columns[count], all.columns[count + 1]);
  // Without any version, one row of nulls gives unmatched facts a slot to point at.
  const versions = {
    length: all?.length ?? 1,
    columns: all?.columns.slice(0, count) ?? dimension.fields.map(({ type }) => nullVector(type, 1)),
  };
  if (index?.overlapping !== undefined)
    throw notUnique(
      dimension.name,
      { batch: versions, fields: dimension.fields, key, row: index.overlapping },
      undefined,
    );
  const floor = index && request.beforeFirst === 'earliest' ? index.earliest : Number.NEGATIVE_INFINITY;

  const needed = [...factKey, at].map(({ id }) => fieldAlong(scan.schema.findPath(id) as NestedField[]));
  const fields = mergeFields(scan.fields, needed);
  for await (const batch of scanBatches({ ...scan, fields })) {
    const keys = keysOf(batch, fields, factKey);
    const times = microsOf(columnAs(batch, fields, at, { kind: 'timestamptz' }), Number.NaN);
    // As in SQL, a null key joins to nothing.
    for (const { validity } of keys.map(({ vector }) => vector))
      for (let i = 0; validity && i < times.length; i++) if (!isValid(validity, i)) times[i] = Number.NaN;
    const rows = index?.find(encodeKeys(keys), times, floor) ?? new Int32Array(batch.length).fill(-1);
    yield { facts: evolveBatch(batch, fields, scan.fields), versions, rows };
  }
}

/** Two struct columns: the fact and its dimension row. */
export async function* joinedBatches(
  scan: ScanRequest,
  dimension: Dimension,
  request: JoinRequest,
): AsyncGenerator<Batch> {
  for await (const { facts, versions, rows } of matches(scan, dimension, request)) {
    const { length, columns } = takeBatch(
      versions,
      rows.map((row) => Math.max(row, 0)),
    );
    const validity = validityOf(length, (i) => rows[i] >= 0);
    yield { length, columns: [structVector(length, facts.columns), structVector(length, columns, validity)] };
  }
}

/** The types whose values are JavaScript primitives, which rows can share unnoticed. */
const SHAREABLE = new Set<IcebergType['kind']>([
  'boolean',
  'int',
  'long',
  'float',
  'double',
  'decimal',
  'string',
  'uuid',
  'date',
  'time',
]);

/** Each fact gets a dimension row of its own, but a version's primitive values are made only once. */
export async function* joinedRows(
  scan: ScanRequest,
  dimension: Dimension,
  request: JoinRequest,
): AsyncGenerator<UntypedRow[]> {
  const { fields } = dimension;
  const { range } = rowMaker(fields);
  const shared: unknown[][] = [];
  const cellsAt = (vector: Vector, column: number, rows: Int32Array): Cells => {
    const { type } = fields[column];
    if (!SHAREABLE.has(type.kind)) return cellsOf(take(vector, rows), type, scan.timestamps);
    shared[column] ??= toValues(vector, type);
    return cellsAmong(shared[column], rows);
  };
  const pace = pacer();
  for await (const { facts, versions, rows } of matches(scan, dimension, request)) {
    let start = 0;
    for (const piece of toRowPieces(facts, scan.fields, scan.timestamps)) {
      throwIfAborted(scan.signal);
      const own = rows.subarray(start, start + piece.length);
      const matched = own.includes(-1) ? own.filter((row) => row >= 0) : own;
      const cells = versions.columns.map((vector, column) => cellsAt(vector, column, matched));
      start += piece.length;
      yield pairUp(piece, own, range(cells, 0, matched.length));
      await pace();
    }
  }
}

/** `matched` has a row for each fact that has a version. */
function pairUp(facts: UntypedRow[], rows: Int32Array, matched: readonly UntypedRow[]): UntypedRow[] {
  for (let i = 0, next = 0; i < facts.length; i++)
    facts[i] = { fact: facts[i], dimension: rows[i] < 0 ? null : matched[next++] };
  return facts;
}
